package confirm

import (
	"slices"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// Intercepting an equality of columns turns a key lookup into a nested loop, and intercepting a window aggregate
// recomputes each frame. Both are quadratic, so they apply only up to these values of Options.Work.
const (
	maxWorkForKeyEqualities = 500
	maxWorkForWindowFrames  = 5000
)

func (a *Audit) interceptPlan(p logical.Plan) logical.Plan {
	if generate, ok := p.(*logical.Generate); ok && isIntegerSeries(generate.Array) {
		return logical.MapPlan(p, a.interceptPlan, a.interceptOperands)
	}
	switch p := logical.MapPlan(p, a.interceptPlan, a.interceptExpr).(type) {
	case *logical.Aggregate:
		intercepted := *p
		intercepted.Aggs = a.interceptAggregations(p.Aggs)
		return &intercepted
	case *logical.Window:
		intercepted := *p
		intercepted.Calls = a.interceptAggregations(p.Calls)
		return &intercepted
	default:
		return p
	}
}

// isIntegerSeries reports whether e is a call on integers. A generator expands such a call lazily, since it may be huge.
func isIntegerSeries(e logical.Expr) bool {
	call, ok := e.(*logical.Call)
	return ok && !slices.ContainsFunc(call.Args, func(arg logical.Expr) bool { return arg.Type().Kind != value.Int })
}

func (a *Audit) interceptOperands(e logical.Expr) logical.Expr {
	return logical.MapExpr(e, a.interceptPlan, a.interceptExpr)
}

// interceptExpr returns e with each call, cast and comparison that the naive path does not own intercepted.
func (a *Audit) interceptExpr(e logical.Expr) logical.Expr {
	traits, isDelegated := a.classifyExpr(e)
	if !isDelegated {
		return a.interceptOperands(e)
	}
	s := &site{audit: a}
	var operands []logical.Expr
	model := logical.MapExpr(e, nil, func(arg logical.Expr) logical.Expr {
		return a.replaceOperand(arg, func(operand logical.Expr) logical.Expr {
			if _, isLiteral := operand.(*logical.Literal); !isLiteral {
				operands = append(operands, operand)
				operand = s.addParameter(operand.Type())
			}
			s.arguments = append(s.arguments, operand)
			return operand
		})
	})
	delegated, ok := sql.ConvertToDelegated(a.env.Dialect, model)
	if !ok { // it is volatile, is delegated already, or has no SQL form
		return a.interceptOperands(e)
	}
	s.setTemplate(delegated.Fn, delegated.Args)
	var eval fn.Eval
	if abort.Try(func() { eval = (&fn.Compiler{Env: a.env, Columns: s.parameters}).Compile(model) }) != nil {
		return a.interceptOperands(e) // the model does not cover it, so the naive path has delegated it already
	}
	s.evaluateModel = func(args []value.Row) value.Value { return eval(args[0], nil) }
	s.isOwned = func(args value.Row) bool { return isIntegerOperation(e, s.bindArguments(args)) }
	a.addSite(s, e.Type(), traits.Approximate)
	for i, operand := range operands {
		operands[i] = a.interceptExpr(operand)
	}
	return fn.InterceptCall(traits, model, s.parameters, operands, s.interceptCall)
}

// replaceOperand applies replace to arg below its implicit casts, which the engine inserts itself. A cast that applies
// an affinity or a collation, or reads a quotient's hidden digits, is part of the operand, since a value alone does not determine it.
func (a *Audit) replaceOperand(arg logical.Expr, replace func(logical.Expr) logical.Expr) logical.Expr {
	d := a.env.Dialect
	cast, ok := arg.(*logical.Cast)
	if !ok || !cast.IsImplicit() || d.DynamicTyping || d.HiddenDigits != dialect.NeverHidden && cast.Arg.Type().Kind == value.Decimal {
		return replace(arg)
	}
	if _, isLiteral := logical.StripImplicitCasts(arg).(*logical.Literal); cast.Mode.SetsCollation() && !isLiteral {
		return replace(arg)
	}
	return &logical.Cast{Arg: a.replaceOperand(cast.Arg, replace), To: cast.To, Mode: cast.Mode}
}

// classifyExpr reports whether the engine evaluates the top node of e, and returns that node's traits.
func (a *Audit) classifyExpr(e logical.Expr) (traits logical.Traits, isDelegated bool) {
	isStatic := !a.env.Dialect.DynamicTyping
	switch e := e.(type) {
	case *logical.Call:
		traits = *e.Fn.Traits()
		isLazy := e.Fn == logical.Function(fn.Coalesce)
		return traits, !isLazy && (!isStatic || !isIntegerArithmetic(e))
	case *logical.Cast:
		from := e.Arg.Type().Kind
		convertsText := from != e.To.Kind && (from == value.Text || e.To.Kind == value.Text)
		return logical.Traits{Name: "cast"}, from != value.Null && (!e.IsImplicit() || e.Mode == logical.Implicit && isStatic && convertsText)
	case *logical.Compare:
		left, right := logical.StripImplicitCasts(e.Left), logical.StripImplicitCasts(e.Right)
		isExact := isStatic && isExactKind(left.Type().Kind) && isExactKind(right.Type().Kind)
		isKey := (e.Op == logical.Eq || e.Op == logical.NullSafeEq) &&
			len(logical.CollectColumnRefs(left)) > 0 && len(logical.CollectColumnRefs(right)) > 0
		return logical.Traits{Name: e.Op.String(), Infix: true}, !isExact && (!isKey || a.Work <= maxWorkForKeyEqualities)
	default:
		return traits, false
	}
}

// isExactKind reports whether values of kind compare by their exact value. That includes decimals: an engine that
// rounds one in order to compare it returns wrong rows.
func isExactKind(kind value.Kind) bool {
	return kind == value.Null || kind == value.Bool || kind == value.Int || kind == value.Decimal
}

func isArithmetic(call *logical.Call) bool {
	return slices.Contains([]string{"+", "-", "*", "/", "%", "div"}, call.Fn.Traits().Name)
}

func isIntegerArithmetic(call *logical.Call) bool {
	return isArithmetic(call) && call.DataType.Kind == value.Int &&
		!slices.ContainsFunc(call.Args, func(arg logical.Expr) bool { return arg.Type().Kind != value.Int })
}

// isIntegerOperation reports whether e on args is integer arithmetic or comparison. Under dynamic typing only the values show it.
func isIntegerOperation(e logical.Expr, args value.Row) bool {
	_, isOperation := e.(*logical.Compare)
	if call, ok := e.(*logical.Call); ok {
		isOperation = isArithmetic(call) && (call.DataType.Kind == value.Int || call.DataType.Kind == value.Any)
	}
	return isOperation && !slices.ContainsFunc(args, func(v value.Value) bool { return v.Kind() != value.Int })
}

func (a *Audit) interceptAggregations(calls []logical.Aggregation) []logical.Aggregation {
	calls = slices.Clone(calls)
	for i, call := range calls {
		hasMovingFrame := call.Frame.Start.Kind != logical.Unbounded || call.Frame.End.Kind != logical.Unbounded
		if call.Fn != logical.Function(fn.Count) && fn.IsInterceptable(call.Fn) && (!hasMovingFrame || a.Work <= maxWorkForWindowFrames) {
			calls[i] = a.interceptAggregation(call)
		}
	}
	return calls
}

// interceptAggregation intercepts call on rows that the naive path has already filtered, sorted and deduplicated.
func (a *Audit) interceptAggregation(call logical.Aggregation) logical.Aggregation {
	s := &site{audit: a, isAggregate: true}
	for _, arg := range call.Args {
		parameter := s.addParameter(arg.Type())
		if literal, ok := logical.StripImplicitCasts(arg).(*logical.Literal); ok && len(s.arguments) > 0 {
			s.arguments = append(s.arguments, literal)
		} else {
			s.arguments = append(s.arguments, parameter)
		}
	}
	delegated, ok := sql.ConvertAggregationToDelegated(a.env.Dialect, logical.Aggregation{Col: call.Col, Fn: call.Fn, Args: s.arguments})
	if !ok {
		return call
	}
	s.setTemplate(delegated.Fn, delegated.Args)
	s.evaluateModel = fn.NewReducer(a.env, &call).Reduce
	a.addSite(s, call.Col.DataType, true)
	return fn.InterceptAggregate(call, s.interceptCall)
}

// addSite completes s and adds it to the audit. isApproximate is true if the last digits of its result may differ.
func (a *Audit) addSite(s *site, resultType value.Type, isApproximate bool) {
	s.resultType, s.calls = resultType, map[string]*call{}
	s.rules = compare.NewValueRules(resultType, isApproximate || a.RoundsFloats)
	a.sites = append(a.sites, s)
}
