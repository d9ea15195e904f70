package sql

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

func (a *analyzer) bindCall(pos ast.Pos, name string, args ...logical.Expr) logical.Expr {
	return a.bindOrDelegate(pos, name, nil, args)
}

func (a *analyzer) analyzeExprs(list []ast.Expr, s *scope) []logical.Expr {
	exprs := make([]logical.Expr, len(list))
	for i, e := range list {
		exprs[i] = a.analyzeExpr(e, s)
	}
	return exprs
}

func (a *analyzer) analyzeCondition(e ast.Expr, s *scope) logical.Expr {
	return a.withPos(e.Position()).unwrap(fn.CoerceToCondition(a.Dialect, a.analyzeExpr(e, s)))
}

//nolint:gocyclo // a flat switch with one case for each node type
func (a *analyzer) analyzeExpr(e ast.Expr, s *scope) logical.Expr {
	if test := matchQuantifiedTest(e); test.QuantifiedOperand != nil {
		return a.analyzeQuantifiedTest(e, test, s)
	}
	switch e := e.(type) {
	case *ast.Literal:
		return a.withPos(e.Pos).unwrap(resolveLiteral(a.Dialect, e))
	case *ast.TypedLiteral:
		return a.analyzeTypedLiteral(e)
	case *ast.Interval:
		if e.IsYearMonth {
			return &logical.Literal{Value: value.NewInterval(e.Span), DataType: value.YearMonthIntervalType}
		}
		if e.Amount == nil {
			return newIntervalLiteral(e.Span)
		}
		return a.withPos(e.Pos).unwrap(fn.BindInterval(a.Dialect, a.analyzeExpr(e.Amount, s), e.Span))
	case *ast.Name:
		if a.GroupingIDColumn && len(e.Parts) == 1 && a.SameName(e.Parts[0], "grouping__id") {
			return a.analyzeGroupingCall(&ast.Call{Pos: e.Pos, Name: e.Parts[0]}, s)
		}
		return a.resolveName(e, s)
	case *ast.Unary:
		if e.Op == ast.Not {
			return &logical.Not{Arg: a.analyzeCondition(e.Operand, s)}
		}
		return a.bindCall(e.Pos, unaryOperators[e.Op], a.analyzeExpr(e.Operand, s))
	case *ast.Binary:
		return a.bindCall(e.Pos, getOperatorName(a.Dialect, e.Op), a.analyzeExpr(e.Left, s), a.analyzeExpr(e.Right, s))
	case *ast.Logic:
		return a.analyzeLogic(e, s)
	case *ast.Compare:
		return negateIf(e.Negated, a.compareRows(e.Pos, e.Op, a.analyzeRow(e.Left, s), a.analyzeRow(e.Right, s)))
	case *ast.QuantifiedCompare:
		return a.analyzeQuantifiedCompare(e, s)
	case *ast.Is:
		if a.RowNullTests && e.Test == ast.IsNull {
			return a.analyzeNullTest(e, s)
		}
		return negateIf(e.Negated, a.analyzeIs(e, s))
	case *ast.Between:
		return negateIf(e.Negated, a.analyzeBetween(e, s))
	case *ast.In:
		return negateIf(e.Negated, a.analyzeIn(e, s))
	case *ast.Match:
		return negateIf(e.Negated, a.analyzeMatch(e, s))
	case *ast.Case:
		return a.analyzeCase(e, s)
	case *ast.Cast:
		return a.analyzeCast(e, s)
	case *ast.Collate:
		return a.analyzeCollate(e, s)
	case *ast.Row:
		if !a.RowsAreStructs && a.RowFieldPrefix == "" {
			a.failf(e.Pos, "a row constructor is supported only as an operand of a comparison in the %s dialect", a.Name)
		}
		return a.bindRow(a.analyzeExprs(e.Items, s))
	case *ast.FieldAccess:
		return a.bindField(e.Pos, a.analyzeExpr(e.Operand, s), e.Field)
	case *ast.Subscript:
		return a.bindCall(e.Pos, "[]", a.analyzeExpr(e.Operand, s), a.analyzeExpr(e.Index, s))
	case *ast.Subquery:
		plan := a.analyzeSingleRowQuery(e, s)
		if columnCount := len(plan.Columns()); columnCount != 1 {
			a.rejectf(e.Pos, "a scalar subquery must return 1 column, got %d", columnCount)
		}
		return &logical.Subquery{Plan: plan, Position: a.resolvePos(e.Pos)}
	case *ast.Exists:
		return &logical.Subquery{Kind: logical.Exists, Plan: a.analyzePredicateSubquery(e.Query, s), Position: a.resolvePos(e.Pos)}
	case *ast.Call:
		if proposed := a.resolveProposedValue(e, s); proposed != nil {
			return proposed
		}
		return a.analyzeCall(e, s)
	case *ast.Operation:
		return a.analyzeOperation(e, s)
	case *ast.ArraySubquery:
		return a.analyzeArraySubquery(e, s)
	case *ast.NamedArgument:
		a.failf(e.Pos, "the named argument %s is not supported in this call", e.Name)
	case *ast.Lambda:
		a.failf(e.Pos, "a lambda is not supported as this argument")
	case *ast.Star:
		a.failf(e.Pos, "* is not allowed in an expression")
	case *ast.Grouping:
		a.failf(e.Pos, "%s is allowed only as an element of GROUP BY", groupingKindNames[e.Kind])
	default:
		a.failf(e.Position(), "expression type %T is not supported", e)
	}
	return nil
}

// analyzeSingleRowQuery returns the plan of a scalar or row subquery, with LIMIT 1 if the dialect uses its first row.
func (a *analyzer) analyzeSingleRowQuery(e *ast.Subquery, s *scope) logical.Plan {
	r, position := a.analyzeQuery(e.Query, s), a.resolvePos(e.Pos)
	if a.ScalarSubqueryTakesFirstRow && !props.HasAtMostOneRow(r.plan) {
		if !a.ScalarSubqueryKeepsOrder {
			r.order = nil
		}
		r.plan = &logical.Limit{Input: r.plan, Count: 1, Order: r.order, Position: position}
	}
	if a.EmptyGroupedSubqueryHasRow {
		return a.addEmptyGroup(r.buildPlan(position))
	}
	return r.buildPlan(position)
}

func (a *analyzer) analyzeCast(e *ast.Cast, s *scope) logical.Expr {
	mode := logical.Explicit
	if e.Try {
		mode = logical.Try
	}
	operand := a.analyzeExpr(e.Operand, s)
	targetType, err := resolveCastType(a.Dialect, e.Type)
	if err != nil {
		return a.delegateCast(e.Pos, operand, e.Type, e.Try, err)
	}
	cast, err := fn.BindCast(a.Dialect, operand, targetType, mode)
	if err != nil || a.isUnmodelledConstant(cast, operand) {
		return a.delegateCast(e.Pos, operand, e.Type, e.Try, err)
	}
	return cast
}

func (a *analyzer) bindField(pos ast.Pos, operand logical.Expr, name string) logical.Expr {
	field, err := fn.BindField(a.Dialect, operand, name)
	if err != nil {
		fragments := []string{"((", ")." + a.QuoteName(name) + ")"}
		return a.delegateScalar(pos, callSyntax{name: "." + name, fragments: fragments, args: []logical.Expr{operand}}, err)
	}
	return field
}

func (a *analyzer) analyzeCase(e *ast.Case, s *scope) logical.Expr {
	var operand, elseResult logical.Expr
	var conditions, results []logical.Expr
	if e.Operand != nil {
		operand = a.analyzeExpr(e.Operand, s)
		if operand.Type().Class() == value.Year { // unlike =, CASE does not read a two-digit constant as a year
			operand = a.withPos(e.Pos).unwrap(fn.BindCast(a.Dialect, operand, value.BigIntType, logical.Explicit))
		}
	}
	for _, when := range e.Whens {
		condition := a.analyzeExpr(when.Condition, s)
		if operand != nil {
			condition = a.bindCompare(when.Condition.Position(), logical.Eq, a.reuseExpr(operand), condition)
		}
		conditions = append(conditions, condition)
		results = append(results, a.analyzeExpr(when.Result, s))
	}
	if e.Else != nil {
		elseResult = a.analyzeExpr(e.Else, s)
	}
	return a.withPos(e.Pos).unwrap(fn.BindCase(a.Dialect, conditions, results, elseResult))
}
