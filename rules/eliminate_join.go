package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// A LEFT JOIN with unused right columns is redundant if it cannot duplicate a left row: its equalities must cover a unique
// key of the right input.
var eliminateJoin = &Rule{
	Name: "EliminateJoin", Summary: "Removes a left join on a unique key whose right columns are unused.",
	OnPlan: func(p logical.Plan, _ *Env) logical.Plan {
		switch p.(type) {
		case *logical.Project, *logical.Aggregate:
		default:
			return nil
		}
		j, ok := logical.Inputs(p)[0].(*logical.Join)
		if !ok || j.Kind != logical.Left || logical.CollectColumnRefs(logical.OperatorExprs(p)...).Intersects(j.Right.Columns()) {
			return nil
		}
		var keys []logical.Expr
		for _, e := range logical.Conjuncts(j.Cond) {
			if key, _, ok := splitEquality(e, j.Right.Columns()); ok {
				keys = append(keys, key)
			}
		}
		if !props.IsJoinKey(j.Right, selectColumnRefs(keys)) {
			return nil
		}
		return replaceInput(p, j.Left)
	},
}
