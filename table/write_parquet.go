package table

import (
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/table/arrowconv"
)

// columnSummary summarizes the values of one result column.
type columnSummary struct {
	// kinds has a bit for each kind of value.
	kinds        uint
	whole, scale int
	time         timeTypeInference
	// exceedsType is true if the column's Arrow type can't hold a value, and exceedsDouble if a double can't hold an integer.
	exceedsType, exceedsDouble bool
}

func (c *columnSummary) addValue(v value.Value, t value.Type) {
	if v.IsNull() {
		return
	}
	c.kinds |= 1 << v.Kind()
	c.exceedsType = c.exceedsType || !arrowconv.IsRepresentable(v, t)
	switch kind := v.Kind(); {
	case kind == value.Decimal:
		c.whole, c.scale = max(c.whole, v.Digits()-v.Scale(), 1), max(c.scale, v.Scale())
	case kind == value.Int:
		c.exceedsDouble = c.exceedsDouble || v.Int() > 1<<53 || v.Int() < -1<<53
	case kind.IsTime():
		c.time.addValue(v)
	}
}

// getStoredType returns the type in which Parquet holds a column of type t: t itself, or else one inferred from its values.
// ok is false if the values are of several kinds, which no single type can represent.
func (c *columnSummary) getStoredType(t value.Type) (stored value.Type, ok bool) {
	only := func(k value.Kind) bool { return c.kinds == 1<<k }
	switch {
	case arrowconv.ArrowType(t) != nil && !c.exceedsType:
		return t, true
	case only(value.Decimal) && c.whole+c.scale <= arrowconv.MaxPrecision:
		return value.DecimalType(c.whole+c.scale, c.scale), true
	case only(value.Int):
		return value.BigIntType, true
	case only(value.Binary):
		return value.BinaryType, true
	case only(value.Float) || c.kinds == 1<<value.Int|1<<value.Float && !c.exceedsDouble:
		return value.DoubleType, true
	case c.time.kind != value.Null && only(c.time.kind):
		return c.time.getType(), true
	default:
		return value.TextType, bits.OnesCount(c.kinds) <= 1
	}
}

func writeResultParquet(w io.Writer, result Rows) error {
	t, seen := result.toTable(), make([]columnSummary, len(result.Columns))
	err := t.ForEachRow(func(row value.Row) bool {
		for i, v := range row {
			seen[i].addValue(v, t.Columns[i].Type)
		}
		return true
	})
	if err != nil {
		return err
	}
	for i, c := range t.Columns {
		stored, ok := seen[i].getStoredType(c.Type)
		if !ok {
			return fmt.Errorf("column %s has values of several types, and a Parquet column has one; cast it, or write JSON Lines", c.Name)
		}
		if t.Columns[i].Type = stored; c.Type.IsNested() && stored.Kind == value.Text {
			t.Source = convertedSource{t.Source, i, func(v value.Value) value.Value {
				return value.NewText(string(formatInstantsInUTC(v).AppendJSON(nil, c.Type)))
			}}
		}
	}
	return WriteParquet(w, t)
}

// WriteParquet writes a table as Parquet. Its error is errors.ErrUnsupported if Parquet lacks a column's type.
func WriteParquet(w io.Writer, t *logical.Table) error {
	schema, err := arrowconv.NewSchema(t)
	if err != nil {
		return err
	}
	// The library closes any io.Closer, but the caller owns w.
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	writer, err := pqarrow.NewFileWriter(schema, struct{ io.Writer }{w}, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return err
	}
	return errors.Join(arrowconv.WriteTableBatches(schema, t, 2*logical.SplitRows, writer.Write), writer.Close())
}
