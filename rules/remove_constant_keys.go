package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// A constant key does not affect grouping. At least one key must remain, or an empty input would produce a row.
var removeConstantKeys = &Rule{
	Name: "RemoveConstantKeys", Summary: "Removes the constants from GROUP BY.",
	OnPlan: On(func(agg *logical.Aggregate, _ *Env) logical.Plan {
		constants, keys := logical.Partition(agg.Keys, func(key logical.Item) bool {
			_, constant := logical.LiteralValue(key.Expr)
			return constant
		})
		if constants == nil || keys == nil || agg.Sets != nil {
			return nil
		}
		items := logical.PassThroughItems(agg.Columns())
		for i, key := range agg.Keys {
			if slices.Contains(constants, key) {
				items[i] = key
			}
		}
		return &logical.Project{Input: &logical.Aggregate{Input: agg.Input, Keys: keys, Aggs: agg.Aggs, Position: agg.Position}, Items: items}
	}),
}
