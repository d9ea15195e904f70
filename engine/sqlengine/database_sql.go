package sqlengine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// FromDB returns an engine that uses db, whose SQL dialect is family.
// It reserves one connection, which it never returns to the pool.
func FromDB(ctx context.Context, db *sql.DB, family dialect.Family, options Options) (*Engine, error) {
	hasDynamicTypes := GetTraits(family).HasDynamicTypes
	return New(ctx, family, func(ctx context.Context) (Conn, error) {
		conn, err := db.Conn(ctx)
		return &DBConn{Conn: conn, HasDynamicTypes: hasDynamicTypes}, err
	}, options)
}

// DBConn is a Conn on a database/sql connection.
type DBConn struct {
	*sql.Conn
	// HasDynamicTypes is true if a text cell is a string regardless of the expected type, as in SQLite.
	HasDynamicTypes bool
	// Convert, if not nil, is called first on each cell, to convert driver-specific types.
	Convert func(cell any, typeName string, expected value.Type) (value.Value, bool)
}

// classifyConnectionError returns an *engine.Failure if err indicates a lost connection, and otherwise err.
func classifyConnectionError(err error) error {
	var network net.Error
	if errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.As(err, &network) || err != nil && err.Error() == "invalid connection" {
		return &engine.Failure{Kind: "crash", Detail: "the connection was lost: " + err.Error()}
	}
	return err
}

// Exec implements Conn.
func (c *DBConn) Exec(ctx context.Context, statement string) error {
	_, err := c.ExecContext(ctx, statement)
	return classifyConnectionError(err)
}

// Query implements Conn.
func (c *DBConn) Query(ctx context.Context, query string, expected []value.Field) (*logical.Result, error) {
	return CollectRows(ctx, c, query, expected)
}

// Stream implements Streamer.
func (c *DBConn) Stream(ctx context.Context, query string, expected []value.Field, yield func(value.Row)) (*logical.Result, error) {
	startQuery := func() (*sql.Rows, error) { return c.QueryContext(ctx, query) }
	isReal := func(f value.Field) bool { return f.Type.Kind == value.Float && f.Type.Bits == 32 }
	if engine.RequiresExactReals(ctx) && slices.ContainsFunc(expected, isReal) {
		// MySQL's text protocol sends six digits of a FLOAT. The binary protocol of a prepared statement sends its bits.
		statement, err := c.PrepareContext(ctx, query)
		if err != nil {
			return nil, classifyConnectionError(err)
		}
		defer statement.Close()
		startQuery = func() (*sql.Rows, error) { return statement.QueryContext(ctx) }
	}
	rows, err := startQuery()
	if err != nil {
		return nil, classifyConnectionError(err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, classifyConnectionError(err)
	}
	cells, targets, names := make([]any, len(types)), make([]any, len(types)), make([]string, len(types))
	result := &logical.Result{}
	for i := range cells {
		targets[i], names[i] = &cells[i], types[i].DatabaseTypeName()
		// MySQL sends a float with a fixed scale as rounded text, and reports a scale of 31 or more for any other.
		if _, scale, hasSize := types[i].DecimalSize(); hasSize && scale < 31 && (names[i] == "DOUBLE" || names[i] == "FLOAT") {
			if result.FractionDigits == nil {
				result.FractionDigits = map[int]int{}
			}
			result.FractionDigits[i] = int(scale)
		}
	}
	var slab value.Slab
	for err == nil && rows.Next() {
		row := slab.New(len(cells))
		err = rows.Scan(targets...)
		for i := 0; err == nil && i < len(row); i++ {
			row[i], err = c.ConvertCell(cells[i], names[i], GetExpectedType(expected, i))
		}
		if err == nil {
			yield(row)
		}
	}
	return result, classifyConnectionError(errors.Join(err, rows.Err()))
}

// DescribeResultType implements TypeDescriber.
func (c *DBConn) DescribeResultType(ctx context.Context, query string) (string, error) {
	rows, err := c.QueryContext(ctx, query)
	if err != nil {
		return "", classifyConnectionError(err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return "", classifyConnectionError(err)
	}
	const maxFractionDigits = 6
	name := types[0].DatabaseTypeName()
	switch precision, scale, hasSize := types[0].DecimalSize(); {
	case hasSize && name == "DECIMAL":
		return fmt.Sprintf("%s(%d,%d)", name, min(max(precision, scale, 1), 65), scale), nil
	case hasSize && strings.Contains(name, "TIME"):
		return fmt.Sprintf("%s(%d)", name, min(scale, maxFractionDigits)), nil
	default:
		return name, nil
	}
}

// Close implements Conn. It discards the connection, since that has modified settings and a scratch schema.
func (c *DBConn) Close() error {
	_ = c.Raw(func(any) error { return driver.ErrBadConn })
	return nil
}
