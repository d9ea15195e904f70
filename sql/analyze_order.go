package sql

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

// resolveOrdinal returns the index of the select item that an integer literal in GROUP BY or ORDER BY denotes.
// It returns -1 if e is another expression, or if numbersAreConstants is true.
func (a *analyzer) resolveOrdinal(e ast.Expr, block *queryBlock, numbersAreConstants bool) int {
	ordinal, isInteger := a.getIntegerLiteral(e)
	if !isInteger || numbersAreConstants {
		return -1
	}
	if ordinal < 1 || ordinal > int64(block.visibleCount) {
		a.rejectf(e.Position(), "ordinal %d is out of range: the select list has %d columns", ordinal, block.visibleCount)
	}
	return int(ordinal - 1)
}

// getIntegerLiteral returns the value of e. ok is false unless e is an integer literal.
func (a *analyzer) getIntegerLiteral(e ast.Expr) (n int64, ok bool) {
	literal, ok := e.(*ast.Literal)
	if !ok {
		return 0, false
	}
	v := a.withPos(literal.Pos).unwrap(resolveLiteral(a.Dialect, literal)).Value
	return v.Int(), v.IsInt()
}

// findSelectItems returns the visible select items that e matches, if e is an unqualified name.
func (a *analyzer) findSelectItems(e ast.Expr, block *queryBlock) (items []logical.Item) {
	name, ok := e.(*ast.Name)
	if !ok || len(name.Parts) != 1 {
		return nil
	}
	for _, item := range block.items[:block.visibleCount] {
		if a.SameName(item.Col.Name, name.Parts[0]) {
			items = append(items, item)
		}
	}
	return items
}

// resolveOutputColumn returns the column for an ORDER BY or DISTINCT ON key. It adds a hidden item if no item equals e.
func (a *analyzer) resolveOutputColumn(e ast.Expr, s *scope) *logical.Column {
	block := s.block
	if ordinal := a.resolveOrdinal(e, block, a.OrderByNumberIsConstant); ordinal >= 0 {
		return block.items[ordinal].Col
	}
	if items := a.findSelectItems(e, block); items != nil {
		for _, other := range items[1:] {
			if !logical.EqualExprs(other.Expr, items[0].Expr) && !a.DuplicateAliasTakesFirst {
				a.failf(e.Position(), "%s is ambiguous: it matches %d select items", other.Col.Name, len(items))
			}
		}
		return items[0].Col
	}
	s.aliasPrecedence = afterColumns
	if a.SortSeesAliasesFirst {
		s.aliasPrecedence = beforeColumns
	}
	key := a.resolveCollatedItem(e, block)
	if key == nil {
		key = fn.ConditionToValue(a.Dialect, a.analyzeWithAliases(e, s))
	}
	return block.findOrAddItem(key, e.Position())
}

// findOrAddItem returns the column of the item that equals key. It adds a hidden item if there is none.
func (b *queryBlock) findOrAddItem(key logical.Expr, pos ast.Pos) *logical.Column {
	if index := logical.IndexExpr(logical.ItemExprs(b.items), key); index >= 0 {
		return b.items[index].Col
	}
	item := logical.NewItem(logical.ExprString(key), key)
	b.addItem(item, pos)
	return item.Col
}

// analyzeDistinctOn returns the keys of DISTINCT ON. A name that matches several select items denotes all of them.
func (a *analyzer) analyzeDistinctOn(s *scope) (keys []logical.Expr) {
	for _, e := range s.block.DistinctOn {
		items := a.findSelectItems(e, s.block)
		for _, item := range items {
			keys = append(keys, item.Col)
		}
		if items == nil {
			keys = append(keys, a.resolveOutputColumn(e, s))
		}
	}
	return keys
}

func (a *analyzer) newSortKey(item ast.SortItem, e logical.Expr) logical.SortKey {
	return logical.SortKey{Expr: e, Desc: item.Desc, NullsFirst: item.NullsFirst || !item.NullsLast && a.NullsFirst(item.Desc)}
}

// analyzeSortKeys analyzes the ORDER BY of an aggregate or a window, where numbers are constants.
func (a *analyzer) analyzeSortKeys(items []ast.SortItem, s *scope) (keys []logical.SortKey) {
	for _, item := range items {
		keys = append(keys, a.newSortKey(item, a.analyzeExpr(item.Expr, s)))
	}
	return keys
}

// analyzeOrderBy analyzes the ORDER BY of a query block. Each key is an output column.
func (a *analyzer) analyzeOrderBy(items []ast.SortItem, s *scope) (keys []logical.SortKey) {
	for _, item := range items {
		if column := a.resolveExtendedOrdinal(item.Expr, items, s); column != nil {
			keys = append(keys, a.newSortKey(item, column))
			continue
		}
		if _, isAll := item.Expr.(*ast.Star); !isAll {
			keys = append(keys, a.newSortKey(item, a.resolveOutputColumn(item.Expr, s)))
			continue
		}
		for _, output := range s.block.items[:s.block.visibleCount] {
			keys = append(keys, a.newSortKey(item, output.Col))
		}
	}
	return keys
}
