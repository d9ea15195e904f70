package blame

import (
	"cmp"
	"slices"
	"sort"

	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/diff/shrink"
	"github.com/planlab/planlab/logical"
)

// LocateOperator returns an operator of q that fails while none of its subplans does. q itself must fail.
// It bisects the longest path to a leaf, so that a deep lineage needs few calls of isFailing.
func LocateOperator(q *logical.Query, isFailing func(*logical.Query) bool) logical.Plan {
	heights := map[logical.Plan]int{}
	var getHeight func(logical.Plan) int
	getHeight = func(p logical.Plan) int {
		if heights[p] == 0 {
			for _, subplan := range plans.ListSubplans(p) {
				heights[p] = max(heights[p], getHeight(subplan))
			}
			heights[p]++
		}
		return heights[p]
	}
	compareHeights := func(a, b logical.Plan) int { return cmp.Compare(getHeight(a), getHeight(b)) }
	results := map[logical.Plan]bool{}
	isSubplanFailing := func(p logical.Plan) bool {
		if _, ok := results[p]; !ok {
			results[p] = isFailing(q.ForSubplan(p))
		}
		return results[p]
	}
	operator := q.Plan
	for {
		subplans := plans.ListSubplans(operator)
		index := slices.IndexFunc(subplans, isSubplanFailing)
		if index < 0 {
			return operator
		}
		path := []logical.Plan{subplans[index]}
		for below := plans.ListSubplans(path[0]); below != nil; below = plans.ListSubplans(path[len(path)-1]) {
			path = append(path, slices.MaxFunc(below, compareHeights))
		}
		operator = path[sort.Search(len(path)-1, func(i int) bool { return !isSubplanFailing(path[i+1]) })]
	}
}

// maxCheckpointAttempts bounds the single checkpoints that TruncateLineage tries.
const maxCheckpointAttempts = 40

// TruncateLineage replaces subplans of q by checkpoints of their naive rows, top-down, as long as q still fails.
// If q stops failing when all inputs of its root are checkpoints, it calls onHidden with that query.
func TruncateLineage(q *logical.Query, options shrink.Options, onHidden func(*logical.Query)) *logical.Query {
	if options.ShouldStop() {
		return q
	}
	queue, checkpoints := listComputedSubplans(q.Plan), map[logical.Plan]logical.Plan{}
	for _, p := range queue {
		checkpoints[p] = options.Checkpointer.NewScan(q, p)
	}
	truncated := logical.ReplacePlans(q, checkpoints)
	if truncated.Plan == q.Plan || options.StillFails(truncated) {
		return truncated
	}
	onHidden(truncated)
	clear(checkpoints)
	tried := map[logical.Plan]bool{}
	for ; len(queue) > 0 && len(tried) < maxCheckpointAttempts && !options.ShouldStop(); queue = queue[1:] {
		p := queue[0]
		if tried[p] {
			continue
		}
		tried[p] = true
		checkpoints[p] = options.Checkpointer.NewScan(q, p)
		if checkpoints[p] == nil || !options.StillFails(logical.ReplacePlans(q, checkpoints)) {
			delete(checkpoints, p)
			queue = append(queue, listComputedSubplans(p)...)
		}
	}
	return logical.ReplacePlans(q, checkpoints)
}

// listComputedSubplans returns the subplans of p that are not leaves.
func listComputedSubplans(p logical.Plan) []logical.Plan {
	return slices.DeleteFunc(plans.ListSubplans(p), func(subplan logical.Plan) bool { return len(plans.ListSubplans(subplan)) == 0 })
}
