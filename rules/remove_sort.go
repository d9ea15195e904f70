package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// A sort below a join, a set operation or an order-insensitive aggregate is redundant. A sort below collect_list or LIMIT
// has no guarantee either, but is retained because users rely on it.
var removeSort = &Rule{
	Name: "RemoveSort", Summary: "Removes a sort whose order the operator above it discards.",
	OnPlan: func(p logical.Plan, _ *Env) logical.Plan {
		switch p := p.(type) {
		case *logical.Join, *logical.Distinct, *logical.SetOp, *logical.Sort:
		case *logical.Aggregate:
			if slices.ContainsFunc(p.Aggs, func(a logical.Aggregation) bool { return !a.Fn.Traits().OrderInsensitive }) {
				return nil
			}
		default:
			return nil
		}
		if out := logical.MapPlan(p, stripSort, nil); out != p {
			return out
		}
		return nil
	},
}

func stripSort(p logical.Plan) logical.Plan {
	switch p := p.(type) {
	case *logical.Sort:
		return p.Input
	case *logical.Project, *logical.Filter:
		return logical.MapPlan(p, stripSort, nil)
	default:
		return p
	}
}
