package engine_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/plantest/realengine"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// typeCase is a script of testdata/types.txt, and the rows of its query on one engine.
type typeCase struct{ script, expected string }

func readTypeCases(engineName string) (cases []typeCase) {
	script := ""
	for line := range strings.Lines(string(plantest.Must(os.ReadFile("testdata/types.txt")))) {
		if expected, ok := strings.CutPrefix(line, "\t"+engineName+": "); ok {
			cases = append(cases, typeCase{script, strings.TrimSpace(expected)})
		} else if !strings.HasPrefix(line, "\t") {
			script = strings.TrimSpace(line)
		}
	}
	return cases
}

func checkRows(t *testing.T, path string, c typeCase, rows []value.Row, err error) {
	t.Helper()
	actual := "error"
	if err == nil {
		compareRows := func(a, b value.Row) int { return strings.Compare(a.String(), b.String()) }
		actual = plantest.FormatRows(slices.SortedFunc(slices.Values(rows), compareRows))
	}
	if actual != c.expected {
		t.Errorf("%s: %s\nactual:   %s\nexpected: %s\nerror: %v", path, c.script, actual, c.expected, err)
	}
}

// checkTypeCases runs each case on the naive path, and on e both as the original text and as SQL printed from its plan.
func checkTypeCases(t *testing.T, e engine.Engine, d *dialect.Dialect, cases []typeCase) {
	for _, c := range cases {
		q, err := sql.Parse(d, c.script)
		if err != nil {
			checkRows(t, "analyzer", c, nil, err)
			continue
		}
		rows, err := naive.EvaluateRows(t.Context(), q)
		checkRows(t, "naive", c, rows, err)
		printed := *q
		printed.Text = ""
		for path, query := range map[string]*logical.Query{"original": q, "printed": &printed} {
			result, err := e.Run(t.Context(), query)
			if err != nil {
				result = &logical.Result{}
			}
			checkRows(t, path, c, result.Rows, err)
		}
	}
}

// The expected rows are those of the real engines, which are checked too if their variables are set.
func TestTypeParameters(t *testing.T) {
	for _, target := range realengine.Targets {
		cases, d := readTypeCases(target.Name), target.NewDialect()
		t.Run(target.Name+"/builtin", func(t *testing.T) { checkTypeCases(t, plantest.NewBuiltin(), d, cases) })
		t.Run(target.Name+"/real", func(t *testing.T) {
			if testing.Short() {
				t.Skip("skipped with -short")
			}
			e := target.Open(t)
			if e.Dialect().Release.IsMariaDB() != d.Release.IsMariaDB() {
				t.Skip("the expected rows are MariaDB's")
			}
			checkTypeCases(t, e, e.Dialect(), cases)
		})
	}
}
