package plans

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// CollapseStoredViews returns q with each expanded view of the engine replaced by a scan of it, which is unchecked for the
// given reason. name, if not empty, selects the views. It returns q itself if there is no such view.
func CollapseStoredViews(q *logical.Query, name, reason string) *logical.Query {
	replacements, tables := map[logical.Plan]logical.Plan{}, map[*logical.View]*logical.Table{}
	logical.Visitor{OnPlan: func(p logical.Plan) {
		ref, ok := p.(*logical.ViewRef)
		if !ok || ref.View.Stored == nil || name != "" && !q.Dialect.SameName(name, ref.View.Name) {
			return
		}
		if tables[ref.View] == nil {
			tables[ref.View] = ref.View.Stored.WithUncheckedReason(reason)
		}
		replacements[p] = &logical.Scan{Table: tables[ref.View], Cols: ref.Cols, Ordinals: ref.Ordinals, Position: ref.Position}
	}}.VisitGraph(q.Plan)
	if len(replacements) == 0 {
		return q
	}
	collapsed := logical.ReplacePlans(q, replacements)
	collapsed.Text, collapsed.UnusedPlans = q.Text, append(slices.Clip(q.UnusedPlans), q.Plan) // Text still needs the script's views
	return collapsed
}
