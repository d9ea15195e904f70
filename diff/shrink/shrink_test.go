package shrink_test

import (
	"slices"
	"testing"

	"github.com/planlab/planlab/diff/shrink"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
)

const script = `CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 10), (2, 42), (3, 30), (4, 40);
	SELECT DISTINCT a.k, b.v FROM t a JOIN t b ON a.k = b.k WHERE a.k > 0 ORDER BY 1`

func TestMinimizeSubsetKeepsOnlyRequiredItems(t *testing.T) {
	hasRequired := func(items []int) bool { return slices.Contains(items, 3) && slices.Contains(items, 77) }
	plantest.AssertEqual(t, shrink.MinimizeSubset(logical.AllOrdinals(100), hasRequired, func() bool { return false }), []int{3, 77})
	plantest.AssertEqual(t, len(shrink.MinimizeSubset(logical.AllOrdinals(100), hasRequired, func() bool { return true })), 100)
}

func TestMinimizeKeepsOnlyTheFailingCell(t *testing.T) {
	isFailingRow := func(row value.Row) bool { return slices.ContainsFunc(row, value.NewInt(42).Equal) }
	minimal := shrink.Minimize(plantest.ParseQuery(t, dialect.Spark, script), shrink.Options{
		StillFails: func(q *logical.Query) bool {
			rows, err := naive.EvaluateRows(t.Context(), q)
			return err == nil && slices.ContainsFunc(rows, isFailingRow)
		},
		ShouldStop:   func() bool { return false },
		Checkpointer: shrink.NewCheckpointer(t.Context(), 0),
	})
	if logical.CountOperators(minimal.Plan) > 2 || minimal.CountInputRows() != 1 || len(minimal.Columns()) != 1 {
		t.Errorf("not minimal, with %d rows:\n%s", minimal.CountInputRows(), logical.NewOutline(minimal))
	}
}

func TestCandidatesAreValidAndShrinkingTerminates(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, script)
	for range 100 {
		var last *logical.Query
		next := shrink.NewCandidateIterator(q)
		for candidate, ok := next(); ok; candidate, ok = next() {
			plantest.AssertEqual(t, logical.ValidateGraph(candidate.Plan), nil)
			last = candidate
		}
		if last == nil {
			plantest.AssertEqual(t, q.CountInputRows(), 0)
			return
		}
		q = last
	}
	t.Error("shrinking did not terminate in 100 steps")
}
