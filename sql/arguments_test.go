package sql_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

var callsPerArity = flag.Int("calls", 15, "number of calls per function, template and arity in TestNoCallPanics")

const argumentTable = `CREATE TABLE t (i int, f float, n decimal(8, 2), s varchar(20), b boolean, d date, ts timestamp);
	INSERT INTO t VALUES (2, 1.5, 12.25, 'a,b', true, '2024-03-01', '2024-03-01 10:00:00'), (NULL, NULL, NULL, NULL, NULL, NULL, NULL),
		(-1, -0.5, 0, '', false, '1969-12-31', '1969-12-31 23:59:59')`

// candidateArguments holds NULLs, constants, extreme values and columns of each type. A dialect uses those that it accepts.
var candidateArguments = strings.Split(`NULL|CAST(NULL AS int)|CAST(NULL AS char(3))|0|1|2|-1|100|0.5|1e308|`+
	`2147483647|9223372036854775807|(-9223372036854775807 - 1)|`+
	`CAST('NaN' AS double)|true|''|'a'|'é%'|'day'|'yyyy-MM'|'10 minutes'|'UTC'|'$.a'|X'ff'|DATE '2024-03-01'|TIMESTAMP '9999-12-31 23:59:59'|`+
	`INTERVAL '1' DAY|INTERVAL '1' MONTH|i|i|f|n|s|s|b|d|ts|(SELECT 1)|`+
	`array()|array(i, NULL)|array(s)|array(array(i), NULL)|array(struct(i, s), NULL)|`+
	`ARRAY[i, NULL]|ARRAY[s]|map()|map('a', i)|struct(i, s)|row(i, s)`, "|")

// buildCallTemplates returns the queries in which each function of d is called, with $ for the call.
func buildCallTemplates(d *dialect.Dialect) map[string][]string {
	templates := map[string][]string{}
	scalars, aggregates := fn.FunctionNames(d)
	for _, name := range scalars {
		templates[name] = append(templates[name], "SELECT $ FROM t")
	}
	for _, name := range aggregates {
		templates[name] = append(templates[name], "SELECT $ FROM t", "SELECT $ OVER (ORDER BY i) FROM t", "SELECT $ FROM t WHERE i > 5",
			"SELECT $ IGNORE NULLS OVER (ORDER BY i ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM t", "SELECT $ WITHIN GROUP (ORDER BY f) FROM t")
	}
	for _, name := range sql.SpecialFunctionNames() {
		templates[name] = append(templates[name], "SELECT $ FROM t", "SELECT * FROM $", "SELECT * FROM t, LATERAL $",
			"SELECT $ FROM t GROUP BY i", "SELECT 1 FROM t GROUP BY $")
	}
	return templates
}

var builtinEngine = plantest.NewBuiltin()

// runAllStages analyzes a query, prints it and runs it on both paths. It fails t on a panic, and returns the analyzer's error.
func runAllStages(t *testing.T, session *sql.Session, text string) error {
	q, analyzerErr := session.Run(sql.Source{Text: text})
	errs := []error{analyzerErr}
	if analyzerErr == nil {
		_, printErr := sql.Print(q)
		_, naiveErr := naive.EvaluateRows(t.Context(), q)
		_, engineErr := builtinEngine.Run(t.Context(), q)
		errs = []error{printErr, naiveErr, engineErr}
	}
	if err := errors.Join(errs...); abort.IsInternal(err) || err != nil && strings.Contains(err.Error(), "runtime error") {
		t.Errorf("%s: %s: %.150q", session.Dialect().Name, text, err)
	}
	return analyzerErr
}

func TestNoCallPanics(t *testing.T) {
	if testing.Short() {
		t.Skip("calls every function in every dialect")
	}
	const maxArity = 5
	for _, d := range dialect.All() {
		session := engine.NewSession(t.Context(), d, nil)
		plantest.Must(session.Run(sql.Source{Text: argumentTable}))
		candidates := slices.DeleteFunc(slices.Clone(candidateArguments), func(arg string) bool {
			return runAllStages(t, session, "SELECT "+arg+" FROM t") != nil
		})
		candidates = append(candidates, "*")
		acceptedCount := 0
		for name, templates := range buildCallTemplates(d) {
			random := rand.New(rand.NewPCG(1, uint64(len(name))))
			for _, template := range templates {
				for arity := range maxArity + 1 {
					// Each call changes one argument of the last accepted call, so that wrong types do not fail all calls in the analyzer.
					var valid []string
					for call := range min(*callsPerArity, 1+arity*len(candidates)*arity) {
						args := slices.Clone(valid)
						for len(args) < arity {
							args = append(args, candidates[random.IntN(len(candidates))])
						}
						if arity > 0 && call == 0 {
							args = slices.Repeat([]string{"NULL"}, arity)
						} else if arity > 0 {
							args[random.IntN(arity)] = candidates[random.IntN(len(candidates))]
						}
						text := strings.Replace(template, "$", name+"("+strings.Join(args, ", ")+")", 1)
						err := runAllStages(t, session, text)
						if err == nil {
							valid, acceptedCount = args, acceptedCount+1
						} else if strings.Contains(err.Error(), "does not take") && !slices.Contains(args, "*") {
							break
						}
					}
				}
			}
		}
		if acceptedCount < 1000 {
			t.Errorf("%s: only %d calls passed the analyzer", d.Name, acceptedCount)
		}
	}
}

func TestNullAndExtremeArguments(t *testing.T) {
	for _, c := range []struct {
		family          dialect.Family
		query, expected string
	}{
		{dialect.Postgres, "SELECT ntile(NULL) OVER (), nth_value(1, NULL) OVER ()", "(NULL, NULL)"},
		{dialect.MySQL, "SELECT lag(1, NULL) OVER ()", "(1)"},
		{dialect.DuckDB, "SELECT ntile(NULL) OVER (), nth_value(1, NULL) OVER ()", "(NULL, NULL)"},
		{dialect.Postgres, "SELECT count(*) FROM generate_series(-9223372036854775807, 9223372036854775807, 9223372036854775807)", "(3)"},
	} {
		rows := plantest.Must(naive.EvaluateRows(t.Context(), plantest.ParseQuery(t, c.family, c.query)))
		plantest.AssertEqual(t, plantest.FormatRows(rows), c.expected)
	}
	_, err := naive.EvaluateRows(t.Context(), plantest.ParseQuery(t, dialect.MySQL, "SELECT 'a' LIKE 'a' ESCAPE 'xy'"))
	plantest.AssertErrorContains(t, err, "one character")
}
