package rules

import (
	"fmt"

	"github.com/planlab/planlab/logical"
)

// maxInlinedOperators is the maximum operator count of a plan after inlining, because optimization time is superlinear in it.
const maxInlinedOperators = 300

// A view with one reference is replaced by its plan, so that other rules apply across it. A view with several stays
// shared; otherwise a chain of self-joins would grow exponentially.
var inlineViews = &Rule{
	Name: "InlineViews", Summary: "Replaces a view that is used once by its plan.",
	OnQuery: func(root logical.Plan, env *Env) logical.Plan {
		uses := map[*logical.View]int{}
		logical.Visitor{OnPlan: func(p logical.Plan) {
			if ref, ok := p.(*logical.ViewRef); ok {
				uses[ref.View]++
			}
		}}.VisitGraph(root)
		if len(uses) == 0 {
			return nil
		}
		// MapViews creates new View values, so these maps are keyed by each view's plan.
		sizes, single, cuts := map[logical.Plan]int{}, map[logical.Plan]bool{}, 0
		root = logical.MapViews(root, func(view *logical.View, p logical.Plan) logical.Plan {
			size := 0
			p = logical.Rewriter{OnPlan: func(p logical.Plan) logical.Plan {
				size++
				ref, ok := p.(*logical.ViewRef)
				if !ok || !single[ref.View.Plan] && !ref.View.MayBeInfinite() {
					return p
				}
				if size+sizes[ref.View.Plan] > maxInlinedOperators {
					cuts++
					return p
				}
				size += sizes[ref.View.Plan]
				body := ref.View.Plan
				if !single[body] {
					body = logical.CloneWithNewColumns(body)
				}
				items, sources := logical.PassThroughItems(ref.Cols), body.Columns()
				for i, ordinal := range ref.Ordinals {
					items[i].Expr = sources[ordinal]
				}
				return &logical.Project{Input: body, Items: items, Position: ref.Position}
			}}.RewritePlan(p)
			sizes[p], single[p] = size, uses[view] == 1 && !view.Cached
			return p
		})
		if cuts > 0 {
			env.Notes = append(env.Notes, fmt.Sprintf(
				"the built-in engine cut the plan at %d views, to optimize no more than %d operators at once", cuts, maxInlinedOperators))
		}
		return root
	},
}
