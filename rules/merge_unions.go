package rules

import "github.com/planlab/planlab/logical"

// (a UNION b) UNION c becomes one union. An inner UNION under UNION ALL stays: it removes duplicates that the outer would keep.
var mergeUnions = &Rule{
	Name: "MergeUnions", Summary: "Flattens nested unions.",
	OnPlan: On(func(op *logical.SetOp, _ *Env) logical.Plan {
		var inputs []logical.Plan
		for _, in := range op.Inputs {
			if inner, ok := in.(*logical.SetOp); ok && inner.Kind == logical.Union && (inner.All || !op.All) {
				inputs = append(inputs, inner.Inputs...)
			} else {
				inputs = append(inputs, in)
			}
		}
		if op.Kind != logical.Union || len(inputs) == len(op.Inputs) {
			return nil
		}
		return &logical.SetOp{Kind: op.Kind, All: op.All, Inputs: inputs, Cols: op.Cols, Position: op.Position}
	}),
}
