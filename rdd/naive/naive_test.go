package naive_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
)

func TestSeriesJoinUsesKeyLookup(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, "SELECT count(*) FROM range(100000) a, range(100000) b WHERE a.id = b.id")
	plantest.AssertEqual(t, plantest.FormatRows(plantest.Must(naive.Run(t.Context(), q, naive.Options{MaxWork: 1_000_000})).Rows), "(100000)")
}

// Each view references the previous one twice, so a pass that is not linear in the graph size does not terminate.
func TestChainOfSelfJoins(t *testing.T) {
	var script strings.Builder
	script.WriteString("CREATE VIEW v0 AS SELECT id FROM range(50);")
	for i := range 1000 {
		fmt.Fprintf(&script, "CREATE VIEW v%d AS SELECT a.id FROM v%d a JOIN v%[2]d b ON a.id = b.id;", i+1, i)
	}
	q := plantest.ParseQuery(t, dialect.Spark, script.String()+"SELECT * FROM v1000")
	r := diff.Check(t.Context(), plantest.NewBuiltin(), q, diff.Options{})
	plantest.AssertEqual(t, fmt.Sprintf("%s %d", r.Verdict, r.ExpectedCount), "same 50")
}

func TestRecursionAndStringLimitBoundaries(t *testing.T) {
	if testing.Short() {
		t.Skip("runs a million recursive iterations")
	}
	for query, limit := range map[string]int{
		"WITH RECURSIVE r (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM r WHERE n < %d) SELECT max(n) FROM r": logical.MaxRecursion,
		"SELECT length(repeat('x', %d))": 1 << 26,
	} {
		check := func(n int) *diff.Report {
			return diff.Check(t.Context(), plantest.NewBuiltin(), plantest.ParseQuery(t, dialect.Spark, fmt.Sprintf(query, n)), diff.Options{})
		}
		plantest.AssertEqual(t, plantest.FormatRows(check(limit).ExpectedRows), fmt.Sprintf("(%d)", limit))
		plantest.AssertErrorContains(t, check(limit+1).Err, strconv.Itoa(limit))
	}
}
