package fn

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// formatText returns v, of type t, as d casts it to text.
func formatText(d *dialect.Dialect, v value.Value, t value.Type) string {
	switch k := v.Kind(); {
	case k == value.Binary && d.EscapedBinaryText:
		return `\x` + hex.EncodeToString([]byte(v.Text()))
	case k == value.Binary && d.BlobByteEscapes:
		return escapeBlob(v.Text())
	case k == value.Text || k == value.Binary:
		return v.Text()
	case k == value.Keyed:
		return formatKeyed(d, v, t)
	case k == value.Bool && d.BoolIsInt:
		return strconv.FormatInt(v.Int(), 10)
	case k == value.Float:
		return formatFloat(&d.FloatText, v.Float(), max(int(t.Bits), 32))
	case k == value.Timestamp || k == value.Instant:
		return formatTimestamp(d, v, t)
	case k == value.Interval:
		return formatSpan(d, v.Span())
	case k > value.Interval:
		return formatNested(d, v, t)
	default:
		return v.String()
	}
}

func formatNested(d *dialect.Dialect, v value.Value, t value.Type) string {
	if !d.CastsNestedToText {
		throwUnmodelled("a cast from %s to text in the %s dialect", v.Kind(), d.Name)
	}
	var out strings.Builder
	for i, item := range v.Items() {
		switch {
		case v.Kind() == value.Map && i%2 == 1:
			out.WriteString(" -> ")
		case i > 0:
			out.WriteString(", ")
		}
		if item.IsNull() {
			out.WriteString("null")
		} else {
			out.WriteString(formatText(d, item, t.ItemType(i)))
		}
	}
	if v.Kind() == value.Array {
		return "[" + out.String() + "]"
	}
	return "{" + out.String() + "}"
}

func formatFloat(style *dialect.FloatText, f float64, bits int) string {
	switch {
	case math.IsNaN(f):
		return style.NaN
	case math.Signbit(f) && (f != 0 || style.Digits == nil):
		return "-" + formatFloat(style, -f, bits)
	case math.IsInf(f, 0):
		return style.Infinity
	}
	scientific := strconv.FormatFloat(math.Abs(f), 'e', -1, bits)
	for _, digits := range style.Digits {
		scientific = strconv.FormatFloat(math.Abs(f), 'e', digits-1, 64)
		if parsed, _ := strconv.ParseFloat(scientific, 64); parsed == f {
			break
		}
	}
	mantissa, power, _ := strings.Cut(scientific, "e")
	exponent, _ := strconv.Atoi(power)
	suffix, point := fmt.Sprintf(style.Exponent, exponent), style.ExponentPoint
	if exponent >= style.Below && exponent < style.From {
		mantissa, suffix, point = scientific, "", style.Point
	}
	digits, _ := value.ParseDecimal(mantissa)
	digits = value.TrimTrailingZeros(digits)
	if point && digits.Scale() == 0 {
		suffix = ".0" + suffix
	}
	return digits.String() + suffix
}

func (k caster) fitText(s string, from, to value.Type) (value.Value, error) {
	if from.FixedLength && k.CharToTextTrims || to.FixedLength && (to.Length == 0 || k.TrimsChar) {
		s = strings.TrimRight(s, " ")
	}
	if to.Length == 0 {
		return value.NewText(s), nil
	}
	switch padCount := int(to.Length) - utf8.RuneCountInString(s); {
	case padCount > 0 && to.FixedLength && k.PadsChar:
		s += strings.Repeat(" ", padCount)
	case padCount >= 0 || k.mode == logical.Store && !k.EnforcesLength:
	default:
		truncated := sliceChars(s, 0, int64(to.Length))
		if k.mode == logical.Store && strings.TrimRight(s[len(truncated):], " ") != "" {
			return null, newDataError("%s is too long for %s", value.NewText(s).Quoted(), to)
		}
		s = truncated
	}
	return value.NewText(s), nil
}

// fitBinary pads bytes to a BINARY(n) with zeros. A cast truncates longer ones, and storing them is an error.
func (k caster) fitBinary(bytes string, to value.Type) (value.Value, error) {
	switch excess := len(bytes) - int(to.Length); {
	case k.mode == logical.Implicit || to.Length == 0 && !to.FixedLength:
	case excess > 0 && k.mode == logical.Store:
		return null, newDataError("%s is too long for %s", value.NewBinary(bytes), to)
	case excess > 0 && !isASCII(bytes) && utf8.ValidString(bytes):
		throwUnmodelled("truncating multibyte text to %s", to) // MariaDB counts characters
	case excess > 0:
		bytes = bytes[:to.Length]
	case to.FixedLength:
		bytes += strings.Repeat("\x00", -excess)
	}
	return value.NewBinary(bytes), nil
}

// escapeBlob returns bytes as text, with \xHH for each quote, backslash and byte that is not printable ASCII.
func escapeBlob(bytes string) string {
	var out strings.Builder
	for _, b := range []byte(bytes) {
		if b < ' ' || b > '~' || strings.IndexByte(`\'"`, b) >= 0 {
			fmt.Fprintf(&out, `\x%02X`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// unescapeBlob is the inverse of escapeBlob. It fails on non-ASCII text and on any other escape.
func unescapeBlob(escaped string) (string, bool) {
	var bytes []byte
	for escaped != "" {
		if escaped[0] != '\\' && escaped[0] < utf8.RuneSelf {
			bytes, escaped = append(bytes, escaped[0]), escaped[1:]
			continue
		}
		if len(escaped) < 4 || !strings.HasPrefix(escaped, `\x`) {
			return "", false
		}
		b, err := strconv.ParseUint(escaped[2:4], 16, 8)
		if err != nil {
			return "", false
		}
		bytes, escaped = append(bytes, byte(b)), escaped[4:]
	}
	return string(bytes), true
}

// decodeBytea parses PostgreSQL's bytea input: hexadecimal digits after \x, or text with no backslash.
func decodeBytea(text string) (string, bool) {
	digits, isHex := strings.CutPrefix(text, `\x`)
	if !isHex {
		if strings.Contains(text, `\`) {
			throwUnmodelled("the escapes in the binary string %s", value.NewText(text).Quoted())
		}
		return text, true
	}
	bytes, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	return string(bytes), err == nil
}
