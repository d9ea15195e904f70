package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// A row with a NULL key never matches under =, so it can be filtered before the join, unless the join preserves that side
// or compares the key with <=>.
var inferNotNull = &Rule{
	Name: "InferNotNull", Summary: "Filters out the NULL join keys that can't match.",
	OnPlan: On(func(j *logical.Join, env *Env) logical.Plan {
		required := props.NullRejectedColumns(j.Cond)
		tests := func(side logical.Plan, canFilter bool) (tests []logical.Expr) {
			if cols := required.Intersect(side.Columns()); canFilter && len(cols) > 0 {
				for _, c := range cols.Without(props.NotNullColumns(env.Dialect, side)) {
					tests = append(tests, logical.NotNull(c))
				}
			}
			return tests
		}
		return filterJoinInputs(j, tests(j.Left, canFilterLeft(j)), tests(j.Right, canFilterRight(j)))
	}),
}
