package arrowconv

import (
	"errors"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// MaxPrecision is the maximum precision that is written as an Arrow decimal.
const MaxPrecision = 38

// ArrowType returns the Arrow type that holds each value of t exactly, or nil if there is none.
func ArrowType(t value.Type) arrow.DataType {
	switch t.Kind {
	case value.Null:
		return arrow.PrimitiveTypes.Int32
	case value.Bool:
		return arrow.FixedWidthTypes.Boolean
	case value.Int:
		if t.Unsigned {
			return [...]arrow.DataType{1: &arrow.Uint8Type{}, 2: &arrow.Uint16Type{}, 3: &arrow.Uint32Type{}, 4: &arrow.Uint32Type{}}[t.Bits/8]
		}
		return [...]arrow.DataType{1: &arrow.Int8Type{}, 2: &arrow.Int16Type{}, 3: &arrow.Int32Type{}, 4: &arrow.Int32Type{}, 8: &arrow.Int64Type{}}[t.Bits/8]
	case value.Float:
		return [...]arrow.DataType{4: &arrow.Float32Type{}, 8: &arrow.Float64Type{}}[t.Bits/8]
	case value.Decimal:
		if t.Unsigned && t.Bits == 64 {
			return arrow.PrimitiveTypes.Uint64
		}
		if t.Precision > 0 && t.Precision <= MaxPrecision {
			return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		}
	case value.Text:
		return arrow.BinaryTypes.String
	case value.Binary:
		if t.FixedLength && t.Length > 0 {
			return &arrow.FixedSizeBinaryType{ByteWidth: int(t.Length)}
		}
		return arrow.BinaryTypes.Binary
	case value.Date:
		return arrow.FixedWidthTypes.Date32
	case value.Timestamp, value.Instant:
		timestamp := &arrow.TimestampType{Unit: arrow.Microsecond}
		if t.FractionDigits() > 6 {
			timestamp.Unit = arrow.Nanosecond
		}
		if t.Kind == value.Instant {
			timestamp.TimeZone = "UTC"
		}
		return timestamp
	case value.Array, value.Map, value.Struct:
		return convertNestedType(t)
	}
	return nil
}

func convertNestedType(t value.Type) arrow.DataType {
	var parts []arrow.Field
	for _, f := range t.Fields() {
		parts = append(parts, arrow.Field{Name: f.Name, Type: ArrowType(f.Type), Nullable: true})
		if parts[len(parts)-1].Type == nil {
			return nil
		}
	}
	switch t.Kind {
	case value.Array:
		return arrow.ListOf(parts[0].Type)
	case value.Map:
		return arrow.MapOf(parts[0].Type, parts[1].Type)
	default:
		return arrow.StructOf(parts...)
	}
}

// encodeTimestamp returns a timestamp or an instant as a count of microseconds or nanoseconds, if that count is exact.
func encodeTimestamp(v value.Value, inNanos bool) (n int64, exact bool) {
	if !inNanos {
		return v.Micros(), v.Nanos() == 0
	}
	n = v.Micros()*nanosPerMicro + int64(v.Nanos())
	return n, value.FloorDiv(n, nanosPerMicro) == v.Micros() // false on overflow
}

// IsRepresentable reports whether a value written as ArrowType(t) reads back as an Equal value.
func IsRepresentable(v value.Value, t value.Type) bool {
	switch kind := v.Kind(); {
	case kind == value.Null:
		return true
	case kind != t.Kind:
		return false
	case kind == value.Int:
		least, greatest := t.IntRange()
		return least <= v.Int() && v.Int() <= greatest
	case kind == value.Decimal:
		return v.Scale() == int(t.Scale) && (!t.Unsigned || v.BigUnscaled().IsUint64())
	case kind == value.Binary:
		return !t.FixedLength || len(v.Text()) == int(t.Length)
	case kind == value.Timestamp || kind == value.Instant:
		_, exact := encodeTimestamp(v, t.FractionDigits() > 6)
		return exact
	}
	for i, item := range v.Items() {
		if !IsRepresentable(item, t.ItemType(i)) {
			return false
		}
	}
	return true
}

func newRangeError(v value.Value, t arrow.DataType) error {
	return fmt.Errorf("value %s is not representable as the Arrow type %s", v, t)
}

func appendValue(b array.Builder, v value.Value) error {
	if v.IsNull() {
		b.AppendNull()
		return nil
	}
	switch b := b.(type) {
	case *array.BooleanBuilder:
		b.Append(v.IsTrue())
	case *array.Int8Builder:
		b.Append(int8(v.Int()))
	case *array.Int16Builder:
		b.Append(int16(v.Int()))
	case *array.Int32Builder:
		b.Append(int32(v.Int()))
	case *array.Int64Builder:
		b.Append(v.Int())
	case *array.Uint8Builder:
		b.Append(uint8(v.Int()))
	case *array.Uint16Builder:
		b.Append(uint16(v.Int()))
	case *array.Uint32Builder:
		b.Append(uint32(v.Int()))
	case *array.Uint64Builder:
		b.Append(v.BigUnscaled().Uint64())
	case *array.Float32Builder:
		b.Append(float32(v.Float()))
	case *array.Float64Builder:
		b.Append(v.Float())
	case *array.Decimal128Builder:
		v = value.Rescale(v, int(b.Type().(*arrow.Decimal128Type).Scale), value.HalfUp)
		if n, _, small := v.Unscaled(); small {
			b.Append(decimal128.FromI64(n))
		} else {
			b.Append(decimal128.FromBigInt(v.BigUnscaled()))
		}
	case *array.StringBuilder:
		b.Append(v.String())
	case *array.BinaryBuilder:
		b.AppendString(v.Text())
	case *array.FixedSizeBinaryBuilder:
		if len(v.Text()) != b.Type().(*arrow.FixedSizeBinaryType).ByteWidth {
			return newRangeError(v, b.Type())
		}
		b.Append([]byte(v.Text()))
	case *array.Date32Builder:
		b.Append(arrow.Date32(v.Int()))
	case *array.TimestampBuilder:
		n, exact := encodeTimestamp(v, b.Type().(*arrow.TimestampType).Unit == arrow.Nanosecond)
		if !exact {
			return newRangeError(v, b.Type())
		}
		b.Append(arrow.Timestamp(n))
	default:
		return appendNested(b, v.Items())
	}
	return nil
}

func appendNested(b array.Builder, items []value.Value) error {
	var part func(i int) array.Builder
	switch b := b.(type) {
	case *array.ListBuilder:
		b.Append(true)
		part = func(int) array.Builder { return b.ValueBuilder() }
	case *array.MapBuilder:
		b.Append(true)
		part = func(i int) array.Builder { return [...]array.Builder{b.KeyBuilder(), b.ItemBuilder()}[i%2] }
	case *array.StructBuilder:
		b.Append(true)
		part = b.FieldBuilder
	}
	for i, item := range items {
		if err := appendValue(part(i), item); err != nil {
			return err
		}
	}
	return nil
}

// WriteBatches converts rows to record batches of at most size rows, and calls write with each.
func WriteBatches(schema *arrow.Schema, rows iter.Seq[value.Row], size int, write func(arrow.RecordBatch) error) error {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	count := 0
	for row := range rows {
		for i, v := range row {
			if err := appendValue(builder.Field(i), v); err != nil {
				return fmt.Errorf("column %s: %w", schema.Field(i).Name, err)
			}
		}
		if count++; count%size == 0 {
			if err := write(builder.NewRecordBatch()); err != nil {
				return err
			}
		}
	}
	if count%size == 0 {
		return nil
	}
	return write(builder.NewRecordBatch())
}

// NewSchema returns the Arrow schema of a table, or errors.ErrUnsupported.
func NewSchema(t *logical.Table) (*arrow.Schema, error) {
	fields := make([]arrow.Field, len(t.Columns))
	for i, c := range t.Columns {
		if fields[i] = (arrow.Field{Name: c.Name, Type: ArrowType(c.Type), Nullable: true}); fields[i].Type == nil {
			return nil, errors.ErrUnsupported
		}
	}
	return arrow.NewSchema(fields, nil), nil
}

// WriteTableBatches is Batches for a table's rows.
func WriteTableBatches(schema *arrow.Schema, t *logical.Table, size int, write func(arrow.RecordBatch) error) error {
	var reading error
	writing := WriteBatches(schema, func(yield func(value.Row) bool) { reading = t.ForEachRow(yield) }, size, write)
	return errors.Join(reading, writing)
}
