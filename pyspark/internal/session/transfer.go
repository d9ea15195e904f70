package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/pyspark/internal/remote"
	"github.com/planlab/planlab/pyspark/internal/unsaferow"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/table/arrowconv"
)

const (
	// sampleRowCount is the number of rows that Query fetches before it knows the size of a result.
	sampleRowCount = 10_000
	// heapShare is the inverse of the fraction of the driver's heap that one partition of an input may occupy.
	heapShare = 6
	// arrowBatchRows is the row count of a batch that is sent to Spark.
	arrowBatchRows = 10_000
)

// Query implements sqlengine.Conn.
func (s *Session) Query(ctx context.Context, query string, _ []value.Field) (*logical.Result, error) {
	dataFrame := s.Run(ctx, "runSQL", query)
	schema, err := dataFrame.Call("schema").Call("json").Decode[string]()
	if err != nil {
		return nil, err
	}
	rowType, err := unsaferow.ParseType([]byte(schema))
	if err != nil {
		return nil, err
	}
	data, err := s.fetchRows(ctx, dataFrame)
	if err != nil {
		return nil, err
	}
	s.TransferredBytes += int64(len(data))
	rows, err := unsaferow.DecodeRows(data, rowType.Fields())
	return &logical.Result{Rows: rows}, err
}

// fetchRows returns the rows of dataFrame in the format of package unsaferow. It estimates the size of a result from a sample and
// a count before the driver receives any more of it.
func (s *Session) fetchRows(ctx context.Context, dataFrame remote.Value) ([]byte, error) {
	path, err := s.createFile()
	if err != nil {
		return nil, err
	}
	defer os.Remove(path) //nolint:errcheck // the directory is removed in any case
	sampledCount, err := s.Run(ctx, "writeFirstRows", dataFrame, path, sampleRowCount).Decode[int64]()
	if err != nil {
		return nil, err
	}
	sample, err := os.ReadFile(path)
	if err != nil || sampledCount < sampleRowCount {
		return sample, cmp.Or(err, s.checkSize(int64(len(sample))))
	}
	rowCount, err := s.Run(ctx, "countRows", dataFrame).Decode[int64]()
	estimatedBytes := rowCount * (int64(len(sample)) / sampledCount)
	if err := cmp.Or(err, s.checkSize(estimatedBytes)); err != nil {
		return nil, err
	}
	heapBytes, err := s.Bridge.Call("getMaxHeapBytes").Decode[int64]()
	if err != nil {
		return nil, err
	}
	if partitionBytes := heapBytes / heapShare; estimatedBytes > partitionBytes && s.IgnoresOrder {
		dataFrame = dataFrame.Call("repartition", 2*estimatedBytes/partitionBytes)
	} else if estimatedBytes > partitionBytes {
		return nil, s.rejectResult()
	}
	isComplete, err := s.Run(ctx, "writeAllRows", dataFrame, path, s.MaxBytes).Decode[bool]()
	if err != nil {
		return nil, err
	}
	if !isComplete {
		return nil, s.rejectResult()
	}
	return os.ReadFile(path)
}

func (s *Session) checkSize(byteCount int64) error {
	if byteCount > s.MaxBytes {
		return s.rejectResult()
	}
	return nil
}

func (s *Session) rejectResult() error {
	s.HasExceededLimit = true
	return errors.New("a result is too large to transfer from Spark")
}

func (s *Session) createFile() (path string, err error) {
	file, err := os.CreateTemp(s.directory, "rows-")
	if err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}

// CreateTableView implements sqlengine.HostedConn. The optimizer cannot evaluate the view in advance, as it cannot a stored table.
func (s *Session) CreateTableView(ctx context.Context, d *dialect.Dialect, t *logical.Table) error {
	dataFrame, isOriginal := s.Origins[t]
	if !isOriginal {
		local, err := s.loadRows(ctx, d, t)
		if err != nil {
			return err
		}
		dataFrame = s.Run(ctx, "detachDataFrame", local)
	}
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return s.CreateView(ctx, t.Name, s.Run(ctx, "renameColumns", dataFrame, names))
}

// loadRows returns a DataFrame of the rows of t: a VALUES list if they are few, and otherwise Arrow batches.
func (s *Session) loadRows(ctx context.Context, d *dialect.Dialect, t *logical.Table) (remote.Value, error) {
	temporary := *t
	temporary.Temporary = true
	view, err := sql.TableAsView(d, &temporary)
	if err != nil {
		return remote.Value{}, err
	}
	if view != nil {
		return s.Run(ctx, "runSQL", view.Query), nil
	}
	schema, err := arrowconv.NewSchema(t)
	if err != nil {
		return remote.Value{}, fmt.Errorf("sending %d rows to Spark: %w", t.Source.Len(), err)
	}
	file, err := os.CreateTemp(s.directory, "rows-")
	if err != nil {
		return remote.Value{}, err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // the directory is removed in any case
	writer := ipc.NewWriter(file, ipc.WithSchema(schema))
	if err := errors.Join(arrowconv.WriteTableBatches(schema, t, arrowBatchRows, writer.Write), writer.Close(), file.Close()); err != nil {
		return remote.Value{}, err
	}
	definitions := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		definitions[i] = d.QuoteName(column.Name) + " " + d.FormatType(column.Type)
	}
	return s.Run(ctx, "readArrowFile", file.Name(), strings.Join(definitions, ", ")), nil
}
