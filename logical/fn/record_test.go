package fn_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/plantest/realengine"
	"github.com/planlab/planlab/sql"
)

// openRecordedRelease opens target, or skips the test unless its major version is the recorded one.
func openRecordedRelease(t *testing.T, target realengine.Target) engine.Engine {
	t.Helper()
	opened := target.Open(t)
	if !strings.HasPrefix(opened.Info().Release, getMajorVersion(target.Release)+".") {
		t.Skipf("the records are of %s %s, and the engine is %s", target.Name, target.Release, opened.Info())
	}
	return opened
}

func getMajorVersion(release dialect.Release) string {
	major, _, _ := strings.Cut(string(release), ".")
	return major
}

// With -update, this test rewrites the records of each available engine.
func TestRecordsMatchEngines(t *testing.T) {
	if testing.Short() {
		t.Skip("runs real engines")
	}
	for _, target := range realengine.Targets {
		t.Run(target.Name, func(t *testing.T) {
			e := openRecordedRelease(t, target)
			for _, file := range readCaseFiles(t) {
				t.Run(file.name(), func(t *testing.T) { checkRecords(t, target, e, file) })
			}
		})
	}
}

func checkRecords(t *testing.T, target realengine.Target, e engine.Engine, file *caseFile) {
	d := target.NewDialect()
	for _, batch := range groupIntoBatches(file.selectCases(target.Name), func(c *testCase) bool {
		_, _, err := evaluateCases(t.Context(), d, c)
		return err != nil || c.records[target.Name].result == errorResult
	}) {
		for i, actual := range queryEngine(t, e, batch) {
			c := batch[i]
			expected := c.records[target.Name]
			if *plantest.Update {
				_, rows, err := evaluateCases(t.Context(), d, c)
				c.records[target.Name] = updateRecord(expected, actual, classifyResult(actual, rows, err))
			} else if actual != expected.result {
				t.Errorf("%s: %s%s = %s on %s, recorded as %s", c.position, c.expr, c.from, actual, e.Info(), expected.result)
			}
		}
	}
	if *plantest.Update {
		plantest.AssertEqual(t, file.write(), nil)
	}
}

// updateRecord never introduces statusLenient or statusMismatch, so a new wrong result fails the replay.
func updateRecord(old record, result, status string) record {
	if status != statusRefused && status != old.status {
		status = ""
	}
	return record{result: result, status: status}
}

// groupIntoBatches groups the cases that can share a query, which saves most of Spark's time.
// A case for which mayFail is true is a batch by itself.
func groupIntoBatches(cases []*testCase, mayFail func(*testCase) bool) (batches [][]*testCase) {
	const maxBatchSize = 40
	var shared [][]*testCase
	for _, c := range cases {
		if mayFail(c) {
			batches = append(batches, []*testCase{c})
			continue
		}
		index := slices.IndexFunc(shared, func(batch []*testCase) bool {
			return len(batch) < maxBatchSize && batch[0].setup == c.setup && batch[0].from == c.from
		})
		if index < 0 {
			index, shared = len(shared), append(shared, nil)
		}
		shared[index] = append(shared[index], c)
	}
	return append(batches, shared...)
}

// queryEngine returns e's result for each case of batch. It bisects a batch that fails.
func queryEngine(t *testing.T, e engine.Engine, batch []*testCase) (results []string) {
	t.Helper()
	rows, err := runQuery(t.Context(), e, buildEngineQuery(t, e.Dialect(), batch))
	switch {
	case errors.Is(err, engine.ErrUnavailable):
		t.Fatal(err)
	case err == nil:
		for i := range batch {
			results = append(results, formatColumn(rows, i))
		}
	case len(batch) == 1:
		t.Logf("%s: %.200v", batch[0].expr, err)
		results = []string{errorResult}
	default:
		half := len(batch) / 2
		results = append(queryEngine(t, e, batch[:half]), queryEngine(t, e, batch[half:])...)
	}
	return results
}

// buildEngineQuery returns a query with batch's text. If planlab cannot analyze it, its columns are untyped.
func buildEngineQuery(t *testing.T, d *dialect.Dialect, batch []*testCase) *logical.Query {
	t.Helper()
	text := formatQuery(batch...)
	if q, err := sql.Parse(d, batch[0].setup+text); err == nil {
		return q
	}
	q, err := sql.Parse(d, batch[0].setup+"SELECT 1")
	if err != nil {
		t.Fatalf("%s: %v", batch[0].position, err)
	}
	untyped := &logical.Values{}
	for range batch {
		untyped.Cols = append(untyped.Cols, &logical.Column{DataType: value.AnyType})
	}
	q.Plan, q.Text = untyped, text
	return q
}
