package table

import (
	"encoding/hex"
	"encoding/json/jsontext"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/planlab/planlab/logical/value"
)

var (
	floatLiteral = regexp.MustCompile(`^(-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|NaN|nan|-?[Ii]nf(inity)?)$`)
	timeLiteral  = regexp.MustCompile(`^-?\d{1,3}:[0-5]\d:[0-5]\d(\.\d{1,6}0*)?$`)
	boolLiterals = map[string]bool{"true": true, "t": true, "1": true, "false": false, "f": false, "0": false}
)

// parseTypedText reads text as a value of type t, in the forms that planlab writes: x'00ff' for binary and JSON
// for a nested value. It fails if the type would lose any part of the text's value. zone applies to an instant with no offset.
func parseTypedText(text string, t value.Type, zone *time.Location) (value.Value, bool) {
	switch t.Kind {
	case value.Text:
		return value.NewText(text), true
	case value.Bool:
		isTrue, ok := boolLiterals[strings.ToLower(text)]
		return value.NewBool(isTrue), ok
	case value.Int, value.Decimal:
		return parseExactNumber(text, t)
	case value.Float:
		v, ok := parseFloat(text, int(t.Bits))
		return v, ok && floatLiteral.MatchString(text)
	case value.Date, value.Timestamp, value.Instant:
		v, ok := value.ParseDateTime(text)
		v = widenTime(v, t.Kind, zone)
		return v, ok && v.Kind() == t.Kind && (v.Nanos() == 0 || t.FractionDigits() == 9)
	case value.Interval:
		span, ok := value.ParseSpan(text)
		return value.NewInterval(span), ok
	case value.Binary:
		digits, hasPrefix := strings.CutPrefix(text, "x'")
		digits, hasSuffix := strings.CutSuffix(digits, "'")
		bytes, err := hex.DecodeString(digits)
		return value.NewBinary(string(bytes)), hasPrefix && hasSuffix && err == nil
	case value.Keyed:
		if t.Class() == value.TimeOfDay && timeLiteral.MatchString(text) {
			return value.NewTimeOfDay(t.NewValue(text).TimeMicros()), true
		}
		v, ok := t.ParseValue(text)
		return v, ok && t.Class() == value.UUID
	case value.Array, value.Map, value.Struct:
		return parseTypedJSON(text, t, zone)
	default:
		return value.Value{}, false
	}
}

func parseExactNumber(text string, t value.Type) (value.Value, bool) {
	v, ok := parsePlainNumber(text)
	if !ok {
		if v, ok = value.ParseDecimal(text); !ok || !floatLiteral.MatchString(text) {
			return value.Value{}, false
		}
	}
	scale := int(t.Scale)
	if t.Kind == value.Decimal && t.Precision == 0 {
		scale = v.Scale()
	}
	fitted := value.Rescale(v, scale, value.HalfUp)
	ok = value.Bytewise.Equal(fitted, v)
	if t.Kind == value.Decimal {
		return fitted, ok && (t.Precision == 0 || fitted.Digits() <= int(t.Precision))
	}
	n, _, fits := fitted.Unscaled()
	minimum, maximum := t.IntRange()
	return value.NewInt(n), ok && fits && minimum <= n && n <= maximum
}

// parseTypedJSON reads one JSON value as a value of type t. A JSON number is never text, nor a JSON string a finite number.
func parseTypedJSON(text string, t value.Type, zone *time.Location) (value.Value, bool) {
	d := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	d.Reset(strings.NewReader(text))
	v, ok := decodeTypedJSON(d, t, zone)
	return v, ok && int(d.InputOffset()) == len(text)
}

func isNonFiniteLiteral(text string) bool {
	return text == "NaN" || text == "Infinity" || text == "-Infinity"
}

func decodeTypedJSON(d *jsontext.Decoder, t value.Type, zone *time.Location) (value.Value, bool) {
	token, err := d.ReadToken()
	if err != nil {
		return value.Value{}, false
	}
	switch kind := token.Kind(); {
	case kind == 'n':
		return value.Value{}, true
	case kind == '[' && t.Kind == value.Array, kind == '{' && (t.Kind == value.Map || t.Kind == value.Struct):
		return decodeTypedItems(d, t, zone)
	case (kind == 't' || kind == 'f') && t.Kind == value.Bool,
		kind == '0' && t.Kind.IsNumber() && t.Kind != value.Bool,
		kind == '"' && (!t.Kind.IsNumber() && !t.IsNested() || isNonFiniteLiteral(token.String())):
		return parseTypedText(token.String(), t, zone)
	default:
		return value.Value{}, false
	}
}

// decodeTypedItems reads the rest of an array or an object, whose opening token has been read.
func decodeTypedItems(d *jsontext.Decoder, t value.Type, zone *time.Location) (value.Value, bool) {
	var items []value.Value
	if t.Kind == value.Struct {
		items = make([]value.Value, len(t.Fields()))
	}
	for d.PeekKind() != ']' && d.PeekKind() != '}' {
		index, ok := len(items), true
		if t.Kind != value.Array {
			name, err := d.ReadToken()
			if err != nil {
				return value.Value{}, false
			}
			if t.Kind == value.Struct {
				index = slices.IndexFunc(t.Fields(), func(f value.Field) bool { return f.Name == name.String() })
				ok = index >= 0
			} else {
				var key value.Value
				key, ok = parseTypedText(name.String(), t.ItemType(0), zone)
				items, index = append(items, key), index+1
			}
		}
		if t.Kind != value.Struct {
			items = append(items, value.Value{})
		}
		if ok {
			items[index], ok = decodeTypedJSON(d, t.ItemType(index), zone)
		}
		if !ok {
			return value.Value{}, false
		}
	}
	_, err := d.ReadToken()
	return value.NewList(t.Kind, items), err == nil
}
