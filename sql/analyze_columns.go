package sql

import (
	"regexp"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

// columnExpansion is the state of a select item that COLUMNS(...) repeats for each of matches.
type columnExpansion struct {
	matches []logical.Item
	index   int
}

// analyzeRepeatedItem returns the column of item, or one column for each match of a COLUMNS(...) in item.
func (a *analyzer) analyzeRepeatedItem(item ast.SelectItem, s *scope) (items []logical.Item) {
	expansion := &columnExpansion{}
	s.expansion = expansion
	for ; items == nil || expansion.index < len(expansion.matches); expansion.index++ {
		e, name := fn.ConditionToValue(a.Dialect, a.analyzeExpr(item.Expr, s)), a.deriveColumnName(item)
		if expansion.matches != nil {
			name = expansion.matches[expansion.index].Col.Name
		}
		items = append(items, logical.NewItem(name, e))
	}
	s.expansion = nil
	return items
}

// analyzeColumnsCall returns the current match of COLUMNS(*) or COLUMNS('pattern').
func (a *analyzer) analyzeColumnsCall(e *ast.Call, s *scope) logical.Expr {
	if s.expansion == nil || len(e.Args) != 1 {
		a.failf(e.Pos, "COLUMNS is supported only in a select list, with * or a pattern as its argument")
	}
	expansion := s.expansion
	if expansion.matches != nil {
		return expansion.matches[expansion.index].Expr
	}
	if star := getColumnsStar(e); star != nil {
		expansion.matches = a.expandStar(star, s)
	} else if literal, ok := e.Args[0].(*ast.Literal); ok && literal.Kind == ast.StringLiteral {
		pattern := a.withPos(literal.Pos).unwrap(regexp.Compile(literal.Text))
		expansion.matches = slices.DeleteFunc(a.expandStar(&ast.Star{Pos: e.Pos}, s), func(item logical.Item) bool {
			return !pattern.MatchString(item.Col.Name)
		})
	}
	if len(expansion.matches) == 0 {
		a.failf(e.Pos, "COLUMNS requires * or a string literal that matches at least 1 column")
	}
	return expansion.matches[0].Expr
}
