// Package sqlite is the embedded SQLite engine.
//
// It calls the C API as translated by modernc.org/sqlite. That module's database/sql driver converts
// some strings to times, and does not expose the handle that sqlite3_test_control requires.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// Open starts SQLite on the read-only database file at path, or on an in-memory database if path is empty.
func Open(ctx context.Context, path string, options sqlengine.Options) (*sqlengine.Engine, error) {
	return sqlengine.New(ctx, dialect.SQLite, func(ctx context.Context) (sqlengine.Conn, error) { return dial(ctx, path) }, options)
}

type conn struct {
	tls *libc.TLS
	db  uintptr
	// disabledMask is the bit mask of disabled optimizations.
	disabledMask uint64
}

const pointerBytes = 8

func dial(ctx context.Context, path string) (*conn, error) {
	c, flags := &conn{tls: libc.NewTLS()}, int32(lib.SQLITE_OPEN_READONLY)
	if path == "" {
		path, flags = ":memory:", lib.SQLITE_OPEN_READWRITE
	}
	name, err := libc.CString(path)
	if err != nil {
		return nil, err
	}
	defer libc.Xfree(c.tls, name)
	var code int32
	c.db = c.readOutParameter(func(handle uintptr) {
		code = lib.Xsqlite3_open_v2(c.tls, name, handle, flags|lib.SQLITE_OPEN_NOMUTEX, 0)
	})
	if code != lib.SQLITE_OK {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, c.lastError()), c.Close())
	}
	return c, c.Exec(ctx, "PRAGMA temp_store = MEMORY")
}

// readOutParameter allocates a C out parameter, passes its address to call, and returns the pointer stored there.
func (c *conn) readOutParameter(call func(target uintptr)) uintptr {
	target := c.tls.Alloc(pointerBytes)
	defer c.tls.Free(pointerBytes)
	call(target)
	return libc.AtomicLoadPUintptr(target)
}

func (c *conn) lastError() error { return errors.New(libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.db))) }

func (c *conn) Close() error {
	if c.db != 0 {
		lib.Xsqlite3_close_v2(c.tls, c.db)
		c.tls.Close()
	}
	return nil
}

// withStatement prepares text and calls callback with the statement. It reports a memory fault or panic in SQLite as a crash.
func (c *conn) withStatement(ctx context.Context, text string, callback func(statement uintptr) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	interrupted, db := make(chan struct{}), c.db
	stop := context.AfterFunc(ctx, func() {
		tls := libc.NewTLS()
		lib.Xsqlite3_interrupt(tls, db)
		tls.Close()
		close(interrupted)
	})
	defer func() {
		if !stop() {
			<-interrupted
		}
		if r := recover(); r != nil {
			c.db, err = 0, &engine.Failure{Kind: "crash", Detail: fmt.Sprint(r)}
		}
	}()
	source, err := libc.CString(text)
	if err != nil {
		return err
	}
	defer libc.Xfree(c.tls, source)
	var code int32
	statement := c.readOutParameter(func(target uintptr) { code = lib.Xsqlite3_prepare_v2(c.tls, c.db, source, -1, target, 0) })
	if code != lib.SQLITE_OK {
		return c.lastError()
	}
	if err = ctx.Err(); err == nil { // an interrupt before the first step would be lost
		err = callback(statement)
	}
	lib.Xsqlite3_finalize(c.tls, statement)
	return err
}

func (c *conn) Exec(ctx context.Context, statement string) error {
	_, err := c.Query(ctx, statement, nil)
	return err
}

func (c *conn) Query(ctx context.Context, query string, expected []value.Field) (*logical.Result, error) {
	return sqlengine.CollectRows(ctx, c, query, expected)
}

// Stream implements sqlengine.Streamer.
func (c *conn) Stream(ctx context.Context, query string, _ []value.Field, yield func(value.Row)) (*logical.Result, error) {
	if setting, isOptimizationsPragma := strings.CutPrefix(query, "PRAGMA "+sqlengine.OptimizationsPragma); isOptimizationsPragma {
		yield(c.handleOptimizationsPragma(setting))
		return &logical.Result{}, nil
	}
	result := &logical.Result{}
	return result, c.withStatement(ctx, query, func(statement uintptr) error {
		var slab value.Slab
		for columnCount := lib.Xsqlite3_column_count(c.tls, statement); ; {
			switch lib.Xsqlite3_step(c.tls, statement) {
			case lib.SQLITE_DONE:
				return nil
			case lib.SQLITE_ROW:
				row := slab.New(int(columnCount))
				for i := range columnCount {
					row[i] = c.readColumn(statement, i)
				}
				yield(row)
			default:
				return c.lastError()
			}
		}
	})
}

func (c *conn) handleOptimizationsPragma(setting string) value.Row {
	if mask, err := strconv.ParseUint(strings.TrimLeft(setting, " ="), 10, 32); err == nil {
		arguments := libc.NewVaList(c.db, uint32(mask))
		lib.Xsqlite3_test_control(c.tls, lib.SQLITE_TESTCTRL_OPTIMIZATIONS, arguments)
		libc.Xfree(c.tls, arguments)
		c.disabledMask = mask
	}
	return value.Row{value.NewInt(int64(c.disabledMask))}
}

func (c *conn) readColumn(statement uintptr, i int32) value.Value {
	copyBytes := func(data uintptr) string {
		return string(libc.GoBytes(data, int(lib.Xsqlite3_column_bytes(c.tls, statement, i))))
	}
	switch lib.Xsqlite3_column_type(c.tls, statement, i) {
	case lib.SQLITE_INTEGER:
		return value.NewInt(lib.Xsqlite3_column_int64(c.tls, statement, i))
	case lib.SQLITE_FLOAT:
		return value.NewFloat(lib.Xsqlite3_column_double(c.tls, statement, i))
	case lib.SQLITE_TEXT:
		return value.NewText(copyBytes(lib.Xsqlite3_column_text(c.tls, statement, i)))
	case lib.SQLITE_BLOB:
		return value.NewBinary(copyBytes(lib.Xsqlite3_column_blob(c.tls, statement, i)))
	default:
		return value.Value{}
	}
}

// Load implements sqlengine.Loader.
func (c *conn) Load(ctx context.Context, d *dialect.Dialect, t *logical.Table) error {
	if err := c.Exec(ctx, "BEGIN"); err != nil {
		return err
	}
	insert := "INSERT INTO " + sql.FormatTableName(d, t) + " VALUES (?" + strings.Repeat(", ?", len(t.Columns)-1) + ")"
	err := c.withStatement(ctx, insert, func(statement uintptr) (insertErr error) {
		err := t.ForEachRow(func(row value.Row) bool {
			for i, v := range row {
				c.bindParameter(statement, int32(i+1), v)
			}
			insertErr = ctx.Err()
			if lib.Xsqlite3_step(c.tls, statement) != lib.SQLITE_DONE {
				insertErr = c.lastError()
			}
			lib.Xsqlite3_reset(c.tls, statement)
			return insertErr == nil
		})
		return errors.Join(err, insertErr)
	})
	if c.db == 0 {
		return err
	}
	return errors.Join(err, c.Exec(ctx, "COMMIT"))
}

func (c *conn) bindParameter(statement uintptr, index int32, v value.Value) {
	const transient = ^uintptr(0) // SQLITE_TRANSIENT: SQLite copies the bytes
	switch v.Kind() {
	case value.Null:
		lib.Xsqlite3_bind_null(c.tls, statement, index)
	case value.Int, value.Bool:
		lib.Xsqlite3_bind_int64(c.tls, statement, index, v.Int())
	case value.Float:
		lib.Xsqlite3_bind_double(c.tls, statement, index, v.Float())
	default:
		text, bind := v.Text(), lib.Xsqlite3_bind_blob
		if v.Kind() != value.Binary {
			text, bind = v.String(), lib.Xsqlite3_bind_text
		}
		data := c.tls.Alloc(len(text) + 1)
		copy(libc.GoBytes(data, len(text)), text)
		bind(c.tls, statement, index, data, int32(len(text)), transient)
		c.tls.Free(len(text) + 1)
	}
}
