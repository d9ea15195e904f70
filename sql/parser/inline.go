package parser

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

// asContextualOperand returns e as SQL if its meaning depends on the operator or call around it, and otherwise nil.
func asContextualOperand(e ast.Expr) *ast.Operation {
	if literal, ok := e.(*ast.Literal); ok && literal.Kind == ast.RadixLiteral {
		return &ast.Operation{Fragments: []string{literal.Text}}
	}
	if operation, ok := e.(*ast.Operation); ok && operation.Name == intervalOperand {
		return operation
	}
	return nil
}

// inlineContextualOperands returns a literal, a comparison, a sum or a plain call that has a contextual operand
// as one *ast.Operation, so that the engine sees that operand in its context. It returns any other expression unchanged.
func (c *cursor) inlineContextualOperands(e ast.Expr) ast.Expr {
	if !c.RadixStrings && !c.CompoundIntervalUnits {
		return e
	}
	var operands []ast.Expr
	var prefix, separator, suffix string
	switch e := e.(type) {
	case *ast.Literal:
		operands = []ast.Expr{e}
	case *ast.Compare:
		operands, separator = []ast.Expr{e.Left, e.Right}, " "+e.Op.String()+" "
	case *ast.Binary:
		switch e.Op {
		case ast.Add:
			operands, separator = []ast.Expr{e.Left, e.Right}, " + "
		case ast.Subtract:
			operands, separator = []ast.Expr{e.Left, e.Right}, " - "
		default:
		}
	case *ast.Call:
		if e.Over == nil && e.OrderBy == nil && !e.Distinct && !e.HasSeparator {
			operands, prefix, separator, suffix = e.Args, e.FormatName()+"(", ", ", ")"
		}
	default:
	}
	if !slices.ContainsFunc(operands, func(operand ast.Expr) bool { return asContextualOperand(operand) != nil }) {
		return e
	}
	result := &ast.Operation{Pos: e.Position(), Fragments: []string{prefix}}
	for i, operand := range operands {
		if i > 0 {
			result.Fragments[len(result.Operands)] += separator
		}
		part := asContextualOperand(operand)
		if part == nil {
			part = &ast.Operation{Operands: []ast.Expr{operand}, Fragments: []string{"", ""}}
		}
		result.Fragments[len(result.Operands)] += part.Fragments[0]
		result.Operands, result.Fragments = append(result.Operands, part.Operands...), append(result.Fragments, part.Fragments[1:]...)
	}
	result.Fragments[len(result.Operands)] += suffix
	result.Name = strings.Join(result.Fragments, "?")
	return result
}
