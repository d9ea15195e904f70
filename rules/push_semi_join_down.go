package rules

import "github.com/planlab/planlab/logical"

// A semi or anti join whose condition references one input of the inner join below it is a filter on that input. It is
// pushed down if that input's estimated cardinality is at most the join's.
var pushSemiJoinDown = &Rule{
	Name: "PushSemiJoinDown", Summary: "Moves a semi or anti join below an inner join.",
	OnPlan: On(func(semi *logical.Join, env *Env) logical.Plan {
		j, ok := semi.Left.(*logical.Join)
		if !ok || semi.Kind != logical.Semi && semi.Kind != logical.Anti || semi.Lateral || j.Kind != logical.Inner || j.Lateral {
			return nil
		}
		isBeneficial := func(side, other logical.Plan) bool {
			return newIndependenceTest(other.Columns())(semi.Cond) && env.Estimator.EstimateRows(side) <= env.Estimator.EstimateRows(j)
		}
		switch {
		case isBeneficial(j.Left, j.Right):
			return replaceJoinInputs(j, replaceJoinInputs(semi, j.Left, semi.Right), j.Right)
		case isBeneficial(j.Right, j.Left):
			return replaceJoinInputs(j, j.Left, replaceJoinInputs(semi, j.Right, semi.Right))
		default:
			return nil
		}
	}),
}
