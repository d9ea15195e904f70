package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/diff/shrink"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// stagedResult is the naive path's result, stored as a table in the engine.
type stagedResult struct {
	*staging
	table *logical.Table
	// original is the user's query. The staging's query has its filters and joins reordered.
	original *logical.Query
	// digests caches the digests of table, by list of ordinals.
	digests map[string]*engine.Digest
	// skipsSamples omits fetching the differing rows if the row counts already differ.
	skipsSamples bool
}

const onEngineNote = "this check is less independent: the engine ran the naive path too, one operator at a time with its " +
	"optimizations disabled, so a fault in an operator or in a rule that cannot be disabled is not detected; row order is not compared"

// checkOnEngine checks the query inside the engine, and fetches only samples of the differing rows.
func (c *Checker) checkOnEngine(ctx context.Context, disabled []string) *Report {
	if c.staged != nil {
		return c.compareWithStaged(ctx, disabled)
	}
	q := c.query
	stager, ok := c.engine.(engine.Stager)
	if !ok {
		return c.newReport(q).setNaiveError(fmt.Errorf("an on-engine check requires Spark, got engine %s", c.engine.Info()))
	}
	s := &staging{
		ctx:    ctx,
		engine: stager,
		query:  q.WithPlan(naive.ReorderFiltersAndJoins(q.Plan)),
		views:  map[*logical.View]*logical.Table{},
	}
	s.disabled, s.err = stager.Optimizations(ctx)
	inputDigests := s.digestInputs()
	table := s.stagePlan(logical.SelectColumns(s.stageInputs(s.query.Plan, q.Columns(), false), q.Columns())).Table
	s.dropTables(s.tables[:len(s.tables)-1]...)
	if s.err != nil {
		return c.reportStagingError(ctx, s)
	}
	c.staged = &stagedResult{staging: s, table: table, original: q, digests: map[string]*engine.Digest{}}
	r := c.compareWithStaged(ctx, disabled)
	c.staged.skipsSamples = true
	if r.Verdict == Different && !slices.Equal(inputDigests, s.digestInputs()) {
		if s.err != nil {
			return c.reportStagingError(ctx, s)
		}
		r.Verdict, r.Reason = Undetermined, tablesChanged
	}
	return r
}

// reportStagingError returns the report for s.err: Undetermined if it is a data error that the original query does not raise.
func (c *Checker) reportStagingError(ctx context.Context, s *staging) *Report {
	r := c.newReport(c.query).setNaiveError(fmt.Errorf("%s, on the naive path: %w", c.engine.Info(), s.err))
	if plans.IsDataError(s.err) {
		t, err := s.engine.Stage(ctx, c.query)
		if err == nil && s.engine.Unstage(ctx, t) == nil {
			r.Verdict, r.Reason = Undetermined, onlyNaivePathFailed+s.err.Error()
		}
	}
	return r
}

// digestInputs returns a digest of each scan of the engine's own tables.
func (s *staging) digestInputs() (digests []engine.Digest) {
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if scan, ok := p.(*logical.Scan); ok && scan.Table.InEngine {
			digests = append(digests, s.computeDigest(scan))
		}
	}}.VisitGraph(shrink.Simplify(s.query).Plan)
	return digests
}

// compareWithStaged runs the original query into a table, and compares that with c.staged.
func (c *Checker) compareWithStaged(ctx context.Context, disabled []string) *Report {
	s := c.staged
	s.ctx, s.err = ctx, nil
	r := c.newReport(c.query)
	r.Notes = []string{onEngineNote}
	actual, err := s.engine.Stage(ctx, c.query, disabled...)
	if err != nil {
		return r.setEngineError(err)
	}
	judgment, err := nondeterminism.JudgeLargeResult(s.query, &naive.Outcome{Choices: s.choices}, func(ordinals []int) (*compare.Difference, error) {
		d := s.compareColumns(r, actual, ordinals)
		return d, s.err
	})
	if err := cmp.Or(err, s.engine.Unstage(ctx, actual)); err != nil {
		return r.setEngineError(err)
	}
	r.setJudgment(judgment)
	return r
}

// maxFetchedRows bounds the differing rows that are fetched to compare their floats within the tolerance.
const maxFetchedRows = 20_000

// compareColumns returns the difference between s.table and actual in the columns at ordinals, and sets r's row counts.
func (s *stagedResult) compareColumns(r *Report, actual *logical.Table, ordinals []int) *compare.Difference {
	var cols []*logical.Column
	for _, ordinal := range ordinals {
		cols = append(cols, s.original.Columns()[ordinal])
	}
	scanColumns := func(t *logical.Table) logical.Plan {
		return &logical.Scan{Table: t, Cols: logical.CopyColumns(cols), Ordinals: ordinals}
	}
	key := fmt.Sprint(ordinals)
	expectedDigest := s.digests[key]
	if expectedDigest == nil {
		expectedDigest = new(s.computeDigest(scanColumns(s.table)))
	}
	actualDigest := s.computeDigest(scanColumns(actual))
	if s.err != nil {
		return nil
	}
	s.digests[key] = expectedDigest
	r.ExpectedCount, r.ActualCount = expectedDigest.Rows, actualDigest.Rows
	d := &compare.Difference{MissingCount: max(r.ExpectedCount-r.ActualCount, 0), ExtraCount: max(r.ActualCount-r.ExpectedCount, 0)}
	if *expectedDigest == actualDigest || s.skipsSamples && !d.IsEmpty() {
		return d
	}
	buckets := slices.DeleteFunc(logical.AllOrdinals(len(actualDigest.Buckets)), func(i int) bool {
		return expectedDigest.Buckets[i] == actualDigest.Buckets[i]
	})
	stageBuckets := func(t *logical.Table) (staged *logical.Table) {
		if s.err == nil {
			staged, s.err = s.engine.StageBuckets(s.ctx, s.query.ForSubplan(scanColumns(t)), buckets, s.disabled...)
		}
		return staged
	}
	expectedRows, actualRows := stageBuckets(s.table), stageBuckets(actual)
	rules := compare.NewRules(s.original, compare.ExactFloats).SelectColumns(ordinals)
	fetchLimit := int64(SampleRows)
	if rules.HasTolerance() {
		fetchLimit = maxFetchedRows
	}
	d.MissingCount, d.Missing = s.subtractTables(expectedRows, actualRows, cols, fetchLimit)
	if d.MissingCount+r.ActualCount > r.ExpectedCount {
		d.ExtraCount, d.Extra = s.subtractTables(actualRows, expectedRows, cols, fetchLimit)
	}
	s.dropTables(expectedRows, actualRows)
	rules.PairFloats(d)
	return d
}

// subtractTables returns the row count of left EXCEPT ALL right, and up to fetchLimit of its rows.
func (s *staging) subtractTables(left, right *logical.Table, cols []*logical.Column, fetchLimit int64) (int64, []value.Row) {
	inputs := []logical.Plan{newScan(left, logical.CopyColumns(cols)), newScan(right, logical.CopyColumns(cols))}
	remainder := s.stagePlan(&logical.SetOp{Kind: logical.Except, All: true, Inputs: inputs, Cols: cols})
	rowCount := s.computeDigest(remainder).Rows
	if s.err != nil {
		return 0, nil
	}
	sample, err := s.engine.Run(s.ctx, s.query.ForSubplan(&logical.Limit{Input: remainder, Count: fetchLimit}), s.disabled...)
	if err != nil {
		s.err = err
		return 0, nil
	}
	s.dropTables(remainder.Table)
	return rowCount, sample.Rows
}
