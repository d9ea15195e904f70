package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/plantest"
)

func TestSidesIgnoreAndRenameColumns(t *testing.T) {
	checkBothDirections(t, diff.SideOptions{IgnoreColumns: []string{"V"}}, []sidesCase{
		{"TABLE SELECT v, k FROM t", "TABLE SELECT k, 'x' AS v FROM t", diff.Same},
		{"TABLE SELECT v, k FROM t", "TABLE SELECT k FROM t", diff.Same},
		{"SELECT rand() AS v, k FROM t ORDER BY v", "TABLE SELECT k FROM t", diff.Same},
		{"SELECT v, k + 1 AS k FROM t", "TABLE SELECT k FROM t", diff.Different},
		{"SELECT k FROM t", "SELECT k FROM t", diff.Error},
		{"SELECT v FROM t", "SELECT v FROM t", diff.Error},
	}...)
	checkBothDirections(t, diff.SideOptions{Renames: map[string]string{"k": "id"}, Key: []string{"k"}}, []sidesCase{
		{"TABLE SELECT v, k FROM t", "TABLE SELECT k AS ID, v FROM t", diff.Same},
		{"TABLE SELECT v, k FROM t", "TABLE SELECT v AS id, k AS v FROM t", diff.Different},
		{"TABLE SELECT v, k FROM t", "TABLE SELECT v, k FROM t", diff.Error},
	}...)
	checkBothDirections(t, diff.SideOptions{Renames: map[string]string{"k": "v", "v": "k"}},
		sidesCase{"TABLE SELECT k, v FROM t", "TABLE SELECT k AS v, v AS k FROM t", diff.Same})
}

func TestSidesTrimAndFoldText(t *testing.T) {
	padded := sidesCase{"SELECT 'a' s, array('b') l", "SELECT ' a\\t' s, array('b ') l", diff.Same}
	checkBothDirections(t, diff.SideOptions{Trim: true}, padded,
		sidesCase{"SELECT 'a b'", "SELECT 'a  b'", diff.Different}, sidesCase{"SELECT 'a'", "SELECT 'A'", diff.Different},
		sidesCase{"SELECT ' '", "SELECT CAST(NULL AS STRING)", diff.Different},
		sidesCase{"SELECT 'a ' COLLATE UTF8_LCASE", "SELECT 'a'", diff.Same})
	checkBothDirections(t, diff.SideOptions{IgnoreCase: true},
		sidesCase{"SELECT 'STRASSE'", "SELECT 'straße'", diff.Same}, sidesCase{padded.a, padded.b, diff.Different})
}

func TestChangesAreSummarizedByColumn(t *testing.T) {
	const rows = "SELECT id, id * 1.5 AS n, 'x' AS s, named_struct('a', array(id, 0)) AS o FROM range(2000) UNION ALL SELECT 7, 0, 'y', NULL"
	const changed = "SELECT id, nullif(id * 1.5 + id % 4, 3) AS n, 'x' AS s, named_struct('a', array(id, int(id = 1))) AS o FROM range(1, 2001)"
	r := diff.CompareSides(t.Context(), newSide(t, "TABLE "+rows), newSide(t, changed), diff.SideOptions{Key: []string{"id"}, KeepRows: true})
	actual := []string{fmt.Sprint(r.Changed.Count, r.Missing.Count, r.Extra.Count, r.DifferingRows.Source.Len())}
	for _, c := range r.Changed.Columns {
		actual = append(actual, fmt.Sprint(r.Columns[c.Column].Name, " ", c.Count, c.ToNullCount, c.FromNullCount, c.LargestDifference))
	}
	first := r.Changed.Sample[0]
	part := first.Cells[1].Parts[0]
	actual = append(actual, fmt.Sprintf("%s %s %s %s", first.Key, part.Path, part.Expected, part.Actual))
	// The first row of key 7 in sort order is the added one.
	expected := []string{"1500 2 1 3003", "n 1500 0 0 13.5", "s 1 0 0 NULL", "o 2 0 1 NULL", "(1) .a[1] 0 1"}
	if d := cmp.Diff(expected, actual); d != "" {
		t.Error(d)
	}
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "2 rows share 1 of its values, such as (7)") {
		t.Errorf("expected a note on the repeated key, got %q", r.Notes)
	}
	labels := map[string]int{}
	for _, row := range plantest.Must(logical.ReadColumns(r.DifferingRows.Source, []int{0})) {
		labels[row[0].Text()]++
	}
	if d := cmp.Diff(map[string]int{"before": 1500, "after": 1500, "missing": 2, "extra": 1}, labels); d != "" {
		t.Error(d)
	}
}

func TestFreeChoicesAreNotReportedAsDifferences(t *testing.T) {
	const dedup = "SELECT id %% %d AS k, any_value(id) AS v FROM range(%d) GROUP BY 1"
	for _, keyCount := range []int{3, 100} { // the answers of only the first are enumerated
		query := newSide(t, fmt.Sprintf(dedup, keyCount, 2*keyCount))
		output := newSide(t, fmt.Sprintf("TABLE SELECT id AS k, id + %d AS v FROM range(1, %[1]d)", keyCount))
		if r := diff.CompareSides(t.Context(), query, output, diff.SideOptions{}); r.Missing.Count != 1 || r.Extra.Count != 0 {
			t.Errorf("%d keys: expected 1 missing row, got %s", keyCount, r.Summary())
		}
		if r := diff.CompareSides(t.Context(), output, query, diff.SideOptions{}); r.Missing.Count != 0 || r.Extra.Count != 1 {
			t.Errorf("%d keys: expected 1 extra row, got %s", keyCount, r.Summary())
		}
	}
}
