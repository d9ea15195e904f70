package rules

import "github.com/planlab/planlab/logical"

// LIMIT 3 OFFSET 1 over LIMIT 10 OFFSET 2 becomes LIMIT 3 OFFSET 3. The outer one must have no order of its own.
var mergeLimits = &Rule{
	Name: "MergeLimits", Summary: "Merges adjacent limits.",
	OnPlan: On(func(outer *logical.Limit, _ *Env) logical.Plan {
		inner, ok := outer.Input.(*logical.Limit)
		if !ok || !isGlobalLimit(outer) || !isGlobalLimit(inner) || len(outer.Order) > 0 && !logical.EqualOrders(outer.Order, inner.Order) {
			return nil
		}
		out := *inner
		out.Offset, out.Count = min(inner.Offset+outer.Offset, 1<<61), min(outer.Count, max(inner.Count-outer.Offset, 0))
		return &out
	}),
}

// isGlobalLimit reports whether l has a count, no partition keys and no WITH TIES.
func isGlobalLimit(l *logical.Limit) bool {
	return l.Count != logical.NoLimit && len(l.PartitionBy) == 0 && !l.WithTies
}
