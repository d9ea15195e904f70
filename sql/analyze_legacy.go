package sql

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

// This file holds the departures from standard SQL that a legacy setting requests. None applies by default.

// analyzePredicateSubquery returns the plan of an EXISTS or IN subquery.
func (a *analyzer) analyzePredicateSubquery(query *ast.Query, s *scope) logical.Plan {
	plan := a.analyzeNestedQuery(query, s)
	if !a.EmptyCorrelatedAggregateHasNoRow {
		return plan
	}
	return a.dropEmptyAggregates(plan)
}

// dropEmptyAggregates returns p, in which a correlated aggregate without keys outputs no row for an empty input.
func (a *analyzer) dropEmptyAggregates(p logical.Plan) logical.Plan {
	p = logical.MapPlan(p, a.dropEmptyAggregates, nil)
	aggregate, ok := p.(*logical.Aggregate)
	if !ok || len(aggregate.Keys) > 0 || aggregate.Sets != nil || len(logical.OuterColumns(aggregate.Input)) == 0 {
		return p
	}
	return a.filterByRowCount(*aggregate, logical.Gt)
}

// filterByRowCount returns the groups of aggregate for which count(*) op 0 is true.
func (a *analyzer) filterByRowCount(aggregate logical.Aggregate, op logical.CompareOp) logical.Plan {
	columns, count := aggregate.Columns(), abort.Must(fn.Count.Bind(a.Dialect))
	aggregate.Aggs = append(slices.Clip(aggregate.Aggs), count)
	predicate := abort.Must(fn.BindCompare(a.Dialect, op, count.Col, logical.IntLiteral(0)))
	return logical.SelectColumns(logical.NewFilter(&aggregate, aggregate.Position, predicate), columns)
}

// addEmptyGroup returns the scalar subquery p, in which the topmost correlated aggregate outputs a row with NULL keys
// for an empty input.
func (a *analyzer) addEmptyGroup(p logical.Plan) logical.Plan {
	switch p := p.(type) {
	case *logical.Project, *logical.Filter:
		return logical.MapPlan(p, a.addEmptyGroup, nil)
	case *logical.Aggregate:
		if len(p.Keys) == 0 || p.Sets != nil || len(logical.OuterColumns(p.Input)) == 0 {
			return p
		}
		global := logical.CloneWithNewColumns(p).(*logical.Aggregate)
		items := logical.PassThroughItems(global.Columns())
		for i, key := range global.Keys {
			items[i] = logical.NewItem(key.Col.Name, logical.NullLiteral(key.Col.DataType))
		}
		global.Keys = nil
		emptyGroup := &logical.Project{Input: a.filterByRowCount(*global, logical.Eq), Items: items}
		inputs := []logical.Plan{logical.CloneWithNewColumns(p), emptyGroup}
		return &logical.SetOp{Kind: logical.Union, All: true, Inputs: inputs, Cols: p.Columns(), Position: p.Position}
	default:
		return p
	}
}

// isNullLiteral reports whether e is the constant NULL, under any casts.
func isNullLiteral(e logical.Expr) bool {
	if cast, ok := e.(*logical.Cast); ok {
		return isNullLiteral(cast.Arg)
	}
	v, isLiteral := logical.LiteralValue(e)
	return isLiteral && v.IsNull()
}

// resolveExtendedOrdinal returns the column that the ORDER BY key e denotes if it is an ordinal past the select list, and
// otherwise nil. Such ordinals count the input columns that only the other keys in items reference.
func (a *analyzer) resolveExtendedOrdinal(e ast.Expr, items []ast.SortItem, s *scope) *logical.Column {
	block := s.block
	ordinal, isOrdinal := a.getIntegerLiteral(e)
	if !isOrdinal || !a.OrdinalsCountSortColumns || a.OrderByNumberIsConstant || ordinal <= int64(block.visibleCount) {
		return nil
	}
	for _, item := range items {
		if _, isOrdinal := a.getIntegerLiteral(item.Expr); !isOrdinal {
			a.resolveOutputColumn(item.Expr, s)
		}
	}
	exprs := logical.ItemExprs(block.items)
	added := slices.DeleteFunc(logical.CollectColumnRefs(exprs[block.visibleCount:]...), func(column *logical.Column) bool {
		return slices.Contains(exprs[:block.visibleCount], logical.Expr(column))
	})
	index := ordinal - int64(block.visibleCount) - 1
	if index >= int64(len(added)) {
		return nil
	}
	return block.findOrAddItem(added[index], e.Position())
}
