package rules

import "github.com/planlab/planlab/logical"

// A lateral join becomes a regular join if its correlated predicates can be pulled up into the join condition.
var decorrelateLateral = &Rule{
	Name: "DecorrelateLateral", Summary: "Turns a lateral join into an uncorrelated join.",
	OnPlan: On(func(j *logical.Join, _ *Env) logical.Plan {
		if !j.Lateral || logical.IsVolatile(&logical.Subquery{Kind: logical.Exists, Plan: j.Right}) {
			return nil
		}
		right, conjuncts, ok := pullUpCorrelation(j.Right, j.Left.Columns())
		if !ok {
			return nil
		}
		out := replaceJoinInputs(j, j.Left, right)
		out.Lateral, out.Cond = false, logical.And(append(conjuncts, j.Cond)...)
		return logical.SelectColumns(out, j.Columns())
	}),
}
