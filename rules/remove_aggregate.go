package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/logical/value"
)

// Grouping by a unique key produces single-row groups, whose MIN and MAX are that row's value. The rule requires grouping
// keys: a global aggregate returns a row for an empty input.
var removeAggregate = &Rule{
	Name: "RemoveAggregate", Summary: "Turns an aggregate whose groups are single rows into a projection.",
	OnPlan: On(func(agg *logical.Aggregate, _ *Env) logical.Plan {
		if len(agg.Keys) == 0 || agg.Sets != nil || !props.IsKey(agg.Input, selectColumnRefs(logical.ItemExprs(agg.Keys))) {
			return nil
		}
		items := slices.Clone(agg.Keys)
		for _, a := range agg.Aggs {
			switch {
			case a.Filter != nil:
				return nil
			case a.Fn == fn.Min || a.Fn == fn.Max:
				items = append(items, logical.Item{Col: a.Col, Expr: a.Args[0]})
			case a.Fn == fn.Count && len(a.Args) == 0:
				items = append(items, logical.Item{Col: a.Col, Expr: &logical.Literal{Value: value.NewInt(1), DataType: a.Col.DataType}})
			default:
				return nil
			}
		}
		return &logical.Project{Input: agg.Input, Items: items, Position: agg.Position}
	}),
}
