package sql

import (
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// macro is a scalar macro of a script. The positions of its body are in source.
type macro struct {
	*ast.Macro
	source      *indexedSource
	isExpanding bool
}

// defineMacro creates, replaces or drops the macro of definition.
func (a *analyzer) defineMacro(definition *ast.Macro) {
	switch name := strings.ToLower(definition.Name); {
	case definition.IfNotExists && a.session.macros[name] != nil:
	case definition.Body == nil:
		delete(a.session.macros, name)
	default:
		a.session.macros[name] = &macro{Macro: definition, source: a.source}
	}
	a.session.catalogVersion++
}

// expandMacro returns the body of m with the arguments of e. An engine never gets the macro, so it must get printed SQL.
func (a *analyzer) expandMacro(m *macro, e *ast.Call, s *scope) logical.Expr {
	if len(e.Args) != len(m.Parameters) || e.Distinct || e.Filter != nil || e.OrderBy != nil || e.IgnoreNulls {
		a.failf(e.Pos, "macro %s takes %d positional arguments and no aggregate clause", m.Name, len(m.Parameters))
	}
	if m.isExpanding {
		a.failf(e.Pos, "macro %s calls itself", m.Name)
	}
	parameters := &scope{parent: s, aliasPrecedence: beforeColumns, block: s.block, rowLevelClause: s.rowLevelClause}
	for i, arg := range a.analyzeExprs(e.Args, s) {
		parameters.aliases = append(parameters.aliases, logical.NewItem(m.Parameters[i], arg))
	}
	source := a.source
	m.isExpanding, a.source, a.needsPrinting = true, m.source, true
	defer func() { m.isExpanding, a.source = false, source }()
	return a.reuseExpr(a.analyzeExpr(m.Body, parameters))
}
