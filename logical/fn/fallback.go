package fn

import (
	"errors"
	"slices"
	"sync"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// MayResolveOnEngine reports whether err may be a failure of the model only, which Env.FallsBack would avoid.
func MayResolveOnEngine(err error) bool {
	_, isFinal := errors.AsType[delegatedError](err)
	_, isDataError := errors.AsType[*logical.DataError](err)
	return !isFinal && (isDataError || isUnmodelled(err))
}

func isUnmodelled(err error) bool {
	_, ok := errors.AsType[*logical.UnmodelledError](err)
	return ok
}

// isIntegerArithmetic reports whether e is an operator on integers, whose errors the model always decides.
func isIntegerArithmetic(e logical.Expr) bool {
	call, ok := e.(*logical.Call)
	return ok && call.Fn.Traits().Infix && !slices.ContainsFunc(call.Args, func(arg logical.Expr) bool {
		return arg.Type().Kind != value.Int
	})
}

// supportsFallback reports whether the arguments of call can be evaluated before it, and the engine can repeat it.
func supportsFallback(call *logical.Call) bool {
	f := call.Fn.(*Scalar)
	return !f.traits.Volatile && !f.traits.ReadsClock && (f.compile == nil || f.traits.Strict)
}

// compileWithFallback compiles the modelled call or cast e, so that the engine evaluates the arguments on which the model
// fails. The implicit casts of the arguments are part of the call. compileModel compiles e, with other operands.
func (c *Compiler) compileWithFallback(e logical.Expr, isStrict bool, compileModel func(*Compiler, logical.Expr) Eval) Eval {
	modelEnv := *c.Env
	modelEnv.FallsBack = false
	inner := &Compiler{Env: &modelEnv}
	var operands []Eval
	var replaceOperand func(operand logical.Expr, isNumeric bool) logical.Expr
	replaceOperand = func(operand logical.Expr, isNumeric bool) logical.Expr {
		if cast, ok := operand.(*logical.Cast); ok && cast.IsImplicit() {
			return &logical.Cast{Arg: replaceOperand(cast.Arg, cast.To.Kind.IsNumber()), To: cast.To, Mode: cast.Mode}
		}
		if _, ok := operand.(*logical.Literal); ok {
			return operand
		}
		column := &logical.Column{DataType: operand.Type()}
		operands, inner.Columns = append(operands, c.compileOperand(operand, isNumeric)), append(inner.Columns, column)
		return column
	}
	single := logical.MapExpr(e, nil, func(operand logical.Expr) logical.Expr { return replaceOperand(operand, e.Type().Kind.IsNumber()) })

	var model Eval
	if err := abort.Try(func() { model = compileModel(inner, single) }); err != nil {
		model = func(_, _ value.Row) value.Value { return abort.Must(null, err) }
	}
	getDelegated := sync.OnceValue(func() Eval {
		if call, ok := c.Round.Converter().ConvertExpr(c.Dialect, single); ok {
			return inner.compileDelegatedCall(call)
		}
		return nil
	})
	decidesErrors := isIntegerArithmetic(e)
	return func(row, outer value.Row) (v value.Value) {
		values := make(value.Row, len(operands))
		for i, operand := range operands {
			values[i] = operand(row, outer)
			if isStrict && values[i].IsNull() {
				return null
			}
		}
		err := abort.Try(func() { v = model(values, nil) })
		if err == nil {
			return v
		}
		if !MayResolveOnEngine(err) || decidesErrors && !isUnmodelled(err) || getDelegated() == nil {
			abort.Throw(err)
		}
		return getDelegated()(values, nil)
	}
}

// compileCastWithFallback is compileWithFallback for a cast.
func (c *Compiler) compileCastWithFallback(e *logical.Cast) Eval {
	return c.compileWithFallback(e, true, func(inner *Compiler, e logical.Expr) Eval { return inner.compileCast(e.(*logical.Cast)) })
}

// compileCallWithFallback is compileWithFallback for a call.
func (c *Compiler) compileCallWithFallback(e *logical.Call, keepsHiddenDigits bool) Eval {
	return c.compileWithFallback(e, e.Fn.Traits().Strict, func(inner *Compiler, e logical.Expr) Eval {
		return inner.compileCall(e.(*logical.Call), keepsHiddenDigits)
	})
}

// defersInvalidText reports whether the engine decides that e returns NULL for text that the model cannot parse.
func (c *Compiler) defersInvalidText(e *logical.Cast) bool {
	return c.CanDelegate() && e.Arg.Type().Kind == value.Text && (e.Mode == logical.Try || c.Dialect.BadCast == dialect.ReturnsNull)
}

// reduceWithFallback returns the result of the modelled aggregation a, from the engine if the model does not cover rows.
func reduceWithFallback(s *callSite, a *logical.Aggregation, rows []value.Row) (v value.Value) {
	err := abort.Try(func() { v = a.Fn.(*Aggregate).reduceRows(s, rows) })
	if !isUnmodelled(err) {
		return abort.Must(v, err)
	}
	delegated, ok := s.env.Round.Converter().ConvertAggregation(s.Dialect, *a)
	if !ok {
		abort.Throw(err)
	}
	positions := make([]int, len(delegated.Args))
	for i, arg := range delegated.Args {
		positions[i] = slices.Index(a.Args, arg)
	}
	var slab value.Slab
	group := make([]value.Row, len(rows))
	for i, args := range rows {
		group[i] = slab.Project(args, positions)
	}
	return reduceOnEngine(s, delegated.Fn, group)
}
