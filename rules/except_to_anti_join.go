package rules

import "github.com/planlab/planlab/logical"

// a EXCEPT b is the distinct rows of a with no null-safe match in b. EXCEPT ALL depends on multiplicities, so it is not
// rewritten.
var exceptToAntiJoin = &Rule{
	Name: "ExceptToAntiJoin", Summary: "Turns EXCEPT into an anti join.",
	OnPlan: On(func(op *logical.SetOp, _ *Env) logical.Plan {
		return convertSetOpToJoin(op, logical.Except, logical.Anti)
	}),
}
