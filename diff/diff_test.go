package diff_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

// fixedResultEngine returns the rows of answer for every query.
type fixedResultEngine struct {
	engine.Engine
	answer *logical.Query
}

func (s fixedResultEngine) Run(ctx context.Context, _ *logical.Query, _ ...string) (*logical.Result, error) {
	return s.Engine.Run(ctx, s.answer)
}

func TestVerdicts(t *testing.T) {
	const table = "CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 10), (1, 20), (2, 20), (2, 20);"
	for _, c := range []struct {
		reason, query, answer string
		expected              diff.Verdict
	}{
		{"bags have no order", "SELECT k FROM t", "2, 1, 2, 1", diff.Same},
		{"equal counts with other rows", "SELECT k FROM t", "1, 1, 1, 2", diff.Different},
		{"ORDER BY fixes the order", "SELECT k FROM t ORDER BY k", "1, 2, 1, 2", diff.Different},
		{"ties come in any order", "SELECT v FROM t ORDER BY k", "20, 10, 20, 20", diff.Same},
		{"NULL is not zero", "SELECT 0", "CAST(NULL AS INT)", diff.Different},
		{"a computed float has a tolerance", "SELECT 2D / 2", "1.0000000001D", diff.Same},
		{"and no more than that", "SELECT 2D / 2", "1.00000001D", diff.Different},
		{"a literal has none", "SELECT 1D", "1.0000000001D", diff.Different},
		{"decimals have none", "SELECT 1.0", "1.0000000000001", diff.Different},
		{"a limit through a tie", "SELECT v FROM t ORDER BY k LIMIT 1", "20", diff.Undetermined},
		{"a row that is no candidate", "SELECT v FROM t ORDER BY k LIMIT 1", "30", diff.Different},
		{"too many candidates", "SELECT v FROM t LIMIT 1", "10, 20", diff.Different},
		{"a tie between equal rows", "SELECT v FROM t ORDER BY k DESC LIMIT 1", "20", diff.Same},
		{"a choice that the result does not see", "SELECT count(*) FROM (SELECT v FROM t LIMIT 2)", "2", diff.Same},
		{"a choice below an aggregate", "SELECT sum(v) FROM (SELECT v FROM t LIMIT 2)", "40", diff.Undetermined},
		{"no choice gives this sum", "SELECT sum(v) FROM (SELECT v FROM t LIMIT 2)", "20", diff.Different},
		{"either survivor", "SELECT DISTINCT ON (k) k, v FROM t", "(1, 20), (2, 20)", diff.Undetermined},
		{"two survivors of a key", "SELECT DISTINCT ON (k) k, v FROM t", "(1, 20), (1, 10)", diff.Different},
		{"row numbers over a tie", "SELECT v, row_number() OVER (ORDER BY k) FROM t", "(20, 1), (10, 2), (20, 3), (20, 4)", diff.Undetermined},
		{"row numbers across ties", "SELECT v, row_number() OVER (ORDER BY k) FROM t", "(20, 1), (20, 2), (10, 3), (20, 4)", diff.Different},
		{"first of a group", "SELECT first(v) FROM t", "20", diff.Undetermined},
		{"a collected order", "SELECT collect_list(v) FROM t WHERE k = 1", "array(20, 10)", diff.Undetermined},
		{"a collected element", "SELECT collect_list(v) FROM t WHERE k = 1", "array(20, 20)", diff.Different},
		{"a random value", "SELECT k, rand() FROM t", "(1, 0.5D), (1, 0.5D), (2, 0.5D), (2, 0.5D)", diff.Undetermined},
		{"the columns beside it", "SELECT k, rand() FROM t", "(1, 0.5D), (1, 0.5D), (1, 0.5D), (2, 0.5D)", diff.Different},
		{"a view computed twice", "WITH w AS (SELECT k FROM t LIMIT 1) SELECT count(*) FROM w a JOIN w b ON a.k = b.k", "0", diff.Undetermined},
		{"a float sum in another order", "SELECT sum(x) FROM VALUES (1e16), (1D), (-1e16) s (x)", "1D", diff.Undetermined},
		{"an error on one path", "SELECT 1 DIV (k - 1) FROM t", "1, 1", diff.Undetermined},
	} {
		e := fixedResultEngine{plantest.NewBuiltin(), plantest.ParseQuery(t, dialect.Spark, "SELECT * FROM VALUES "+c.answer)}
		if r := diff.Check(t.Context(), e, plantest.ParseQuery(t, dialect.Spark, table+c.query), diff.Options{}); r.Verdict != c.expected {
			t.Errorf("%s: got %s, expected %s: %s %v", c.reason, r.Verdict, c.expected, r.Reason, r.Err)
		}
	}
}

func TestDiagnosisOfTheLossyJoin(t *testing.T) {
	if testing.Short() {
		t.Skip("shrinks a plan of about 3,000 operators")
	}
	q := plantest.ParseQuery(t, dialect.Spark, string(plantest.Must(os.ReadFile("../examples/lossy-join.sql"))))
	e := plantest.NewBuiltin("misaligned-shuffle")
	r := diff.Check(t.Context(), e, q, diff.Options{})
	r.Diagnosis = diff.Diagnose(t.Context(), e, r, diff.Budget{})
	d := r.Diagnosis
	_, isJoin := d.Operator.(*logical.Join)
	if _, rows := d.ReproducerSize(); r.ExpectedCount != 220 || r.Missing.Count != 220-r.ActualCount || !isJoin || !d.PassesWithCheckpoint || rows > 10 {
		t.Errorf("%s: %+v", r.Summary(), d)
	}
	plantest.AssertEqual(t, d.Blame, []string{"misaligned-shuffle"})
	plantest.AssertEqual(t, diff.Check(t.Context(), plantest.NewBuiltin(), d.Reproducer.Query, diff.Options{}).Verdict, diff.Same)
}

func TestBlameOfTwoFaultsTogether(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, "CREATE TABLE t (x INT); INSERT INTO t VALUES (2), (2), (NULL); SELECT count(x), sum(DISTINCT x) FROM t")
	e := plantest.NewBuiltin("count-ignores-nulls", "sum-drops-distinct")
	r := diff.Check(t.Context(), e, q, diff.Options{})
	r.Diagnosis = diff.Diagnose(t.Context(), e, r, diff.Budget{})
	plantest.AssertEqual(t, slices.Sorted(slices.Values(r.Diagnosis.Blame)), []string{"count-ignores-nulls", "sum-drops-distinct"})
	plantest.AssertEqual(t, r.Diagnosis.BlameIsCombination, true)
}

// transientFaultEngine returns no rows for its first remainingWrongRuns runs, or until a switch is disabled.
type transientFaultEngine struct {
	engine.Engine
	remainingWrongRuns *int
}

func (f transientFaultEngine) Run(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Result, error) {
	if disabled != nil {
		*f.remainingWrongRuns = 0
	}
	*f.remainingWrongRuns--
	if *f.remainingWrongRuns < 0 {
		return f.Engine.Run(ctx, q, disabled...)
	}
	return &logical.Result{Columns: logical.ColumnFields(q.Columns())}, nil
}

func TestNonReproducibleFaultHasNoBlame(t *testing.T) {
	e := transientFaultEngine{plantest.NewBuiltin(), new(100)}
	r := diff.Check(t.Context(), e, plantest.ParseQuery(t, dialect.Spark, "SELECT 1 + 1"), diff.Options{})
	r.Diagnosis = diff.Diagnose(t.Context(), e, r, diff.Budget{})
	if r.Verdict != diff.Different || r.Diagnosis.Blame != nil || !r.Diagnosis.NotReproducible {
		t.Errorf("%s %+v", r.Verdict, r.Diagnosis)
	}
}

func TestSides(t *testing.T) {
	for _, c := range []struct {
		a, b     string
		options  diff.SideOptions
		expected string
	}{
		{"VALUES (1), (1), (2)", "VALUES (2), (1)", diff.SideOptions{}, "different -1 +0 ~0"},
		{"VALUES (1), (2)", "VALUES (2), (1)", diff.SideOptions{}, "same -0 +0 ~0"},
		{"SELECT id FROM range(2) ORDER BY id", "SELECT id FROM range(2) ORDER BY id DESC", diff.SideOptions{Ordered: true}, "different -0 +0 ~0"},
		{"SELECT 1 WHERE false", "SELECT 2 WHERE false", diff.SideOptions{}, "same -0 +0 ~0"},
		{"SELECT 1 WHERE false", "SELECT NULL", diff.SideOptions{}, "different -0 +1 ~0"},
		{"SELECT 1 AS a, 2 AS b", "SELECT 2 AS b, 1 AS a", diff.SideOptions{}, "same -0 +0 ~0"},
		{"SELECT 1 AS a, 2 AS b", "SELECT 1 AS a, 3 AS b", diff.SideOptions{Key: []string{"a"}}, "different -0 +0 ~1"},
	} {
		side := func(text string) diff.Side {
			return diff.Side{Name: text, Query: plantest.ParseQuery(t, dialect.Spark, text)}
		}
		r := diff.CompareSides(t.Context(), side(c.a), side(c.b), c.options)
		if actual := fmt.Sprintf("%s -%d +%d ~%d", r.Verdict, r.Missing.Count, r.Extra.Count, r.Changed.Count); actual != c.expected {
			t.Errorf("%s against %s: got %s, expected %s", c.a, c.b, actual, c.expected)
		}
	}
}
