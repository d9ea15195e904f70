package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// DISTINCT is redundant if its input has a unique key. A nullable UNIQUE column is not such a key: it may contain many
// NULLs.
var removeDistinct = &Rule{
	Name: "RemoveDistinct", Summary: "Removes DISTINCT from rows that are already distinct.",
	OnPlan: On(func(d *logical.Distinct, _ *Env) logical.Plan {
		if props.IsKey(d.Input, d.Columns()) {
			return d.Input
		}
		return nil
	}),
}
