package props

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
)

// FindRecomputedOperators maps each operator that d computes more than once to the view whose checkpoint would prevent the recomputation.
func FindRecomputedOperators(d *dialect.Dialect, root logical.Plan) map[logical.Plan]string {
	views, referenceCounts := logical.CollectViews(root), map[*logical.View]int{}
	viewNames, recomputedThrough := map[logical.Plan]string{}, map[*logical.View]string{}
	visitPlan := func(p logical.Plan, viewName string) {
		logical.Visitor{OnPlan: func(p logical.Plan) {
			viewNames[p] = viewName
			if viewName == "" {
				delete(viewNames, p)
			}
			if ref, ok := p.(*logical.ViewRef); ok {
				referenceCounts[ref.View]++
				if viewName != "" {
					recomputedThrough[ref.View] = viewName
				}
			}
		}}.VisitPlan(p)
	}
	visitPlan(root, "")
	for _, view := range slices.Backward(views) {
		switch {
		case view.Cached:
			visitPlan(view.Plan, "")
		case referenceCounts[view] > 1 && (!view.IsCTE || !d.ComputesCTEOnce):
			visitPlan(view.Plan, view.Name)
		default:
			visitPlan(view.Plan, recomputedThrough[view])
		}
	}
	return viewNames
}
