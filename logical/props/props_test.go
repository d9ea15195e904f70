package props_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

const schema = `
CREATE TABLE t (id int PRIMARY KEY, a int, b int NOT NULL, s text);
CREATE TABLE u (k int UNIQUE, c int NOT NULL);
INSERT INTO t SELECT n, n % 10, n % 4, 'x' FROM generate_series(1, 100) AS g(n);
INSERT INTO u SELECT n, n FROM generate_series(0, 9) AS g(n);
`

// newQueryParser returns a function that analyzes a PostgreSQL query on schema.
func newQueryParser(t *testing.T) func(text string) *logical.Query {
	t.Helper()
	session := sql.NewSession(plantest.Must(dialect.Named("postgres")))
	session.Evaluate = func(q *logical.Query) ([]value.Row, error) { return naive.EvaluateRows(t.Context(), q) }
	plantest.Must(session.Run(sql.Source{Text: schema + "SELECT 1"}))
	return func(text string) *logical.Query { return plantest.Must(session.Run(sql.Source{Text: text})) }
}

func formatSortedNames(cols logical.ColumnSet) string {
	names := make([]string, len(cols))
	for i, c := range cols {
		names[i] = c.Name
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestNotNullColumns(t *testing.T) {
	parseQuery := newQueryParser(t)
	for text, expected := range map[string]string{
		"SELECT * FROM t":                                                           "b id",
		"SELECT a, s FROM t WHERE a > 1":                                            "a",
		"SELECT a, s FROM t WHERE a > 1 OR s = 'x'":                                 "",
		"SELECT a, s FROM t WHERE a > 1 AND s = 'x' OR a IN (0, 1)":                 "a",
		"SELECT a, s FROM t WHERE a + 1 IS NOT NULL":                                "a",
		"SELECT a FROM t WHERE a IS NOT DISTINCT FROM b":                            "",
		"SELECT a FROM t WHERE coalesce(a, 0) = 0":                                  "",
		"SELECT a FROM t WHERE a IN (SELECT k FROM u)":                              "a",
		"SELECT a FROM t WHERE a NOT IN (SELECT k FROM u)":                          "",
		"SELECT a, b, k, c FROM t JOIN u ON a = k":                                  "a b c k",
		"SELECT a, b, k, c FROM t LEFT JOIN u ON a = k":                             "b",
		"SELECT a, b, k, c FROM t RIGHT JOIN u ON a = k":                            "c",
		"SELECT a, b, k, c FROM t FULL JOIN u ON a = k":                             "",
		"SELECT b, count(a) AS n, sum(b) AS m FROM t GROUP BY b":                    "b n",
		"SELECT b FROM t GROUP BY ROLLUP (b)":                                       "",
		"SELECT DISTINCT a, b FROM t LIMIT 3":                                       "b",
		"SELECT b FROM t UNION ALL SELECT k FROM u":                                 "",
		"SELECT coalesce(a, 0) x, a IS NULL y, NULL z FROM t":                       "x y",
		"SELECT NOT (b > 1 AND id > 1) x, a > 1 y FROM t":                           "x",
		"SELECT CASE WHEN a > 1 THEN b END x FROM t":                                "",
		"SELECT CASE WHEN a > 1 THEN b ELSE 0 END x FROM t":                         "x",
		"SELECT EXISTS (SELECT 1 FROM u) x, (SELECT c FROM u WHERE c < 0) y FROM t": "x",
	} {
		q := parseQuery(text)
		if actual := formatSortedNames(props.NotNullColumns(q.Dialect, q.Plan)); actual != expected {
			t.Errorf("%s: NotNullColumns = %q, expected %q", text, actual, expected)
		}
	}
}

func TestCardinalityBounds(t *testing.T) {
	parseQuery := newQueryParser(t)
	for _, c := range []struct {
		text         string
		maxRows      int64
		isNeverEmpty bool
	}{
		{"SELECT a FROM t", props.Unbounded, false},
		{"SELECT 1", 1, true},
		{"SELECT DISTINCT n FROM (VALUES (1), (2)) v(n)", 2, true},
		{"SELECT n FROM (VALUES (1), (2)) v(n) WHERE n > 1", 2, false},
		{"SELECT n FROM (VALUES (1), (2)) v(n) GROUP BY n", 2, true},
		{"SELECT count(*) FROM t", 1, true},
		{"SELECT a FROM t GROUP BY a", props.Unbounded, false},
		{"SELECT a FROM t GROUP BY ROLLUP (a)", props.Unbounded, true},
		{"SELECT a FROM t LIMIT 3", 3, false},
		{"SELECT a FROM t OFFSET 3", props.Unbounded, false},
		{"SELECT a FROM t ORDER BY a FETCH FIRST 3 ROWS WITH TIES", props.Unbounded, false},
		{"SELECT DISTINCT ON (a) a FROM t", props.Unbounded, false},
		{"SELECT 1 FROM (SELECT a FROM t LIMIT 3) x JOIN (SELECT max(k) k FROM u) y ON a = k", 3, false},
		{"SELECT 1 FROM (SELECT a FROM t LIMIT 3) x FULL JOIN (SELECT max(k) k FROM u) y ON a = k", props.Unbounded, false},
	} {
		plan := parseQuery(c.text).Plan
		if maxRows, isNeverEmpty := props.MaxRows(plan), props.IsNeverEmpty(plan); maxRows != c.maxRows || isNeverEmpty != c.isNeverEmpty {
			t.Errorf("%s: MaxRows = %d, IsNeverEmpty = %t, expected %d, %t", c.text, maxRows, isNeverEmpty, c.maxRows, c.isNeverEmpty)
		}
	}
}

func TestFirstColumnIsKey(t *testing.T) {
	parseQuery := newQueryParser(t)
	for _, c := range []struct {
		text             string
		isKey, isJoinKey bool
	}{
		{"SELECT id, a FROM t WHERE a > 1", true, true},
		{"SELECT a, id FROM t", false, false},
		{"SELECT id / 2 FROM t", false, false},
		{"SELECT k FROM u", false, true},
		{"SELECT DISTINCT a FROM t", true, true},
		{"SELECT DISTINCT a, b FROM t", false, false},
		{"SELECT DISTINCT ON (a) a, b FROM t", true, true},
		{"SELECT a FROM t LIMIT 1", true, true},
		{"SELECT a FROM t LIMIT 2", false, false},
		{"SELECT a, count(*) FROM t GROUP BY a", true, true},
		{"SELECT a FROM t GROUP BY a, b", false, false},
		{"SELECT a FROM t GROUP BY ROLLUP (a)", false, false},
		{"SELECT a FROM t UNION SELECT k FROM u", true, true},
		{"SELECT id FROM t UNION ALL SELECT id FROM t", false, false},
		{"SELECT id FROM t, u", false, false},
	} {
		plan := parseQuery(c.text).Plan
		first := plan.Columns()[:1]
		if isKey, isJoinKey := props.IsKey(plan, first), props.IsJoinKey(plan, first); isKey != c.isKey || isJoinKey != c.isJoinKey {
			t.Errorf("%s: IsKey = %t, IsJoinKey = %t, expected %t, %t", c.text, isKey, isJoinKey, c.isKey, c.isJoinKey)
		}
	}
}

// The columns of schema are uniform and independent, so each estimate should be close to the actual cardinality.
func TestEstimateRowsOnUniformData(t *testing.T) {
	const maxRelativeError = 0.1
	parseQuery := newQueryParser(t)
	for _, text := range []string{
		"SELECT * FROM t",
		"SELECT * FROM t WHERE a = 3",
		"SELECT * FROM t WHERE a <> 3",
		"SELECT * FROM t WHERE a IN (1, 2, 3)",
		"SELECT * FROM t WHERE id < 26",
		"SELECT * FROM t WHERE id >= 51 AND a < 5",
		"SELECT * FROM t WHERE NOT (id >= 51 OR a < 5)",
		"SELECT * FROM t JOIN u ON a = k",
		"SELECT * FROM t LEFT JOIN u ON id = k",
		"SELECT * FROM t, u",
		"SELECT a, count(*) FROM t GROUP BY a",
		"SELECT DISTINCT b FROM t",
		"SELECT * FROM t LIMIT 7",
		"SELECT a FROM t UNION ALL SELECT k FROM u",
		"WITH v AS (SELECT a FROM t) SELECT * FROM v WHERE a = 3",
		"SELECT * FROM generate_series(1, 42)",
	} {
		q := parseQuery(text)
		actual := float64(len(plantest.Must(naive.EvaluateRows(t.Context(), q))))
		if estimate := new(props.Estimator).EstimateRows(q.Plan); math.Abs(estimate-actual) > maxRelativeError*actual {
			t.Errorf("%s: EstimateRows = %g, actual cardinality %g", text, estimate, actual)
		}
	}
}

func TestFindRecomputedOperators(t *testing.T) {
	const views = "CREATE TABLE t (a int); CREATE VIEW v AS SELECT a FROM t; CREATE VIEW w AS SELECT a FROM v; "
	for script, expected := range map[string][]string{
		"SELECT * FROM w":                       nil,
		"SELECT * FROM v x, v y":                {"v"},
		"SELECT * FROM w x, w y":                {"w"},
		"SELECT * FROM v, w":                    {"v"},
		"CACHE TABLE w; SELECT * FROM w x, w y": nil,
	} {
		q := plantest.Must(sql.Parse(dialect.Default(), views+script))
		actual := slices.Compact(slices.Sorted(maps.Values(props.FindRecomputedOperators(q.Dialect, q.Plan))))
		if !slices.Equal(actual, expected) {
			t.Errorf("%s: views to checkpoint = %q, expected %q", script, actual, expected)
		}
	}
}

func TestHasDistinguishableEquals(t *testing.T) {
	for _, c := range []struct {
		dialectName string
		dataType    value.Type
		expected    bool
	}{
		{"postgres", value.TextType, false},
		{"mysql", value.TextType, true},
		{"postgres", value.DecimalType(6, 2), false},
		{"postgres", value.NumericType, true},
		{"postgres", value.ArrayType(value.IntervalType), true},
		{"sqlite", value.BigIntType, true},
	} {
		if actual := props.HasDistinguishableEquals(plantest.Must(dialect.Named(c.dialectName)), c.dataType); actual != c.expected {
			t.Errorf("HasDistinguishableEquals(%s, %s) = %t, expected %t", c.dialectName, c.dataType, actual, c.expected)
		}
	}
}

func TestPropertiesHoldOnGeneratedQueries(t *testing.T) {
	plantest.ForQueries(t, 200, func(q *logical.Query) string {
		outcome, err := naive.Run(t.Context(), q, naive.Options{MaxWork: 20_000})
		if err != nil {
			return ""
		}
		rows := outcome.Rows
		if int64(len(rows)) > props.MaxRows(q.Plan) || len(rows) == 0 && props.IsNeverEmpty(q.Plan) {
			return fmt.Sprintf("cardinality %d is outside the derived bounds", len(rows))
		}
		for _, index := range logical.FindColumnIndexes(q.Plan.Columns(), props.NotNullColumns(q.Dialect, q.Plan)) {
			if slices.ContainsFunc(rows, func(row value.Row) bool { return row[index].IsNull() }) {
				return fmt.Sprintf("column %d is derived as NOT NULL but contains NULL", index)
			}
		}
		return ""
	})
}
