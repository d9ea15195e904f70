// Package postgres is the engine for PostgreSQL servers.
package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/internal/secret"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// Open connects to address, a postgres:// URL. Omitted parameters default to the PG* environment variables, as in psql.
func Open(ctx context.Context, address string, options sqlengine.Options) (*sqlengine.Engine, error) {
	address, err := secret.NormalizeURL(address)
	if err != nil {
		return nil, err
	}
	target, err := parseTarget(address)
	if err != nil {
		return nil, err
	}
	options.Secrets = append(options.Secrets, target.password)
	return sqlengine.New(ctx, dialect.Postgres, func(ctx context.Context) (sqlengine.Conn, error) {
		pg, err := pgconn.Connect2(ctx, target.address, target.options)
		if err != nil {
			return nil, err
		}
		c := &conn{pg: pg}
		if err := c.initSession(ctx); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		return c, nil
	}, options)
}

type conn struct {
	pg *pgconn.PgConn
	// pooled is nil if the connection has a server session of its own.
	pooled *pooledSession
}

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return c.pg.Close(ctx)
}

// Cancel implements sqlengine.Canceler. When a context ends, pgconn sends a cancel request in the
// background and reads until the server closes the connection.
func (c *conn) Cancel(ctx context.Context) error {
	if !c.pg.IsClosed() {
		return errors.New("no cancel request was sent")
	}
	select {
	case <-c.pg.CleanupDone():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *conn) Exec(ctx context.Context, statement string) error {
	if c.pooled != nil {
		if isHandled, err := c.execPooled(ctx, statement); isHandled {
			return err
		}
	}
	_, err := c.Query(ctx, statement, nil)
	return err
}

func (c *conn) Query(ctx context.Context, query string, expected []value.Field) (*logical.Result, error) {
	return sqlengine.CollectRows(ctx, c, query, expected)
}

// Stream implements sqlengine.Streamer.
func (c *conn) Stream(ctx context.Context, query string, expected []value.Field, yield func(value.Row)) (result *logical.Result, err error) {
	err = c.withSettings(ctx, func() (err error) {
		result, err = c.readRows(ctx, query, expected, yield)
		return err
	})
	return result, err
}

// wrapConnectionError returns err, as an *engine.Failure if it closed the connection.
func (c *conn) wrapConnectionError(err error) error {
	if _, isFailure := errors.AsType[*engine.Failure](err); err != nil && !isFailure && c.pg.IsClosed() {
		return &engine.Failure{Kind: "crash", Detail: "the connection was lost: " + err.Error()}
	}
	return err
}

func (c *conn) readRows(ctx context.Context, query string, expected []value.Field, yield func(value.Row)) (*logical.Result, error) {
	reader, result := c.pg.ExecParams(ctx, query, nil, nil, nil, nil), &logical.Result{}
	var slab value.Slab
	var parseErr error
	for reader.NextRow() {
		row := slab.New(len(reader.Values()))
		for i, cell := range reader.Values() {
			if cell != nil && parseErr == nil {
				cellType := resolveResultType(reader.FieldDescriptions()[i], sqlengine.GetExpectedType(expected, i))
				row[i], parseErr = parseCell(string(cell), cellType)
			}
		}
		if parseErr == nil {
			yield(row)
		}
	}
	_, err := reader.Close()
	return result, errors.Join(err, parseErr)
}
