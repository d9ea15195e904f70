//go:build cgo

package duckdb_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine/duckdb"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/frame"
	"github.com/planlab/planlab/plantest"
)

func TestStoredViewsAndCatalogName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.v2.duckdb")
	db := plantest.Must(sql.Open("duckdb", path))
	plantest.Must(db.Exec(`CREATE TABLE orders AS SELECT 1 AS id; CREATE SCHEMA sales; CREATE TABLE sales.orders AS FROM (VALUES (2), (3)) v(id);
		CREATE VIEW sales.recent AS SELECT id FROM orders; CREATE VIEW total (n) AS SELECT count(*) FROM sales.recent WHERE id > 1`))
	plantest.Must(0, db.Close())
	e := plantest.Must(duckdb.Open(t.Context(), path, sqlengine.Options{}))
	defer func() { _ = e.Close() }()
	for script, expected := range map[string]string{
		"SELECT shop.main.orders.id FROM shop.main.orders":                                "(1)",
		"SELECT sum(sales.recent.id) FROM shop.sales.recent":                              "(5)",
		"CREATE TABLE orders (id INT); SELECT n FROM shop.total LEFT JOIN orders ON true": "(2)",
	} {
		r := frame.On(t.Context(), e).SQL(script).Diff()
		if r.Verdict != diff.Same || r.UncheckedViews != nil || plantest.FormatRows(r.ExpectedRows) != expected {
			t.Errorf("%s: verdict %s, rows %v, error %v, notes %q", script, r.Verdict, r.ExpectedRows, r.Err, r.Notes)
		}
	}
}
