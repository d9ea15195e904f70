package frame_test

import (
	"testing"

	"github.com/planlab/planlab/frame"
	"github.com/planlab/planlab/plantest"
)

func TestFragmentsAreParsedSeparately(t *testing.T) {
	f := frame.NewSession(t.Context()).SQL("SELECT * FROM VALUES (1, 5), (2, 6) t (k, v)")
	plantest.AssertEqual(t, collectCheckedRows(t, f.Select("k -- the key", "v").OrderBy("k + v - 2 * v --", "k DESC")), "(2, 6) (1, 5)")
	for name, invalid := range map[string]*frame.Frame{
		"clause after a predicate":   f.Filter("k = 1 GROUP BY k"),
		"clause after a select item": f.Select("k WHERE v > 5"),
		"clause after an aggregate":  f.GroupBy().Agg("count(*) HAVING false"),
		"clause after a sort key":    f.OrderBy("k LIMIT 1"),
		"call split in two":          f.Select("coalesce(k", "v)"),
		"second column":              f.WithColumn("x", "1 AS y, 2"),
		"closed explode call":        f.Explode("array(1)) + (1", "x"),
	} {
		t.Run(name, func(t *testing.T) { plantest.AssertErrorContains(t, invalid.Err(), "syntax error") })
	}
}

func TestInvalidArguments(t *testing.T) {
	s := frame.NewSession(t.Context())
	f := s.SQL("SELECT 1 AS k, 2 AS v")
	for expected, invalid := range map[string]*frame.Frame{
		"k, v + nope\n         ^":      f.Select("k", "v + nope"),
		"fragment_test.go:":            f.Filter("k +"),
		"not allowed in WHERE":         f.Filter("sum(k) > 1"),
		"not allowed in ON":            f.As("l").Join(f.As("r"), frame.Inner, "sum(l.k) > 1"),
		"column k is ambiguous":        f.Select("k", "v AS k").JoinUsing(f, frame.Inner, "k"),
		"unknown column nope":          f.JoinUsing(f, frame.Inner, "nope"),
		"kind must be":                 f.JoinUsing(f, frame.Anti+1, "k"),
		"must not be an aggregate":     f.WithColumn("n", "count(*)"),
		"must be non-negative, got -1": f.Limit(-1),
		"at least 1 expression":        f.Select(),
		"different sessions":           f.Union(frame.NewSession(t.Context()).SQL("SELECT 1, 2")),
		"row 1: expected 1 values":     s.FromRDD(plantest.Must(f.RDD()), "k INT"),
		"violates CHECK":               s.FromRDD(plantest.Must(f.RDD()), "k INT, v INT, CHECK (k > v)"),
	} {
		plantest.AssertErrorContains(t, invalid.Err(), expected)
	}
}

func TestJoinUsingColumnOrder(t *testing.T) {
	s := frame.NewSession(t.Context())
	left, right := s.SQL("SELECT * FROM VALUES ('x', 1), ('y', 2) t (v, k)"), s.SQL("SELECT * FROM VALUES (5, 2), (6, 3) t (w, k)")
	for kind, expected := range map[frame.JoinKind]string{
		frame.Inner: "(2, 'y', 5)",
		frame.Left:  "(1, 'x', NULL) (2, 'y', 5)",
		frame.Right: "(2, 'y', 5) (3, NULL, 6)",
		frame.Semi:  "(2, 'y')",
		frame.Anti:  "(1, 'x')",
	} {
		plantest.AssertEqual(t, collectCheckedRows(t, left.JoinUsing(right, kind, "k").OrderBy("k")), expected)
	}
}
