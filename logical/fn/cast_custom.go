package fn

import (
	"encoding/json/jsontext"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// isCustomType reports whether t has a value.CustomType that is more than a collation or a marker on text.
func isCustomType(t value.Type) bool {
	return t.Class() != value.NoClass && t.Class() != value.Collated
}

func isJSONType(t value.Type) bool { return t.Class() == value.JSON || t.Class() == value.BinaryJSON }

// isCustomCastable is isCastable for types of which one is custom, and from is not the type of NULL.
func isCustomCastable(d *dialect.Dialect, from, to value.Type) bool {
	isIndexed := func(t value.Type) bool { return t.Class() == value.Enum && d.EnumsAreIndexedText }
	switch {
	case from.Custom == to.Custom || to.Kind == value.Any:
		return true
	case from.Class() == value.Opaque || to.Class() == value.Opaque:
		return false
	case from.Class() == value.BitField:
		return to.Kind.IsNumber()
	case to.Class() == value.BitField && from.Kind == value.Binary, from.Kind == value.Text, to.Kind == value.Text:
		return true
	case to.Class() == value.TimeOfDay:
		return from.Kind == value.Timestamp || from.Kind == value.Instant
	case isJSONType(to):
		return isJSONType(from) || d.ScalarsCoerceToJSON && from.Kind.IsNumber() && from.Kind != value.Bool
	case from.Class() == value.Enum && to.Class() == value.Enum:
		return d.EnumsCoerceToText
	default:
		return (from.Kind.IsNumber() || isIndexed(from)) && (to.Kind.IsNumber() || isIndexed(to))
	}
}

// convertCustom is convertValue for a non-NULL v and types of which one is custom.
func (c caster) convertCustom(v value.Value, from, to value.Type) (value.Value, error) {
	switch {
	case to.Kind == value.Any:
		return v, nil
	case isCustomType(to):
		if out, ok := c.convertToCustom(v, from, to); ok {
			return out, nil
		}
		return null, newDataError("%s is not a valid %s", v.Quoted(), to)
	case from.Class() == value.Enum && to.Kind.IsNumber():
		return c.convertValue(value.NewBigDecimal(new(big.Int).SetUint64(from.Custom.LabelNumber(v.Text())), 0), number, to)
	case from.Class() == value.Year && to.Kind == value.Text:
		return c.convertValue(value.NewText(fmt.Sprintf("%04d", v.Int())), text, to)
	case from.Kind == value.Keyed:
		return c.convertValue(value.NewText(formatText(c.Dialect, v, from)), text, to)
	default:
		return c.convertValue(v, from.ToSigned(), to)
	}
}

func (c caster) convertToCustom(v value.Value, from, to value.Type) (value.Value, bool) {
	switch class := to.Class(); {
	case class == value.TimeOfDay:
		return c.convertToTimeOfDay(v, to)
	case class == value.BitString:
		return c.convertToBitString(v.Text(), to)
	case class == value.BitField:
		return c.convertToBitField(v, to)
	case class == value.Year:
		return convertToYear(v)
	case from.Custom == to.Custom:
		return v, true
	case class == value.Opaque:
		return throwUnmodelled("a cast to %s", to), false
	case to.Custom.IsSet:
		return c.convertToSet(v, to)
	case class == value.Enum && c.EnumsAreIndexedText:
		return c.convertToIndexedEnum(v, to)
	case isJSONType(to) && v.Kind() == value.Text && c.ScalarsCoerceToJSON && c.mode == logical.Implicit:
		quoted, err := jsontext.AppendQuote(nil, v.Text())
		return to.NewValue(string(quoted)), err == nil
	}
	out, ok := to.ParseValue(v.String())
	if !ok && c.JSONCoercesToText && to.Class() != value.Enum { // the engine accepts more spellings of JSON and UUIDs
		throwUnmodelled("parsing %s as a %s", v.Quoted(), to)
	}
	return out, ok
}

// findLabel returns the index of the label that is identical to text, or else equal under the default collation, or -1.
func (c caster) findLabel(labels []string, text string) int {
	if index := slices.Index(labels, text); index >= 0 {
		return index
	}
	model, v := c.Collation.WithRanks(nil), value.NewText(strings.TrimRight(text, " "))
	return slices.IndexFunc(labels, func(label string) bool { return model.Equal(value.NewText(label), v) })
}

// convertToIndexedEnum returns the label that equals v, or else the one at the 1-based index v.
func (c caster) convertToIndexedEnum(v value.Value, to value.Type) (value.Value, bool) {
	labels, index := to.Custom.Labels, -1
	if !v.Kind().IsNumber() {
		index = c.findLabel(labels, v.Text())
	}
	if n, err := strconv.Atoi(v.String()); index < 0 && err == nil {
		index = n - 1
	}
	if index < 0 || index >= len(labels) {
		return null, false
	}
	return to.NewValue(labels[index]), true
}

// convertToSet returns the labels that v lists or, if it is a number, whose bits it has.
func (c caster) convertToSet(v value.Value, to value.Type) (value.Value, bool) {
	labels := to.Custom.Labels
	mask, err := strconv.ParseUint(v.String(), 10, len(labels))
	if !v.Kind().IsNumber() {
		mask, err = 0, nil
		for text := range strings.FieldsFuncSeq(v.Text(), func(r rune) bool { return r == ',' }) {
			index := c.findLabel(labels, text)
			if index < 0 {
				return null, false
			}
			mask |= 1 << index
		}
	}
	var members []string
	for i, label := range labels {
		if mask>>i&1 != 0 {
			members = append(members, label)
		}
	}
	return to.NewValue(strings.Join(members, ",")), err == nil
}

var timeOfDayPattern = regexp.MustCompile(`^(-?)(\d{1,3}):([0-5]?\d)(?::([0-5]?\d)(\.\d{1,9})?)?$`)

const maxDurationMicros = 839*value.MicrosPerHour - value.MicrosPerSecond

func (c caster) convertToTimeOfDay(v value.Value, to value.Type) (value.Value, bool) {
	input := strings.TrimSpace(v.Text())
	if v.Kind().IsTime() {
		input = v.ToLocal(c.Zone).Time().Format(time.TimeOnly + ".999999")
	}
	match := timeOfDayPattern.FindStringSubmatch(input)
	if match == nil || match[1] != "" && !c.TimesAreDurations {
		return throwUnmodelled("parsing %s as a %s", v.Quoted(), to), false
	}
	hours, _ := strconv.ParseInt(match[2], 10, 64)
	minutes, _ := strconv.ParseInt(match[3], 10, 64)
	seconds, _ := value.ParseDecimal("0" + match[4] + match[5])
	seconds = value.Rescale(seconds, 6, c.TextRounding)
	if c.mode != logical.Implicit && c.RoundsFraction {
		seconds = value.Rescale(seconds, to.FractionDigits(), value.HalfUp)
	} else if c.mode != logical.Implicit {
		seconds = value.Rescale(seconds, to.FractionDigits(), value.Truncate)
	}
	micros, _, _ := value.Rescale(seconds, 6, value.Truncate).Unscaled()
	micros += hours*value.MicrosPerHour + minutes*value.MicrosPerMinute
	if !c.TimesAreDurations {
		return value.NewTimeOfDay(micros), micros <= 24*value.MicrosPerHour
	}
	if micros > maxDurationMicros {
		throwUnmodelled("a cast of %s, which is out of range, to %s", v.Quoted(), to)
	}
	if match[1] != "" {
		micros = -micros
	}
	return value.NewTimeOfDay(micros), true
}

// formatKeyed returns the Keyed value v, of type t, as d casts it to text.
func formatKeyed(d *dialect.Dialect, v value.Value, t value.Type) string {
	switch {
	case t.Class() == value.Opaque:
		throwUnmodelled("a cast from %s to text", t)
	case t.Class() == value.TimeOfDay && d.PadsFraction && t.Scale > 0:
		clock, fraction, _ := strings.Cut(v.Text(), ".")
		return clock + "." + (fraction + "000000")[:t.Scale]
	}
	return v.Text()
}

// convertToBitString pads or truncates bits to the length of to in a cast. Storing them at another length is an error.
func (c caster) convertToBitString(bits string, to value.Type) (value.Value, bool) {
	if _, ok := to.ParseValue(bits); !ok {
		throwUnmodelled("parsing %s as a %s", value.NewText(bits).Quoted(), to)
	}
	length := int(to.Length)
	if c.mode == logical.Implicit || length == 0 || len(bits) == length || len(bits) < length && !to.FixedLength {
		return to.NewValue(bits), true
	}
	return to.NewValue((bits + strings.Repeat("0", length))[:length]), c.mode != logical.Store
}

// convertToBitField converts a number, or text or bytes as a big-endian integer.
func (c caster) convertToBitField(v value.Value, to value.Type) (value.Value, bool) {
	if !v.Kind().IsNumber() {
		bytes := v.Text()
		v = value.NewInt(0)
		for i := range len(bytes) {
			v = value.AddDecimals(value.MulDecimals(v, value.NewInt(256)), value.NewInt(int64(bytes[i])))
		}
	}
	out, err := caster{c.Dialect, logical.Store}.fitNumber(v, value.UnsignedType(to.Bits), false)
	return out, err == nil && out.BigUnscaled().BitLen() <= int(to.Length)
}

// convertToYear maps 1 to 69 to 2001 to 2069, and 70 to 99 to 1970 to 1999. Zero is 2000 only as text of under four digits.
func convertToYear(v value.Value) (value.Value, bool) {
	digits := strings.TrimSpace(v.String())
	year, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case err != nil:
		throwUnmodelled("a cast of %s to year", v.Quoted())
	case year == 0 && (v.Kind() != value.Text || len(digits) == 4):
		return value.NewInt(0), true
	case year >= 0 && year < 70:
		year += 2000
	case year >= 70 && year < 100:
		year += 1900
	}
	return value.NewInt(year), year > 1900 && year < 2156
}
