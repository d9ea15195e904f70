package compare

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"uuid"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical/value"
)

// unifyByValue returns the conversions under which two engines' representations of one value are equal. ok is false if
// types need none.
func unifyByValue(types [2]value.Type) (conversions [2]conversion, ok bool) {
	if types[0].Equal(types[1]) && !types[0].FixedLength && !isJSON(types[0]) { // only some engines send the padding
		return conversions, false
	}
	for side, own := range types {
		other := types[1-side]
		switch isText := own.Kind == value.Text || own.Kind == value.Any; {
		case isText && other.Kind.IsTime():
			conversions[side] = newTimeParser(other.Kind)
		case own.Class() == value.Opaque && other.Kind.IsNumber():
			conversions[side] = parseNumber
		case own.Class() == value.BitString && other.Kind.IsNumber():
			conversions[side] = parseBits
		case own.Kind == value.Binary && other.Class() == value.UUID:
			conversions[side], conversions[1-side] = formatBinaryUUID, formatAsText
		case !isTextual(own) || !isTextual(other):
		case slices.ContainsFunc(types[:], isJSON):
			conversions[side] = newNormalization(value.JSONBType) // whose numbers compare by value
		case other.Class() == value.UUID || own.Class() == value.UUID:
			conversions[side] = newNormalization(value.UUIDType).compose(removeCustomType)
		case isPadded(own) || isPadded(other): // a copy of a CHAR column may have kept the padding
			conversions[side] = trimPadding
		case own.Custom != nil:
			conversions[side] = removeCustomType
		}
	}
	return conversions, conversions[0] != nil || conversions[1] != nil || isTextual(types[0]) && isTextual(types[1])
}

func parseNumber(v value.Value) value.Value {
	if number, ok := value.ParseDecimal(v.Text()); ok {
		return number
	}
	return v
}

func parseBits(v value.Value) value.Value {
	if number, ok := new(big.Int).SetString(v.Text(), 2); ok {
		return value.NewBigDecimal(number, 0)
	}
	return v
}

func formatBinaryUUID(v value.Value) value.Value {
	if id := []byte(v.Text()); len(id) == len(uuid.UUID{}) {
		return value.NewText(uuid.UUID(id).String())
	}
	return v
}

func hasText(v value.Value) bool { return v.Kind() == value.Text || v.Kind() == value.Keyed }

func removeCustomType(v value.Value) value.Value {
	if !hasText(v) {
		return v
	}
	return value.NewText(v.Text())
}

func isPadded(t value.Type) bool { return t.Kind == value.Text && t.FixedLength }

func trimPadding(v value.Value) value.Value {
	if !hasText(v) {
		return v
	}
	return value.NewText(strings.TrimRight(v.Text(), " "))
}

func isTextual(t value.Type) bool {
	return t.Kind == value.Text || t.Kind == value.Keyed || t.Kind == value.Any
}

// isJSON includes MariaDB's JSON, which is text with a subtype.
func isJSON(t value.Type) bool {
	return t.Class() == value.JSON || t.Class() == value.BinaryJSON || t.Custom != nil && strings.HasSuffix(t.Custom.Variant, "subtype")
}

// newNormalization converts text that is valid in type t to a value of t, and any other text to plain text.
func newNormalization(t value.Type) conversion {
	return func(v value.Value) value.Value {
		if !hasText(v) {
			return v
		}
		if parsed, ok := t.ParseValue(v.Text()); ok {
			return parsed
		}
		return value.NewText(v.Text())
	}
}

// newTimeParser converts ISO 8601 text to a time of the given kind, if that loses nothing. Text without an offset is in UTC,
// as in SQLite.
func newTimeParser(kind value.Kind) conversion {
	return func(v value.Value) value.Value {
		if v.Kind() != value.Text {
			return v
		}
		switch parsed, ok := value.ParseDateTime(v.Text()); {
		case !ok, parsed.Kind() == value.Instant && kind != value.Instant:
			return v
		case kind != value.Date:
			return value.NewTime(kind, parsed.Micros(), parsed.Nanos())
		case parsed.Micros()%value.MicrosPerDay == 0 && parsed.Nanos() == 0:
			return value.NewDate(parsed.Micros() / value.MicrosPerDay)
		default:
			return v
		}
	}
}

// describePrecision returns the digits that t keeps, or "" if it is not a number or a time.
func describePrecision(t value.Type) string {
	switch {
	case t.Kind == value.Date:
		return "whole days"
	case t.Kind.IsTime():
		return fmt.Sprintf("%d fractional digits", t.FractionDigits())
	case t.Kind == value.Float && t.Bits == 32:
		return "about 7 significant digits"
	case t.Kind == value.Float:
		return "about 16 significant digits"
	case t.Kind == value.Decimal && t.Precision == 0:
		return "all digits"
	case t.Kind == value.Decimal || t.Kind == value.Int:
		return fmt.Sprintf("%d fractional digits", t.Scale)
	default:
		return ""
	}
}

// addPrecisionNote states that a copy from one side to the other can lose digits of the column at path, if that is so.
func (c *Matcher) addPrecisionNote(path string, types [2]value.Type) {
	a, b := describePrecision(types[0]), describePrecision(types[1])
	if a != "" && b != "" && a != b && types[0].Kind.IsTime() == types[1].Kind.IsTime() {
		c.Notes = append(c.Notes, fmt.Sprintf("the precision of column %s differs: %s keeps %s, and %s keeps %s",
			path, c.layouts[0].Name, a, c.layouts[1].Name, b))
	}
}

// GetOrdinal returns the index in side of the matched column at index.
func (c *Matcher) GetOrdinal(side, index int) int { return c.layouts[side].ordinals[index] }

// IsIntegerColumn reports whether the matched column at index is a plain integer on both sides.
func (c *Matcher) IsIntegerColumn(index int) bool {
	types := c.getColumnTypes(index)
	return types[0].Kind == value.Int && types[1].Kind == value.Int && cmp.Or(types[0].Custom, types[1].Custom) == nil
}

// GetChecksumForms returns a form for each matched column, in which equal texts imply equal values. ok is false if a column has none.
func (c *Matcher) GetChecksumForms(isSameEngine bool) (forms []engine.ChecksumForm, ok bool) {
	for index := range c.Rules.Columns {
		types := c.getColumnTypes(index)
		a, b, areEqual := types[0], types[1], types[0].Equal(types[1])
		isNumber := func(t value.Type) bool { return t.Kind.IsNumber() && t.Custom == nil }
		switch {
		case isNumber(a) && isNumber(b):
			forms = append(forms, engine.NumberForm)
		case a.Kind == value.Instant && b.Kind == value.Instant:
			forms = append(forms, engine.InstantForm)
		case a.Kind.IsTime() && b.Kind.IsTime():
			forms = append(forms, engine.LocalTimeForm)
		case a.Kind == value.Binary && b.Kind == value.Binary:
			forms = append(forms, engine.BinaryForm)
		case areEqual && isSameEngine && (a.IsNested() || a.Kind == value.Interval || !isTextual(a)):
			forms = append(forms, engine.NativeForm)
		case hasPortableText(a) && hasPortableText(b) && (areEqual || c.byValue), areEqual && isSameEngine:
			forms = append(forms, engine.TextForm)
		default:
			return nil, false
		}
	}
	return forms, true
}

// hasPortableText reports whether a value of type t, cast to text, is the text that its engine sends for it.
func hasPortableText(t value.Type) bool {
	return t.Kind == value.Text || isJSON(t) || slices.Contains([]value.Class{value.UUID, value.Enum, value.TimeOfDay}, t.Class())
}
