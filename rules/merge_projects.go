package rules

import "github.com/planlab/planlab/logical"

// Two projections become one. An inner item is then evaluated at each reference, so it must not be volatile, a subquery or
// large.
var mergeProjects = &Rule{
	Name: "MergeProjects", Summary: "Merges adjacent projections.",
	OnPlan: On(func(p *logical.Project, _ *Env) logical.Plan {
		below, ok := p.Input.(*logical.Project)
		if !ok {
			return nil
		}
		for _, item := range below.Items {
			if isLeaf(item.Expr) {
				continue
			}
			users, _ := logical.Partition(logical.ItemExprs(p.Items), func(e logical.Expr) bool {
				return logical.CollectColumnRefs(e).Contains(item.Col)
			})
			onlyRenamed := len(users) == 1 && users[0] == logical.Expr(item.Col)
			if len(users) > 0 && !onlyRenamed && !canInline(item.Expr, users...) {
				return nil
			}
		}
		return logical.MapPlan(replaceInput(p, below.Input), nil, logical.NewItemSubstitution(below.Items).Apply)
	}),
}
