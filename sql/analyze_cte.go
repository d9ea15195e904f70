package sql

import (
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// cteScope holds the CTEs of one WITH clause, of which the first visibleCount can be referenced.
type cteScope struct {
	parent       *cteScope
	byName       map[string]*cteState
	visibleCount int
}

// cteState is a CTE, which is analyzed at its first reference.
type cteState struct {
	*ast.CTE
	index     int
	recursive bool
	// visibleCTEs and outer are the scopes of the definition.
	visibleCTEs *cteScope
	outer       *scope

	view *logical.View
	// correlated is true if the plan has outer references. Each reference to the CTE is then a copy.
	correlated bool
	analyzing  bool
	// recursion is non-nil while the recursive term is analyzed.
	recursion        *logical.Recursive
	hasSelfReference bool
	// traversalColumnCount is the number of trailing columns of recursion that SEARCH and CYCLE have added.
	traversalColumnCount int
}

// pushCTEs brings the CTEs of q into scope until popCTEs is called.
func (a *analyzer) pushCTEs(q *ast.Query, outer *scope) {
	if q.With == nil {
		return
	}
	ctes := &cteScope{parent: a.ctes, byName: map[string]*cteState{}, visibleCount: len(q.With)}
	for i, definition := range q.With {
		cte := &cteState{CTE: definition, index: i, recursive: q.Recursive || a.ImplicitRecursion, visibleCTEs: ctes, outer: outer}
		if !cte.recursive {
			cte.visibleCTEs = &cteScope{parent: a.ctes, byName: ctes.byName, visibleCount: i}
		}
		if ctes.byName[a.NameKey(cte.Name)] != nil {
			a.rejectf(cte.Pos, "duplicate CTE name %s", cte.Name)
		}
		ctes.byName[a.NameKey(cte.Name)] = cte
	}
	a.ctes = ctes
}

// popCTEs removes the CTEs of q from scope, and adds the unreferenced ones to unusedPlans.
func (a *analyzer) popCTEs(q *ast.Query) {
	if q.With == nil {
		return
	}
	ctes := a.ctes
	for _, definition := range q.With {
		if cte := ctes.byName[a.NameKey(definition.Name)]; cte.view == nil {
			// The engine decides whether an error in an unreferenced CTE fails the query.
			_ = abort.Try(func() { a.unusedPlans = append(a.unusedPlans, a.referenceCTE(cte, cte.Pos, "")) })
		}
	}
	a.ctes = ctes.parent
}

func (a *analyzer) findCTE(name string) *cteState {
	for s := a.ctes; s != nil; s = s.parent {
		if cte := s.byName[a.NameKey(name)]; cte != nil && cte.index < s.visibleCount {
			return cte
		}
	}
	return nil
}

// referenceCTE returns a plan that reads cte.
func (a *analyzer) referenceCTE(cte *cteState, pos ast.Pos, alias string) logical.Plan {
	switch {
	case cte.recursion != nil:
		cte.hasSelfReference = true
		return &logical.WorkScan{Work: cte.recursion.Work, Cols: logical.CopyColumns(cte.recursion.Cols), Position: a.resolvePos(pos)}
	case cte.analyzing:
		a.failf(pos, "CTE %s can reference itself only in the last operand of a UNION", cte.Name)
	case cte.view == nil:
		previous := a.ctes
		a.ctes, cte.analyzing = cte.visibleCTEs, true
		plan := a.analyzeCTE(cte)
		a.renameColumns(plan, cte.Pos, cte.Name, cte.Columns)
		a.ctes, cte.analyzing = previous, false
		cte.view = &logical.View{Name: cte.Name, Plan: plan, IsCTE: true, Definition: a.resolvePos(cte.Pos)}
		cte.correlated = len(logical.OuterColumns(plan)) > 0
	}
	if cte.correlated {
		a.reuseExpr(&logical.Subquery{Kind: logical.Exists, Plan: cte.view.Plan})
		return logical.CloneWithNewColumns(cte.view.Plan)
	}
	return a.newViewRef(cte.view, pos, alias)
}

// stripParentheses returns the innermost query that q wraps without adding a clause.
func stripParentheses(q *ast.Query) *ast.Query {
	if inner, ok := q.Body.(*ast.Query); ok && q.With == nil && !hasOrderOrLimit(q) {
		return stripParentheses(inner)
	}
	return q
}

func (a *analyzer) analyzeCTE(cte *cteState) logical.Plan {
	q := stripParentheses(cte.Query)
	union, ok := q.Body.(*ast.SetOp)
	if !cte.recursive || !ok || union.Kind != logical.Union || hasOrderOrLimit(q) {
		a.rejectTraversalClauses(cte)
		return a.analyzeNestedQuery(q, cte.outer)
	}
	a.pushCTEs(q, cte.outer)
	plan := a.analyzeRecursiveUnion(cte, union, q.Pos)
	a.popCTEs(q)
	return plan
}

// analyzeRecursiveUnion returns a Recursive operator, or a plain union if union.Right does not reference cte.
func (a *analyzer) analyzeRecursiveUnion(cte *cteState, union *ast.SetOp, pos ast.Pos) logical.Plan {
	anchor := a.analyzeNestedQuery(union.Left, cte.outer)
	a.renameColumns(anchor, cte.Pos, cte.Name, cte.Columns)
	columns := logical.CopyColumns(anchor.Columns())
	for _, column := range columns {
		column.DataType.Length, column.DataType.FixedLength = 0, false
	}
	recursion := &logical.Recursive{Name: cte.Name, Anchor: anchor, All: union.All, Cols: columns, Position: a.resolvePos(cte.Pos)}
	recursion.Work = &logical.Column{Name: cte.Name, DataType: value.AnyType}
	stepTree, stepPos := union.Right, union.Right.Position()
	var traversal *traversal
	if cte.Search != nil || cte.Cycle != nil {
		traversal = a.beginTraversal(cte, recursion)
		stepTree, columns = traversal.extendStepTree(stepTree), recursion.Cols
	}
	cte.recursion = recursion
	step := a.analyzeNestedQuery(stepTree, cte.outer)
	cte.recursion = nil
	if !cte.hasSelfReference {
		a.rejectTraversalClauses(cte)
		return a.bindSetOp(union, pos, anchor, step)
	}
	items := logical.PassThroughItems(step.Columns())
	if len(items) != len(columns) {
		a.rejectf(stepPos, "the anchor of CTE %s has %d columns, but its recursive term has %d", cte.Name, len(columns), len(items))
	}
	for i, column := range columns {
		stepType := items[i].Col.DataType
		if a.DynamicTyping || stepType.Equal(column.DataType) {
			continue
		}
		if column.DataType.Kind == value.Null {
			a.failf(pos, "anchor column %s is an untyped NULL: cast it to %s", column.Name, stepType)
		}
		cast := a.withPos(stepPos).unwrap(fn.BindCast(a.Dialect, items[i].Col, column.DataType, logical.Implicit))
		items[i] = logical.NewItem(column.Name, cast)
	}
	recursion.Step = &logical.Project{Input: step, Items: items}
	if traversal != nil {
		return traversal.completeRecursion(recursion)
	}
	return recursion
}
