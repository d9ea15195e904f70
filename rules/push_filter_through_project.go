package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// Filter(x > 1, Project(a + 1 AS x)) becomes Project(Filter(a + 1 > 1)). The
// item is then evaluated twice, so it must not be volatile or a subquery.
var pushFilterThroughProject = &Rule{
	Name: "PushFilterThroughProject", Summary: "Moves a filter below a projection.",
	OnPlan: On(func(f *logical.Filter, _ *Env) logical.Plan {
		project, ok := f.Input.(*logical.Project)
		if !ok {
			return nil
		}
		var safe logical.ColumnSet
		for _, item := range project.Items {
			if canInline(item.Expr, f.Cond) {
				safe = append(safe, item.Col)
			}
		}
		return pushFilterBelow(f, safe, func(cond logical.Expr) logical.Expr { return logical.NewItemSubstitution(project.Items).Apply(cond) })
	}),
}

// maxInlinedSize bounds the growth of an expression under repeated inlining.
const maxInlinedSize = 200

// canInline reports whether definition can be substituted for its column in users.
func canInline(definition logical.Expr, users ...logical.Expr) bool {
	if isLeaf(definition) {
		return true
	}
	size := logical.CountExprNodes(definition)
	isTooLarge := func(user logical.Expr) bool { return size*logical.CountExprNodes(user) > 4*maxInlinedSize }
	return isDuplicable(definition) && !slices.ContainsFunc(users, isTooLarge)
}
