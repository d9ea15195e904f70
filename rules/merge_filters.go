package rules

import "github.com/planlab/planlab/logical"

// Two filters become one, with the lower one's conjuncts first.
var mergeFilters = &Rule{
	Name: "MergeFilters", Summary: "Merges adjacent filters.",
	OnPlan: On(func(f *logical.Filter, _ *Env) logical.Plan {
		below, ok := f.Input.(*logical.Filter)
		if !ok || logical.IsVolatile(f.Cond) || logical.IsVolatile(below.Cond) {
			return nil
		}
		return logical.NewFilter(below.Input, below.Position, below.Cond, f.Cond)
	}),
}
