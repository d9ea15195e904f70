package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// If every call is duplicate-insensitive, as MIN and MAX are, a join input can be deduplicated first. SUM and COUNT depend
// on every row.
var pushAggregateThroughJoin = &Rule{
	Name: "PushAggregateThroughJoin", Summary: "Deduplicates a join's input when the aggregate above ignores duplicates.",
	OnPlan: On(func(agg *logical.Aggregate, env *Env) logical.Plan {
		j, ok := agg.Input.(*logical.Join)
		if !ok || j.Kind.OutputsLeftOnly() || j.Lateral || !areAllDuplicable(append(logical.OperatorExprs(agg), j.Cond)) ||
			slices.ContainsFunc(agg.Aggs, func(a logical.Aggregation) bool { return !a.Fn.Traits().DuplicateInsensitive }) {
			return nil
		}
		used := logical.CollectColumnRefs(append(logical.OperatorExprs(agg), j.Cond)...)
		reduced := logical.MapPlan(j, func(side logical.Plan) logical.Plan {
			cols, rows := logical.ColumnSet(side.Columns()).Intersect(used), env.Estimator.EstimateRows(side)
			if len(env.selectIndistinguishable(cols)) < len(cols) || props.IsKey(side, cols) ||
				env.Estimator.EstimateGroups(logical.ColumnExprs(cols), rows) > rows*0.7 {
				return side
			}
			return &logical.Distinct{Input: logical.SelectColumns(side, cols), Position: agg.Position}
		}, nil)
		if reduced == logical.Plan(j) {
			return nil
		}
		return replaceInput(agg, reduced)
	}),
}
