package engine_test

import (
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

func TestSampleIsAFreeChoice(t *testing.T) {
	const setup = "CREATE TABLE t (k INT); INSERT INTO t VALUES (1), (2), (3), (4), (5), (6), (7), (8);"
	cases := map[string]map[string]diff.Verdict{
		"postgres": {"t AS u TABLESAMPLE BERNOULLI (50) REPEATABLE (1)": diff.Undetermined, "t u TABLESAMPLE SYSTEM (100)": diff.Same},
		"duckdb": {
			"t u TABLESAMPLE 50% (bernoulli, 1)": diff.Undetermined, "t u USING SAMPLE 3": diff.Undetermined,
			"t u JOIN t v USING (k) USING SAMPLE reservoir(8 ROWS)": diff.Same,
		},
		"spark": {"t TABLESAMPLE (50 PERCENT) u": diff.Undetermined, "t TABLESAMPLE (9 ROWS) AS u": diff.Same},
	}
	forEachEngine(t, func(t *testing.T, name string, e *sqlengine.Engine) {
		for from, expected := range cases[name] {
			q := plantest.Must(engine.NewSession(t.Context(), e.Dialect(), e).OneQuery(sql.Source{Text: setup + "SELECT u.k FROM " + from}))
			if report := diff.Check(t.Context(), e, q, diff.Options{}); report.Verdict != expected {
				t.Errorf("%s: got %s, %v; expected %s", from, report.Verdict, report.Err, expected)
			}
			q.Text = strings.Replace(q.Text, "u.k", "u.k + 8", 1)       // rows that no sample has
			if expected == diff.Same || !strings.Contains(from, "50") { // a percentage may select no row
				plantest.AssertEqual(t, diff.Check(t.Context(), e, q, diff.Options{}).Verdict, diff.Different)
			}
		}
	})
}
