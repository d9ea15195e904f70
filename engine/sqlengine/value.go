package sqlengine

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// GetExpectedType returns the type of expected[column], or value.AnyType if column is out of range.
func GetExpectedType(expected []value.Field, column int) value.Type {
	if column < len(expected) {
		return expected[column].Type
	}
	return value.AnyType
}

// GetListKind returns the kind of a nested value that the engine sent as a list: that of expected, or else value.Array.
func GetListKind(expected value.Type) value.Kind {
	if expected.IsNested() {
		return expected.Kind
	}
	return value.Array
}

// ConvertCell converts cell, a driver value of the database type typeName, to a value.
func (c *DBConn) ConvertCell(cell any, typeName string, expected value.Type) (value.Value, error) {
	if c.Convert != nil {
		if v, ok := c.Convert(cell, typeName, expected); ok {
			return v, nil
		}
	}
	switch cell := cell.(type) {
	case nil:
		return value.Value{}, nil
	case bool:
		return value.NewBool(cell), nil
	case time.Time:
		switch {
		case typeName == "DATE":
			return value.DateOf(cell), nil
		case typeName == "TIMESTAMPTZ" || expected.Kind == value.Instant && typeName != "TIMESTAMP":
			return value.InstantOf(cell), nil
		default:
			return value.TimestampOf(cell), nil
		}
	case *big.Int:
		return value.NewBigDecimal(cell, 0), nil
	case float32:
		if expected.Kind == value.Keyed {
			return value.NewText(strconv.FormatFloat(float64(cell), 'f', -1, 32)), nil
		}
	case []byte:
		return c.convertBytes(cell, typeName, expected)
	case string:
		if c.HasDynamicTypes {
			return value.NewText(cell), nil
		}
		return ParseText(cell, resolveTextType(typeName, expected))
	case []any:
		items := make([]value.Value, len(cell))
		for i, item := range cell {
			var err error
			if items[i], err = c.ConvertCell(item, "", expected.ItemType(i)); err != nil {
				return value.Value{}, err
			}
		}
		return value.NewList(GetListKind(expected), items), nil
	}
	switch number := reflect.ValueOf(cell); {
	case number.CanInt():
		return value.NewInt(number.Int()), nil
	case number.CanUint() && expected.Kind == value.Int && number.Uint() <= math.MaxInt64:
		return value.NewInt(int64(number.Uint())), nil
	case number.CanUint():
		return value.NewBigDecimal(new(big.Int).SetUint64(number.Uint()), 0), nil
	case number.CanFloat():
		return value.NewFloat(number.Float()), nil
	default:
		return value.Value{}, fmt.Errorf("unsupported result type %s", typeName)
	}
}

func (c *DBConn) convertBytes(cell []byte, typeName string, expected value.Type) (value.Value, error) {
	if typeName == "BIT" && expected.Unsigned && expected.Custom == nil && strings.Trim(string(cell), "0123456789") == "" {
		return ParseText(string(cell), expected) // MariaDB sends a function's BIT result as decimal digits
	}
	if typeName == "BIT" && len(cell) <= 8 && expected.Kind != value.Binary && expected.Kind != value.Text {
		return convertBits(cell, expected), nil
	}
	if c.HasDynamicTypes || expected.Kind == value.Binary {
		return value.NewBinary(string(cell)), nil
	}
	return ParseText(string(cell), resolveTextType(typeName, expected))
}

// resolveTextType returns the type to parse a text cell as: typeName if that is a decimal or double type, and otherwise expected.
func resolveTextType(typeName string, expected value.Type) value.Type {
	switch {
	case expected.Kind == value.Keyed:
		return expected
	case typeName == "DECIMAL" || typeName == "NUMERIC":
		return value.NumericType
	case typeName == "DOUBLE" || typeName == "FLOAT8":
		return value.DoubleType
	default:
		return expected
	}
}

// ParseText parses text, which an engine sent, as a value of type t.
func ParseText(text string, t value.Type) (value.Value, error) {
	v, ok := value.NewText(text), true
	switch t.Kind {
	case value.Bool, value.Int, value.Decimal, value.Float:
		return parseNumber(text, t)
	case value.Date, value.Timestamp, value.Instant:
		v, ok = value.ParseDateTime(text)
	case value.Interval:
		var span value.Span
		span, ok = value.ParseSpan(text)
		v = value.NewInterval(span)
	case value.Binary:
		v = value.NewBinary(text)
	case value.Array, value.Map, value.Struct:
		ok = false
	}
	if !ok {
		return v, NewUnmodelledValueError(text, t)
	}
	return v, nil
}

func parseNumber(text string, t value.Type) (value.Value, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && t.Kind != value.Float {
		return value.NewInt(n), nil
	}
	if exact, ok := value.ParseDecimal(text); ok && t.Kind != value.Float && !strings.ContainsAny(text, "eE") {
		return exact, nil
	}
	bits := 64
	if t == value.RealType {
		bits = 32
	}
	if f, err := strconv.ParseFloat(text, bits); err == nil || errors.Is(err, strconv.ErrRange) {
		return value.NewFloat(f), nil
	}
	if truth, err := strconv.ParseBool(text); err == nil {
		return value.NewBool(truth), nil
	}
	return value.Value{}, NewUnmodelledValueError(text, t)
}

// NewUnmodelledValueError returns the error for text, which an engine sent and which is outside the model of type t.
func NewUnmodelledValueError(text string, t value.Type) error {
	return &logical.UnmodelledError{Feature: fmt.Sprintf("the engine's value %.100q as %s", text, t)}
}

// convertBits converts the big-endian bytes of a BIT value to a number.
func convertBits(bytes []byte, expected value.Type) value.Value {
	number := new(big.Int).SetBytes(bytes)
	if number.IsInt64() && expected.Kind != value.Decimal {
		return value.NewInt(number.Int64())
	}
	return value.NewBigDecimal(number, 0)
}

// convertToKeyed converts v, which a driver returned for the Keyed type t, to a value of that type.
func convertToKeyed(v value.Value, t value.Type) value.Value {
	text := v.Text()
	if k := v.Kind(); k != value.Text && k != value.Binary {
		text = v.String()
	}
	if t.Class() == value.TimeOfDay {
		return value.NewTimeOfDay(t.NewValue(text).TimeMicros())
	}
	return t.NewValue(text)
}

// conformValues converts the dates, timestamps and instants in rows to the expected kinds, in the connection's time zone,
// and gives text its expected custom type or collation. Releases differ on the type of some results, and MySQL sends
// an instant as local text.
func (e *Engine) conformValues(rows []value.Row, expected []value.Field) (err error) {
	defer abort.Catch(&err)
	for column, field := range expected {
		t := field.Type
		if !t.ContainsKind(value.Date) && !t.ContainsKind(value.Timestamp) && !t.ContainsKind(value.Instant) && !t.FixedLength &&
			!t.ContainsCustom(func(*value.CustomType) bool { return true }) {
			continue
		}
		zone := e.getSessionZone()
		for _, row := range rows {
			if column < len(row) {
				row[column] = conformValue(row[column], t, zone)
			}
		}
	}
	return nil
}

// getSessionZone returns the current time zone of the connection.
func (e *Engine) getSessionZone() *time.Location {
	d := e.dialect
	for name, settingValue := range e.current {
		if changed, err := d.ApplyConnectionSetting(name, settingValue); err == nil { // an optimizer switch is not a modelled setting
			d = changed
		}
	}
	return d.Zone
}

// conformValue is conformValues for one value of type t. It aborts if the value does not identify one instant.
func conformValue(v value.Value, t value.Type, zone *time.Location) value.Value {
	switch k := v.Kind(); {
	case k == value.Array || k == value.Map || k == value.Struct:
		items := make([]value.Value, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = conformValue(item, t.ItemType(i), zone)
		}
		return value.NewList(k, items)
	case k != value.Null && t.Kind == value.Keyed:
		return convertToKeyed(v, t)
	case k == value.Text && t.FixedLength && t.Length == 0: // CHAR with no length is modelled without its padding
		return t.NewValue(strings.TrimRight(v.Text(), " "))
	case t.Collation() != nil:
		return t.ApplyCollation(v)
	case k == t.Kind || !t.Kind.IsTime():
	case k == value.Text:
		if parsed, ok := value.ParseDateTime(v.Text()); ok {
			return conformValue(parsed, t, zone)
		}
	case t.Kind == value.Instant && (k == value.Int || k == value.Decimal): // epoch seconds, from selectColumn
		micros, _, _ := value.Rescale(v, 6, value.Floor).Unscaled()
		if micros == 0 {
			abort.Throw(&logical.UnmodelledError{Feature: "the timestamp 0000-00-00 00:00:00"})
		}
		return value.NewInstant(micros)
	case !k.IsTime():
	case t.Kind == value.Instant:
		earlier, later := v.ToInstants(zone)
		if !earlier.Equal(later) {
			abort.Throw(fmt.Errorf("engine timestamp %s has no offset and is ambiguous in %s; set the session time zone to +00:00", v, zone))
		}
		return earlier
	case t.Kind == value.Timestamp:
		return value.TimestampOf(v.ToLocal(zone).Time())
	case v.ToLocal(zone).Micros()%value.MicrosPerDay == 0:
		return value.DateOf(v.ToLocal(zone).Time())
	}
	return v
}
