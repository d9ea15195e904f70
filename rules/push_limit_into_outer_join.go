package rules

import "github.com/planlab/planlab/logical"

// Every left row of a LEFT JOIN produces a row, so the first n output rows come from the first n left rows. The sort keys
// must reference only the left input. An inner join may remove any left row.
var pushLimitIntoOuterJoin = &Rule{
	Name: "PushLimitIntoOuterJoin", Summary: "Copies a limit to the preserved side of a left join.",
	OnPlan: On(func(l *logical.Limit, _ *Env) logical.Plan {
		j, ok := l.Input.(*logical.Join)
		keys := logical.KeyExprs(l.Order)
		if !ok || !isGlobalLimit(l) || j.Kind != logical.Left || !areAllDuplicable(keys) ||
			logical.CollectColumnRefs(keys...).Intersects(j.Right.Columns()) {
			return nil
		}
		return replaceInput(l, replaceJoinInputs(j, newLocalLimit(l, j.Left), j.Right))
	}),
}
