package nondeterminism

import (
	"context"
	"slices"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// maxEnumerationBatches bounds the statements that an enumeration sends to the engine. Each order of a delegated aggregate's rows
// costs one.
const maxEnumerationBatches = 32

// enumerateAnswers runs the query with every sequence of choices to fill o.answers. It reports whether it finished within the
// limits.
func (o *Oracle) enumerateAnswers(ctx context.Context) bool {
	if o.enumerationAttempted {
		return o.isEnumerated
	}
	o.enumerationAttempted = true
	free, budget := map[logical.Plan]bool{}, int64(MaxRunWork)
	isNew := func(c *naive.Choice) bool { return !free[c.Operator] }
	isUnbounded := func(c *naive.Choice) bool { return c.Unbounded }
	var path choicePath
	maxBatchCount := o.Query.Delegation.CountBatches() + maxEnumerationBatches
	for runs, last := 0, o.FirstRun; runs < maxRuns; runs++ {
		if slices.ContainsFunc(last.Choices, isUnbounded) || budget < last.Work || o.Query.Delegation.CountBatches() > maxBatchCount {
			return false
		}
		if slices.ContainsFunc(last.Choices, isNew) { // earlier runs may have shared this operator between uses of a view
			for _, c := range last.Choices {
				free[c.Operator] = true
			}
			path, o.answers = choicePath{}, nil
		} else if !path.advance() {
			o.isEnumerated = true
			return true
		}
		var err error
		options := naive.Options{Choose: path.chooseOption, AssumesOrderMatters: o.assumesOrderMatters, Unshared: free, MaxWork: budget}
		last, err = naive.Run(ctx, o.Query, options)
		if plans.IsDataError(err) {
			continue
		} else if err != nil || path.exceedsRunLimit() {
			return false
		}
		budget -= last.Work + int64(len(o.answers))*int64(len(last.Rows))
		if !slices.ContainsFunc(o.answers, func(answer []value.Row) bool { return o.isSameAnswer(answer, last.Rows) }) {
			o.answers = append(o.answers, last.Rows)
		}
	}
	return false
}

// isSameAnswer reports whether the sorted rows a and b allow exactly the same results.
func (o *Oracle) isSameAnswer(a, b []value.Row) bool {
	for i := 1; i < min(len(a), len(b)); i++ {
		if compare.IsTied(o.Query, o.sortKeyIndexes, a[i-1], a[i]) != compare.IsTied(o.Query, o.sortKeyIndexes, b[i-1], b[i]) {
			return false
		}
	}
	return o.matchesAnswer(a, b)
}

// choicePath traverses the tree of choices depth first. Each run of the query is one leaf.
type choicePath struct {
	selected, optionCounts []int
	depth                  int
}

func (p *choicePath) chooseOption(n int) int {
	if p.depth == len(p.selected) {
		p.selected, p.optionCounts = append(p.selected, 0), append(p.optionCounts, n)
	}
	p.depth++
	return min(p.selected[p.depth-1], n-1)
}

// advance moves to the next leaf, if there is one.
func (p *choicePath) advance() bool {
	p.depth = 0
	for last := len(p.selected) - 1; last >= 0; last-- {
		if p.selected[last]+1 < p.optionCounts[last] {
			p.selected[last]++
			return true
		}
		p.selected, p.optionCounts = p.selected[:last], p.optionCounts[:last]
	}
	return false
}

// exceedsRunLimit reports whether the current path alone implies more than 2*maxRuns leaves.
func (p *choicePath) exceedsRunLimit() bool {
	leaves := 1
	for _, n := range p.optionCounts {
		leaves *= n
		if leaves > 2*maxRuns {
			return true
		}
	}
	return false
}
