package catalyst

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

func (o *operator) convertWindow() logical.Plan {
	window := &logical.Window{Input: o.importChild(0).dropOrder(), Position: o.position}
	s := o.newScope(window.Input.Columns())
	window.Partition, window.Order = s.importExprs(o.Operands["partitionSpec"]), s.importSortKeys(o.Operands["orderSpec"])
	exprs := logical.ColumnExprs(s.columns)
	for _, index := range o.Operands["windowExpressions"] {
		x := &o.Expressions[index]
		if x.Class != "WindowExpression" {
			throwUnmodelled("%s in a Window", x.Class)
		}
		exprs = append(exprs, s.importAggregateCall(s.getChild(x, 0), func(call logical.Aggregation) {
			if specification := s.getChild(x, 1); !call.Fn.Traits().Positional {
				call.Frame = s.importFrame(s.getChild(specification, len(specification.Children)-1), window.Order)
			}
			if len(exprs) < len(o.Output) {
				call.Col.Name = o.Output[len(exprs)].Name
			}
			window.Calls = append(window.Calls, call)
		}))
	}
	return o.projectOutput(window, exprs)
}

func (s *scope) importFrame(x *expression, order []logical.SortKey) logical.Frame {
	if x.Class != "SpecifiedWindowFrame" || len(x.Children) != 2 {
		throwUnmodelled("the window frame %s", x.Class)
	}
	frame := logical.Frame{Start: s.importFrameBound(x.Children[0]), End: s.importFrameBound(x.Children[1])}
	hasOffset := frame.Start.Offset != nil || frame.End.Offset != nil
	switch {
	case frame.Start.Kind == logical.Unbounded && frame.End.Kind == logical.Unbounded:
	case x.Attributes["frameType"] == "RowFrame":
		frame.Unit = logical.Rows
	case hasOffset && (len(order) != 1 || isOpaque(order[0].Expr.Type())):
		throwUnmodelled("a RANGE frame with an offset on this sort key")
	}
	return frame
}

func (s *scope) importFrameBound(index int) logical.Bound {
	switch s.Expressions[index].Class {
	case "UnboundedPreceding", "UnboundedFollowing":
		return logical.Bound{Kind: logical.Unbounded}
	case "CurrentRow":
		return logical.Bound{Kind: logical.CurrentRow}
	}
	if span, isInterval := s.findSpan(&s.Expressions[index]); isInterval {
		if span.Months <= 0 && span.Days <= 0 && span.Micros <= 0 {
			return logical.Bound{Kind: logical.Preceding, Offset: newIntervalLiteral(value.Span{}.AddMultiple(span, -1))}
		}
		return logical.Bound{Kind: logical.Following, Offset: newIntervalLiteral(span)}
	}
	offset := s.evaluateConstant(index)
	if !offset.Value.Kind().IsNumber() {
		throwUnmodelled("the frame offset %s", offset.Value.Quoted())
	}
	if offset.Value.Sign() >= 0 {
		return logical.Bound{Kind: logical.Following, Offset: offset}
	}
	negated := s.evaluate(mustBind(fn.Bind(s.Dialect, "-", offset)))
	if negated.Value.Sign() < 0 {
		throwUnmodelled("the frame offset %s", offset.Value.Quoted())
	}
	return logical.Bound{Kind: logical.Preceding, Offset: negated}
}

// importAggregateCall returns the result of x, an AggregateExpression or a window function. It passes the calls that compute
// the result to addCall.
func (s *scope) importAggregateCall(x *expression, addCall func(logical.Aggregation)) logical.Expr {
	function, index := x, -1
	var filter logical.Expr
	if x.Class == "AggregateExpression" {
		function, index = s.getChild(x, 0), x.Children[0]
		if len(x.Children) > 1 {
			filter = s.importCondition(x.Children[1])
		}
	}
	if function.Class == "PivotFirst" && filter == nil {
		return s.importPivot(function, addCall)
	}
	s.checkArgumentTypes(function)
	s.importExprs(function.Arguments)
	call, isModelled := s.bindAggregation(function)
	if !isModelled {
		call = s.delegateAggregation(index)
	}
	call.Distinct, call.Filter = x.Attributes["isDistinct"] == "true", filter
	if referenced := logical.CollectColumnRefs(call.Exprs()...); len(referenced) > 0 && !referenced.Intersects(s.columns) {
		throwUnmodelled("an aggregate of an outer query's columns")
	}
	call.Col.Name = function.Name
	addCall(call)
	return s.applyVolatility(call.Fn, call.Col)
}

// aggregateNames maps the classes whose children are not the arguments of a SQL function, or which have a flag that SQL
// spells as a clause, to the function and its argument count.
var aggregateNames = map[string]function{
	"First": {"first", 1}, "Last": {"last", 1}, "AnyValue": {"any_value", 1},
	"Lag": {"lag", 3}, "Lead": {"lead", 3}, "NthValue": {"nth_value", 2},
	"Rank": {"rank", 0}, "DenseRank": {"dense_rank", 0}, "PercentRank": {"percent_rank", 0},
}

// bindAggregation returns the modelled call of the function x, if there is one and it is preferable to Spark's.
func (s *scope) bindAggregation(x *expression) (call logical.Aggregation, isModelled bool) {
	functions := x.Functions
	if f, isListed := aggregateNames[x.Class]; isListed && f.Arity <= len(x.Children) {
		functions = []function{f}
	}
	for _, f := range functions {
		err := tryImport(func() {
			args := s.importExprs(x.Children[:f.Arity])
			if s.Delegate != nil && fn.PrefersEngine(s.Dialect, f.Name, args) {
				throwUnmodelled("%s", f.Name)
			}
			call = mustBind(fn.BindAggregate(s.Dialect, f.Name, args...))
		})
		if err == nil && isSameType(call.Col.DataType, s.types[x.Type]) {
			call.IgnoreNulls = x.Attributes["ignoreNulls"] == "true"
			return call, true
		}
	}
	return call, false
}

// importPivot returns the array of PivotFirst, whose children are the pivot column, the value and each pivot value.
// The rows of a group have distinct pivot values, so max selects the only value.
func (s *scope) importPivot(x *expression, addCall func(logical.Aggregation)) logical.Expr {
	args := s.importExprs(x.Children)
	if len(args) < 3 {
		throwUnmodelled("a pivot without values")
	}
	var cells []logical.Expr
	for _, pivotValue := range args[2:] {
		call := mustBind(fn.Max.Bind(s.Dialect, args[1]))
		call.Filter = mustBind(fn.BindCompare(s.Dialect, logical.NullSafeEq, args[0], pivotValue))
		addCall(call)
		cells = append(cells, call.Col)
	}
	return mustBind(fn.Bind(s.Dialect, "array", cells...))
}
