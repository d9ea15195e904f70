package sqlengine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/spool"
	"github.com/planlab/planlab/logical/value"
)

// Streamer is a connection that can deliver a result row by row, so that the result need not fit in memory.
type Streamer interface {
	Conn
	// Stream is like Conn.Query, but passes each row to yield, which may keep it. The result has no rows.
	Stream(ctx context.Context, query string, expected []value.Field, yield func(value.Row)) (*logical.Result, error)
}

// CollectRows implements Conn.Query for s.
func CollectRows(ctx context.Context, s Streamer, query string, expected []value.Field) (*logical.Result, error) {
	var rows []value.Row
	result, err := s.Stream(ctx, query, expected, func(row value.Row) { rows = append(rows, row) })
	if err != nil {
		return nil, err
	}
	result.Rows = rows
	return result, nil
}

// streamRows passes each row of the query text to consume. If that fails, the remaining rows are read and discarded, so that the
// connection stays usable.
func (e *Engine) streamRows(
	ctx context.Context, text string, expected []value.Field, consume func(value.Row) error,
) (result *logical.Result, err error) {
	var consumeErr error
	yield := func(row value.Row) {
		if consumeErr == nil {
			consumeErr = consume(row)
		}
	}
	err = e.callWithTimeout(ctx, func(ctx context.Context) (err error) {
		if streamer, ok := e.conn.(Streamer); ok {
			result, err = streamer.Stream(ctx, text, expected, yield)
			return err
		}
		if result, err = e.conn.Query(ctx, text, expected); err != nil {
			return err
		}
		for _, row := range result.Rows {
			yield(row)
		}
		return nil
	})
	return result, cmp.Or(err, consumeErr)
}

// query returns the rows of the query text, which must fit in memory.
func (e *Engine) query(ctx context.Context, text string, expected []value.Field) (*logical.Result, error) {
	var rows []value.Row
	result, err := e.streamRows(ctx, text, expected, func(row value.Row) error {
		rows = append(rows, row)
		err := memory.CheckGrowth(memory.Result, len(rows))
		if err != nil {
			rows = nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	result.Rows = rows
	return result, e.conformValues(rows, expected)
}

// spoolRows returns the rows of the query text, on disk past the memory limit.
func (e *Engine) spoolRows(ctx context.Context, text string, expected []value.Field) (rows *spool.Rows, isTextOnly bool, err error) {
	const batchSize = 1024
	var result *logical.Result
	var queryErr error
	rows, err = spool.Write(&memory.Store{}, func(yield func(value.Row) bool) {
		var batch []value.Row
		isWritable := true // after a spill has failed, spool.Write returns the error
		flushBatch := func() error {
			err := e.conformValues(batch, expected)
			for _, row := range batch {
				isWritable = isWritable && yield(row[:len(expected)])
			}
			batch = batch[:0]
			return err
		}
		result, queryErr = e.streamRows(ctx, text, expected, func(row value.Row) error {
			if err := e.checkWidth(row, expected); err != nil {
				return err
			}
			batch = append(batch, row)
			if len(batch) < batchSize {
				return nil
			}
			return flushBatch()
		})
		queryErr = cmp.Or(queryErr, flushBatch())
	})
	return rows, queryErr == nil && result.TextOnly, cmp.Or(queryErr, err)
}

// checkWidth returns an error unless row has the expected columns. A query without columns is sent with one.
func (e *Engine) checkWidth(row value.Row, expected []value.Field) error {
	if len(row) != len(expected) && len(expected) > 0 {
		return fmt.Errorf("%s returned %d columns, expected %d", e.info, len(row), len(expected))
	}
	return nil
}

// Spool implements engine.Spooler.
func (e *Engine) Spool(ctx context.Context, q *logical.Query, disabled ...string) (logical.Source, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	text, err := e.prepareQuery(ctx, q, disabled)
	if err != nil {
		return nil, err
	}
	return e.spoolResult(ctx, q, text)
}

// spoolResult runs text, which returns the columns of the prepared query q, without write access.
func (e *Engine) spoolResult(ctx context.Context, q *logical.Query, text string) (rows logical.Source, err error) {
	expected := logical.ColumnFields(q.Columns())
	err = e.withReadOnlyAccess(ctx, readsUserTables(q), func() (err error) {
		var isTextOnly bool
		if rows, isTextOnly, err = e.spoolRows(ctx, e.castResults(q.Dialect, text, expected), expected); isTextOnly {
			rows = engine.TextOnlySource{Source: rows}
		}
		return err
	})
	return rows, err
}
