package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// usingJoin is an analyzed USING or NATURAL join.
type usingJoin struct {
	plan logical.Plan
	// keys are the merged columns, and leftIndexes the index of each key's input column in left.
	keys        []binding
	leftIndexes []int
	// left and right are the bindings of the inputs. right is nil for a semi or anti join.
	left, right []binding
}

// analyzeUsing sets join.Cond to the equality of t's USING or NATURAL columns, and merges each pair of them.
func (a *analyzer) analyzeUsing(t *ast.Join, join *logical.Join, left, right []binding) usingJoin {
	names := t.Using
	if t.Natural {
		names = a.findCommonNames(left, right)
	}
	result := usingJoin{plan: join, left: left, right: right}
	var equalities []logical.Expr
	var coalesced []logical.Item
	for _, name := range names {
		leftIndex, rightIndex := a.hideUsingColumn(left, name, t.Pos), a.hideUsingColumn(right, name, t.Pos)
		leftColumn, rightColumn := left[leftIndex].column, right[rightIndex].column
		equalities = append(equalities, a.bindCompare(t.Pos, logical.Eq, leftColumn, rightColumn))
		key := binding{name: left[leftIndex].name, column: leftColumn}
		switch join.Kind {
		case logical.Right:
			key.column = rightColumn
		case logical.Full:
			item := logical.NewItem(key.name, a.bindCall(t.Pos, "coalesce", leftColumn, rightColumn))
			coalesced = append(coalesced, item)
			key.column = item.Col
		}
		result.keys = append(result.keys, key)
		result.leftIndexes = append(result.leftIndexes, leftIndex)
	}
	join.Cond = logical.And(equalities...)
	if coalesced != nil {
		result.plan = &logical.Project{Input: join, Items: append(logical.PassThroughItems(join.Columns()), coalesced...)}
	}
	if join.Kind.OutputsLeftOnly() {
		result.right = nil
	}
	return result
}

// bindAlias returns the bindings of the merged columns under the alias of USING (...) AS alias, which may be empty.
func (j usingJoin) bindAlias(alias string) (bindings []binding) {
	if alias == "" {
		return nil
	}
	for _, key := range j.keys {
		bindings = append(bindings, binding{table: alias, name: key.name, column: key.column, qualifiedOnly: true})
	}
	return bindings
}

func (a *analyzer) findCommonNames(left, right []binding) (names []string) {
	for _, l := range left {
		if !l.qualifiedOnly && slices.ContainsFunc(right, func(r binding) bool { return !r.qualifiedOnly && a.SameName(l.name, r.name) }) {
			names = append(names, l.name)
		}
	}
	return names
}

// hideUsingColumn sets qualifiedOnly on the binding of name in input, and returns its index.
func (a *analyzer) hideUsingColumn(input []binding, name string, pos ast.Pos) int {
	column := a.resolveName(&ast.Name{Pos: pos, Parts: []string{name}}, &scope{bindings: input})
	index := slices.IndexFunc(input, func(b binding) bool { return logical.Expr(b.column) == column && !b.qualifiedOnly })
	input[index].qualifiedOnly = true
	return index
}

// orderUsingColumns returns the bindings of join in the order in which the dialect expands *.
func (a *analyzer) orderUsingColumns(join usingJoin, kind logical.JoinKind) []binding {
	first, second := join.left, join.right
	if a.UsingKeepsPosition {
		var bindings []binding
		for i, b := range first {
			if keyIndex := slices.Index(join.leftIndexes, i); keyIndex >= 0 {
				bindings = append(bindings, join.keys[keyIndex])
			}
			bindings = append(bindings, b)
		}
		return append(bindings, second...)
	}
	if a.RightJoinListsRightFirst {
		if kind == logical.Right {
			first, second = second, first
		}
		// The merged columns are in the order of the first table.
		findIndex := func(key binding) int {
			return slices.IndexFunc(first, func(b binding) bool { return b.column == key.column })
		}
		slices.SortStableFunc(join.keys, func(x, y binding) int { return findIndex(x) - findIndex(y) })
	}
	return slices.Concat(join.keys, first, second)
}
