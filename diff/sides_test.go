package diff_test

import (
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
)

// newSide returns a query's side, or with the prefix "TABLE " that of a table of its rows.
func newSide(t *testing.T, text string) diff.Side {
	query, isTable := strings.CutPrefix(text, "TABLE ")
	q := plantest.ParseQuery(t, dialect.Spark, "CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 10), (1, 20), (2, 30);"+query)
	if !isTable {
		return diff.Side{Name: text, Query: q}
	}
	table := &logical.Table{}
	for _, col := range q.Columns() {
		table.Columns = append(table.Columns, logical.TableColumn{Name: col.Name, Type: col.DataType})
	}
	return diff.Side{Name: text, Table: table.WithRows(plantest.Must(naive.EvaluateRows(t.Context(), q)))}
}

type sidesCase struct {
	a, b     string
	expected diff.Verdict
}

func checkBothDirections(t *testing.T, options diff.SideOptions, cases ...sidesCase) {
	t.Helper()
	for _, c := range cases {
		for _, texts := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			if r := diff.CompareSides(t.Context(), newSide(t, texts[0]), newSide(t, texts[1]), options); r.Verdict != c.expected {
				t.Errorf("%s against %s: expected %s, got %s: %s %v", texts[0], texts[1], c.expected, r.Verdict, r.Summary(), r.Err)
			}
		}
	}
}

func TestSidesCompareValues(t *testing.T) {
	checkBothDirections(t, diff.SideOptions{}, []sidesCase{
		{"TABLE SELECT 4000000001D x", "TABLE SELECT 4000000004D x", diff.Different},
		{"TABLE SELECT 4000000001D x", "SELECT 4000000000 + 4 x", diff.Different},
		{"TABLE SELECT 0.3D x", "SELECT 0.1D + 0.2D x", diff.Same},
		{"TABLE SELECT 0.1F x", "TABLE SELECT 0.1D x", diff.Different},
		{"TABLE SELECT 0.5F x", "TABLE SELECT 0.5D x", diff.Same},
		{"TABLE SELECT 0.1F x", "TABLE SELECT 0.100 x", diff.Same},
		{"TABLE SELECT 0.1F x", "TABLE SELECT 0.100000002 x", diff.Different},
		{"TABLE SELECT 0.1D x", "TABLE SELECT 0.10000000000000001 x", diff.Same},
		{"TABLE SELECT 0.1D x", "TABLE SELECT 0.10000000000000000001 x", diff.Different},
		{"TABLE SELECT 9007199254740992D x", "TABLE SELECT 9007199254740993BD x", diff.Different},
		{"TABLE SELECT 9007199254740992D x", "TABLE SELECT 9007199254740993 x", diff.Different},
		{"TABLE SELECT array(0.1D) x", "TABLE SELECT array(0.1) x", diff.Same},
		{"TABLE SELECT 1 x", "TABLE SELECT '1' x", diff.Different},
		{"TABLE SELECT 1 x", "TABLE SELECT true x", diff.Different},
		{"TABLE SELECT INTERVAL 1 MONTH x", "TABLE SELECT INTERVAL 30 DAYS x", diff.Different},
		{"TABLE SELECT INTERVAL 1 DAY x", "TABLE SELECT INTERVAL 24 HOURS x", diff.Same},
		{"TABLE SELECT DATE '2024-03-01' x", "TABLE SELECT TIMESTAMP '2024-03-01 00:00:00' x", diff.Same},
		{"TABLE SELECT TIMESTAMP_NTZ '2024-03-01 10:00:00' x", "SET TIME ZONE 'Asia/Tokyo'; SELECT TIMESTAMP '2024-03-01 10:00:00' x", diff.Same},
	}...)
	checkBothDirections(t, diff.SideOptions{Key: []string{"id"}},
		sidesCase{"TABLE SELECT 4000000001D id", "SELECT 4000000004D * 1 id", diff.Different},
		sidesCase{"SELECT 1 id", "SELECT 1 renamed", diff.Same},
		sidesCase{"SELECT 1 id, 2 id", "SELECT 1 id, 2 id", diff.Error})
}

func TestSidesMatchNames(t *testing.T) {
	checkBothDirections(t, diff.SideOptions{}, []sidesCase{
		{"TABLE SELECT 1 a, 2 b", "TABLE SELECT 2 B, 1 A", diff.Same},
		{"TABLE SELECT 1 a, 2 A", "TABLE SELECT 2 A, 1 a", diff.Same},
		{"TABLE SELECT 1 a, 2 b", "TABLE SELECT 1 a, 2 c", diff.Different},
		{"TABLE SELECT 1 value", "TABLE SELECT 1 line", diff.Same},
		{"TABLE SELECT 1 _c0, 2 _c1", "TABLE SELECT 1 a, 2 b", diff.Same},
		{"TABLE SELECT 1 a, 2 b", "SELECT 0 + 1, 1 + 1", diff.Same},
		{"SELECT 1 a, 2 b, 3 c", "SELECT 1 b, 2 a, 3 d", diff.Different},
		{"SELECT 1 a, 2 b, 3 c", "SELECT 3 d, 2 b, 1 a", diff.Same},
		{"SELECT 1 a, 2 b, 3 c", "SELECT 2 x, 3 y, 1 a", diff.Error},
		{"SELECT 1 a, 2 a, 3 c", "SELECT 1 a, 2 a, 3 c", diff.Same},
		{"TABLE SELECT 1 a, 2 a, 3 c", "TABLE SELECT 3 c, 1 a, 2 a", diff.Error},
		{"SELECT 1 a, 2 b", "SELECT 1 a", diff.Different},
		{"TABLE SELECT struct(1 AS x, 2 AS y) s", "TABLE SELECT struct(2 AS y, 1 AS x) s", diff.Same},
		{"TABLE SELECT struct(1 AS x, 2 AS y) s", "TABLE SELECT struct(1 AS y, 2 AS x) s", diff.Different},
		{"TABLE SELECT struct(1 AS x) s", "TABLE SELECT struct(1 AS y) s", diff.Different},
		{"TABLE SELECT struct(1 AS x) s", "TABLE SELECT struct(1 AS x, NULL AS y) s", diff.Different},
		{"TABLE SELECT struct(1 AS x, 2 AS y) s", "SELECT struct(1, 2) s", diff.Same},
		{"SELECT map(1, array(struct(1 AS x, 2 AS y))) s", "SELECT map(1, array(struct(2 AS y, 1 AS x))) s", diff.Same},
		{"SELECT map(1, array(struct(1 AS x, 2 AS y))) s", "SELECT map(1, array(struct(1 AS y, 2 AS x))) s", diff.Different},
		{"SELECT struct(0.1D + 0.2D AS x, 1D AS y) s", "SELECT struct(1D AS y, 0.3D AS x) s", diff.Same},
		{"SELECT struct(0.1D + 0.2D AS x, 1D AS y) s", "SELECT struct(1.0000000001D AS y, 0.3D AS x) s", diff.Different},
		{"TABLE SELECT map('x', 1, 'y', 2) s", "TABLE SELECT struct(2 AS y, 1 AS x) s", diff.Same},
		{"TABLE SELECT map('x', 1, 'y', 2) s", "TABLE SELECT struct(1 AS x) s", diff.Different},
	}...)
}

func TestSidesWithFreeChoices(t *testing.T) {
	checkBothDirections(t, diff.SideOptions{}, []sidesCase{
		{"SELECT v FROM t LIMIT 1", "TABLE SELECT 30 v", diff.Undetermined},
		{"SELECT v FROM t LIMIT 1", "TABLE SELECT 40 v", diff.Different},
		{"SELECT v FROM t LIMIT 1", "SELECT rand() v FROM t", diff.Different},
		{"SELECT struct(k, v) s FROM t LIMIT 1", "TABLE SELECT struct(30 AS v, 2 AS k) s", diff.Undetermined},
		{"SELECT struct(k, v) s FROM t LIMIT 1", "TABLE SELECT struct(30 AS k, 2 AS v) s", diff.Different},
		{"SELECT rand() r, 0.3D x", "SELECT 0.1D + 0.2D x, 0.5D r", diff.Undetermined},
		{"SELECT rand() r, 0.3D x", "SELECT 0.4D x, 0.5D r", diff.Different},
	}...)
	checkBothDirections(t, diff.SideOptions{Ordered: true}, []sidesCase{
		{"SELECT v FROM t ORDER BY k", "SELECT v FROM t ORDER BY k DESC", diff.Different},
		{"SELECT v FROM t ORDER BY k", "TABLE SELECT v FROM t ORDER BY k, v DESC", diff.Undetermined},
		{"TABLE SELECT v FROM t ORDER BY v", "TABLE SELECT v FROM t ORDER BY k, v DESC", diff.Different},
		{"SELECT v / 3D x FROM t ORDER BY v", "SELECT v * (1D / 3) x FROM t ORDER BY v DESC", diff.Different},
		{"SELECT v / 3D x FROM t ORDER BY v", "SELECT v * (1D / 3) x FROM t ORDER BY v", diff.Same},
	}...)
}
