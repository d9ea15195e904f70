package fn

import (
	"slices"
	"sync"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// Lambda is an expression over Parameters, which may also reference the columns of the enclosing query.
type Lambda struct {
	Parameters []*logical.Column
	Body       logical.Expr
}

// LambdaAnalyzer returns the lambda at index among a call's lambdas, whose parameters have a prefix of types.
type LambdaAnalyzer func(index int, types ...value.Type) Lambda

// HigherOrderCall is a call with lambdas, whose types are resolved.
type HigherOrderCall struct {
	// Inputs are the arguments that are not lambdas.
	Inputs  []logical.Expr
	Lambdas []Lambda
	// Unmodelled is the reason that only an engine can evaluate the call, or nil.
	Unmodelled error

	dialect     *dialect.Dialect
	name        string
	lambdaCount int
	analyze     LambdaAnalyzer
	resultType  value.Type
	evaluate    func(s *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value
}

// lambdaFunc evaluates a lambda. It ignores the arguments beyond the lambda's parameters.
type lambdaFunc func(args ...value.Value) value.Value

// BindHigherOrder resolves a call of the behaviour name, which is a value of dialect.QuerySyntax.LambdaFunctions.
func BindHigherOrder(
	d *dialect.Dialect, name string, inputs []logical.Expr, lambdaCount int, analyze LambdaAnalyzer,
) (c *HigherOrderCall, err error) {
	defer abort.Catch(&err)
	c = &HigherOrderCall{Inputs: inputs, dialect: d, name: name, lambdaCount: lambdaCount, analyze: analyze}
	higherOrderBinders[name](c)
	if len(c.Lambdas) != lambdaCount {
		throwBindError("%s does not take %d lambdas", name, lambdaCount)
	}
	return c, nil
}

// requireInputs aborts unless the call has one input of each of kinds. value.Any matches every type.
func (c *HigherOrderCall) requireInputs(kinds ...value.Kind) {
	if len(c.Inputs) != len(kinds) {
		throwBindError("%s takes %d arguments besides its lambdas, got %d", c.name, len(kinds), len(c.Inputs))
	}
	for i, kind := range kinds {
		if t := c.Inputs[i].Type(); kind != value.Any && t.Kind != kind {
			throwBindError("argument %d of %s is of type %s, not %s", i+1, c.name, t, kind)
		}
	}
}

func (c *HigherOrderCall) getItemType(input, item int) value.Type {
	return c.Inputs[input].Type().ItemType(item)
}

// addLambda analyzes the next lambda, which has at least minParameterCount parameters of types, and returns its result type.
func (c *HigherOrderCall) addLambda(minParameterCount int, types ...value.Type) value.Type {
	lambda := c.analyze(len(c.Lambdas), types...)
	if len(lambda.Parameters) < minParameterCount {
		throwBindError("the lambda of %s takes %d parameters, got %d", c.name, minParameterCount, len(lambda.Parameters))
	}
	if logical.IsVolatile(lambda.Body) {
		c.markUnmodelled("a volatile function in a lambda")
	}
	c.Lambdas = append(c.Lambdas, lambda)
	return lambda.Body.Type()
}

// addPredicate is addLambda for a lambda that returns a boolean.
func (c *HigherOrderCall) addPredicate(minParameterCount int, types ...value.Type) {
	t := c.addLambda(minParameterCount, types...)
	lambda := &c.Lambdas[len(c.Lambdas)-1]
	lambda.Body = coerceToBool(c.dialect, lambda.Body)
	if lambda.Body == nil {
		throwBindError("the lambda of %s must return a boolean, got type %s", c.name, t)
	}
}

func (c *HigherOrderCall) markUnmodelled(feature string) {
	c.Unmodelled = &logical.UnmodelledError{Feature: feature}
}

// higherOrderFunctions maps the fingerprint of a call's lambdas to their only function, so that pointers identify it.
var higherOrderFunctions sync.Map

// BuildCall returns c as a call of a function that contains the lambdas, so that no rewrite sees their parameters.
// args are c.Inputs and the columns that the lambdas capture, in the order of the gaps in syntax.
func (c *HigherOrderCall) BuildCall(syntax *logical.CallTemplate, args []logical.Expr) *logical.Call {
	layout, inputIndexes := make([]*logical.Column, len(args)), make([]int, len(c.Inputs))
	for i, arg := range args {
		layout[i], _ = arg.(*logical.Column)
	}
	for i, input := range c.Inputs {
		inputIndexes[i] = slices.Index(args, input)
	}
	fingerprint := logical.Fingerprinter{}.Hash(syntax, layout, inputIndexes, c.Lambdas)
	f := &Scalar{signature: signature{id: fingerprint.String(), traits: logical.Traits{Name: syntax.Name}}, fragments: syntax.Fragments}
	for _, lambda := range c.Lambdas {
		logical.Visitor{OnExpr: func(e logical.Expr) {
			if call, ok := e.(*logical.Call); ok {
				f.traits.Approximate = f.traits.Approximate || call.Fn.Traits().Approximate
				f.traits.ReadsClock = f.traits.ReadsClock || call.Fn.Traits().ReadsClock
			}
		}}.VisitExpr(lambda.Body)
	}
	f.compile = newHigherOrderCompiler(HigherOrderCall{Lambdas: c.Lambdas, evaluate: c.evaluate}, layout, inputIndexes)
	interned, _ := higherOrderFunctions.LoadOrStore(fingerprint, f)
	return &logical.Call{Fn: interned.(*Scalar), Args: args, DataType: c.resultType}
}

// newHigherOrderCompiler returns the compiler of c. layout holds the captured column of each argument, or nil.
func newHigherOrderCompiler(c HigherOrderCall, layout []*logical.Column, inputIndexes []int) func(*callSite, []Eval) Eval {
	return func(s *callSite, args []Eval) Eval {
		bodies := make([]Eval, len(c.Lambdas))
		for i, lambda := range c.Lambdas {
			bodies[i] = (&Compiler{Env: s.env, Columns: lambda.Parameters, Outer: layout}).Compile(lambda.Body)
		}
		return func(row, outer value.Row) value.Value {
			values := EvaluateInto(make(value.Row, len(args)), args, row, outer)
			inputs, lambdas := make([]value.Value, len(inputIndexes)), make([]lambdaFunc, len(bodies))
			for i, index := range inputIndexes {
				inputs[i] = values[index]
			}
			if inputs[0].IsNull() {
				return null
			}
			for i, body := range bodies {
				lambdas[i] = func(parameters ...value.Value) value.Value { return body(parameters, values) }
			}
			return c.evaluate(s, inputs, lambdas)
		}
	}
}
