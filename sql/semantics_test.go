package sql_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

const semanticsTables = `CREATE TABLE t (a INT, b INT, s VARCHAR(9));
INSERT INTO t VALUES (1, 10, 'x'), (1, 20, 'X'), (2, 20, 'y'), (NULL, 5, NULL);
CREATE TABLE u (a INT, c INT);
INSERT INTO u VALUES (1, 7), (3, 8), (NULL, 9);
`

// In testdata/semantics.txt a query is followed by indented lines of "dialects: rows". The value "error" expects a failure.
func TestSemantics(t *testing.T) { checkExpectedRows(t, "testdata/semantics.txt") }

func TestQuerySyntax(t *testing.T) { checkExpectedRows(t, "testdata/query_syntax.txt") }

func TestSparkExtensions(t *testing.T) { checkExpectedRows(t, "testdata/spark.txt") }

func checkExpectedRows(t *testing.T, path string) {
	t.Helper()
	query := ""
	for line := range strings.Lines(string(plantest.Must(os.ReadFile(path)))) {
		if !strings.HasPrefix(line, "\t") {
			query = line
			continue
		}
		names, expected, _ := strings.Cut(strings.TrimSpace(line), ": ")
		for _, d := range dialect.All() {
			if names != "all" && !slices.Contains(strings.Fields(names), d.Name) {
				continue
			}
			actual := "error"
			q, err := engine.NewSession(t.Context(), d, nil).OneQuery(sql.Source{Text: semanticsTables + query})
			if err == nil {
				r := diff.Check(t.Context(), plantest.NewBuiltin(), q, diff.Options{})
				if err = r.Err; r.Verdict == diff.Same {
					actual = strings.NewReplacer("true", "1", "false", "0").Replace(plantest.FormatRows(r.ExpectedRows))
				} else if r.Verdict != diff.Error {
					actual = string(r.Verdict)
				}
			}
			if actual != expected {
				t.Errorf("%s: %sreturned %s (%v), expected %s", d.Name, query, actual, err, expected)
			}
		}
	}
}
