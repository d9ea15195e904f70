package shrink

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rules"
)

var simplifier = func() *rules.Optimizer {
	selectRules := func(names ...string) []*rules.Rule {
		return slices.DeleteFunc(rules.ListRules(rules.DefaultBatches()), func(r *rules.Rule) bool { return !slices.Contains(names, r.Name) })
	}
	return &rules.Optimizer{Batches: []rules.Batch{
		{Once: true, Rules: selectRules("InlineViews", "PruneColumns")},
		{Rules: append(selectRules("MergeProjects", "RemoveProject"), &rules.Rule{OnPlan: removeNarrowingProjects})},
	}}
}()

// Simplify returns q with its views inlined, and without unused columns and redundant projections. It uses optimizer rules, so
// the caller must check that the result still fails.
func Simplify(q *logical.Query) *logical.Query {
	if simplified, _, err := simplifier.Optimize(q); err == nil {
		return simplified
	}
	return q
}

// removeNarrowingProjects removes the projections that only drop columns from below p, if p selects its own columns.
func removeNarrowingProjects(p logical.Plan, _ *rules.Env) logical.Plan {
	var widen func(logical.Plan) logical.Plan
	widen = func(p logical.Plan) logical.Plan {
		switch p := p.(type) {
		case *logical.Project:
			if !slices.ContainsFunc(p.Items, func(item logical.Item) bool { return item.Expr != logical.Expr(item.Col) }) {
				return widen(p.Input)
			}
		case *logical.Filter, *logical.Join, *logical.Window, *logical.Limit, *logical.Sort, *logical.Generate:
			return logical.MapPlan(p, widen, nil)
		default:
		}
		return p
	}
	switch p.(type) {
	case *logical.Project, *logical.Aggregate:
		if out := logical.MapPlan(p, widen, nil); out != p {
			return out
		}
	default:
	}
	return nil
}
