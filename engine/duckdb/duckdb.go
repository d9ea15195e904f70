//go:build cgo

// Package duckdb is the embedded DuckDB engine. It requires cgo.
package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// Open starts DuckDB in this process, on the read-only database file at path, or in memory if path is empty.
// A crash in DuckDB terminates this process, so the planlab command calls Dial in a child process instead.
func Open(ctx context.Context, path string, options sqlengine.Options) (*sqlengine.Engine, error) {
	return sqlengine.New(ctx, dialect.DuckDB, func(ctx context.Context) (sqlengine.Conn, error) { return Dial(ctx, path) }, options)
}

type conn struct {
	sqlengine.DBConn
	db *sql.DB
}

// Dial starts DuckDB and returns its only connection. path is as for Open.
func Dial(ctx context.Context, path string) (sqlengine.Streamer, error) {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return nil, err
	}
	c := &conn{db: db}
	c.Convert = c.convertDriverValue
	c.Conn, err = db.Conn(ctx)
	if err == nil && path != "" {
		d := dialect.Of(dialect.DuckDB)
		catalog := d.QuoteName(getCatalogName(path))
		err = c.Exec(ctx, "ATTACH "+d.QuoteText(path)+" AS "+catalog+" (READ_ONLY); USE "+catalog+".main")
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return c, nil
}

// getCatalogName returns the name that DuckDB gives the database file at path: its base name up to the first dot.
func getCatalogName(path string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if slices.Contains([]string{"main", "temp", "system", "memory"}, strings.ToLower(name)) {
		return name + "_db"
	}
	return name
}

func (c *conn) Close() error { return errors.Join(c.DBConn.Close(), c.db.Close()) }

func (c *conn) convertDriverValue(cell any, typeName string, expected value.Type) (value.Value, bool) {
	var parts []any
	kind := value.Struct
	switch cell := cell.(type) {
	case driver.Decimal:
		return value.NewBigDecimal(cell.Value, int(cell.Scale)), true
	case driver.Interval:
		return value.NewInterval(value.Span{Months: int64(cell.Months), Days: int64(cell.Days), Micros: cell.Micros}), true
	case []byte:
		return value.NewBinary(string(cell)), typeName != "UUID"
	case []any:
		parts, kind, typeName = cell, value.Array, strings.TrimSuffix(typeName, "[]")
	case driver.OrderedMap:
		for i, key := range cell.Keys() {
			parts = append(parts, key, cell.Values()[i])
		}
		kind = value.Map
	case map[string]any:
		parts = sortStructValues(cell, typeName)
	default:
		return value.Value{}, false
	}
	items := make([]value.Value, len(parts))
	for i, part := range parts {
		var err error
		if items[i], err = c.ConvertCell(part, typeName, expected.ItemType(i)); err != nil {
			return value.Value{}, false
		}
	}
	return value.NewList(kind, items), true
}

// sortStructValues returns the values of fields in the order in which typeName declares them.
func sortStructValues(fields map[string]any, typeName string) (values []any) {
	findOffset := func(name string) int { return strings.Index(typeName, `"`+strings.ReplaceAll(name, `"`, `""`)+`" `) }
	for _, name := range slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return findOffset(a) - findOffset(b) }) {
		values = append(values, fields[name])
	}
	return values
}
