package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// A filter on TRUE is removed, and one on FALSE or NULL becomes an empty relation.
var pruneFilter = &Rule{
	Name: "PruneFilter", Summary: "Removes a filter whose condition is constant.",
	OnPlan: On(func(f *logical.Filter, _ *Env) logical.Plan {
		switch {
		case logical.IsTrue(f.Cond):
			return f.Input
		case isNeverTrue(f.Cond):
			return newEmptyRelation(f)
		default:
			return nil
		}
	}),
}

func isNeverTrue(cond logical.Expr) bool {
	if and, ok := cond.(*logical.Logic); ok && !and.Or {
		return slices.ContainsFunc(and.Args, isNeverTrue)
	}
	v, constant := logical.LiteralValue(cond)
	return constant && !v.IsTrue()
}
