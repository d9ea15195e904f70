package value

import (
	"strings"
	"sync"
	"time"
)

// ParseDateTime parses "2024-03-01", optionally followed by a time of day and an offset or a zone's name.
// Month, day and hour may have one digit. The result is a Date if there is no time, an Instant if there
// is an offset or a zone, and otherwise a Timestamp. A nonzero digit past the nanoseconds is a failure.
func ParseDateTime(s string) (Value, bool) {
	local, zone, ok := ParseLocalTime(s)
	if zone != nil {
		return local.ToInstant(zone), ok
	}
	return local, ok
}

// ParseLocalTime is ParseDateTime that returns the Date or Timestamp as written, and its zone or nil.
func ParseLocalTime(s string) (local Value, zone *time.Location, ok bool) {
	r := digitReader{rest: s}
	year, month, day := r.readNumber("", 4, 4), r.readNumber("-", 1, 2), r.readNumber("-", 1, 2)
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if r.failed || int(t.Month()) != month || t.Day() != day {
		return Value{}, nil, false
	}
	if r.rest == "" {
		return DateOf(t), nil, true
	}
	if !r.skipPrefix("T") && !r.skipPrefix(" ") {
		return Value{}, nil, false
	}
	local = TimestampOf(t.Add(r.readTimeOfDay()))
	if r.rest == "" || r.failed {
		return local, nil, !r.failed
	}
	r.skipPrefix(" ")
	zone, ok = ParseZone(r.rest)
	return local, zone, ok
}

// zoneCache maps each valid argument of ParseZone to its *time.Location, since loading one reads a file.
var zoneCache sync.Map

// ParseZone parses "Z", "UTC", "GMT", a region such as "Europe/Paris", or an offset east of UTC such as "+02" or "-05:30".
func ParseZone(name string) (*time.Location, bool) {
	if name == "Z" || name == "UTC" || name == "GMT" || name == "+00" {
		return time.UTC, true
	}
	if zone, cached := zoneCache.Load(name); cached {
		return zone.(*time.Location), true
	}
	r := digitReader{rest: name}
	zone := time.FixedZone(name, r.readOffsetSeconds())
	if r.failed || r.rest != "" {
		if !strings.Contains(name, "/") {
			return nil, false
		}
		region, err := time.LoadLocation(name)
		if err != nil {
			return nil, false
		}
		zone = region
	}
	zoneCache.Store(name, zone)
	return zone, true
}

type digitReader struct {
	rest   string
	failed bool
}

func (r *digitReader) skipPrefix(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *digitReader) readNumber(prefix string, minDigits, maxDigits int) int {
	r.failed = !r.skipPrefix(prefix) || r.failed
	n, digits := 0, 0
	for ; digits < min(maxDigits, len(r.rest)) && r.rest[digits]-'0' <= 9; digits++ {
		n = 10*n + int(r.rest[digits]-'0')
	}
	r.rest = r.rest[digits:]
	r.failed = r.failed || digits < minDigits
	return n
}

func (r *digitReader) readTimeOfDay() time.Duration {
	hour, minute, second := r.readNumber("", 1, 2), r.readNumber(":", 1, 2), 0
	if r.skipPrefix(":") {
		second = r.readNumber("", 1, 2)
	}
	r.failed = r.failed || hour > 23 || minute > 59 || second > 59
	elapsed := time.Duration((hour*60+minute)*60+second) * time.Second
	if r.skipPrefix(".") {
		before := len(r.rest)
		fraction := int64(r.readNumber("", 0, 9))
		elapsed += time.Duration(fraction * powersOfTen[9-(before-len(r.rest))])
		r.rest = strings.TrimLeft(r.rest, "0")
	}
	return elapsed
}

func (r *digitReader) readOffsetSeconds() int {
	sign, prefix := 1, "+"
	if r.skipPrefix("-") {
		sign, prefix = -1, ""
	}
	hours := r.readNumber(prefix, 1, 2)
	r.skipPrefix(":")
	minutes, seconds := r.readNumber("", 0, 2), 0
	if r.skipPrefix(":") {
		seconds = r.readNumber("", 2, 2)
	}
	r.failed = r.failed || hours > 23 || minutes > 59 || seconds > 59
	return sign * ((hours*60+minutes)*60 + seconds)
}
