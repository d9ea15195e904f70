package logical_test

import (
	"fmt"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
)

func TestEqualExprsComparesEveryField(t *testing.T) {
	column := &logical.Column{DataType: value.IntType}
	build := func() logical.Expr {
		nested := &logical.Cast{Arg: column, To: value.NestedType(value.Struct, value.Field{Name: "a", Type: value.TimestampType})}
		return &logical.Case{
			When: []logical.Expr{&logical.Logic{Args: []logical.Expr{
				&logical.Not{Arg: &logical.IsNull{Arg: column}},
				&logical.Compare{Left: column, Right: &logical.Literal{Value: value.NewInt(1), DataType: value.IntType}},
				&logical.InList{Arg: column, List: []logical.Expr{column}},
				&logical.Subquery{Kind: logical.Exists, Plan: &logical.Filter{Input: &logical.Values{}, Cond: &logical.IsNull{Arg: column}}},
			}}},
			Then: []logical.Expr{nested}, Else: column,
		}
	}
	a, b := build(), build()
	plantest.AssertEqual(t, logical.EqualExprs(a, b), true)
	// Both expressions share the column, so a change to it is a change to both.
	for field := range plantest.Mutations(&b, "Position.Line", "Position.Column", "Column.Table", "Column.Name", "Column.DataType") {
		if logical.EqualExprs(a, b) {
			t.Errorf("EqualExprs ignores %s", field)
		}
	}
}

func TestFingerprintPlan(t *testing.T) {
	const table = "CREATE TABLE t (a int, ts timestamp); "
	for _, c := range []struct {
		first, second string
		equal         bool
	}{
		{"SELECT x.a FROM t x, t y", "SELECT\n p.a AS b FROM t p, t q", true},
		{"SELECT x.a FROM t x, t y", "SELECT y.a FROM t x, t y", false},
		{"SELECT named_struct('x', a) FROM t", "SELECT named_struct('y', a) FROM t", false},
		{"SELECT 1.0", "SELECT 1.00", false},
		{"WITH v AS (SELECT rand() r) SELECT * FROM v x, v y", "WITH v AS (SELECT rand() r), w AS (SELECT rand() r) SELECT * FROM v x, w y", false},
	} {
		first, second := plantest.ParseQuery(t, dialect.Spark, table+c.first), plantest.ParseQuery(t, dialect.Spark, table+c.second)
		if equal := logical.FingerprintPlan(first.Plan) == logical.FingerprintPlan(second.Plan); equal != c.equal {
			t.Errorf("%q and %q: equal is %t, expected %t", c.first, c.second, equal, c.equal)
		}
	}
}

// A walk of this graph as a tree would visit 2^200 views.
func TestFingerprintVisitsASharedViewOnce(t *testing.T) {
	fingerprint := func(constant int) logical.Fingerprint {
		script := fmt.Sprintf("CREATE VIEW v0 AS SELECT %d AS n;", constant)
		for i := range 200 {
			script += fmt.Sprintf("CREATE VIEW v%d AS SELECT n FROM v%d UNION ALL SELECT n FROM v%[2]d;", i+1, i)
		}
		return logical.FingerprintPlan(plantest.ParseQuery(t, dialect.Spark, script+"SELECT n FROM v200").Plan)
	}
	plantest.AssertEqual(t, fingerprint(1) == fingerprint(2), false)
}
