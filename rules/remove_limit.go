package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// A limit is removed if its input cannot exceed it and it has no OFFSET.
var removeLimit = &Rule{
	Name: "RemoveLimit", Summary: "Removes a limit that its input never reaches.",
	OnPlan: On(func(l *logical.Limit, _ *Env) logical.Plan {
		if l.Offset > 0 || props.MaxRows(l.Input) > l.Count {
			return nil
		}
		return l.Input
	}),
}
