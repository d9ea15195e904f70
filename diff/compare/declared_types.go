package compare

import (
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

func (l *layout) hasDynamicTyping() bool { return l.Query != nil && l.Query.Dialect.DynamicTyping }

// retypeColumn gives the column at ordinals[side] of side the type that describes its values best. It returns the conversion of
// the values to that type.
func (c *Matcher) retypeColumn(side int, ordinals [2]int) conversion {
	own, other := &c.layouts[side], &c.layouts[1-side]
	t := &own.Columns[ordinals[side]].Type
	switch {
	case own.hasDynamicTyping() && !other.hasDynamicTyping() && t.Kind == value.Decimal &&
		(c.byValue || other.Columns[ordinals[1-side]].Type.Kind == value.Decimal):
		// In SQLite a DECIMAL holds floats. DATE, TIME, JSON and UUID have the same affinity, and hold text.
		*t = value.AnyType
	case t.Class() == value.Opaque && own.Query != nil:
		// A column is opaque if one value is outside the model of its type, as a zero date is. The others still compare by value.
		switch declared, err := sql.ParseType(own.Query.Dialect, t.Custom.Name); {
		case err != nil:
		case declared.Kind.IsTime():
			*t = declared
			return newOpaqueTimeParser(declared.Kind, own.Query.Dialect.Zone)
		case declared.Kind == value.Decimal:
			*t = declared
			return parseOpaqueDecimal
		}
	}
	return nil
}

var midnightSuffix = regexp.MustCompile(` 00:00:00(\.0+)?$`)

// newOpaqueTimeParser converts an opaque value to a time of the given kind, or else to text. zone is that of the session.
func newOpaqueTimeParser(kind value.Kind, zone *time.Location) conversion {
	return func(v value.Value) value.Value {
		switch parsed, ok := value.ParseDateTime(v.Text()); {
		case !ok: // a zero date equals a zero timestamp
			return value.NewText(midnightSuffix.ReplaceAllString(v.Text(), ""))
		case kind == value.Instant:
			return parsed.ToInstant(zone)
		default:
			return parsed
		}
	}
}

// parseOpaqueDecimal converts an opaque value to a decimal. NaN and the infinities become floats.
func parseOpaqueDecimal(v value.Value) value.Value {
	if number, ok := value.ParseDecimal(v.Text()); ok {
		return number
	}
	if f, err := strconv.ParseFloat(v.Text(), 64); err == nil {
		return value.NewFloat(f)
	}
	return value.NewText(v.Text())
}

// convertToDynamicNumber converts a decimal to the float that a dynamically typed column would store for it. A decimal that is too
// large for a float to have a fraction is unchanged, since it would be stored as an integer.
func convertToDynamicNumber(v value.Value) value.Value {
	if v.Kind() == value.Decimal && math.Abs(v.Float()) < 1<<53 {
		return newFloatConversion(64)(v)
	}
	return v
}
