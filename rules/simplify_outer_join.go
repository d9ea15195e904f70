package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// A filter that is null-rejecting on the NULL-extended side removes the unmatched rows, so the join need not produce them.
// b.x IS NULL and coalesce(b.x, 0) = 0 are not null-rejecting.
var simplifyOuterJoin = &Rule{
	Name: "SimplifyOuterJoin", Summary: "Turns an outer join into an inner join if a filter rejects its NULL-extended rows.",
	OnPlan: On(func(f *logical.Filter, _ *Env) logical.Plan {
		j, ok := f.Input.(*logical.Join)
		if !ok || j.Kind == logical.Inner || j.Kind.OutputsLeftOnly() {
			return nil
		}
		required, out := props.NullRejectedColumns(f.Cond), *j
		preservesLeft := j.Kind.PreservesLeft() && !required.Intersects(j.Right.Columns())
		preservesRight := j.Kind.PreservesRight() && !required.Intersects(j.Left.Columns())
		out.Kind = logical.OuterJoinKind(preservesLeft, preservesRight)
		if out.Kind == j.Kind {
			return nil
		}
		return replaceInput(f, &out)
	}),
}
