package spark

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/table/arrowconv"
)

// appendBatch appends the rows of an Arrow IPC stream to result.
func decodeBatch(data []byte, slab *value.Slab, yield func(value.Row)) error {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if _, err := arrowconv.ImportFields(reader.Schema().Fields()); err != nil {
		return err
	}
	for reader.Next() {
		arrowconv.YieldRows(reader.RecordBatch(), func(row value.Row) bool {
			yield(slab.Copy(row))
			return true
		})
	}
	return reader.Err()
}

// loadBatchBytes is the size at which a bulk load message is sent. A server accepts 128 MB by default, and a local relation of 64 MB.
const loadBatchBytes = 16 << 20

// estimateBytes returns an upper bound of the size of values in Arrow's format, apart from padding.
func estimateBytes(values []value.Value) (size int) {
	const maxFixedWidth = 17 // a decimal and its validity bit
	for _, v := range values {
		size += maxFixedWidth
		switch v.Kind() {
		case value.Array, value.Map, value.Struct:
			size += estimateBytes(v.Items())
		case value.Text, value.Binary, value.Keyed:
			size += len(v.Text())
		default:
		}
	}
	return size
}

// forEachBatch calls callback with consecutive rows of t whose estimated size exceeds maxBytes by at most one row.
func forEachBatch(t *logical.Table, maxBytes int, callback func([]value.Row) error) error {
	var batch []value.Row
	var slab value.Slab
	var callbackErr error
	size := 0
	err := t.ForEachRow(func(row value.Row) bool {
		batch = append(batch, slab.Copy(row))
		size += estimateBytes(row)
		if size >= maxBytes {
			callbackErr = callback(batch)
			batch, size = nil, 0
		}
		return callbackErr == nil
	})
	if err != nil || len(batch) == 0 {
		return errors.Join(err, callbackErr)
	}
	return callback(batch)
}

// Load implements sqlengine.Loader, through a temporary view of Arrow data.
func (c *conn) Load(ctx context.Context, d *dialect.Dialect, t *logical.Table) error {
	if err := sql.CheckStorable(d, t); err != nil {
		return err
	}
	schema, err := arrowconv.NewSchema(t)
	if err != nil {
		return err
	}
	const view = "planlab_load"
	insertBatch := func(batch arrow.RecordBatch) error {
		var data bytes.Buffer
		writer := ipc.NewWriter(&data, ipc.WithSchema(schema))
		if err := errors.Join(writer.Write(batch), writer.Close()); err != nil {
			return err
		}
		input := object{"localRelation": object{"data": data.Bytes()}}
		if err := c.executeCommand(ctx, object{"createDataframeView": object{"name": view, "replace": true, "input": input}}); err != nil {
			return err
		}
		return c.Exec(ctx, "INSERT INTO "+sql.FormatTableName(d, t)+" SELECT * FROM "+view)
	}
	return forEachBatch(t, loadBatchBytes, func(rows []value.Row) error {
		return arrowconv.WriteBatches(schema, slices.Values(rows), len(rows), insertBatch)
	})
}
