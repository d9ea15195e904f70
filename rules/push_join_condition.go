package rules

import "github.com/planlab/planlab/logical"

// An ON conjunct that references one input is pushed to it, unless the join preserves that input: a LEFT JOIN b ON a.x = 1
// must return every row of a.
var pushJoinCondition = &Rule{
	Name: "PushJoinCondition", Summary: "Moves the one-sided conjuncts of a join's condition to its inputs.",
	OnPlan: On(func(j *logical.Join, _ *Env) logical.Plan {
		var left, right []logical.Expr
		retained := logical.Conjuncts(j.Cond)
		if canFilterLeft(j) && len(retained) > 0 {
			left, retained = logical.Partition(retained, newIndependenceTest(j.Right.Columns()))
		}
		if canFilterRight(j) && len(retained) > 0 {
			right, retained = logical.Partition(retained, newIndependenceTest(j.Left.Columns()))
		}
		if left == nil && right == nil {
			return nil
		}
		out := filterJoinInputs(j, left, right).(*logical.Join)
		out.Cond = logical.And(retained...)
		return out
	}),
}
