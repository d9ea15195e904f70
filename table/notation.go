package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// textNotation is a text format for the values of a type.
type textNotation uint8

const (
	boolNotation textNotation = iota
	pointNotation
	commaNotation
	floatNotation
	yearFirstNotation
	dayFirstNotation
	monthFirstNotation
	notationCount
)

var (
	// No number starts with a zero or a plus, or has blanks around it: such a cell is a code, and stays text.
	numberPatterns = [...]*regexp.Regexp{
		pointNotation: regexp.MustCompile(`^-?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$`),
		commaNotation: regexp.MustCompile(`^-?(0|[1-9]\d*|[1-9]\d{0,2}([. \x{a0}\x{202f}]\d{3})+)(,\d+)?$`),
		floatNotation: regexp.MustCompile(`^(-?(0|[1-9]\d*)(\.\d+)?|-?\d([.,]\d+[eE][+-]?|[eE][+-])\d+|NaN|-?(inf|Inf|Infinity))$`),
	}
	groupMarks = [...]*strings.Replacer{
		pointNotation: strings.NewReplacer(",", ""),
		commaNotation: strings.NewReplacer(".", "", " ", "", "\u00a0", "", "\u202f", "", ",", "."),
	}
	// datePrefix matches the start of every date in dateLayouts, and is much cheaper than trying each.
	datePrefix = regexp.MustCompile(`^(\d{1,4}[-./] ?\d|\d\d?[- ]+[A-Za-z]{3,9}[- ]+\d|[A-Za-z]{3,9} +\d\d?,? +\d)`)
	// excessFraction matches the digits past the nanoseconds, which time.Parse would drop.
	excessFraction = regexp.MustCompile(`[.,]\d{10}`)
	numberWithUnit = regexp.MustCompile(`^-?\p{Sc} ?-?\d[\d.,]*$|^-?\d[\d.,]*[ \x{a0}]?[\p{Sc}%]$`)
	twoDigitYear   = regexp.MustCompile(`^\d\d?[-./](\d\d?|[A-Za-z]{3})[-./]\d\d( |$)`)
)

// dateLayouts are the date layouts of each format, in Go's notation. A month in words is taken with any order of the others.
// None has a two-digit year, whose century would be a guess.
var dateLayouts = map[textNotation][]string{
	yearFirstNotation:  {"2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "2-Jan-2006"},
	dayFirstNotation:   {"2/1/2006", "2.1.2006", "2-1-2006", "2. 1. 2006"},
	monthFirstNotation: {"1/2/2006", "1-2-2006"},
}

var clockLayouts = []string{"", " 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", "T15:04:05"}

// parsePlainNumber reads the commonest numbers, such as -12 and 3.25, with no regular expression.
func parsePlainNumber(s string) (value.Value, bool) {
	digits := strings.TrimPrefix(s, "-")
	n, point := int64(0), -1
	for i := range len(digits) {
		switch c := digits[i]; {
		case c-'0' <= 9 && (i != 1 || digits[0] != '0'):
			n = 10*n + int64(c-'0')
		case c == '.' && point < 0 && i > 0 && i < len(digits)-1:
			point = i
		default:
			return value.Value{}, false
		}
	}
	if len(digits) < len(s) {
		n = -n
	}
	if point < 0 {
		return value.NewInt(n), digits != "" && len(digits) <= 18 && s != "-0"
	}
	return value.NewDecimal(n, min(len(digits)-point-1, 18)), len(digits) <= 19
}

// exactFloatDigits is the number of significant digits that every float64 preserves.
const exactFloatDigits = 15

// extractDigits returns the significant digits of a decimal or scientific number, without trailing zeros.
func extractDigits(number string) string {
	if end := strings.IndexAny(number, "eE"); end >= 0 {
		number = number[:end]
	}
	return strings.Trim(strings.Replace(number, ".", "", 1), "-0")
}

// parseFloat reads a decimal or scientific number, NaN or an infinity as a float of a bit size. It fails if that
// loses a digit: the text must be the float's shortest form, or the float rounded to the text's number of digits.
func parseFloat(text string, bits int) (value.Value, bool) {
	f, err := strconv.ParseFloat(text, bits)
	result := value.NewFloat(f)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) || bits == 64 && len(text) <= exactFloatDigits && math.Abs(f) > 1e-300 {
		return result, err == nil
	}
	digits := extractDigits(text)
	if !strings.ContainsAny(text, ".eE") && math.Abs(f) >= 1<<24 { // the trailing zeros of an integer are significant
		return result, strconv.FormatFloat(f, 'f', 0, 64) == text
	}
	return result, digits == extractDigits(strconv.FormatFloat(f, 'e', -1, bits)) ||
		digits == extractDigits(strconv.FormatFloat(f, 'e', len(digits)-1, 64))
}

func (s textNotation) parse(text string) (value.Value, bool) {
	switch s {
	case boolNotation:
		return value.NewBool(strings.EqualFold(text, "true")), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	case pointNotation, commaNotation:
		if v, ok := parsePlainNumber(text); ok && (s == pointNotation || v.IsInt()) {
			return v, true
		}
		if !numberPatterns[s].MatchString(text) || text == "-0" {
			return value.Value{}, false
		}
		plain := groupMarks[s].Replace(text)
		if n, err := strconv.ParseInt(plain, 10, 64); err == nil {
			return value.NewInt(n), true
		}
		return value.ParseDecimal(plain)
	case floatNotation:
		if !numberPatterns[s].MatchString(text) {
			return value.Value{}, false
		}
		return parseFloat(strings.Replace(text, ",", ".", 1), 64)
	default:
		return s.parseTime(text)
	}
}

func (s textNotation) parseTime(text string) (value.Value, bool) {
	if v, ok := value.ParseDateTime(text); ok {
		return v, s == yearFirstNotation
	}
	if !datePrefix.MatchString(text) || excessFraction.MatchString(text) {
		return value.Value{}, false
	}
	for _, date := range dateLayouts[s] {
		for _, clock := range clockLayouts {
			if t, err := time.Parse(date+clock, text); err == nil && clock == "" {
				return value.DateOf(t), true
			} else if err == nil {
				return value.TimestampOf(t), true
			}
		}
	}
	return value.Value{}, false
}

// isTypedText reports whether type inference could read text as a boolean, a number or a time.
func isTypedText(text string) bool {
	// Every text cell that is written comes here, so cheap tests select the spellings to try.
	var candidates []textNotation
	switch {
	case numberBytes.containsAll(text):
		candidates = []textNotation{pointNotation, commaNotation, floatNotation, yearFirstNotation, dayFirstNotation, monthFirstNotation}
	case len(text) <= len("false") && strings.ContainsAny(text, "eE"):
		candidates = []textNotation{boolNotation}
	case strings.HasSuffix(text, "nf") || isNonFiniteLiteral(text):
		candidates = []textNotation{floatNotation}
	case hasYearField(text):
		candidates = []textNotation{yearFirstNotation, dayFirstNotation, monthFirstNotation}
	}
	return slices.ContainsFunc(candidates, func(s textNotation) bool {
		_, ok := s.parse(text)
		return ok
	})
}

// isNonISODate reports whether text is a date in a format that only a CSV file's inference reads.
func isNonISODate(text string) bool {
	_, isISO := value.ParseDateTime(text)
	return !isISO && slices.ContainsFunc([]textNotation{yearFirstNotation, dayFirstNotation, monthFirstNotation}, func(s textNotation) bool {
		_, ok := s.parseTime(text)
		return ok
	})
}

// hasYearField reports whether text has four digits at its start or after a date's separator.
func hasYearField(text string) bool {
	digitCount := 0
	for i := range len(text) {
		if digitCount++; text[i]-'0' > 9 {
			digitCount = 0
		}
		if digitCount == 4 && (i == 3 || strings.Contains("-./ ", text[i-4:i-3])) {
			return true
		}
	}
	return false
}

func isDigits(text string) bool { return text != "" && digitBytes.containsAll(text) }

// byteSet is a set of bytes that is built once, where strings.Trim and strings.ContainsAny build one for each call.
type byteSet [256]bool

var (
	digitBytes  = newByteSet("0123456789")
	numberBytes = newByteSet("0123456789.,-+eE \u00a0\u202f")
)

func newByteSet(members string) *byteSet {
	var set byteSet
	for _, b := range []byte(members) {
		set[b] = true
	}
	return &set
}

func (s *byteSet) containsAll(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(b byte) bool { return !s[b] })
}

func (s *byteSet) containsAny(text string) bool {
	return slices.ContainsFunc([]byte(text), func(b byte) bool { return s[b] })
}

// timeTypeInference finds the narrowest type that holds the dates, timestamps and instants of a column.
type timeTypeInference struct {
	kind     value.Kind
	hasNanos bool
	// hasSkippedTime is true if a local time does not exist in the session's time zone.
	hasSkippedTime bool
}

// addText adds a value that was read from text, in the dialect d.
func (i *timeTypeInference) addText(v value.Value, d *dialect.Dialect) {
	i.addValue(v)
	if d.TimestampsAreInstants && v.Kind() == value.Timestamp && !v.ToInstant(d.Zone).ToLocal(d.Zone).Equal(v) {
		i.hasSkippedTime = true
	}
}

// getTextType returns the type of times that were read from text. Where TIMESTAMP is an instant, as in Spark,
// times with no offset are instants too, unless the conversion would change one.
func (i *timeTypeInference) getTextType(d *dialect.Dialect) value.Type {
	t := i.getType()
	if d.TimestampsAreInstants && t.Kind == value.Timestamp && !i.hasSkippedTime {
		t.Kind = value.Instant
	}
	return t
}

func (i *timeTypeInference) addValue(v value.Value) {
	if i.kind != value.Instant && (v.Kind() != value.Date || i.kind == value.Null) {
		i.kind = v.Kind()
	}
	i.hasNanos = i.hasNanos || v.Nanos() != 0
}

func (i *timeTypeInference) getType() value.Type {
	if i.hasNanos {
		return value.Type{Kind: i.kind}.WithFractionDigits(9)
	}
	return value.Type{Kind: i.kind}
}

// widenTime converts a date to a Timestamp, or a date or a timestamp to an Instant in zone, if kind requires it.
func widenTime(v value.Value, kind value.Kind, zone *time.Location) value.Value {
	switch {
	case kind == value.Instant:
		return v.ToInstant(zone)
	case kind == value.Timestamp && v.Kind() == value.Date:
		return value.NewTimestamp(v.Micros())
	default:
		return v
	}
}
