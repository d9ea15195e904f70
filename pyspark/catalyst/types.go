package catalyst

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// calendarInterval is the name of the interval type with months, days and microseconds.
const calendarInterval = "interval"

var nestedKinds = map[string]value.Kind{"array": value.Array, "map": value.Map, "struct": value.Struct}

// resolveTypes returns the type of each element of g.Types. A UDT has its storage type.
func (g *graph) resolveTypes(d *dialect.Dialect) []value.Type {
	types := make([]value.Type, len(g.Types))
	for i, t := range g.Types {
		fields := make([]value.Field, len(t.Fields))
		isModelled := t.Kind != ""
		for j, f := range t.Fields {
			fields[j] = value.Field{Name: f.Name, Type: types[f.Type]}
			isModelled = isModelled && !isOpaque(types[f.Type])
		}
		switch {
		case t.Kind == "udt":
			types[i] = fields[0].Type
		case isModelled || t.Kind == "array":
			types[i] = value.NestedType(nestedKinds[t.Kind], fields...)
		case t.Kind != "" || t.Name == calendarInterval:
			types[i] = value.OpaqueType(t.Name)
		default:
			types[i] = sqlengine.ResolveSparkType(d, t.Name)
		}
	}
	return types
}

func isOpaque(t value.Type) bool {
	return t.ContainsCustom(func(custom *value.CustomType) bool { return custom.Class == value.Opaque })
}

// isSameType reports whether a and b are equal, including the names of struct fields.
func isSameType(a, b value.Type) bool {
	return a.Equal(b) && (!a.IsNested() || a.String() == b.String())
}

// parseValue returns the value of type t in the format of expression.Value. t must not be opaque.
func parseValue(data jsontext.Value, t value.Type) (value.Value, error) {
	if data.Kind() == 'n' {
		return value.Value{}, nil
	}
	if !t.IsNested() {
		var text string
		if err := json.Unmarshal(data, &text); err != nil {
			return value.Value{}, err
		}
		return parseScalar(text, t)
	}
	var elements []jsontext.Value
	if err := json.Unmarshal(data, &elements); err != nil {
		return value.Value{}, err
	}
	if t.Kind == value.Struct && len(elements) != len(t.Fields()) || t.Kind == value.Map && len(elements)%2 != 0 {
		return value.Value{}, fmt.Errorf("a value of type %s cannot have %d items", t, len(elements))
	}
	items := make([]value.Value, len(elements))
	for i, element := range elements {
		var err error
		items[i], err = parseValue(element, t.ItemType(i))
		if err != nil {
			return value.Value{}, err
		}
	}
	return value.NewList(t.Kind, items), nil
}

// integerConstructors maps each kind that Catalyst represents as an integer to its constructor.
var integerConstructors = map[value.Kind]func(int64) value.Value{
	value.Int: value.NewInt, value.Date: value.NewDate, value.Timestamp: value.NewTimestamp, value.Instant: value.NewInstant,
}

func parseScalar(text string, t value.Type) (value.Value, error) {
	if construct := integerConstructors[t.Kind]; construct != nil {
		n, err := strconv.ParseInt(text, 10, 64)
		return construct(n), err
	}
	switch t.Kind {
	case value.Text:
		return value.NewText(text), nil
	case value.Bool:
		b, err := strconv.ParseBool(text)
		return value.NewBool(b), err
	case value.Float:
		f, err := strconv.ParseFloat(text, 64)
		return value.NewFloat(f), err
	case value.Binary:
		data, err := base64.StdEncoding.DecodeString(text)
		return value.NewBinary(string(data)), err
	default:
		if v, ok := value.ParseDecimal(text); ok && t.Kind == value.Decimal {
			return value.Rescale(v, int(t.Scale), value.HalfUp), nil
		}
		return value.Value{}, fmt.Errorf("%q is not a value of type %s", text, t)
	}
}

// parseSpan returns the length of a literal of the interval type typeName. Its text is a count of months for a year-month
// interval, of microseconds for a day-time interval, and of months, days and microseconds for a calendar interval.
func parseSpan(text, typeName string) (span value.Span, err error) {
	switch {
	case typeName == calendarInterval:
		_, err = fmt.Sscan(text, &span.Months, &span.Days, &span.Micros)
	case strings.HasSuffix(typeName, "year") || strings.HasSuffix(typeName, "month"):
		span.Months, err = strconv.ParseInt(text, 10, 32)
	default:
		span.Micros, err = strconv.ParseInt(text, 10, 64)
		if span.Micros%value.MicrosPerDay == 0 {
			span = value.Span{Days: span.Micros / value.MicrosPerDay}
		}
	}
	return span, err
}
