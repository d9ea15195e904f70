package sql

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

func (a *analyzer) analyzeCollate(e *ast.Collate, s *scope) logical.Expr {
	return a.bindCollate(e, a.analyzeExpr(e.Operand, s))
}

func (a *analyzer) bindCollate(e *ast.Collate, operand logical.Expr) logical.Expr {
	collation := a.withPos(e.Pos).unwrap(a.LookupCollation(e.Collation))
	return a.withPos(e.Pos).unwrap(fn.BindCollate(a.Dialect, operand, collation))
}

// resolveCollatedOrdinal returns the key of GROUP BY or ORDER BY if e is an ordinal with COLLATE, and otherwise nil.
func (a *analyzer) resolveCollatedOrdinal(e ast.Expr, block *queryBlock) logical.Expr {
	if collate, ok := e.(*ast.Collate); ok && a.CollatesSelectItems {
		if ordinal := a.resolveOrdinal(collate.Operand, block, false); ordinal >= 0 {
			return a.bindCollate(collate, block.items[ordinal].Expr)
		}
	}
	return nil
}

// resolveCollatedItem is resolveCollatedOrdinal that also resolves the alias of a select item.
func (a *analyzer) resolveCollatedItem(e ast.Expr, block *queryBlock) logical.Expr {
	if collate, ok := e.(*ast.Collate); ok && a.CollatesSelectItems {
		if items := a.findSelectItems(collate.Operand, block); items != nil {
			return a.bindCollate(collate, items[0].Expr)
		}
	}
	return a.resolveCollatedOrdinal(e, block)
}

func (p *printer) formatCollate(e *logical.Cast) string {
	_, isLiteral := e.Arg.(*logical.Literal)
	return p.FormatCollate(p.formatOperand(e.Arg), e.To.Collation(), isLiteral)
}

// formatCollatedLiteral is FormatLiteral for a type that has a collation.
func formatCollatedLiteral(d *dialect.Dialect, v value.Value, t value.Type) string {
	return "(" + d.FormatCollate(FormatLiteral(d, v, t.WithCollation(nil)), t.Collation(), true) + ")"
}

// formatKeyedLiteral is formatUncastLiteral for a value of kind Keyed.
func formatKeyedLiteral(d *dialect.Dialect, v value.Value, t value.Type) (text string, hasType bool) {
	return formatTextLiteral(d, v.Text()), t.Class() == value.Enum && d.EnumsAreIndexedText
}
