// Package arrowconv converts between Arrow arrays and planlab's values.
package arrowconv

import (
	"fmt"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/planlab/planlab/logical/value"
)

var scalarTypes = map[arrow.Type]value.Type{
	arrow.NULL: value.NullType, arrow.BOOL: value.BoolType, arrow.INT8: value.TinyIntType, arrow.INT16: value.SmallIntType,
	arrow.INT32: value.IntType, arrow.INT64: value.BigIntType, arrow.UINT8: value.UnsignedType(8), arrow.UINT16: value.UnsignedType(16),
	arrow.UINT32: value.UnsignedType(32), arrow.UINT64: value.UnsignedType(64), arrow.FLOAT32: value.RealType,
	arrow.FLOAT64: value.DoubleType, arrow.STRING: value.TextType, arrow.LARGE_STRING: value.TextType,
	arrow.BINARY: value.BinaryType, arrow.LARGE_BINARY: value.BinaryType, arrow.DATE32: value.DateType,
	arrow.INTERVAL_MONTHS: value.IntervalType, arrow.INTERVAL_MONTH_DAY_NANO: value.IntervalType,
	arrow.INTERVAL_DAY_TIME: value.IntervalType, arrow.DURATION: value.IntervalType, arrow.FLOAT16: value.RealType,
	arrow.STRING_VIEW: value.TextType, arrow.BINARY_VIEW: value.BinaryType, arrow.DATE64: value.DateType,
	arrow.TIME32: value.TimeType, arrow.TIME64: value.TimeType,
}

// ImportType returns the type that holds an Arrow type's values.
func ImportType(t arrow.DataType) (value.Type, error) {
	if scalar, ok := scalarTypes[t.ID()]; ok {
		return scalar, nil
	}
	switch t := t.(type) {
	case arrow.DecimalType:
		if t.GetScale() >= 0 {
			return value.DecimalType(int(t.GetPrecision()), int(t.GetScale())), nil
		}
	case *arrow.FixedSizeBinaryType:
		return value.Type{Kind: value.Binary, FixedLength: true, Length: int32(t.ByteWidth)}, nil
	case *arrow.TimestampType:
		if t.Unit == arrow.Nanosecond {
			return value.Type{Kind: getTimeKind(t)}.WithFractionDigits(9), nil
		}
		return value.Type{Kind: getTimeKind(t)}, nil
	case *extensions.UUIDType:
		return value.UUIDType, nil
	case *extensions.Bool8Type:
		return value.BoolType, nil
	case *extensions.VariantType:
	case arrow.ExtensionType:
		return ImportType(t.StorageType())
	case *arrow.RunEndEncodedType:
		return ImportType(t.Encoded())
	case *arrow.DictionaryType:
		return ImportType(t.ValueType)
	case *arrow.MapType:
		entry, err := ImportType(t.Elem())
		return value.MapType(entry.ItemType(0), entry.ItemType(1)), err
	case arrow.ListLikeType:
		element, err := ImportType(t.Elem())
		return value.ArrayType(element), err
	case *arrow.StructType:
		fields, err := ImportFields(t.Fields())
		return value.NestedType(value.Struct, fields...), err
	}
	return value.Type{}, fmt.Errorf("type %s is not supported", t)
}

// ImportFields returns the names and types of Arrow fields.
func ImportFields(fields []arrow.Field) ([]value.Field, error) {
	out := make([]value.Field, len(fields))
	for i, f := range fields {
		t, err := ImportType(f.Type)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", f.Name, err)
		}
		out[i] = value.Field{Name: f.Name, Type: t}
	}
	return out, nil
}

// NewReader returns a function that reads the value at an index of a, for a type that ImportType accepts.
// A time of day or an interval that has a fraction of a microsecond is read as text.
// Text shares the array's memory, which must be the Go allocator's.
func NewReader(a arrow.Array) func(i int) value.Value {
	read := newNonNullReader(a)
	if a.NullN() == 0 {
		return read
	}
	return func(i int) value.Value {
		if a.IsNull(i) {
			return value.Value{}
		}
		return read(i)
	}
}

func newIntReader[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](values []T) func(int) value.Value {
	return func(i int) value.Value { return value.NewInt(int64(values[i])) }
}

func newNonNullReader(a arrow.Array) func(int) value.Value {
	switch a := a.(type) {
	case *array.Boolean:
		return func(i int) value.Value { return value.NewBool(a.Value(i)) }
	case *array.Int8:
		return newIntReader(a.Values())
	case *array.Int16:
		return newIntReader(a.Values())
	case *array.Int32:
		return newIntReader(a.Values())
	case *array.Int64:
		return newIntReader(a.Values())
	case *array.Uint8:
		return newIntReader(a.Values())
	case *array.Uint16:
		return newIntReader(a.Values())
	case *array.Uint32:
		return newIntReader(a.Values())
	case *array.Uint64:
		return func(i int) value.Value { return value.NewBigDecimal(new(big.Int).SetUint64(a.Value(i)), 0) }
	case *array.Float32:
		return func(i int) value.Value { return value.NewFloat(float64(a.Value(i))) }
	case *array.Float64:
		return func(i int) value.Value { return value.NewFloat(a.Value(i)) }
	case *array.Float16:
		return func(i int) value.Value { return ConvertFloat16(a.Value(i)) }
	case *extensions.UUIDArray:
		return func(i int) value.Value { return ConvertUUID(a.Storage().(*array.FixedSizeBinary).Value(i)) }
	case *extensions.Bool8Array:
		return func(i int) value.Value { return value.NewBool(a.Value(i)) }
	case array.ExtensionArray:
		return newNonNullReader(a.Storage())
	case *array.RunEndEncoded:
		entry := NewReader(a.Values())
		return func(i int) value.Value { return entry(a.GetPhysicalIndex(i)) }
	case interface{ Value(int) string }:
		return func(i int) value.Value { return value.NewText(a.Value(i)) }
	case interface{ Value(int) []byte }:
		return func(i int) value.Value { return value.NewBinary(string(a.Value(i))) }
	case *array.Dictionary:
		entry := NewReader(a.Dictionary())
		return func(i int) value.Value { return entry(a.GetValueIndex(i)) }
	}
	if read := newDecimalReader(a); read != nil {
		return read
	}
	if read := newTimeReader(a); read != nil {
		return read
	}
	return newNestedReader(a)
}

func newDecimalReader(a arrow.Array) func(int) value.Value {
	t, ok := a.DataType().(arrow.DecimalType)
	if !ok {
		return nil
	}
	scale := int(t.GetScale())
	switch a := a.(type) {
	case *array.Decimal128:
		return func(i int) value.Value {
			n := a.Value(i)
			if low := int64(n.LowBits()); n.HighBits() == low>>63 {
				return value.NewDecimal(low, scale)
			}
			return value.NewBigDecimal(n.BigInt(), scale)
		}
	case *array.Decimal32:
		return func(i int) value.Value { return value.NewDecimal(int64(a.Value(i)), scale) }
	case *array.Decimal64:
		return func(i int) value.Value { return value.NewDecimal(int64(a.Value(i)), scale) }
	default:
		return func(i int) value.Value { return value.NewBigDecimal(a.(*array.Decimal256).Value(i).BigInt(), scale) }
	}
}

// getTimeKind returns Instant for a type with a time zone, and otherwise Timestamp.
func getTimeKind(t *arrow.TimestampType) value.Kind {
	if t.TimeZone != "" {
		return value.Instant
	}
	return value.Timestamp
}

func newTimeReader(a arrow.Array) func(int) value.Value {
	switch a := a.(type) {
	case *array.Date32:
		return func(i int) value.Value { return value.NewDate(int64(a.Value(i))) }
	case *array.Timestamp:
		t := a.DataType().(*arrow.TimestampType)
		return func(i int) value.Value {
			micros, nanos := SplitMicros(int64(a.Value(i)), t.Unit)
			return value.NewTime(getTimeKind(t), micros, nanos)
		}
	case *array.Date64:
		return func(i int) value.Value {
			return value.NewDate(value.FloorDiv(int64(a.Value(i)), value.MicrosPerDay/1000))
		}
	case *array.Time32:
		unit := a.DataType().(*arrow.Time32Type).Unit
		return func(i int) value.Value { return ConvertTimeOfDay(int64(a.Value(i)), unit) }
	case *array.Time64:
		unit := a.DataType().(*arrow.Time64Type).Unit
		return func(i int) value.Value { return ConvertTimeOfDay(int64(a.Value(i)), unit) }
	case *array.Duration:
		unit := a.DataType().(*arrow.DurationType).Unit
		return func(i int) value.Value { return ConvertDuration(int64(a.Value(i)), unit) }
	case *array.DayTimeInterval:
		return func(i int) value.Value {
			span := a.Value(i)
			return value.NewInterval(value.Span{Days: int64(span.Days), Micros: int64(span.Milliseconds) * 1000})
		}
	case *array.MonthInterval:
		return func(i int) value.Value { return value.NewInterval(value.Span{Months: int64(a.Value(i))}) }
	case *array.MonthDayNanoInterval:
		return func(i int) value.Value {
			span := a.Value(i)
			return convertSpan(int64(span.Months), int64(span.Days), span.Nanoseconds, arrow.Nanosecond)
		}
	default:
		return nil
	}
}

func newNestedReader(a arrow.Array) func(int) value.Value {
	switch a := a.(type) {
	case *array.Struct:
		fields := make([]func(int) value.Value, a.NumField())
		for f := range fields {
			fields[f] = NewReader(a.Field(f))
		}
		return func(i int) value.Value {
			items := make([]value.Value, len(fields))
			for f, read := range fields {
				items[f] = read(i)
			}
			return value.NewList(value.Struct, items)
		}
	case array.ListLike:
		element := NewReader(a.ListValues())
		kind := value.Array
		if a.DataType().ID() == arrow.MAP {
			kind = value.Map
		}
		return func(i int) value.Value {
			var items []value.Value
			for at, end := a.ValueOffsets(i); at < end; at++ {
				if v := element(int(at)); kind == value.Map {
					items = append(items, v.Items()...)
				} else {
					items = append(items, v)
				}
			}
			return value.NewList(kind, items)
		}
	default:
		return func(int) value.Value { return value.Value{} } // of the null type
	}
}

// YieldRows yields a batch's rows, in a row that is reused. It returns false if yield did.
func YieldRows(batch arrow.RecordBatch, yield func(value.Row) bool) bool {
	readers := make([]func(int) value.Value, batch.NumCols())
	for c := range readers {
		readers[c] = NewReader(batch.Column(c))
	}
	row := make(value.Row, len(readers))
	for i := range int(batch.NumRows()) {
		for c, read := range readers {
			row[c] = read(i)
		}
		if !yield(row) {
			return false
		}
	}
	return true
}
