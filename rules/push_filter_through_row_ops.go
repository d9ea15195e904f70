package rules

import "github.com/planlab/planlab/logical"

// A filter commutes with DISTINCT, a sort, a generator whose columns it does not
// read, and a deduplication on the columns that it reads. It does not commute with a global LIMIT.
var pushFilterThroughRowOps = &Rule{
	Name: "PushFilterThroughRowOps", Summary: "Moves a filter below DISTINCT, sorts, generators and per-key limits.",
	OnPlan: On(func(f *logical.Filter, env *Env) logical.Plan {
		switch in := f.Input.(type) {
		case *logical.Distinct:
			return pushFilterBelow(f, env.selectIndistinguishable(in.Columns()), nil)
		case *logical.Sort:
			return pushFilterBelow(f, in.Columns(), nil)
		case *logical.Generate:
			return pushFilterBelow(f, in.Input.Columns(), nil)
		case *logical.Limit:
			if len(in.PartitionBy) > 0 {
				return pushFilterBelow(f, env.selectIndistinguishable(selectColumnRefs(in.PartitionBy)), nil)
			}
		default: // the rule does not apply
		}
		return nil
	}),
}
