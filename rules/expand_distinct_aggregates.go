package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// count(DISTINCT x) BY k becomes count(x) over the distinct (k, x), which both
// run in two phases. Every call must be DISTINCT on the same arguments.
var expandDistinctAggregates = &Rule{
	Name: "ExpandDistinctAggregates", Summary: "Turns DISTINCT aggregates into non-DISTINCT aggregates over a deduplication.",
	OnPlan: On(func(agg *logical.Aggregate, _ *Env) logical.Plan {
		if len(agg.Aggs) == 0 || agg.Sets != nil || slices.ContainsFunc(agg.Aggs, func(a logical.Aggregation) bool {
			return !a.Distinct || a.Filter != nil || a.Order != nil || !logical.EqualLists(a.Args, agg.Aggs[0].Args)
		}) {
			return nil
		}
		out := &logical.Aggregate{Keys: slices.Clone(agg.Keys), Aggs: slices.Clone(agg.Aggs), Position: agg.Position}
		var items []logical.Item
		below := func(e logical.Expr) logical.Expr {
			items = append(items, logical.NewItem(logical.ExprString(e), e))
			return items[len(items)-1].Col
		}
		for i, key := range agg.Keys {
			out.Keys[i].Expr = below(key.Expr)
		}
		var args []logical.Expr
		for _, arg := range agg.Aggs[0].Args {
			args = append(args, below(arg))
		}
		for i := range out.Aggs {
			out.Aggs[i].Distinct, out.Aggs[i].Args = false, args
		}
		out.Input = &logical.Distinct{Input: &logical.Project{Input: agg.Input, Items: items}, Position: agg.Position}
		return out
	}),
}
