package value

import (
	"encoding/hex"
	"encoding/json/jsontext"
	"math"
	"strconv"
	"strings"
	"time"
)

// String returns v in human-readable form. Text is unquoted: see Quoted.
// An instant is shown in UTC: see ForDisplay.
func (v Value) String() string {
	switch v.Kind() {
	case Null:
		return "NULL"
	case Bool:
		return strconv.FormatBool(v.IsTrue())
	case Int:
		return strconv.FormatInt(v.n, 10)
	case Float:
		return FormatFloat(v.Float(), 64)
	case Decimal:
		return v.toAPD().Text('f')
	case Date:
		return v.Time().Format(time.DateOnly)
	case Timestamp, Instant:
		return v.Time().Format(timestampLayout)
	case Text, Keyed:
		return v.Text()
	case Binary:
		return "x'" + hex.EncodeToString([]byte(v.Text())) + "'"
	case Interval:
		return v.Span().String()
	case Array:
		text := Row(v.Items()).String()
		return "[" + text[1:len(text)-1] + "]"
	case Map:
		var entries []string
		for items := v.Items(); len(items) > 0; items = items[2:] {
			entries = append(entries, items[0].Quoted()+": "+items[1].Quoted())
		}
		return "{" + strings.Join(entries, ", ") + "}"
	default:
		return Row(v.Items()).String()
	}
}

// Quoted is String with text in single quotes, so that whitespace and the string 'NULL' are visible.
func (v Value) Quoted() string {
	if k := v.Kind(); k != Text && k != Keyed {
		return v.String()
	}
	return "'" + strings.ReplaceAll(v.Text(), "'", "''") + "'"
}

// FormatFloat returns the shortest digits that parse back to f, with a point or an exponent.
func FormatFloat(f float64, bits int) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size != 0 && (size < 1e-5 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, bits)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, bits)
	default:
		return strconv.FormatFloat(f, 'f', -1, bits)
	}
}

// AppendJSON appends a value of type t. Numbers keep their digits, structs and
// maps are objects, and NaN, the infinities and times are strings.
func (v Value) AppendJSON(dst []byte, t Type) []byte {
	switch k := v.Kind(); k {
	case Null:
		return append(dst, "null"...)
	case Bool, Int, Decimal:
		return append(dst, v.String()...)
	case Float:
		if f := v.Float(); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return append(dst, v.Format(t)...)
		}
	case Array:
		return Row(v.Items()).AppendJSON(dst, t.ItemType)
	case Map, Struct:
		dst = append(dst, '{')
		for i, item := range v.Items() {
			if i > 0 && (k == Struct || i%2 == 0) {
				dst = append(dst, ',')
			}
			switch {
			case k == Map && i%2 == 0:
				dst = append(appendJSONString(dst, item.String()), ':')
				continue
			case k == Struct && i < len(t.Fields()):
				dst = append(appendJSONString(dst, t.Fields()[i].Name), ':')
			case k == Struct:
				dst = append(appendJSONString(dst, "col"+strconv.Itoa(i+1)), ':')
			}
			dst = item.AppendJSON(dst, t.ItemType(i))
		}
		return append(dst, '}')
	}
	return appendJSONString(dst, v.String())
}

// Format is String for a value of type t: a 32-bit float is formatted at 32-bit precision.
func (v Value) Format(t Type) string {
	if v.Kind() == Float && t.Kind == Float {
		return FormatFloat(v.Float(), int(t.Bits))
	}
	return v.String()
}

// AppendJSON appends the row as an array.
func (r Row) AppendJSON(dst []byte, typeAt func(int) Type) []byte {
	dst = append(dst, '[')
	for i, v := range r {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = v.AppendJSON(dst, typeAt(i))
	}
	return append(dst, ']')
}

func appendJSONString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // invalid UTF-8 becomes U+FFFD
	return dst
}
