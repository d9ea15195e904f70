package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

func negateIf(negated bool, e logical.Expr) logical.Expr {
	if negated {
		return &logical.Not{Arg: e}
	}
	return e
}

func (a *analyzer) analyzeLogic(e *ast.Logic, s *scope) logical.Expr {
	operands := make([]logical.Expr, len(e.Operands))
	for i, operand := range e.Operands {
		operands[i] = a.analyzeCondition(operand, s)
	}
	if e.Op != ast.Xor {
		return &logical.Logic{Or: e.Op == ast.Or, Args: operands}
	}
	if len(operands) > ast.MaxDepth {
		a.failf(e.Pos, "a chain of XOR exceeds the maximum expression depth of %d", ast.MaxDepth)
	}
	result := operands[0]
	for _, operand := range operands[1:] {
		result = a.bindCall(e.Pos, "xor", result, operand)
	}
	return result
}

func (a *analyzer) analyzeIs(e *ast.Is, s *scope) logical.Expr {
	if e.Test == ast.IsNull {
		return &logical.IsNull{Arg: a.analyzeExpr(e.Operand, s)}
	}
	expected := logical.True
	if e.Test == ast.IsFalse {
		expected = logical.False
	}
	return &logical.Compare{Op: logical.NullSafeEq, Left: a.analyzeCondition(e.Operand, s), Right: expected}
}

func (a *analyzer) analyzeBetween(e *ast.Between, s *scope) logical.Expr {
	operand, low, high := a.analyzeRow(e.Operand, s), a.analyzeRow(e.Low, s), a.analyzeRow(e.High, s)
	bindRange := func(low, high []logical.Expr) logical.Expr {
		isAbove := a.compareRows(e.Pos, logical.Ge, operand, low)
		return &logical.Logic{Args: []logical.Expr{isAbove, a.compareRows(e.Pos, logical.Le, a.reuseExprs(operand), high)}}
	}
	if e.Symmetric {
		return logical.Or(bindRange(low, high), bindRange(a.reuseExprs(high), a.reuseExprs(low)))
	}
	return bindRange(low, high)
}

// analyzeMatch returns the predicate that the caller negates if e.Negated is true.
func (a *analyzer) analyzeMatch(e *ast.Match, s *scope) logical.Expr {
	operand := a.analyzeExpr(e.Operand, s)
	matches := make([]logical.Expr, len(e.Patterns))
	for i, pattern := range e.Patterns {
		if i > 0 {
			a.reuseExpr(operand)
		}
		args := []logical.Expr{operand, a.analyzeExpr(pattern, s)}
		if e.Escape != nil {
			args = append(args, a.analyzeExpr(e.Escape, s))
		}
		matches[i] = a.bindCall(e.Pos, matchOperators[e.Op], args...)
	}
	switch {
	case e.Quantifier == ast.NoQuantifier:
		return matches[0]
	case (e.Quantifier == ast.Any) != e.Negated: // NOT applies to each pattern, so De Morgan's law swaps the connective
		return logical.Or(matches...)
	default:
		return logical.And(matches...)
	}
}

// getRowItems returns the items of (a, b) or row(a, b). ok is false for any other expression.
func getRowItems(e ast.Expr) (items []ast.Expr, ok bool) {
	if row, ok := e.(*ast.Row); ok {
		return row.Items, true
	}
	if call, ok := e.(*ast.Call); ok && call.Name == "row" {
		return call.Args, true
	}
	return nil, false
}

// analyzeRow returns the fields of a row constructor or a row subquery, or else e as a single field.
func (a *analyzer) analyzeRow(e ast.Expr, s *scope) []logical.Expr {
	if items, ok := getRowItems(e); ok && !a.RowsAreStructs {
		return a.analyzeExprs(items, s)
	}
	subquery, ok := e.(*ast.Subquery)
	if !ok || a.RowsAreStructs {
		return []logical.Expr{a.analyzeExpr(e, s)}
	}
	plan, position := a.analyzeSingleRowQuery(subquery, s), a.resolvePos(subquery.Pos)
	var fields []logical.Expr
	for i, column := range plan.Columns() {
		fields = append(fields, &logical.Subquery{Plan: logical.SelectColumns(plan, []*logical.Column{column}), Position: position})
		if i > 0 {
			a.reuseExpr(fields[i])
		}
	}
	return fields
}

func (a *analyzer) bindCompare(pos ast.Pos, op logical.CompareOp, left, right logical.Expr) logical.Expr {
	comparison, err := fn.BindCompare(a.Dialect, op, left, right)
	prefersEngine := a.canDelegate() && fn.ComparisonPrefersEngine(a.Dialect, left, right)
	if (err != nil || prefersEngine) && op != logical.NullSafeEq {
		call, _ := getCallSyntax(a.Dialect, op.String(), []logical.Expr{left, right})
		return a.withPos(pos).unwrap(fn.CoerceToCondition(a.Dialect, a.delegateScalar(pos, call, err)))
	}
	return a.withPos(pos).unwrap(comparison, err)
}

// compareRows expands a row comparison: field by field for equality, and lexicographically for order.
func (a *analyzer) compareRows(pos ast.Pos, op logical.CompareOp, left, right []logical.Expr) logical.Expr {
	switch {
	case len(left) != len(right) || len(left) == 0:
		a.rejectf(pos, "cannot compare a row of %d values with a row of %d", len(left), len(right))
	case len(left) > ast.MaxNesting:
		a.failf(pos, "a compared row can have at most %d values, got %d", ast.MaxNesting, len(left))
	case len(left) == 1:
		return a.bindCompare(pos, op, left[0], right[0])
	}
	compareFirst := func(op logical.CompareOp) logical.Expr { return a.bindCompare(pos, op, left[0], right[0]) }
	rest := a.compareRows(pos, op, left[1:], right[1:])
	strictOp := logical.Gt
	switch op {
	case logical.Eq, logical.NullSafeEq:
		return logical.And(compareFirst(op), rest)
	case logical.Ne:
		return logical.Or(compareFirst(op), rest)
	case logical.Lt, logical.Le:
		strictOp = logical.Lt
	}
	return logical.Or(compareFirst(strictOp), logical.And(a.reuseExpr(compareFirst(logical.Eq)), rest))
}

func (a *analyzer) analyzeQuantifiedCompare(e *ast.QuantifiedCompare, s *scope) logical.Expr {
	if e.Op == logical.NullSafeEq {
		a.failf(e.Pos, "a null-safe comparison does not support ANY or ALL")
	}
	if e.Quantifier == ast.All {
		return &logical.Not{Arg: a.analyzeAnySubquery(e.Pos, e.Left, e.Op.Negate(), e.Query, s)}
	}
	return a.analyzeAnySubquery(e.Pos, e.Left, e.Op, e.Query, s)
}

// analyzeAnySubquery analyzes left op ANY (query).
func (a *analyzer) analyzeAnySubquery(pos ast.Pos, left ast.Expr, op logical.CompareOp, query *ast.Query, s *scope) logical.Expr {
	plan := a.analyzePredicateSubquery(query, s)
	var operands []logical.Expr
	if items, ok := getRowItems(left); ok && len(plan.Columns()) > 1 {
		operands = a.analyzeExprs(items, s)
	} else {
		operands = a.analyzeRow(left, s)
	}
	if len(operands) > 1 && op != logical.Eq {
		operands, op, plan = []logical.Expr{logical.True}, logical.Eq, a.projectRowComparison(pos, op, operands, plan)
	}
	subquery := a.withPos(pos).unwrap(fn.BindQuantified(a.Dialect, op, operands, plan))
	if a.NullLiteralInEmptyIsNull && len(operands) == 1 && isNullLiteral(operands[0]) {
		a.unusedPlans = append(a.unusedPlans, plan)
		return logical.Unknown
	}
	subquery.Position = a.resolvePos(pos)
	return subquery
}

// projectRowComparison returns a plan with the result of the row comparison left op right, for each row of right.
func (a *analyzer) projectRowComparison(pos ast.Pos, op logical.CompareOp, left []logical.Expr, right logical.Plan) logical.Plan {
	if !a.RowSubqueries || slices.ContainsFunc(left, logical.IsVolatile) {
		a.failf(pos, "this row can be compared with a subquery only by IN, = ANY and <> ALL")
	}
	fields := logical.ColumnExprs(right.Columns())
	if a.RowsAreStructs && op != logical.Ne && len(left) == len(fields) {
		left, fields = []logical.Expr{a.bindRow(left)}, []logical.Expr{a.bindRow(fields)}
	}
	return &logical.Project{Input: right, Items: []logical.Item{logical.NewItem("result", a.compareRows(pos, op, left, fields))}}
}

// bindIn returns operand IN (list), as a disjunction of delegated comparisons if their types are not modelled.
func (a *analyzer) bindIn(pos ast.Pos, operand logical.Expr, list []logical.Expr) logical.Expr {
	in, err := fn.BindIn(a.Dialect, operand, list)
	if err == nil || !a.canDelegate() {
		return a.withPos(pos).unwrap(in, err)
	}
	equalities := make([]logical.Expr, len(list))
	for i, item := range list {
		equalities[i] = a.bindCompare(pos, logical.Eq, a.reuseExpr(operand), item)
	}
	return logical.Or(equalities...)
}

func (a *analyzer) analyzeIn(e *ast.In, s *scope) logical.Expr {
	if e.Query != nil {
		return a.analyzeAnySubquery(e.Pos, e.Operand, logical.Eq, e.Query, s)
	}
	left := a.analyzeRow(e.Operand, s)
	if len(left) == 1 {
		return a.bindIn(e.Pos, left[0], a.analyzeExprs(e.List, s))
	}
	var equalities []logical.Expr
	for _, row := range e.List {
		equalities = append(equalities, a.compareRows(row.Position(), logical.Eq, a.reuseExprs(left), a.analyzeRow(row, s)))
	}
	return logical.Or(equalities...)
}
