package diff

import (
	"testing"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

func parseQuery(t *testing.T, text string) *logical.Query {
	t.Helper()
	q, err := sql.Parse(dialect.Of(dialect.Spark), text)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func TestLargeResultIsCheckedAgainstHiddenSortKeys(t *testing.T) {
	q := parseQuery(t, "SELECT v FROM VALUES (1, 10), (1, 20), (2, 30), (3, 40) t (k, v) ORDER BY k")
	expected, _, err := naive.RunToSource(t.Context(), q, naive.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for order, verdict := range map[[4]int64]Verdict{{20, 10, 30, 40}: Same, {10, 30, 20, 40}: Different, {10, 20, 40, 30}: Different} {
		var actual logical.MemoryRows
		for _, v := range order {
			actual = append(actual, value.Row{value.NewInt(v)})
		}
		r := &Report{Query: q, Verdict: Same}
		if err := r.checkOrder(compare.NewRules(q, compare.ExactFloats), expected, actual); err != nil || r.Verdict != verdict {
			t.Errorf("%v: expected %s, got %s, %v", order, verdict, r.Verdict, err)
		}
	}
}
