package pyspark

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/pyspark/internal/remote"
	"github.com/planlab/planlab/pyspark/internal/session"
	"github.com/planlab/planlab/table/arrowconv"
)

// RowSource says where the rows of Spark that a verdict is about came from.
type RowSource string

// The row sources.
const (
	// ReceivedRows were returned to the job.
	ReceivedRows RowSource = "received"
	// WrittenRows were read from the files or the checkpoint that the action wrote.
	WrittenRows RowSource = "written"
	// RerunRows come from a second run of the action's plan, since its own rows cannot be had.
	RerunRows RowSource = "rerun"
)

// actualRows is Spark's result: rows if isInMemory is true, and otherwise a DataFrame of the cloned session.
type actualRows struct {
	source                  RowSource
	isInMemory, isUnordered bool
	rows                    []value.Row
	dataFrame               remote.Value
}

// newRerun returns the result that running the Catalyst plan gives.
func (c *actionCheck) newRerun(plan remote.Value) actualRows {
	return actualRows{source: RerunRows, dataFrame: c.session.Run(c.ctx, "createDataFrame", plan)}
}

// maxReceivedCells bounds the size of a collected result that the job encodes for planlab.
const maxReceivedCells = 10_000_000

// errLossyResult means that the job's copy of the rows does not determine Spark's values.
var errLossyResult = errors.New("the received rows cannot be decoded exactly")

// findActualRows returns the rows that the job received or wrote, or else a rerun.
func (c *actionCheck) findActualRows() (actualRows, error) {
	action, columns := c.channel.Action(), logical.ColumnFields(c.query.Columns())
	rowType := value.NestedType(value.Struct, columns...)
	isDecodable := !rowType.ContainsCustom(func(*value.CustomType) bool { return true })
	var rows []value.Row
	err := errLossyResult
	switch method := c.event.Method; {
	case method == "count":
		rows, err = decodeCount(action.Call("encode_result").Decode[int64]())
	case method == "isEmpty":
		rows, err = decodeIsEmpty(action.Call("encode_result").Decode[bool]())
	case method == "collect" && isDecodable && c.returned.Length*len(columns) <= maxReceivedCells:
		rows, err = decodeCollectedRows(action.Call("encode_result"), rowType)
	case method == "_collect_as_arrow" && isDecodable && !c.isInSpark:
		rows, err = decodeArrowRows(action.Call("encode_arrow_result"))
	case strings.HasSuffix(strings.ToLower(method), "checkpoint") && c.event.Integers["eager"] == 1:
		checkpoint := c.newRerun(session.GetPlan(action.Call("get_result_dataframe")))
		return actualRows{source: WrittenRows, isUnordered: true, dataFrame: checkpoint.dataFrame}, checkpoint.dataFrame.Err()
	case c.write != nil:
		written, err := c.readWrittenFiles()
		if err == nil || errors.Is(err, errNotAnAction) {
			return written, err
		}
		c.notes = append(c.notes, "the written files were not read back: "+err.Error())
	}
	if err == nil {
		return actualRows{source: ReceivedRows, isInMemory: true, rows: rows}, nil
	}
	rerun := c.newRerun(c.exporter.Call("getPlan", c.export.Root))
	return rerun, rerun.dataFrame.Err()
}

func decodeCount(count int64, err error) ([]value.Row, error) {
	return []value.Row{{value.NewInt(count)}}, err
}

// decodeIsEmpty returns the result of isEmpty as a row count that is limited to 1.
func decodeIsEmpty(isEmpty bool, err error) ([]value.Row, error) {
	if isEmpty {
		return decodeCount(0, err)
	}
	return decodeCount(1, err)
}

func decodeArrowRows(encoded remote.Value) (rows []value.Row, err error) {
	data, err := encoded.Decode[[]byte]()
	if err != nil || len(data) == 0 {
		return nil, err
	}
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if _, err := arrowconv.ImportFields(reader.Schema().Fields()); err != nil {
		return nil, err
	}
	var slab value.Slab
	for reader.Next() {
		arrowconv.YieldRows(reader.RecordBatch(), func(row value.Row) bool {
			rows = append(rows, slab.Copy(row))
			return true
		})
	}
	return rows, reader.Err()
}

func decodeCollectedRows(encoded remote.Value, rowType value.Type) ([]value.Row, error) {
	text, err := encoded.Decode[jsontext.Value]()
	if err != nil {
		return nil, err
	}
	list, err := decodePythonValue(jsontext.NewDecoder(bytes.NewReader(text)), value.ArrayType(rowType))
	if err != nil {
		return nil, err
	}
	rows := make([]value.Row, len(list.Items()))
	for i, row := range list.Items() {
		rows[i] = row.Items()
	}
	return rows, nil
}

// decodePythonValue reads a value of type t that the hook's encode_value has encoded.
func decodePythonValue(decoder *jsontext.Decoder, t value.Type) (value.Value, error) {
	switch kind := decoder.PeekKind(); {
	case kind == jsontext.KindNull:
		return value.Value{}, decoder.SkipValue()
	case t.IsNested():
		return decodePythonList(decoder, t)
	case t.Kind == value.Binary:
		var data []byte
		err := json.UnmarshalDecode(decoder, &data)
		return value.NewBinary(string(data)), err
	case t.Kind == value.Timestamp || t.Kind == value.Instant:
		var readings [2]jsontext.Value
		if err := json.UnmarshalDecode(decoder, &readings); err != nil {
			return value.Value{}, err
		}
		if t.Kind == value.Timestamp {
			return sqlengine.ParseText(strings.Trim(string(readings[0]), `"`), t)
		}
		micros, err := strconv.ParseInt(string(readings[1]), 10, 64)
		return value.NewInstant(micros), err
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return value.Value{}, err
	}
	return parsePythonScalar(token.String(), t)
}

func parsePythonScalar(text string, t value.Type) (value.Value, error) {
	switch t.Kind {
	case value.Text:
		if strings.ContainsRune(text, utf8.RuneError) { // the JVM substitutes it for invalid UTF-8
			return value.Value{}, errLossyResult
		}
		return value.NewText(text), nil
	case value.Float:
		number, err := strconv.ParseFloat(text, 64)
		return value.NewFloat(number), err
	case value.Decimal:
		number, ok := value.ParseDecimal(text)
		if !ok {
			return number, errLossyResult
		}
		return value.Rescale(number, int(t.Scale), value.HalfUp), nil
	default:
		return sqlengine.ParseText(text, t)
	}
}

func decodePythonList(decoder *jsontext.Decoder, t value.Type) (value.Value, error) {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != jsontext.KindBeginArray {
		return value.Value{}, errLossyResult
	}
	var items []value.Value
	for decoder.PeekKind() != jsontext.KindEndArray {
		item, err := decodePythonValue(decoder, t.ItemType(len(items)))
		if err != nil {
			return item, err
		}
		items = append(items, item)
	}
	if t.Kind == value.Struct && len(items) != len(t.Fields()) {
		return value.Value{}, fmt.Errorf("a struct has %d values, expected %d", len(items), len(t.Fields()))
	}
	_, err := decoder.ReadToken()
	return value.NewList(t.Kind, slices.Clip(items)), err
}
