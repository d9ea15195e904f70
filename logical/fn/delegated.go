package fn

import (
	"math"
	"slices"
	"sync"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// delegatedFunctions maps the fingerprint of a delegated function to its only instance, so that pointers identify it.
var delegatedFunctions sync.Map

func internDelegated[F logical.Function](f F) F {
	interned, _ := delegatedFunctions.LoadOrStore(logical.Fingerprinter{}.Hash(f), f)
	return interned.(F)
}

// newDelegatedSignature prefixes the name, so that no code mistakes the function for the modelled one of that name.
func newDelegatedSignature(traits logical.Traits, resultType value.Type) signature {
	traits.Name = "delegated " + traits.Template.Name
	return signature{traits: traits, returnType: resultType}
}

// NewDelegatedCall returns a call that the engine evaluates. traits.Template is its SQL, with a gap for each of args.
func NewDelegatedCall(traits logical.Traits, resultType value.Type, args []logical.Expr) *logical.Call {
	f := internDelegated(&Scalar{signature: newDelegatedSignature(traits, resultType)})
	return &logical.Call{Fn: f, Args: args, DataType: resultType}
}

// delegatedRelativeError bounds the rounding error of a delegated aggregate's float result, relative to that result.
const delegatedRelativeError = 1e-11

// NewDelegatedAggregation is NewDelegatedCall for an aggregate function.
func NewDelegatedAggregation(traits logical.Traits, resultType value.Type, args []logical.Expr) logical.Aggregation {
	f := internDelegated(&Aggregate{
		signature: newDelegatedSignature(traits, resultType),
		getErrorBound: func(_ *callSite, _ []value.Row, result float64) float64 {
			return math.Abs(result) * delegatedRelativeError
		},
	})
	return logical.Aggregation{Col: &logical.Column{Name: traits.Template.Name, DataType: resultType}, Fn: f, Args: args}
}

// CanDelegate reports whether an engine evaluates a call or a cast for which the model throws an UnmodelledError.
func (e *Env) CanDelegate() bool { return e.Round != nil }

func (e *Env) openDelegatedCall(f logical.Function, resultType value.Type, isAggregate bool) logical.MemoizedCall {
	if e.Round == nil {
		throwUnmodelled("evaluating %s without an engine", f.Traits().Template.Name)
	}
	return e.Round.OpenCall(f, resultType, isAggregate)
}

// delegatedError is the engine's error for a delegated call. No enclosing call falls back to the engine because of it.
type delegatedError struct{ error }

func (e delegatedError) Unwrap() error { return e.error }

func getValueOrThrow(result logical.CallResult) value.Value {
	if result.Err != nil {
		abort.Throw(delegatedError{result.Err})
	}
	return result.Value
}

func (c *Compiler) compileDelegatedCall(e *logical.Call) Eval {
	call, args, onVolatile := c.openDelegatedCall(e.Fn, e.DataType, false), c.CompileAll(e.Args), c.OnVolatile
	if !e.Fn.Traits().Volatile {
		onVolatile = nil
	}
	return func(row, outer value.Row) value.Value {
		var buffer [4]value.Value
		values := buffer[:0]
		for _, arg := range args {
			values = append(values, arg(row, outer))
		}
		if onVolatile != nil {
			onVolatile()
		}
		return getValueOrThrow(call.Evaluate(values))
	}
}

// replayVolatile returns a copy of e's modelled volatile function that repeats its values in each round.
func (c *Compiler) replayVolatile(e *logical.Call) *Scalar {
	f, call := *e.Fn.(*Scalar), c.Round.OpenReplay(e)
	eval := f.eval
	f.eval = func(s *callSite, args []value.Value) value.Value {
		return getValueOrThrow(call.Replay(args, eval(s, args)))
	}
	return &f
}

// reduceOnEngine returns the result of the delegated aggregate f for rows.
func reduceOnEngine(s *callSite, f logical.Function, rows []value.Row) value.Value {
	return getValueOrThrow(s.env.openDelegatedCall(f, s.resultType, true).Aggregate(rows))
}

// withEnginePreferredIf returns an option that delegates a call if an engine is attached and predicate is true for its
// arguments before coercion. The engine then determines the result type.
func withEnginePreferredIf(predicate func(d *dialect.Dialect, args []logical.Expr) bool) option {
	return func(s *signature) { s.prefersEngine = predicate }
}

// PrefersEngine reports whether d delegates the scalar or aggregate call of name with args whenever an engine is attached.
func PrefersEngine(d *dialect.Dialect, name string, args []logical.Expr) bool {
	index := getIndex(d)
	var s *signature
	dependsOnEncoding := false
	err := abort.Try(func() {
		if IsAggregate(d, name, len(args)) {
			s = index.aggregates.resolveOverload(d, name, args).getSignature()
		} else {
			s = index.scalars.resolveOverload(d, name, args).getSignature()
			dependsOnEncoding = slices.ContainsFunc(args, func(arg logical.Expr) bool { return d.IsNonUTF8Text(arg.Type()) })
		}
	})
	return err == nil && (dependsOnEncoding || s.isListedAsDelegated(d) || s.needsInexactCoercion(d, args) ||
		s.prefersEngine != nil && s.prefersEngine(d, args))
}

// IsListedAsDelegated reports whether e is a call of an entry in d's FunctionList.Delegated.
func IsListedAsDelegated(d *dialect.Dialect, e logical.Expr) bool {
	call, ok := e.(*logical.Call)
	return ok && call.Fn.(*Scalar).isListedAsDelegated(d)
}

func (s *signature) isListedAsDelegated(d *dialect.Dialect) bool {
	return slices.Contains(d.Functions.Delegated, s.id)
}
