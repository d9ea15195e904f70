package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// A projection that returns exactly its input's columns is removed.
var removeProject = &Rule{
	Name: "RemoveProject", Summary: "Removes an identity projection.",
	OnPlan: On(func(p *logical.Project, _ *Env) logical.Plan {
		renames := slices.ContainsFunc(p.Items, func(item logical.Item) bool { return item.Expr != logical.Expr(item.Col) })
		if renames || !slices.Equal(p.Columns(), p.Input.Columns()) {
			return nil
		}
		return p.Input
	}),
}
