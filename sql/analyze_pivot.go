package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// pivotValue is one value of a pivot key, or one combination of the values of several keys.
type pivotValue struct {
	name      string
	predicate logical.Expr
}

// pivotAggregate is an expression over the result columns of calls.
type pivotAggregate struct {
	suffix string
	expr   logical.Expr
	calls  []logical.Aggregation
}

// analyzePivot returns an Aggregate that has each aggregate of t once for each pivot value, with a filter for that value.
func (f *fromAnalyzer) analyzePivot(t *ast.Pivot, preceding []binding) (logical.Plan, []binding) {
	input, bindings := f.analyzeTable(t.Input, preceding)
	block := &queryBlock{Select: &ast.Select{Pos: t.Pos}, plan: input}
	s := &scope{parent: f.outer, bindings: bindings, block: block, rowLevelClause: "the keys of PIVOT"}
	values, referenced := f.analyzePivotKeys(t, s)
	var aggregates []pivotAggregate
	for _, item := range t.Aggregates {
		aggregate := f.analyzePivotAggregate(item, len(t.Aggregates), s)
		aggregates = append(aggregates, aggregate)
		for _, call := range aggregate.calls {
			referenced = append(referenced, logical.CollectColumnRefs(call.Exprs()...)...)
		}
	}
	for _, key := range t.GroupBy {
		block.addItem(logical.NewItem(f.deriveColumnName(ast.SelectItem{Expr: key}), f.analyzeExpr(key, s)), t.Pos)
	}
	for _, b := range bindings {
		if t.GroupBy == nil && !b.qualifiedOnly && !slices.Contains(referenced, b.column) {
			block.addItem(logical.NewItem(b.name, b.column), t.Pos)
		}
	}
	for _, item := range block.items {
		block.addKey(item.Expr)
	}
	f.checkPivotWidth(t.Pos, len(values)*len(aggregates))
	missingIsNull := f.MissingPivotValueIsNull && !slices.ContainsFunc(aggregates, func(aggregate pivotAggregate) bool {
		kind := aggregate.expr.Type().Kind
		return !kind.IsNumber() && kind != value.Bool
	})
	for _, v := range values {
		for _, aggregate := range aggregates {
			block.addItem(logical.NewItem(v.name+aggregate.suffix, f.bindPivotCell(block, aggregate, v.predicate, missingIsNull)), t.Pos)
		}
	}
	f.addAggregateOperator(s)
	if f.PivotStatements {
		f.deduplicateNames(block.items)
	}
	return f.applyAlias(&logical.Project{Input: block.plan, Items: block.items, Position: f.resolvePos(t.Pos)}, t.Pos, t.Alias)
}

func (a *analyzer) checkPivotWidth(pos ast.Pos, columnCount int) {
	if columnCount > MaxColumns {
		a.failf(pos, "PIVOT has more than %d columns", MaxColumns)
	}
}

// deduplicateNames appends _1, _2 and so on to each repeated name of items.
func (a *analyzer) deduplicateNames(items []logical.Item) {
	used := map[string]bool{}
	for _, item := range items {
		name := item.Col.Name
		for n := 1; used[a.NameKey(item.Col.Name)]; n++ {
			item.Col.Name = name + "_" + strconv.Itoa(n)
		}
		used[a.NameKey(item.Col.Name)] = true
	}
}

func (a *analyzer) analyzePivotAggregate(item ast.SelectItem, aggregateCount int, s *scope) pivotAggregate {
	block := &queryBlock{Select: s.block.Select}
	aggregate := pivotAggregate{expr: a.analyzeExpr(item.Expr, &scope{parent: s.parent, bindings: s.bindings, block: block})}
	aggregate.calls = block.aggregates
	if len(block.aggregates) == 0 || block.windows != nil || block.generators != nil || block.groupingCalls != nil {
		a.failf(item.Expr.Position(), "PIVOT requires an aggregate function, and no window or generator function")
	}
	switch {
	case item.Aliases != nil && (aggregateCount > 1 || a.PivotStatements):
		aggregate.suffix = "_" + item.Aliases[0]
	case aggregateCount > 1:
		aggregate.suffix = "_" + item.Text
	}
	return aggregate
}

// bindPivotCell adds the calls of aggregate to block with the filter predicate, and returns the expression over their results.
func (a *analyzer) bindPivotCell(block *queryBlock, aggregate pivotAggregate, predicate logical.Expr, missingIsNull bool) logical.Expr {
	results := logical.Substitution{}
	for _, call := range aggregate.calls {
		filtered := call
		filtered.Col, filtered.Filter = call.Col.Copy(), predicate
		if call.Filter != nil {
			filtered.Filter = logical.And(predicate, call.Filter)
		}
		if a.MissingPivotValueIsNull && !missingIsNull && slices.Contains(ignoreNullsFunctions, call.Fn.Traits().Name) {
			filtered.IgnoreNulls = true // the engine replaces the argument by NULL in the other rows
		}
		results[call.Col] = block.addAggregate(filtered)
	}
	cell := results.Apply(aggregate.expr)
	if !missingIsNull {
		return cell
	}
	rowCount := a.withPos(block.Pos).unwrap(fn.BindAggregate(a.Dialect, "count"))
	rowCount.Filter = predicate
	hasRows := &logical.Compare{Op: logical.Gt, Left: block.addAggregate(rowCount), Right: newBigIntLiteral(0)}
	return a.withPos(block.Pos).unwrap(fn.BindCase(a.Dialect, []logical.Expr{hasRows}, []logical.Expr{cell}, nil))
}

// listRowItems returns the items of a row constructor, or else e alone.
func listRowItems(e ast.Expr) []ast.Expr {
	if items, ok := getRowItems(e); ok {
		return items
	}
	return []ast.Expr{e}
}

// analyzePivotKeys returns the Cartesian product of the values of t's keys, and the columns that the keys reference.
func (a *analyzer) analyzePivotKeys(t *ast.Pivot, s *scope) (product []pivotValue, referenced logical.ColumnSet) {
	for i, key := range t.Keys {
		columns := a.analyzeExprs(listRowItems(key.Expr), s)
		referenced = append(referenced, logical.CollectColumnRefs(columns...)...)
		var values []pivotValue
		for _, item := range key.Values {
			values = append(values, a.analyzePivotValue(item, columns))
		}
		if key.Values == nil {
			values = a.queryPivotValues(key.Expr.Position(), columns, s.block.plan)
		}
		if i == 0 {
			product = values
			continue
		}
		a.checkPivotWidth(t.Pos, len(product)*len(values))
		var combined []pivotValue
		for _, left := range product {
			for _, right := range values {
				combined = append(combined, pivotValue{left.name + "_" + right.name, logical.And(left.predicate, right.predicate)})
			}
		}
		product = combined
	}
	return product, referenced
}

func (a *analyzer) analyzePivotValue(item ast.SelectItem, columns []logical.Expr) pivotValue {
	pos, constants := item.Expr.Position(), []ast.Expr{item.Expr}
	if len(columns) > 1 {
		constants = listRowItems(item.Expr)
	}
	if len(constants) != len(columns) {
		a.rejectf(pos, "the pivot key has %d columns, but its value has %d", len(columns), len(constants))
	}
	var names []string
	var equalities []logical.Expr
	for i, tree := range constants {
		if name, isName := tree.(*ast.Name); isName && a.PivotStatements && len(name.Parts) == 1 {
			tree = &ast.Literal{Pos: name.Pos, Kind: ast.StringLiteral, Text: name.Parts[0]}
		}
		literal := a.evaluateConstant(tree)
		var constant logical.Expr = literal
		if a.MissingPivotValueIsNull {
			constant = a.withPos(pos).unwrap(fn.BindCast(a.Dialect, literal, columns[i].Type(), logical.Explicit))
		}
		names = append(names, literal.Value.String())
		equalities = append(equalities, a.bindCompare(pos, logical.NullSafeEq, a.reuseExpr(columns[i]), constant))
	}
	if item.Aliases != nil {
		names = item.Aliases
	}
	return pivotValue{strings.Join(names, "_"), logical.And(equalities...)}
}

// queryPivotValues evaluates the distinct non-NULL values of a key that has no IN list, and returns them in the order of their text.
func (a *analyzer) queryPivotValues(pos ast.Pos, columns []logical.Expr, input logical.Plan) (values []pivotValue) {
	if a.session.Evaluate == nil || len(columns) != 1 || len(logical.OuterColumns(input)) > 0 {
		a.failf(pos, "this pivot key requires an IN list")
	}
	text := a.withPos(pos).unwrap(fn.BindCast(a.Dialect, columns[0], value.TextType, logical.Explicit))
	nonNull := logical.NewFilter(input, a.resolvePos(pos), logical.NotNull(text))
	distinct := &logical.Distinct{Input: &logical.Project{Input: nonNull, Items: []logical.Item{logical.NewItem("value", text)}}}
	for _, row := range a.withPos(pos).unwrap(a.session.Evaluate(a.newQuery(distinct))) {
		values = append(values, pivotValue{row[0].Text(), a.bindCompare(pos, logical.NullSafeEq, text, logical.TextLiteral(row[0].Text()))})
	}
	if values == nil {
		a.failf(pos, "a pivot key that has no non-NULL value requires an IN list")
	}
	slices.SortFunc(values, func(x, y pivotValue) int { return strings.Compare(x.name, y.name) })
	return values
}
