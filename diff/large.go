package diff

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
)

// checkLarge checks a query whose result does not fit in memory. c.oracle must be set.
func (c *Checker) checkLarge(ctx context.Context, disabled []string) *Report {
	c.isLarge = true
	spoolActual := sync.OnceValues(func() (logical.Source, error) { return engine.Spool(ctx, c.engine, c.oracle.Query, disabled...) })
	judge := func(q *logical.Query, options naive.Options) *Report {
		return c.judgeLargeResult(ctx, q, options, spoolActual)
	}
	return c.confirmReport(ctx, judge(c.oracle.Query, c.options.toNaiveOptions()), compare.GetFloatTransport(c.engine, nil), judge)
}

// judgeLargeResult compares the result of q on the naive path with the engine's, which spoolActual returns.
func (c *Checker) judgeLargeResult(ctx context.Context, q *logical.Query, options naive.Options, spoolActual func() (logical.Source, error)) *Report {
	r := c.newReport(q)
	expected, outcome, err := naive.RunToSource(ctx, q, options)
	if err != nil {
		return r.setNaiveError(err)
	}
	actual, err := spoolActual()
	if err != nil {
		return r.setEngineError(err)
	}
	r.ExpectedCount, r.ActualCount = expected.Len(), actual.Len()
	rules := compare.NewRules(q, compare.GetSpoolTransport(c.engine, actual))
	judgment, err := nondeterminism.JudgeLargeResult(q, outcome, func(ordinals []int) (*compare.Difference, error) {
		inputs := [2]compare.Input{{Source: expected, Ordinals: ordinals}, {Source: actual, Ordinals: ordinals}}
		return rules.SelectColumns(ordinals).CompareInputs(inputs, SampleRows)
	})
	if err != nil {
		return r.setError(err)
	}
	r.setJudgment(judgment)
	if r.Verdict == Same {
		if err := r.checkOrder(rules, expected, actual); err != nil {
			return r.setError(err)
		}
	}
	return r
}

// checkOrder sets the verdict to Different if actual violates the query's ORDER BY. The results must be equal as bags.
func (r *Report) checkOrder(rules compare.Rules, expected, actual logical.Source) (err error) {
	q := r.Query
	keys := compare.GetSortKeyIndexes(q)
	var index int
	switch firstHidden := slices.IndexFunc(keys, func(key int) bool { return key >= len(q.Columns()) }); {
	case firstHidden < 0:
		index, err = compare.FindUnsortedRow(q, keys, actual)
	case compare.NewRules(q.ForSubplan(q.Plan), compare.ExactFloats).SelectColumns(keys).HasTolerance():
		r.Notes = append(r.Notes, "the result does not fit in memory and is sorted by a computed float, "+
			"so its order is checked only by the sort keys that are result columns")
		index, err = compare.FindUnsortedRow(q, keys[:firstHidden], actual)
	default:
		index, err = rules.FindMisorderedTieGroup(q, expected, actual)
	}
	if err == nil && index >= 0 {
		r.Verdict, r.Reason = Different, fmt.Sprintf(nondeterminism.OutOfOrderFormat, index+1)
	}
	return err
}
