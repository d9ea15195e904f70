package diff_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
)

// perturbingEngine is an engine that moves each float equal to 1.5 to the next double.
type perturbingEngine struct {
	engine.Engine
	dialect  *dialect.Dialect
	textOnly bool
}

func perturbValue(v value.Value) value.Value {
	switch {
	case v.Kind() == value.Float && v.Float() == 1.5:
		return value.NewFloat(math.Nextafter(1.5, 2))
	case v.Kind() >= value.Array:
		items := slices.Clone(v.Items())
		for i := range items {
			items[i] = perturbValue(items[i])
		}
		return value.NewList(v.Kind(), items)
	default:
		return v
	}
}

func (p perturbingEngine) Dialect() *dialect.Dialect { return p.dialect }

func (p perturbingEngine) Run(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Result, error) {
	result, err := p.Engine.Run(ctx, q, disabled...)
	if err != nil {
		return nil, err
	}
	result.TextOnly = p.textOnly
	for i, row := range result.Rows {
		result.Rows[i] = perturbValue(value.NewList(value.Array, row)).Items()
	}
	return result, nil
}

func TestOnlyComputedFloatsHaveATolerance(t *testing.T) {
	const table = "CREATE TABLE t (k INT, d DOUBLE, f FLOAT); INSERT INTO t VALUES (1, 1.5, 1.5);"
	for expected, queries := range map[diff.Verdict][]string{
		diff.Different: {
			"SELECT d FROM t", "SELECT f FROM t", "SELECT 1.5D", "SELECT CAST(f AS DOUBLE) FROM t", "SELECT abs(-d) FROM t",
			"SELECT min(d) FROM t", "SELECT max(f) OVER () FROM t", "SELECT max_by(d, d * 2) FROM t", "SELECT first(d) FROM t",
			"SELECT lag(d, 1, 1.5) OVER (ORDER BY k) FROM t", "SELECT d, sum(d * 2) FROM t GROUP BY d",
			"SELECT coalesce(d, 0.1, k) FROM t", "SELECT greatest(d, f) FROM t", "SELECT nullif(d, d * 2) FROM t",
			"SELECT CASE WHEN d * 2 > 0 THEN d ELSE 0 END FROM t", "SELECT d FROM t UNION SELECT k FROM t",
			"WITH w AS (SELECT d * 2 AS x, d FROM t) SELECT (SELECT max(d) FROM w)",
			"SELECT struct(d * 2, d) FROM t", "SELECT named_struct('x', d * 2, 'y', d).y FROM t", "SELECT map(d, d * 2) FROM t",
			"SELECT explode(array(d)) FROM t", "SELECT map('x', d)['x'] FROM t", "SELECT sort_array(collect_list(struct(d * 2, d))) FROM t",
			"WITH RECURSIVE r (n, x) AS (SELECT k, d FROM t UNION ALL SELECT n + 1, x FROM r WHERE n < 3) SELECT x FROM r",
		},
		diff.Same: {
			"SELECT d * 1 FROM t", "SELECT sum(d) FROM t", "SELECT avg(f) OVER () FROM t", "SELECT max(d / 1) FROM t",
			"SELECT coalesce(d, d * 2) FROM t", "SELECT d FROM t UNION SELECT sqrt(k) FROM t", "SELECT CAST(d AS FLOAT) FROM t",
			"SELECT struct(d * 1, k) FROM t", "SELECT map(2, d * 1, 1, d) FROM t", "SELECT array(struct(k, d * 1 AS x)).x FROM t",
			"WITH RECURSIVE r (n, x, y) AS (SELECT k, d, d FROM t UNION ALL SELECT n + 1, y, y * 1 FROM r WHERE n < 3) SELECT x FROM r",
		},
	} {
		for _, query := range queries {
			r := diff.Check(t.Context(), perturbingEngine{Engine: plantest.NewBuiltin()}, plantest.ParseQuery(t, dialect.Spark, table+query), diff.Options{})
			if r.Verdict != expected {
				t.Errorf("%s: expected %s, got %s: %s %v", query, expected, r.Verdict, r.Reason, r.Err)
			}
		}
	}
}

func TestFloatsRoundedInTransportHaveATolerance(t *testing.T) {
	oldSQLite := *dialect.Of(dialect.SQLite)
	oldSQLite.MisroundsFloatLiterals = true
	mysql := perturbingEngine{Engine: plantest.NewBuiltin(), dialect: dialect.Of(dialect.MySQL)}
	for _, c := range []struct {
		engine   perturbingEngine
		column   string
		expected diff.Verdict
	}{
		{mysql, "f", diff.Same},
		{mysql, "d", diff.Different},
		{perturbingEngine{Engine: plantest.NewBuiltin(), dialect: &oldSQLite}, "d", diff.Same},
		{perturbingEngine{Engine: plantest.NewBuiltin(), dialect: dialect.Of(dialect.SQLite)}, "d", diff.Different},
		{perturbingEngine{Engine: plantest.NewBuiltin()}, "f", diff.Different},
		{perturbingEngine{Engine: plantest.NewBuiltin(), textOnly: true}, "d", diff.Same},
	} {
		q := plantest.ParseQuery(t, dialect.MySQL, "CREATE TABLE t (d DOUBLE, f FLOAT); INSERT INTO t VALUES (1.5, 1.5); SELECT "+c.column+" FROM t")
		plantest.AssertEqual(t, diff.Check(t.Context(), c.engine, q, diff.Options{}).Verdict, c.expected)
	}
}
