package value

import (
	"regexp"
	"strconv"
	"strings"
)

var spanUnits = map[string]Span{
	"year": {Months: 12}, "yr": {Months: 12}, "y": {Months: 12}, "quarter": {Months: 3},
	"month": {Months: 1}, "mon": {Months: 1}, "week": {Days: 7}, "day": {Days: 1}, "d": {Days: 1},
	"hour": {Micros: MicrosPerHour}, "hr": {Micros: MicrosPerHour}, "h": {Micros: MicrosPerHour},
	"minute": {Micros: MicrosPerMinute}, "min": {Micros: MicrosPerMinute},
	"second": {Micros: MicrosPerSecond}, "sec": {Micros: MicrosPerSecond},
	"millisecond": {Micros: 1000}, "microsecond": {Micros: 1},
}

// LookupSpanUnit returns the length of a unit such as "day" or "HOURS".
func LookupSpanUnit(name string) (Span, bool) {
	unit, ok := spanUnits[strings.TrimSuffix(strings.ToLower(name), "s")]
	return unit, ok
}

var spanComponentPattern = regexp.MustCompile(`^\s*(?:([+-]?)(\d{1,9}):(\d\d?)(?::(\d\d?(?:\.\d+)?))?|([+-]?\d{1,12}(?:\.\d+)?)\s*([A-Za-z]+))`)

// ParseSpan parses quantities with units, as in "1 day 2 hours", and a time component, as in "3 days 04:05:06".
func ParseSpan(s string) (Span, bool) {
	var total Span
	s = strings.TrimSpace(s)
	for first := true; first || s != ""; first = false {
		m := spanComponentPattern.FindStringSubmatch(s)
		if m == nil {
			return Span{}, false
		}
		s = s[len(m[0]):]
		amounts := [][2]string{{m[5], m[6]}}
		if m[2] != "" {
			amounts = [][2]string{{m[1] + m[2], "hour"}, {m[1] + m[3], "minute"}, {m[1] + "0" + m[4], "second"}}
		}
		for _, amount := range amounts {
			part, ok := parseSpanComponent(amount[0], amount[1])
			if !ok {
				return Span{}, false
			}
			total = total.AddMultiple(part, 1)
		}
	}
	return total, true
}

func parseSpanComponent(amount, unitName string) (Span, bool) {
	unit, known := LookupSpanUnit(unitName)
	if n, err := strconv.ParseInt(amount, 10, 64); err == nil {
		_, fits := MulInts(n, unit.TotalMicros())
		return Span{}.AddMultiple(unit, n), known && fits
	}
	n, _ := ParseDecimal(amount)
	micros, _, fits := Rescale(MulDecimals(n, NewInt(unit.Micros)), 0, HalfUp).Unscaled()
	return Span{Micros: micros}, fits && unit.Micros > 0 // engines differ on a fraction of a day or month
}
