package value

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"uuid"
)

// The modelled types of kind Keyed, and MySQL's YEAR.
var (
	UUIDType = KeyedType(CustomType{Class: UUID, Name: "uuid", Model: Bytewise, IsDeterministic: true, Normalize: normalizeUUID})
	// TimeType is a time of day. In MySQL it is also a signed duration. Its values compare as their TimeMicros.
	TimeType = KeyedType(CustomType{Class: TimeOfDay, Name: "time", Model: &Collation{SortKey: computeTimeKey}})
	// BitStringType is a string of the digits 0 and 1.
	BitStringType = KeyedType(CustomType{
		Class: BitString, Name: "bit", Model: Bytewise, IsDeterministic: true,
		Normalize: func(text string) (string, bool) { return text, strings.Trim(text, "01") == "" },
	})
	YearType = Type{Kind: Int, Bits: 16, Unsigned: true, Custom: Intern(CustomType{Class: Year, Name: "year", IsDeterministic: true})}
)

var bitField = Intern(CustomType{Class: BitField, Name: "bit", IsDeterministic: true})

// BitFieldType returns MySQL's BIT(length), an unsigned integer of 1 to 64 bits.
func BitFieldType(length int) Type {
	t := UnsignedType(32)
	if length > 32 {
		t = UnsignedType(64)
	}
	t.Custom, t.FixedLength, t.Length = bitField, true, int32(length)
	return t
}

var uuidPattern = regexp.MustCompile(`^(?:[[:xdigit:]]{4}-?){7}[[:xdigit:]]{4}$`)

// normalizeUUID accepts 32 hexadecimal digits, with optional braces and an optional hyphen after each group of four.
func normalizeUUID(text string) (string, bool) {
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		text = text[1 : len(text)-1]
	}
	if !uuidPattern.MatchString(text) {
		return "", false
	}
	id, err := uuid.Parse(strings.ReplaceAll(text, "-", ""))
	return id.String(), err == nil
}

// NewTimeOfDay returns the value of TimeType that is micros after midnight. Its text has no trailing zeros in the fraction.
func NewTimeOfDay(micros int64) Value {
	sign := ""
	if micros < 0 {
		sign, micros = "-", -micros
	}
	text := fmt.Sprintf("%s%02d:%02d:%02d", sign, micros/MicrosPerHour, micros/MicrosPerMinute%60, micros/MicrosPerSecond%60)
	if fraction := micros % MicrosPerSecond; fraction != 0 {
		text += strings.TrimRight(fmt.Sprintf(".%06d", fraction), "0")
	}
	return TimeType.NewValue(text)
}

// TimeMicros returns the microseconds after midnight of a value of TimeType.
func (v Value) TimeMicros() int64 { return parseTimeMicros(v.Text()) }

// parseTimeMicros parses valid text of the form [-]H:MM:SS[.FFFFFF].
func parseTimeMicros(text string) int64 {
	text, isNegative := strings.CutPrefix(text, "-")
	clock, fraction, _ := strings.Cut(text, ".")
	var seconds int64
	for field := range strings.SplitSeq(clock, ":") {
		n, _ := strconv.ParseInt(field, 10, 64)
		seconds = seconds*60 + n
	}
	micros, _ := strconv.ParseInt((fraction + "000000")[:6], 10, 64)
	micros += seconds * MicrosPerSecond
	if isNegative {
		return -micros
	}
	return micros
}

// computeTimeKey offsets the time so that every key has the same number of digits.
func computeTimeKey(text string) string { return strconv.FormatInt(parseTimeMicros(text)+2e15, 10) }
