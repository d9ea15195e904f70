package rules

import "github.com/planlab/planlab/logical"

// a INTERSECT b is the distinct rows of a with a null-safe match in b. INTERSECT ALL depends on multiplicities, so it is
// not rewritten.
var intersectToSemiJoin = &Rule{
	Name: "IntersectToSemiJoin", Summary: "Turns INTERSECT into a semi join.",
	OnPlan: On(func(op *logical.SetOp, _ *Env) logical.Plan {
		return convertSetOpToJoin(op, logical.Intersect, logical.Semi)
	}),
}

func convertSetOpToJoin(op *logical.SetOp, from logical.SetOpKind, to logical.JoinKind) logical.Plan {
	if op.Kind != from || op.All {
		return nil
	}
	left, right := op.Inputs[0], logical.CloneWithNewColumns(op.Inputs[1])
	join := &logical.Join{Kind: to, Left: left, Right: right, Cond: buildRowEquality(left.Columns(), right.Columns()), Position: op.Position}
	return &logical.Distinct{Input: renameColumns(join, op.Cols), Position: op.Position}
}
