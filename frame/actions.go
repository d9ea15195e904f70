package frame

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/report"
	"github.com/planlab/planlab/table"
)

// Query returns the frame as a logical.Query, the input of packages diff, why and fuzz.
func (f *Frame) Query() (*logical.Query, error) {
	if f.err != nil {
		return nil, f.err
	}
	isFrameView := func(v *logical.View) bool { return f.session.frameViews[v] }
	if f.sqlQuery != nil && !slices.ContainsFunc(logical.CollectViews(f.sqlQuery.Plan), isFrameView) {
		return f.sqlQuery, nil
	}
	ref := f.newReference()
	columns := logical.ColumnSet(ref.visible).With(logical.CollectColumnRefs(logical.KeyExprs(ref.order)...)...)
	plan := logical.SelectColumns(ref.plan, columns)
	if err := logical.CheckColumnsSupported(plan); err != nil {
		return nil, err
	}
	return f.session.sql.Delegation.Attach(&logical.Query{
		Plan:              plan,
		HiddenColumnCount: len(columns) - f.visibleCount,
		Order:             ref.order,
		Dialect:           f.session.sql.Dialect(),
		Now:               f.session.sql.Now,
	}), nil
}

// Columns returns the names and types of the columns. It returns nil if the frame has an error.
func (f *Frame) Columns() []value.Field {
	if f.err != nil {
		return nil
	}
	return logical.ColumnFields(f.view.Plan.Columns()[:f.visibleCount])
}

func (f *Frame) runQuery() (*logical.Result, error) {
	q, err := f.Query()
	if err != nil {
		return nil, err
	}
	return f.session.engine.Run(f.session.ctx, q)
}

// Collect runs the frame on the session's engine and returns the rows.
func (f *Frame) Collect() ([]value.Row, error) {
	result, err := f.runQuery()
	if err != nil {
		return nil, err
	}
	return result.Rows, nil
}

// Count returns the number of rows.
func (f *Frame) Count() (int64, error) {
	rows, err := f.GroupBy().Agg("count(*)").Collect()
	if err != nil {
		return 0, err
	}
	return rows[0][0].Int(), nil
}

// Show writes the rows to w as a text table.
func (f *Frame) Show(w io.Writer) error {
	result, err := f.runQuery()
	if err != nil {
		return err
	}
	writer := report.NewTextWriter(w, nil)
	writer.WriteResult(result.Columns, result.Rows)
	return writer.Err()
}

// Write atomically creates a .csv, .tsv, .jsonl or .parquet file with the rows. It fails if path exists.
func (f *Frame) Write(path string) error { return f.writeFile(path, false) }

// Overwrite is Write, but replaces an existing file at path.
func (f *Frame) Overwrite(path string) error { return f.writeFile(path, true) }

func (f *Frame) writeFile(path string, overwrite bool) error {
	if err := table.CheckOutput(path, overwrite); err != nil {
		return err
	}
	result, err := f.runQuery()
	if err != nil {
		return err
	}
	return table.Write(path, table.NewRows(result), table.WriteOptions{Overwrite: overwrite, Zone: f.session.sql.Dialect().Zone})
}

// Explain writes the plan to w at each of stages: parsed, analyzed, optimized, candidates or physical.
// Without stages, it writes the same output as planlab explain.
func (f *Frame) Explain(w io.Writer, stages ...string) error {
	q, err := f.Query()
	if err != nil {
		return err
	}
	explanation, err := explain.BuildExplanation(f.session.ctx, f.session.engine, q, explain.Options{Stages: stages, Lines: explain.DefaultLines})
	if err != nil {
		return err
	}
	writer := report.NewTextWriter(w, nil)
	writer.WriteExplanation(explanation)
	return writer.Err()
}

// endSnapshot ends the engine's snapshot, so that an action neither reads stale rows nor retains locks.
func (s *Session) endSnapshot() {
	if live, ok := s.engine.(engine.Live); ok {
		_ = live.EndSnapshot(s.ctx) // after a failure the next statement reconnects
	}
}

// RDD returns the rows as a lazy dataset that the naive path evaluates.
func (f *Frame) RDD() (*rdd.Dataset[value.Row], error) {
	f.session.endSnapshot()
	q, err := f.Query()
	if err != nil {
		return nil, err
	}
	rows, err := naive.NewDataset(f.session.ctx, q)
	if err != nil || q.HiddenColumnCount == 0 {
		return rows, err
	}
	return rdd.Map(rows, func(row value.Row) value.Row { return row[:f.visibleCount] }), nil
}

// Diff compares the engine's rows with the naive path's, and diagnoses a difference.
func (f *Frame) Diff() *diff.Report {
	q, err := f.Query()
	if err != nil {
		return &diff.Report{Verdict: diff.Error, Engine: f.session.engine.Info(), Err: err}
	}
	checker := diff.NewChecker(f.session.engine, q, diff.Options{})
	result := checker.Check(f.session.ctx)
	result.Diagnosis = checker.Diagnose(f.session.ctx, result, diff.Budget{})
	return result
}

// Why reports the operators at which rows were lost or multiplied.
func (f *Frame) Why() (*why.Report, error) {
	f.session.endSnapshot()
	defer f.session.endSnapshot()
	q, err := f.Query()
	if err != nil {
		return nil, err
	}
	return why.Analyze(f.session.ctx, q)
}

// AssertSound fails t with the diff report, unless the result is deterministic and the engine returns it.
func (f *Frame) AssertSound(t testing.TB) {
	t.Helper()
	if r := f.Diff(); r.Verdict != diff.Same {
		var text strings.Builder
		report.NewTextWriter(&text, nil).WriteReport(r)
		t.Error(text.String())
	}
}
