package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
)

// MIN, MAX and COUNT over UNION ALL can be computed for each input and then
// combined, COUNT by a sum. A DISTINCT call can't: a value may be in two inputs.
var pushAggregateThroughUnion = &Rule{
	Name: "PushAggregateThroughUnion", Summary: "Aggregates each input of UNION ALL before the union.",
	OnPlan: On(func(agg *logical.Aggregate, _ *Env) logical.Plan {
		op, ok := agg.Input.(*logical.SetOp)
		if !ok || op.Kind != logical.Union || !op.All || agg.Sets != nil || len(agg.Aggs) == 0 || !areAllDuplicable(logical.OperatorExprs(agg)) {
			return nil
		}
		union := &logical.SetOp{All: true, Cols: logical.CopyColumns(agg.Columns()), Position: op.Position}
		out := &logical.Aggregate{Input: union, Keys: logical.RenameItems(agg.Columns()[:len(agg.Keys)], union.Cols), Position: agg.Position}
		for i, a := range agg.Aggs {
			combine := map[logical.Function]logical.Function{fn.Min: fn.Min, fn.Max: fn.Max, fn.Count: fn.Sum}[a.Fn]
			if combine == nil || a.Distinct {
				return nil
			}
			out.Aggs = append(out.Aggs, logical.Aggregation{Col: a.Col, Fn: combine, Args: []logical.Expr{union.Cols[len(agg.Keys)+i]}})
		}
		for _, in := range op.Inputs {
			partial := logical.MapPlan(replaceInput(agg, in), nil, logical.NewColumnSubstitution(op.Cols, in.Columns()).Apply)
			union.Inputs = append(union.Inputs, logical.CloneWithNewColumns(partial))
		}
		return out
	}),
}
