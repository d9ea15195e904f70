package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

func (a *analyzer) analyzeCall(e *ast.Call, s *scope) logical.Expr {
	switch {
	case e.Over != nil:
		return a.analyzeWindowCall(e, s)
	case a.session.macros[e.Name] != nil:
		return a.expandMacro(a.session.macros[e.Name], e, s)
	case a.ColumnPatterns && e.Name == "columns":
		return a.analyzeColumnsCall(e, s)
	case a.isHigherOrderCall(e):
		return a.analyzeHigherOrderCall(e, s)
	case fn.IsAggregate(a.Dialect, e.Name, len(e.Args)),
		e.WithinGroup && fn.IsAggregate(a.Dialect, fn.FormatOrderedSetName(e.Name, false), len(e.Args)+1):
		return a.analyzeAggregateCall(e, s)
	case (e.Distinct || e.Filter != nil || e.OrderBy != nil || e.IgnoreNulls) && fn.IsScalar(a.Dialect, e.Name):
		a.failf(e.Pos, "%s is not an aggregate function", e.Name)
	case e.Name == "grouping" || e.Name == "grouping_id":
		return a.analyzeGroupingCall(e, s)
	case a.isSessionWindow(e):
		return a.analyzeSessionWindow(e, s)
	case a.isTimeWindow(e):
		return a.analyzeTimeWindow(e, s)
	case a.isGenerator(e.Name):
		items := a.analyzeSelectGenerator(e, s)
		if len(items) > 1 {
			a.failf(e.Pos, "%s returns %d columns, so it cannot be nested in an expression", e.Name, len(items))
		}
		return items[0].Expr
	case e.ArgNames != nil && (e.Name == "struct" || e.Name == "row"):
		return fn.BindStruct(e.ArgNames, a.analyzeArguments(e, s))
	case a.isUnknownCall(e):
		return a.analyzeUnknownCall(e, s)
	}
	return a.bindCall(e.Pos, e.Name, a.analyzeArguments(e, s)...)
}

// analyzeArguments returns the arguments of e, with each * expanded to its columns. count(*) has no arguments.
func (a *analyzer) analyzeArguments(e *ast.Call, s *scope) (args []logical.Expr) {
	for _, arg := range e.Args {
		star, isStar := arg.(*ast.Star)
		switch {
		case !isStar:
			args = append(args, a.analyzeExpr(arg, s))
		case e.Name == "count" && len(e.Args) == 1 && len(star.Qualifier) == 0 && !e.Distinct:
		case a.WholeRowsAreNullable && len(star.Qualifier) > 0:
			args = append(args, a.analyzeStarArgument(e, star, s)...)
		case a.StarArguments:
			args = append(args, logical.ItemExprs(a.expandStar(star, s))...)
		default:
			a.failf(star.Pos, "* is not allowed as an argument of %s", e.Name)
		}
	}
	return args
}

// ignoreNullsFunctions lists the functions whose optional second argument is an IGNORE NULLS flag.
var ignoreNullsFunctions = []string{"first", "last", "first_value", "last_value", "any_value"}

// bindAggregation binds the function, arguments and modifiers of an aggregate or window call.
func (a *analyzer) bindAggregation(e *ast.Call, s *scope) logical.Aggregation {
	if previous := s.aliasPrecedence; previous > afterColumns {
		s.aliasPrecedence = afterColumns
		defer func() { s.aliasPrecedence = previous }()
	}
	if e.Name == "count" && len(e.Args) == 0 && !a.CountWithoutArguments {
		if !a.EmptyCountIsZero {
			a.failf(e.Pos, "count requires an argument or *")
		}
		return a.withPos(e.Pos).unwrap(fn.BindAggregate(a.Dialect, e.Name, logical.NullLiteral(value.IntType)))
	}
	aggregation := a.bindOrDelegateAggregation(e, a.analyzeArguments(e, s), a.analyzeSortKeys(e.OrderBy, s))
	if e.Filter != nil {
		aggregation.Filter = a.analyzeCondition(e.Filter, s)
	}
	return aggregation
}

// bindModelledAggregation is bindAggregation for a function in the catalogue, without its FILTER.
func (a *analyzer) bindModelledAggregation(e *ast.Call, args []logical.Expr, order []logical.SortKey) logical.Aggregation {
	ignoreNulls := e.IgnoreNulls
	if a.RanksIgnoreArguments && (e.Name == "rank" || e.Name == "dense_rank" || e.Name == "percent_rank") {
		args = nil
	}
	if ignoreNulls && len(args) == 0 {
		a.failf(e.Pos, "IGNORE NULLS requires an argument, but %s has none", e.Name)
	}
	if len(args) == 2 && len(e.Args) == 2 && args[1].Type().Kind == value.Bool && slices.Contains(ignoreNullsFunctions, e.Name) {
		ignoreNulls = a.evaluateConstant(e.Args[1]).Value.IsTrue()
		args = args[:1]
	}
	if e.LimitClause != "" {
		a.failf(e.Pos, "LIMIT in %s requires an attached engine", e.Name)
	}
	if name := fn.FormatOrderedSetName("percentile_cont", false); e.Name == "median" && len(args) == 1 && fn.IsAggregate(a.Dialect, name, 2) {
		half := &logical.Literal{Value: value.NewFloat(0.5), DataType: value.DoubleType}
		return a.withPos(e.Pos).unwrap(fn.BindAggregate(a.Dialect, name, args[0], half))
	}
	if e.WithinGroup && len(order) == 1 && !e.Distinct {
		if name := fn.FormatOrderedSetName(e.Name, order[0].Desc); fn.IsAggregate(a.Dialect, name, len(args)+1) {
			return a.withPos(e.Pos).unwrap(fn.BindAggregate(a.Dialect, name, slices.Insert(args, 0, order[0].Expr)...))
		}
	}
	if e.WithinGroup && (e.Name == "percentile_cont" || e.Name == "mode") {
		if len(order) != 1 || order[0].Desc {
			a.failf(e.Pos, "%s supports WITHIN GROUP only with a single ascending sort key", e.Name)
		}
		args = slices.Insert(args, 0, order[0].Expr)
		order = nil
	}
	if e.Name == "group_concat" && a.GroupConcatSeparatorClause && len(args) > 1 && !e.HasSeparator {
		args = []logical.Expr{a.bindCall(e.Pos, "concat", args...)}
	}
	aggregation := a.withPos(e.Pos).unwrap(fn.BindAggregate(a.Dialect, e.Name, args...))
	aggregation.Distinct, aggregation.IgnoreNulls, aggregation.Order = e.Distinct, ignoreNulls, order
	return aggregation
}

// findOwningBlock returns the block that evaluates the call e: the innermost one that defines a column in
// referenced, or else the block of innermost. It aborts if that block's current clause prohibits the call.
func (a *analyzer) findOwningBlock(e *ast.Call, innermost *scope, referenced logical.ColumnSet) *queryBlock {
	s := innermost
	for s != nil && !slices.ContainsFunc(referenced, s.hasColumn) {
		s = s.parent
	}
	if s == nil {
		s = innermost
	}
	switch {
	case s.rowLevelClause != "":
		a.rejectf(e.Pos, "aggregate or window function %s is not allowed in %s", e.Name, s.rowLevelClause)
	case s.block == nil:
		a.rejectf(e.Pos, "aggregate or window function %s is not allowed outside a query block", e.Name)
	}
	return s.block
}

func (a *analyzer) analyzeAggregateCall(e *ast.Call, s *scope) logical.Expr {
	return a.addAggregateCall(e, s, a.bindAggregation(e, s))
}

// addAggregateCall adds aggregation, the bound call e, to the block that evaluates it, and returns its result.
func (a *analyzer) addAggregateCall(e *ast.Call, s *scope, aggregation logical.Aggregation) logical.Expr {
	if aggregation.Fn.Traits().Positional {
		a.rejectf(e.Pos, "window function %s requires an OVER clause", e.Name)
	}
	block := a.findOwningBlock(e, s, logical.CollectColumnRefs(aggregation.Exprs()...))
	if slices.ContainsFunc(aggregation.Exprs(), func(arg logical.Expr) bool { return !block.isRowLevel(arg) }) {
		a.rejectf(e.Pos, "the arguments of %s cannot contain an aggregate or window function", e.Name)
	}
	return fn.ApplyAggregateCollation(a.Dialect, block.addAggregate(aggregation), &aggregation)
}
