package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

func isLambda(e ast.Expr) bool {
	_, ok := e.(*ast.Lambda)
	return ok
}

func (a *analyzer) isHigherOrderCall(e *ast.Call) bool {
	return a.LambdaFunctions[e.Name] != "" && slices.ContainsFunc(e.Args, isLambda)
}

// analyzeHigherOrderCall analyzes a call with lambdas. The engine evaluates the whole call if the model does not cover it.
func (a *analyzer) analyzeHigherOrderCall(e *ast.Call, s *scope) logical.Expr {
	if e.Distinct || e.Filter != nil || e.OrderBy != nil || e.IgnoreNulls {
		a.failf(e.Pos, "%s is not an aggregate function", e.Name)
	}
	lambdas, inputs := logical.Partition(e.Args, isLambda)
	analyzeLambda := func(index int, types ...value.Type) fn.Lambda {
		return a.analyzeLambda(lambdas[index].(*ast.Lambda), types, s)
	}
	call, err := fn.BindHigherOrder(a.Dialect, a.LambdaFunctions[e.Name], a.analyzeExprs(inputs, s), len(lambdas), analyzeLambda)
	a.checkError(e.Pos, err)
	syntax, args := a.buildHigherOrderSyntax(e, call, countEnclosingLambdas(s))
	if call.Unmodelled == nil {
		return call.BuildCall(syntax, args)
	}
	delegated := a.mustDescribeCall(e.Pos, callSyntax{name: e.Name, fragments: syntax.Fragments, args: args}, call.Unmodelled)
	delegated.IsVolatile = slices.ContainsFunc(call.Lambdas, func(lambda fn.Lambda) bool { return logical.IsVolatile(lambda.Body) })
	return delegated.buildCall()
}

func countEnclosingLambdas(s *scope) (count int) {
	for ; s != nil; s = s.parent {
		if s.isLambda {
			count++
		}
	}
	return count
}

// analyzeLambda analyzes e, whose parameters have a prefix of types.
func (a *analyzer) analyzeLambda(e *ast.Lambda, types []value.Type, outer *scope) (lambda fn.Lambda) {
	if len(e.Parameters) > len(types) {
		a.failf(e.Pos, "the lambda takes at most %d parameters, got %d", len(types), len(e.Parameters))
	}
	for i, name := range e.Parameters {
		lambda.Parameters = append(lambda.Parameters, &logical.Column{Name: name, DataType: types[i]})
	}
	s := &scope{parent: outer, bindings: bindColumns("", lambda.Parameters), block: outer.block, rowLevelClause: outer.rowLevelClause}
	s.isLambda = true
	for _, b := range outer.bindings {
		if a.TablesShadowLambdaParameters && b.table != "" {
			b.qualifiedOnly = true
			s.bindings = append(s.bindings, b)
		}
	}
	lambda.Body = a.analyzeExpr(e.Body, s)
	if logical.HasSubquery(lambda.Body) {
		a.failf(e.Pos, "a subquery in a lambda is not supported")
	}
	return lambda
}

// buildHigherOrderSyntax returns the SQL of call, and its arguments: the inputs and the columns that the lambdas capture.
// The parameters get names that include depth, the number of enclosing lambdas, so that none hides another name.
func (a *analyzer) buildHigherOrderSyntax(e *ast.Call, call *fn.HigherOrderCall, depth int) (*logical.CallTemplate, []logical.Expr) {
	p, inputs, lambdas := newTemplatePrinter(a.Dialect), call.Inputs, call.Lambdas
	var texts, descriptions []string
	for _, arg := range e.Args {
		if !isLambda(arg) {
			texts, inputs = append(texts, p.formatExpr(p.addPlaceholder(inputs[0]))), inputs[1:]
			continue
		}
		lambda := lambdas[0]
		lambdas = lambdas[1:]
		for _, column := range logical.CollectColumnRefs(lambda.Body) {
			if !slices.Contains(lambda.Parameters, column) {
				p.columnTexts[column] = p.columnTexts[p.addPlaceholder(column).(*logical.Column)]
			}
		}
		names := make([]string, len(lambda.Parameters))
		for i, parameter := range lambda.Parameters {
			names[i] = fmt.Sprintf("lambda_%d_%d", depth, i)
			p.columnTexts[parameter] = columnText{text: names[i]}
		}
		header := "lambda " + strings.Join(names, ", ") + ": "
		if arg.(*ast.Lambda).HasArrow {
			header = "(" + strings.Join(names, ", ") + ") -> "
		}
		texts = append(texts, header+p.formatOperand(lambda.Body))
		descriptions = append(descriptions, strings.Join(arg.(*ast.Lambda).Parameters, ", ")+" -> "+logical.ExprString(lambda.Body))
	}
	a.checkError(e.Pos, p.err)
	return p.buildTemplate(e.Name+"["+strings.Join(descriptions, "; ")+"]", e.Name+"("+strings.Join(texts, ", ")+")")
}
