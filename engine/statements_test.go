package engine_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

func formatStatementRows(rows []value.Row) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, v := range row {
			cells[j] = v.String()
		}
		lines[i] = strings.Join(cells, " ")
	}
	return strings.Join(lines, "; ")
}

// checkScriptRows runs script on both paths, compares their rows with expected, and returns its query.
func checkScriptRows(t *testing.T, e *sqlengine.Engine, script, expected string) *logical.Query {
	t.Helper()
	q, err := engine.NewSession(t.Context(), e.Dialect(), e).Run(sql.Source{File: "script", Text: script})
	if err != nil {
		t.Fatal(err)
	}
	result, err := e.Run(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	plantest.AssertEqual(t, formatStatementRows(result.Rows), expected)
	rows := plantest.Must(naive.EvaluateRows(t.Context(), q))
	for i := range rows {
		rows[i] = rows[i][:len(q.Columns())]
	}
	plantest.AssertEqual(t, formatStatementRows(rows), expected)
	return q
}

func TestStatementsProduceTheEnginesRows(t *testing.T) {
	cases := strings.Split(string(plantest.Must(os.ReadFile("testdata/statements.txt"))), "\n\n")[1:]
	forEachEngine(t, func(t *testing.T, name string, e *sqlengine.Engine) {
		for _, text := range cases {
			header, body, _ := strings.Cut(text, "\n")
			dialects, title, _ := strings.Cut(header, ": ")
			script, expected, _ := strings.Cut(strings.TrimSpace(body), "\n=> ")
			if !slices.Contains(strings.Fields(dialects), name) {
				continue
			}
			t.Run(title, func(t *testing.T) {
				q := checkScriptRows(t, e, script, expected)
				hasHistory := slices.ContainsFunc(logical.CollectTables(q.Plan), func(t *logical.Table) bool { return t.History != nil })
				plantest.AssertEqual(t, hasHistory, strings.HasSuffix(title, "replayed"))
				checkScriptRows(t, e, plantest.Must(sql.FormatScript(q)), expected)
			})
		}
	})
}
