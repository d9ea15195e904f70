package fn

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Interceptor returns the result of a call on args: one row for a scalar call, and a group for an aggregate.
// evaluateModel returns planlab's own result. Both report errors through package abort.
type Interceptor func(args []value.Row, evaluateModel func() value.Value) value.Value

// InterceptCall returns a call with traits whose result intercept supplies. model is an expression over parameters,
// which take the values of operands.
func InterceptCall(traits logical.Traits, model logical.Expr, parameters []*logical.Column, operands []logical.Expr,
	intercept Interceptor,
) *logical.Call {
	traits.Strict = false // intercept also decides the result for a NULL argument
	f := &Scalar{signature: signature{traits: traits}}
	f.compile = func(s *callSite, args []Eval) Eval {
		eval := (&Compiler{Env: s.env, Columns: parameters}).compileOperand(model, s.keepsHiddenDigits)
		return func(row, outer value.Row) value.Value {
			values := EvaluateInto(make(value.Row, len(args)), args, row, outer)
			return intercept([]value.Row{values}, func() value.Value { return eval(values, nil) })
		}
	}
	return &logical.Call{Fn: f, Args: operands, DataType: model.Type()}
}

// IsInterceptable reports whether f is an aggregate that computes one exact result from its rows, as opposed to
// selecting a row, using a sketch, or reading a window position.
func IsInterceptable(f logical.Function) bool {
	a, ok := f.(*Aggregate)
	return ok && (a.fold != nil || a.reduceRows != nil) && a.findTies == nil && !a.usesSketch
}

// InterceptAggregate returns model with its result supplied by intercept. model.Fn must satisfy IsInterceptable.
func InterceptAggregate(model logical.Aggregation, intercept Interceptor) logical.Aggregation {
	f := *model.Fn.(*Aggregate)
	f.fold = nil
	f.reduceRows = func(s *callSite, rows []value.Row) value.Value {
		env := *s.env
		env.Perturb = nil // the caller's Reducer applies it
		return intercept(rows, func() value.Value { return NewReducer(&env, &model).Reduce(rows) })
	}
	intercepted := model
	intercepted.Fn = &f
	return intercepted
}
