package spark

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"uuid"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

func TestStoredViews(t *testing.T) {
	address := os.Getenv("PLANLAB_TEST_SPARK")
	if address == "" || testing.Short() {
		t.Skip("PLANLAB_TEST_SPARK is not set, or -short is")
	}
	target := plantest.Must(parseEndpoint(address))
	user := &conn{endpoint: target, client: plantest.Must(target.dial()), session: uuid.New().String()}
	defer func() { _ = user.Close() }()
	database := fmt.Sprint("views_", os.Getpid())
	plantest.Must(0, user.Exec(t.Context(), "CREATE DATABASE "+database))
	defer func() { plantest.Must(0, user.Exec(t.Context(), "DROP DATABASE "+database+" CASCADE")) }()
	for _, statement := range []string{
		"USE " + database,
		"CREATE TABLE orders USING parquet AS VALUES (1, 'x'), (2, '7') AS v(id, code)",
		"CREATE VIEW large (n) AS SELECT id FROM orders WHERE id > 1",
		"CREATE VIEW nested AS SELECT * FROM large",
		"SET spark.sql.ansi.enabled = false",
		"CREATE VIEW lenient AS SELECT CAST(code AS INT) AS n FROM orders",
	} {
		plantest.Must(0, user.Exec(t.Context(), statement))
	}
	e := plantest.Must(Connect(t.Context(), address, sqlengine.Options{}))
	defer func() { _ = e.Close() }()
	for script, expectedUnchecked := range map[string][]string{
		"WITH orders AS (SELECT 1) SELECT n FROM DB.nested, orders":    nil,
		"SET spark.sql.ansi.enabled = true; SELECT n FROM DB.lenient":  {database + ".lenient"},
		"SET spark.sql.ansi.enabled = false; SELECT n FROM DB.lenient": nil,
	} {
		q := plantest.Must(engine.NewSession(t.Context(), e.Dialect(), e).OneQuery(sql.Source{Text: strings.ReplaceAll(script, "DB", database)}))
		r := diff.Check(t.Context(), e, q, diff.Options{})
		if r.Verdict != diff.Same || fmt.Sprint(r.UncheckedViews) != fmt.Sprint(expectedUnchecked) {
			t.Errorf("%s: verdict %s, error %v, notes %q", script, r.Verdict, r.Err, r.Notes)
		}
	}
}

func TestLoadBatchesAreBoundedByBytes(t *testing.T) {
	rows := make(logical.MemoryRows, 25)
	for i := range rows {
		rows[i] = value.Row{value.NewList(value.Array, []value.Value{value.NewText(strings.Repeat("x", 1000))})}
	}
	table := &logical.Table{Columns: make([]logical.TableColumn, 1), Source: rows}
	var rowCounts []int
	plantest.Must(0, forEachBatch(table, 10_000, func(batch []value.Row) error {
		rowCounts = append(rowCounts, len(batch))
		return nil
	}))
	plantest.AssertEqual(t, rowCounts, []int{10, 10, 5})
}
