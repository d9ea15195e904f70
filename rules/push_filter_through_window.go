package rules

import "github.com/planlab/planlab/logical"

// A conjunct on partition keys removes whole partitions. Any other conjunct would change the frames of the remaining rows.
var pushFilterThroughWindow = &Rule{
	Name: "PushFilterThroughWindow", Summary: "Moves a filter on partition keys below the window.",
	OnPlan: On(func(f *logical.Filter, env *Env) logical.Plan {
		if w, ok := f.Input.(*logical.Window); ok {
			return pushFilterBelow(f, env.selectIndistinguishable(selectColumnRefs(w.Partition)), nil)
		}
		return nil
	}),
}
