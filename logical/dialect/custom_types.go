package dialect

import (
	"fmt"
	"strings"

	"github.com/planlab/planlab/logical/value"
)

// CustomTypeRules defines the conversions of enums, JSON and times of day.
type CustomTypeRules struct {
	// EnumsCoerceToText converts an enum to text, and not text to the enum, where the two are mixed.
	EnumsCoerceToText bool
	// EnumsAreIndexedText compares two enums as text, and converts an enum to and from its 1-based index as a number.
	// Only sorting uses the order of the labels.
	EnumsAreIndexedText bool
	// JSONCoercesToText allows JSON as a text argument, and compares JSON with text as JSON.
	JSONCoercesToText bool
	// ScalarsCoerceToJSON compares JSON with text or a number as with a JSON scalar.
	ScalarsCoerceToJSON bool
	// TimesAreDurations allows a TIME from -838:59:59 to 838:59:59. Otherwise the range is 00:00:00 to 24:00:00.
	TimesAreDurations bool
	// BitResultsAreNumbers is true if a function that returns a BIT(n) argument returns it as an unsigned integer.
	BitResultsAreNumbers bool
}

const maxBitFieldLength = 64

// applyCustomParameter returns the type that name(n) declares, where name alone declares the custom type t.
func (d *Dialect) applyCustomParameter(t value.Type, name string, n int) (value.Type, error) {
	switch t.Class() {
	case value.TimeOfDay:
		if n > 6 && !d.ClampsFractionDigits {
			return t, fmt.Errorf("%s(%d) is out of range: the precision is 0 to 6", name, n)
		}
		return t.WithFractionDigits(min(n, 6)), nil
	case value.BitField:
		if n < 1 || n > maxBitFieldLength {
			return t, fmt.Errorf("%s(%d) is out of range: the length is 1 to %d", name, n, maxBitFieldLength)
		}
		return value.BitFieldType(n), nil
	case value.BitString:
		if d.EnforcesLength {
			t.Length = int32(n)
		}
		return t, nil
	default:
		return t, nil
	}
}

// formatCustomTypeName is TypeName for a type that has a value.CustomType.
func (d *Dialect) formatCustomTypeName(t value.Type) string {
	switch class := t.Class(); {
	case class == value.Collated:
		return d.TypeName(t.WithCollation(nil)) + " COLLATE " + t.Custom.Name
	case d.DynamicTyping:
		return d.TypeName(value.TextType)
	case class == value.Opaque || class == value.Enum && t.Custom.Name != "":
		return t.Custom.Name
	case class == value.Enum:
		labels := make([]string, len(t.Custom.Labels))
		for i, label := range t.Custom.Labels {
			labels[i] = d.QuoteText(label)
		}
		if t.Custom.IsSet {
			return "SET(" + strings.Join(labels, ", ") + ")"
		}
		return "ENUM(" + strings.Join(labels, ", ") + ")"
	case class == value.BitString && d.EnforcesLength && !t.FixedLength && t.Length > 0:
		return fmt.Sprintf("VARBIT(%d)", t.Length)
	case class == value.BitString && d.EnforcesLength && !t.FixedLength:
		return "VARBIT"
	default:
		return strings.ToUpper(t.String())
	}
}
