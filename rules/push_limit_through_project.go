package rules

import "github.com/planlab/planlab/logical"

// An unordered limit is pushed below a projection, which then computes fewer rows.
var pushLimitThroughProject = &Rule{
	Name: "PushLimitThroughProject", Summary: "Moves an unordered limit below a projection.",
	OnPlan: On(func(l *logical.Limit, _ *Env) logical.Plan {
		project, ok := l.Input.(*logical.Project)
		if !ok || len(l.Order) > 0 || len(l.PartitionBy) > 0 {
			return nil
		}
		return replaceInput(project, replaceInput(l, project.Input))
	}),
}
