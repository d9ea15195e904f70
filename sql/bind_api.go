package sql

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// This file holds the entry points for clients that resolve names themselves, such as the importer of Catalyst's plans.

// newBinder returns an analyzer without a catalog, a source text or an engine.
func newBinder(d *dialect.Dialect) *analyzer { return NewSession(d).newAnalyzer(&indexedSource{}) }

// BindGenerator returns the Generate, without an input, of the modelled set-returning function name, and its output items.
func BindGenerator(d *dialect.Dialect, name string, args []logical.Expr) (generate *logical.Generate, items []logical.Item, err error) {
	defer abort.Catch(&err)
	call := &ast.Call{Name: name}
	for _, arg := range args { // only the row count of stack is read from the tree
		literal := &ast.Literal{Kind: ast.NullLiteral}
		if v, _ := logical.LiteralValue(arg); v.IsInt() {
			literal = &ast.Literal{Kind: ast.NumberLiteral, Text: v.String()}
		}
		call.Args = append(call.Args, literal)
	}
	generate, items = newBinder(d).bindGenerator(call, slices.Clone(args))
	return generate, items, nil
}

// BindHigherOrderCall returns the modelled call name(inputs..., lambdas...). depth is the number of lambdas that enclose it.
func BindHigherOrderCall(d *dialect.Dialect, name string, inputs []logical.Expr, lambdas []fn.Lambda, depth int) (e logical.Expr, err error) {
	defer abort.Catch(&err)
	a, tree := newBinder(d), &ast.Call{Name: name, Args: make([]ast.Expr, len(inputs))}
	for _, lambda := range lambdas {
		syntax := &ast.Lambda{HasArrow: true}
		for _, parameter := range lambda.Parameters {
			syntax.Parameters = append(syntax.Parameters, parameter.Name)
		}
		tree.Args = append(tree.Args, syntax)
	}
	call := abort.Must(fn.BindHigherOrder(d, d.LambdaFunctions[name], inputs, len(lambdas), func(index int, types ...value.Type) fn.Lambda {
		hasType := func(parameter *logical.Column, t value.Type) bool { return parameter.DataType.Equal(t) }
		if index >= len(lambdas) ||
			!slices.EqualFunc(lambdas[index].Parameters, types[:min(len(types), len(lambdas[index].Parameters))], hasType) {
			a.failf(0, "lambda %d of %s must take parameters of types %v", index+1, name, types)
		}
		return lambdas[index]
	}))
	abort.ThrowIfError(call.Unmodelled)
	return call.BuildCall(a.buildHigherOrderSyntax(tree, call, depth)), nil
}

// BuildCallTemplate returns the SQL of a call of the function or operator name, and the elements of args that it leaves out:
// those whose element of isInlined is false.
func BuildCallTemplate(d *dialect.Dialect, name string, args []logical.Expr, isInlined []bool) (*logical.CallTemplate, []logical.Expr, error) {
	p, operands := newTemplatePrinter(d), slices.Clone(args)
	for i, arg := range args {
		if !isInlined[i] {
			operands[i] = p.addPlaceholder(arg)
		}
	}
	call, hasSyntax := getCallSyntax(d, name, operands)
	if !hasSyntax {
		return nil, nil, &logical.UnmodelledError{Feature: "printing a call of " + name}
	}
	texts := make([]string, len(call.args))
	for i, operand := range call.args {
		texts[i] = p.formatOperand(operand)
	}
	template, passed := p.buildTemplate(name, logical.Interleave(call.fragments, texts))
	return template, passed, p.err
}

// IsOrderInsensitiveAggregate reports whether the built-in aggregate name is known to ignore the order of its rows.
func IsOrderInsensitiveAggregate(name string) bool {
	return slices.Contains(orderInsensitiveAggregates, name)
}
