package engine_test

import (
	"crypto/sha256"
	gosql "database/sql"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/duckdb"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

// checksumCases has the text by which a value is hashed, and an expression for that value on PostgreSQL, MariaDB, DuckDB and Spark.
// The last expression applies to the remaining engines.
var checksumCases = []struct {
	form        engine.ChecksumForm
	text        string
	expressions []string
}{
	{engine.NumberForm, "-100", []string{"-100"}},
	{engine.NumberForm, "N", []string{"nullif(1, 1)"}},
	{engine.NumberForm, "1", []string{"1 < 2"}},
	{engine.NumberForm, "100", []string{"CAST(100 AS DECIMAL(9, 3))"}},
	{engine.NumberForm, "100", []string{"CAST(100 AS DECIMAL(9, 0))"}},
	{engine.NumberForm, "-0.05", []string{"CAST(-0.05 AS DECIMAL(3, 3))"}},
	{engine.NumberForm, "10.5", []string{"10.500::numeric", "10.500"}},
	{engine.NumberForm, "20", []string{"20::float8", "2e1"}},
	{engine.NumberForm, "0.10000000149011612", []string{"0.1::real", "CAST(0.1 AS FLOAT)"}},
	{engine.TextForm, "4:é|名 ", []string{"'é|名 '"}},
	{engine.TextForm, "1:N", []string{"'N'"}},
	{engine.TextForm, "2:ab", []string{"CAST('ab' AS CHAR(4))"}},
	{engine.BinaryForm, "00ff", []string{`'\x00ff'::bytea`, "x'00ff'", `'\x00\xff'::BLOB`, "x'00ff'"}},
	{engine.LocalTimeForm, "2024-03-10 00:00:00", []string{"DATE '2024-03-10'"}},
	{engine.LocalTimeForm, "2024-03-10 10:00:00.25", []string{"TIMESTAMP '2024-03-10 10:00:00.250'"}},
	{engine.InstantForm, "1700000000000001", []string{
		"TIMESTAMPTZ '2023-11-14 22:13:20.000001Z'", "FROM_UNIXTIME(1700000000.000001)",
		"TIMESTAMPTZ '2023-11-14 22:13:20.000001Z'", "TIMESTAMP '2023-11-14 22:13:20.000001Z'",
	}},
}

func parseOnEngine(t *testing.T, e engine.Engine, text string) *logical.Query {
	return plantest.Must(engine.NewSession(t.Context(), e.Dialect(), e).OneQuery(sql.Source{Text: text}))
}

func TestEnginesHashValuesAlike(t *testing.T) {
	for index, name := range []string{"postgres", "mysql", "duckdb", "spark"} {
		t.Run(name, func(t *testing.T) {
			e := findTarget(name).OpenAddress(t, os.Getenv(findTarget(name).Variable))
			for _, c := range checksumCases {
				expression := c.expressions[min(index, len(c.expressions)-1)]
				columns := []engine.ChecksumColumn{{Form: c.form}}
				scan := engine.ChecksumScan{Query: parseOnEngine(t, e, "SELECT "+expression+" AS x"), Columns: columns, Keys: columns}
				digest := sha256.Sum256([]byte(c.text))
				hash := int64(binary.BigEndian.Uint64(digest[:]) >> 4)
				buckets, err := e.ComputeChecksums(t.Context(), scan, 1<<20)
				if err != nil || len(buckets) != 1 || buckets[0].Sum != strconv.FormatInt(hash, 10) || buckets[0].Number != hash>>20 {
					t.Errorf("%s: expected the hash of %q, got %v, %v", expression, c.text, buckets, err)
				}
			}
		})
	}
}

func TestChecksumsFindTheDifferencesOfAFullTransfer(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped with -short")
	}
	path := filepath.Join(t.TempDir(), "tables.duckdb")
	db, err := gosql.Open("duckdb", path)
	if err != nil {
		t.Skip(err) // the driver requires cgo
	}
	plantest.Must(db.Exec(`CREATE TABLE a AS SELECT i AS id, 'k' || i AS name, [i] AS list, i % 5 AS kind, i AS v,
			CASE i WHEN 0 THEN -9223372036854775808 WHEN 1 THEN 9223372036854775807 WHEN 2 THEN NULL ELSE i - 100 END AS sparse
			FROM range(80000) r(i);
		CREATE TABLE b AS SELECT * REPLACE (v + (id IN (0, 1, 2, 99, 100, 70000))::INT AS v) FROM a WHERE id <> 4000 UNION ALL FROM a WHERE id = 9;
		CREATE TABLE c AS SELECT * REPLACE (v + 1 AS v) FROM a`))
	plantest.AssertEqual(t, db.Close(), nil)
	var engines [2]engine.Engine
	for i := range engines {
		engines[i] = plantest.Must(duckdb.Open(t.Context(), path, sqlengine.Options{}))
		t.Cleanup(func() { plantest.AssertEqual(t, engines[i].Close(), nil) })
	}
	for _, c := range []struct {
		table, key, expected string
		maxTransferredRows   int64
	}{
		{"a", "id", "same 80000 80000 ~0 -0 +0", 0},
		{"b", "id", "different 80000 80000 ~6 -1 +1", 2000},
		{"b", "name", "different 80000 80000 ~6 -1 +1", 2000},
		{"b", "sparse", "different 80000 80000 ~6 -1 +1", 2000},
		{"b", "kind", "different 80000 80000 ~6 -1 +1", 160000},
		{"c", "id", "different 80000 80000 ~80000 -0 +0", 160000},
	} {
		left := diff.Side{Query: parseOnEngine(t, engines[0], "FROM a"), Engine: engines[0]}
		right := diff.Side{Query: parseOnEngine(t, engines[1], "FROM "+c.table), Engine: engines[1]}
		r := diff.CompareSides(t.Context(), left, right, diff.SideOptions{Key: []string{c.key}})
		actual := fmt.Sprintf("%s %d %d ~%d -%d +%d", r.Verdict, r.ExpectedCount, r.ActualCount, r.Changed.Count, r.Missing.Count, r.Extra.Count)
		if actual != c.expected || r.Transfer == nil || r.Transfer.RowCount > c.maxTransferredRows {
			t.Errorf("%s by %s: expected %s, got %s, transfer %v, notes %q, error %v", c.table, c.key, c.expected, actual, r.Transfer, r.Notes, r.Err)
		}
	}
}
