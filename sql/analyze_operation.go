package sql

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

func (a *analyzer) analyzeOperation(e *ast.Operation, s *scope) logical.Expr {
	if e.Operands == nil && strings.HasPrefix(e.Name, "@") {
		return a.resolveUserVariable(e)
	}
	if !a.canDelegate() && len(e.Operands) > 2 && e.Name == strings.Repeat("[]", len(e.Operands)-1) { // an array of arrays
		element := a.analyzeExpr(e.Operands[0], s)
		for _, index := range e.Operands[1:] {
			element = a.bindCall(e.Pos, "[]", element, a.analyzeExpr(index, s))
		}
		return element
	}
	fragments := slices.Clone(e.Fragments)
	fragments[0] = "(" + fragments[0]
	fragments[len(fragments)-1] += ")"
	return a.bindOrDelegate(e.Pos, e.Name, fragments, a.analyzeExprs(e.Operands, s))
}
