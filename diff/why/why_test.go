package why_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
)

func analyze(t *testing.T, family dialect.Family, script string) *why.Report {
	t.Helper()
	r, err := why.Analyze(t.Context(), plantest.ParseQuery(t, family, script))
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return r
}

// formatFindings returns one line for each finding of r.
func formatFindings(r *why.Report) string {
	var text strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&text, "%s %d: %s. %s. %s.\n", f.Cause, f.Rows, f.Description, f.Advice, f.Effect)
	}
	return text.String()
}

func assertContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("expected %q in:\n%s", substring, text)
		}
	}
}

func TestLikeliestCauseOfReportedCases(t *testing.T) {
	for _, path := range plantest.Must(filepath.Glob("testdata/*.sql")) {
		script, family := string(plantest.Must(os.ReadFile(path))), dialect.Spark
		if strings.Contains(script, "-- dialect: postgres") {
			family = dialect.Postgres
		}
		r, cause := analyze(t, family, script), "none"
		if len(r.Findings) > 0 {
			cause = string(r.Findings[0].Cause)
		}
		if !strings.Contains(script, "-- cause: "+cause+"\n") {
			t.Errorf("%s: unexpected findings:\n%s", path, formatFindings(r))
		}
	}
}

// TestCases runs the queries of testdata/cases.txt on its schema. Each is followed by substrings of its only finding, or by "none".
func TestCases(t *testing.T) {
	blocks := strings.Split(string(plantest.Must(os.ReadFile("testdata/cases.txt"))), "\n\n")
	dialectLine := regexp.MustCompile(`^-- (\w+)\n`)
	for _, block := range blocks[1:] {
		family := dialect.Postgres
		if match := dialectLine.FindStringSubmatch(block); match != nil {
			family = plantest.Must(dialect.Named(match[1])).Family
		}
		parts := strings.Split(strings.TrimSpace(block), "\n> ")
		actual := formatFindings(analyze(t, family, blocks[0]+"\n"+parts[0]))
		isExpected := strings.Count(actual, "\n") == 1 && strings.HasPrefix(actual, parts[1]) || parts[1] == "none" && actual == ""
		for _, expected := range parts[2:] {
			isExpected = isExpected && strings.Contains(actual, expected)
		}
		if !isExpected {
			t.Errorf("%s\nactual findings:\n%s", block, actual)
		}
	}
}

func TestKeyMismatchCauses(t *testing.T) {
	for pair, cause := range map[[2]string]string{
		{" café", "café"}: "whitespace", {"café\u00a0", "café"}: "whitespace", {"ca\u200bfé", "café"}: "whitespace", {"CAFÉ", "café"}: "letter-case",
		{"cafe\u0301", "café"}: "unicode-form", {"007", "7"}: "key-format", {"7.0", "7"}: "key-format", {"ab-12-cd", "ab12cd"}: "key-format",
		{"CUS-007", "7"}: "key-format", {"2024/03/01", "2024-03-01"}: "key-format",
		{"a7", "b7"}: "no-match", {"1.5", "15"}: "no-match", {"-1", "1"}: "no-match", {"1-23", "12-3"}: "no-match",
	} {
		script := fmt.Sprintf("SELECT * FROM VALUES ('tea'), ('%s') a (k) JOIN VALUES ('tea'), ('%s') b (k) ON a.k = b.k", pair[0], pair[1])
		if actual := formatFindings(analyze(t, dialect.Spark, script)); !strings.HasPrefix(actual, cause+" 1:") || strings.Count(actual, "\n") != 1 {
			t.Errorf("%q: expected one %s finding, got:\n%s", pair, cause, actual)
		}
	}
}

func TestWhitespaceAmongKeysThatDifferInPrefix(t *testing.T) {
	r := analyze(t, dialect.Spark, `CREATE TABLE a AS SELECT hex(id) AS k FROM range(4000); CREATE TABLE b AS SELECT * FROM a;
		INSERT INTO a VALUES (' K9'); INSERT INTO b VALUES ('K9'); SELECT * FROM a JOIN b USING (k)`)
	assertContains(t, formatFindings(r), "whitespace 1:")
}

func TestMatchCountsOfLargeRangeJoin(t *testing.T) {
	r := analyze(t, dialect.Spark, `CREATE TABLE events AS SELECT id % 1000 AS k, id % 40 AS t FROM range(70000);
		CREATE TABLE versions AS SELECT id div 3 AS k, id % 3 * 10 AS valid_from, nullif(id % 3 * 10 + 10, 30) AS valid_to FROM range(3000);
		SELECT count(*) FROM versions v JOIN events e ON e.k = v.k AND e.t BETWEEN valid_from AND valid_to`)
	assertContains(t, formatFindings(r), "fan-out 1750:", "null-comparison 33250:")
}

func TestLocationIsTheDecidingTerm(t *testing.T) {
	r := analyze(t, dialect.Postgres, "SELECT * FROM (VALUES (1, 'é'), (2, NULL)) t (id, s)\nWHERE id BETWEEN 0 AND 9 -- AND\n  AND ('é' > '' AND s\n<> 'x') ORDER BY id")
	l := r.Findings[0].Location
	plantest.AssertEqual(t, []any{l.Line, l.Column, l.EndLine, l.EndColumn, l.SourceLine},
		[]any{int32(3), int32(21), int32(4), int32(7), "  AND ('é' > '' AND s"})
}

func TestStagesAndChanges(t *testing.T) {
	r := analyze(t, dialect.Spark, `CREATE TABLE t AS SELECT id FROM range(10);
		CREATE VIEW v AS WITH small AS (SELECT * FROM t WHERE id < 4) SELECT * FROM small;
		SELECT explode(array(id, id)) FROM v`)
	var stages []string
	for _, s := range r.Stages {
		stages = append(stages, fmt.Sprintln(s.Kind, s.Name, s.Owner, s.Inputs, s.RowsIn, s.RowsOut))
	}
	plantest.AssertEqual(t, strings.Join(stages, ""), "table t 0 [] 10 10\ncte small 2 [0] 10 4\nview v 2 [1] 10 4\nquery query 3 [2] 4 8\n")
	plantest.AssertEqual(t, fmt.Sprint(len(r.Findings), r.Drops[0].RowsIn, r.Drops[0].RowsOut, r.Drops[0].Location.Line, r.Gains[0].RowsOut), "0 10 4 2 8")
}

func TestPartialCountsAreNotStated(t *testing.T) {
	r := analyze(t, dialect.Spark, "CREATE TABLE t AS SELECT id FROM range(5000); SELECT * FROM t LIMIT 5")
	plantest.AssertEqual(t, fmt.Sprint(r.Rows, r.Stages[0].Counted, r.Stages[1].Counted, len(r.Drops)), "5 false false 0")
}

func TestDeclaredIntent(t *testing.T) {
	const tables = `CREATE TABLE a AS SELECT * FROM VALUES (1, 'x'), (2, 'y'), (3, 'z'), (4, NULL) t (n, ref);
		CREATE TABLE b AS SELECT * FROM VALUES ('x', 1), ('x', 2), ('y', 3), ('y', 4) t (name, v);`
	const left, inner = "SELECT a.n, b.v FROM a LEFT JOIN b ON a.ref = b.name", "SELECT a.n, b.v FROM a JOIN b ON a.ref = b.name WHERE a.n <> 3"
	references := []logical.Reference{{Ordinal: 1, Relation: "b", Column: "name"}}
	for _, c := range []struct {
		query, relation string
		intent          logical.Intent
		expected        string
	}{
		{left, "a", logical.Intent{}, "^$"},
		{left, "b", logical.Intent{UniqueKeys: [][]int{{0}}}, "^fan-out 2: .*declares that key of b unique.*\n$"},
		{left, "m", logical.Intent{UniqueKeys: [][]int{{0}}}, "^fan-out 2: .*declares n of m unique.*2 fewer rows.*\n$"},
		{left, "a", logical.Intent{References: references}, "^no-match 1: .*declares that reference.*\n$"},
		{inner, "a", logical.Intent{References: references}, "^$"},
		{inner, "a", logical.Intent{References: references, NotNull: []int{1}}, "^null-key 1: .*declared NOT NULL.*\n$"},
		{"SELECT n FROM a UNION ALL SELECT v FROM b WHERE v = 1", "m", logical.Intent{UniqueKeys: [][]int{{0}}}, "^fan-out 1: a test declares n of m.*\n$"},
	} {
		q := plantest.ParseQuery(t, dialect.Spark, tables+"CREATE VIEW m AS "+c.query+"; SELECT * FROM m")
		for _, table := range logical.CollectTables(q.Plan) {
			if table.Name == c.relation {
				table.Intent = &c.intent
			}
		}
		if c.relation == "m" {
			logical.CollectViews(q.Plan)[0].Intent = &c.intent
		}
		if actual := formatFindings(plantest.Must(why.Analyze(t.Context(), q))); !regexp.MustCompile(c.expected).MatchString(actual) {
			t.Errorf("%s with %+v on %s: expected %q, got:\n%s", c.query, c.intent, c.relation, c.expected, actual)
		}
	}
}

func TestGeneratedQueriesAreAnalyzed(t *testing.T) {
	plantest.ForQueries(t, 400, func(q *logical.Query) string {
		out, err := naive.Run(t.Context(), q, naive.Options{})
		if err != nil {
			return ""
		}
		r, err := why.Analyze(t.Context(), q)
		if _, isDataError := errors.AsType[*logical.DataError](err); isDataError {
			return "" // the observers evaluate join keys that the query itself may skip
		}
		if err != nil {
			return err.Error()
		}
		if len(out.Choices) == 0 && r.Rows != int64(len(out.Rows)) {
			return fmt.Sprintf("Rows = %d, expected %d", r.Rows, len(out.Rows))
		}
		for _, f := range r.Findings {
			if f.Rows < 0 || f.Advice == "" || len(f.Examples) > 0 && len(f.Examples[0]) != len(f.Columns) {
				return fmt.Sprintf("malformed finding %+v", f)
			}
		}
		return ""
	})
}

func BenchmarkHistoryJoin(b *testing.B) {
	q := plantest.ParseQuery(b, dialect.Spark, `CREATE TABLE events AS SELECT 'c' || (id * 7919 % 111000) AS k, id % 365 AS t, id AS amount FROM range(1000000);
		CREATE TABLE versions AS SELECT 'c' || (id div 4) AS k, id % 5 AS tier, id % 4 * 100 AS valid_from, id % 4 * 100 + 100 AS valid_to FROM range(444444);
		SELECT tier, sum(amount) FROM events e JOIN versions v ON e.k = v.k AND t BETWEEN valid_from AND valid_to GROUP BY tier`)
	b.Run("naive", func(b *testing.B) {
		for b.Loop() {
			plantest.Must(naive.EvaluateRows(b.Context(), q))
		}
	})
	b.Run("why", func(b *testing.B) {
		for b.Loop() {
			plantest.Must(why.Analyze(b.Context(), q))
		}
	})
}
