package sql

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// queryBlock accumulates the operators of one SELECT. Its clauses are analyzed over the input
// columns, with a placeholder column for each aggregate, window or generator call.
type queryBlock struct {
	*ast.Select
	plan logical.Plan
	// items holds visibleCount select items, followed by the hidden keys of ORDER BY and DISTINCT ON.
	items         []logical.Item
	itemPositions []ast.Pos
	visibleCount  int

	groupingState
	having, qualify logical.Expr
	windows         []*logical.Window
	generators      []*logical.Generate
	// timeWindow is the result of the block's window() call, and timeWindowArgs its arguments.
	timeWindow     *logical.Column
	timeWindowArgs []logical.Expr
	session        *sessionWindow
}

func (a *analyzer) analyzeSelect(tree *ast.Select, orderBy []ast.SortItem, outer *scope) relation {
	plan, bindings := a.analyzeFrom(tree, outer)
	return a.analyzeClauses(tree, orderBy, plan, &scope{parent: outer, bindings: bindings})
}

func allowAliasesIf(allowed bool, precedence aliasPrecedence) aliasPrecedence {
	if allowed {
		return precedence
	}
	return noAliases
}

// analyzeClauses analyzes all clauses of tree but FROM, over input.
func (a *analyzer) analyzeClauses(tree *ast.Select, orderBy []ast.SortItem, input logical.Plan, s *scope) relation {
	block := &queryBlock{Select: tree, plan: input}
	s.block = block
	for _, key := range tree.GroupBy {
		if a.isTimeWindow(key) || a.isSessionWindow(key) {
			a.analyzeExpr(key, s) // defines the column named after the function, which the select list may reference
		}
	}
	a.analyzeSelectList(s)
	a.analyzeWhere(s)
	a.analyzeGroupBy(s)
	if block.session != nil {
		a.addSessionOperators(block)
	}
	a.analyzeHaving(s)
	s.aliasPrecedence = afterColumns
	if tree.Qualify != nil {
		block.qualify = a.analyzeCondition(tree.Qualify, s)
	}
	order := a.analyzeOrderBy(orderBy, s)
	if orderBy == nil {
		order = block.buildGroupOrder()
	}
	distinctKeys := a.analyzeDistinctOn(s)

	if block.GroupBy != nil || len(block.aggregates) > 0 || block.having != nil && !a.HavingWithoutGroupIsFilter {
		a.addAggregateOperator(s)
	} else if len(block.groupingCalls) > 0 {
		a.rejectf(tree.Pos, "grouping() requires GROUP BY")
	}
	a.addPostAggregateOperators(block)
	return a.buildRelation(block, order, distinctKeys)
}

func (a *analyzer) analyzeWhere(s *scope) {
	block := s.block
	if block.Where == nil {
		return
	}
	s.rowLevelClause, s.aliasPrecedence = "WHERE", allowAliasesIf(a.WhereSeesAliases, afterColumns)
	predicate := a.requireRowLevel(block.Where.Position(), a.analyzeCondition(block.Where, s), s)
	block.plan = &logical.Filter{Input: block.plan, Cond: predicate, Position: a.resolvePos(block.WherePos)}
}

func (a *analyzer) analyzeHaving(s *scope) {
	tree := s.block.Having
	if tree == nil {
		return
	}
	s.aliasPrecedence = allowAliasesIf(a.HavingSeesAliases, afterGroupKeys)
	if a.ColumnsShadowAliases {
		s.aliasPrecedence = afterColumns
	}
	predicate := a.analyzeWithAliases(tree, s)
	if a.NumericHaving && predicate.Type().Kind.IsNumber() {
		predicate = a.withPos(tree.Position()).unwrap(fn.BindCast(a.Dialect, predicate, value.BoolType, logical.Explicit))
	}
	s.block.having = a.withPos(tree.Position()).unwrap(fn.CoerceToCondition(a.Dialect, predicate))
}

// addPostAggregateOperators puts HAVING, the windows, QUALIFY and the generator on block.plan, in that order.
func (a *analyzer) addPostAggregateOperators(block *queryBlock) {
	if block.having != nil {
		referenced := logical.CollectColumnRefs(block.having).Intersect(block.collectPostAggregateColumns())
		if !logical.ColumnSet(block.plan.Columns()).ContainsAll(referenced) {
			a.rejectf(block.HavingPos, "window functions are not allowed in HAVING")
		}
		block.plan = &logical.Filter{Input: block.plan, Cond: block.having, Position: a.resolvePos(block.HavingPos)}
	}
	for _, window := range block.windows {
		window.Input = block.plan
		block.plan = window
	}
	if block.qualify != nil {
		block.plan = &logical.Filter{Input: block.plan, Cond: block.qualify, Position: a.resolvePos(block.Qualify.Position())}
	}
	if block.generators != nil {
		block.plan = buildGenerators(block.plan, block.generators)
	}
}

// collectPostAggregateColumns returns the result columns of the window and generator calls.
func (b *queryBlock) collectPostAggregateColumns() (columns logical.ColumnSet) {
	for _, window := range b.windows {
		for _, call := range window.Calls {
			columns = append(columns, call.Col)
		}
	}
	return append(columns, b.collectGeneratedColumns()...)
}

// isRowLevel reports whether e references no aggregate, window or generator call.
func (b *queryBlock) isRowLevel(e logical.Expr) bool {
	return !logical.CollectColumnRefs(e).Intersects(append(b.collectPostAggregateColumns(), b.collectAggregateColumns()...))
}

// requireRowLevel returns e. It aborts if e brings an aggregate into WHERE or GROUP BY through an alias or an ordinal.
func (a *analyzer) requireRowLevel(pos ast.Pos, e logical.Expr, s *scope) logical.Expr {
	if !s.block.isRowLevel(e) {
		a.rejectf(pos, "aggregate, window and generator functions are not allowed in %s", s.rowLevelClause)
	}
	return e
}

// buildRelation adds the projection and any DISTINCT or DISTINCT ON to block.plan.
func (a *analyzer) buildRelation(block *queryBlock, order []logical.SortKey, distinctKeys []logical.Expr) relation {
	position := a.resolvePos(block.Pos)
	project := &logical.Project{Input: block.plan, Items: block.items, Position: position}
	r := relation{plan: project, hiddenColumnCount: len(block.items) - block.visibleCount, order: order}
	switch {
	case distinctKeys != nil:
		r.plan = &logical.Limit{Input: project, Count: 1, PartitionBy: distinctKeys, Order: order, DistinctOn: true, Position: position}
	case block.Distinct && r.hiddenColumnCount > 0:
		visible := logical.ColumnExprs(project.Columns()[:block.visibleCount])
		r.plan = &logical.Limit{Input: project, Count: 1, PartitionBy: visible, Position: position}
	case block.Distinct:
		r.plan = &logical.Distinct{Input: project, Position: position}
	}
	return r
}

func (b *queryBlock) addItem(item logical.Item, pos ast.Pos) {
	b.items = append(b.items, item)
	b.itemPositions = append(b.itemPositions, pos)
}

func (a *analyzer) analyzeSelectList(s *scope) {
	block := s.block
	s.aliasPrecedence = allowAliasesIf(a.SelectSeesAliases, afterColumns)
	for _, tree := range block.Items {
		items, pos := a.analyzeSelectItem(tree, s), tree.Expr.Position()
		if len(tree.Aliases) > 0 && len(tree.Aliases) != len(items) {
			a.failf(pos, "the select item has %d columns, but %d aliases", len(items), len(tree.Aliases))
		}
		for i, item := range items {
			if len(tree.Aliases) > 0 {
				item.Col.Name = tree.Aliases[i]
				s.aliases = append(s.aliases, item)
			}
			block.addItem(item, pos)
		}
		if len(block.items) > MaxColumns {
			a.failf(pos, "the select list has more than %d columns", MaxColumns)
		}
	}
	block.visibleCount = len(block.items)
}

// analyzeSelectItem returns the columns of one select item under their default names.
func (a *analyzer) analyzeSelectItem(item ast.SelectItem, s *scope) []logical.Item {
	if star, ok := item.Expr.(*ast.Star); ok {
		hasInput := s.block.From != nil || s.bindings != nil || s.parent != nil && a.StarWithoutFromInSubquery
		if !hasInput && len(star.Qualifier) == 0 {
			a.rejectf(star.Pos, "SELECT * requires a FROM clause")
		}
		return a.expandStar(star, s)
	}
	if access, ok := item.Expr.(*ast.FieldAccess); ok && access.IsStar {
		return a.expandFieldStar(access, s)
	}
	if call, ok := item.Expr.(*ast.Call); ok && a.isGenerator(call.Name) {
		return a.analyzeSelectGenerator(call, s)
	}
	return a.analyzeRepeatedItem(item, s)
}

// deriveColumnName returns the name that item has without an alias.
func (a *analyzer) deriveColumnName(item ast.SelectItem) string {
	switch e := item.Expr.(type) {
	case *ast.Name:
		return e.Parts[len(e.Parts)-1]
	case *ast.ArraySubquery:
		return "array"
	case *ast.FieldAccess:
		return e.Field
	case *ast.Call:
		if a.CallsNameColumns || e.Name == "window" || e.Name == "session_window" {
			return e.Name
		}
	case *ast.Cast:
		if name, ok := e.Operand.(*ast.Name); ok && a.CastsKeepColumnName {
			return name.Parts[len(name.Parts)-1]
		}
	default:
	}
	return item.Text
}
