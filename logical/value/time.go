package value

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Durations in microseconds.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
)

const (
	nanosPerMicro   = 1000
	timestampLayout = "2006-01-02 15:04:05.999999999"
)

// TotalMicros returns the span in microseconds, with 30-day months. Intervals compare by it.
func (s Span) TotalMicros() int64 { return (s.Months*30+s.Days)*MicrosPerDay + s.Micros }

// AddMultiple returns s + times*o.
func (s Span) AddMultiple(o Span, times int64) Span {
	return Span{s.Months + times*o.Months, s.Days + times*o.Days, s.Micros + times*o.Micros}
}

func (s Span) String() string {
	var parts []string
	if s.Months != 0 {
		parts = append(parts, fmt.Sprintf("%d months", s.Months))
	}
	if s.Days != 0 {
		parts = append(parts, fmt.Sprintf("%d days", s.Days))
	}
	if s.Micros != 0 || parts == nil {
		parts = append(parts, TrimTrailingZeros(NewDecimal(s.Micros, 6)).String()+" seconds")
	}
	return strings.Join(parts, " ")
}

// FloorDiv returns a/b rounded down, for a positive b.
func FloorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// IsTime reports whether the kind is Date, Timestamp or Instant.
func (k Kind) IsTime() bool { return k == Date || k == Timestamp || k == Instant }

// NewTime returns a Timestamp or an Instant that is micros, and 0 to 999 nanos, after 1970-01-01 00:00:00.
func NewTime(k Kind, micros int64, nanos int) Value {
	switch {
	case k == Instant && nanos == 0:
		return NewInstant(micros)
	case k == Instant:
		return newTagged(instantNanosTag+nanos, micros)
	case nanos == 0:
		return NewTimestamp(micros)
	default:
		return newTagged(timestampNanosTag+nanos, micros)
	}
}

// Micros returns a date, a timestamp or an instant as whole microseconds after 1970-01-01 00:00:00.
func (v Value) Micros() int64 {
	if v.Kind() == Date {
		return v.n * MicrosPerDay
	}
	return v.n
}

// Nanos returns the 0 to 999 nanoseconds by which a timestamp or an instant exceeds its Micros.
func (v Value) Nanos() int {
	switch t := v.tag(); {
	case t < uintptr(oneByteTagCount) || t >= uintptr(tagCount):
		return 0
	case t > uintptr(instantNanosTag):
		return int(t) - instantNanosTag
	default:
		return int(t) - timestampNanosTag
	}
}

// Time returns an instant in UTC, or the wall clock of a date or a timestamp labelled UTC.
func (v Value) Time() time.Time {
	micros := v.Micros()
	return time.Unix(micros/MicrosPerSecond, micros%MicrosPerSecond*nanosPerMicro+int64(v.Nanos())).UTC()
}

// TimestampOf returns t's wall clock, in t's own zone.
func TimestampOf(t time.Time) Value {
	_, offset := t.Zone()
	return NewTime(Timestamp, t.UnixMicro()+int64(offset)*MicrosPerSecond, t.Nanosecond()%nanosPerMicro)
}

// InstantOf returns t as an absolute time.
func InstantOf(t time.Time) Value {
	return NewTime(Instant, t.UnixMicro(), t.Nanosecond()%nanosPerMicro)
}

// DateOf returns t's date, in t's own zone.
func DateOf(t time.Time) Value { return NewDate(FloorDiv(TimestampOf(t).n, MicrosPerDay)) }

// ToLocal returns the timestamp that a clock in zone shows at an instant. It returns any other value unchanged.
func (v Value) ToLocal(zone *time.Location) Value {
	if v.Kind() != Instant {
		return v
	}
	return NewTime(Timestamp, v.n+getOffsetMicros(zone, v.n), v.Nanos())
}

// ToInstant returns the instant at which a clock in zone shows a date or a timestamp: the earlier
// one in a repeated hour. It returns any other value unchanged.
func (v Value) ToInstant(zone *time.Location) Value {
	earlier, _ := v.ToInstants(zone)
	return earlier
}

// ToInstants is ToInstant with both results, which differ only in a repeated hour.
// A local time that the zone skips is read with the offset in force before the transition.
func (v Value) ToInstants(zone *time.Location) (earlier, later Value) {
	if k := v.Kind(); k != Date && k != Timestamp {
		return v, v
	}
	local := v.Micros()
	before, after := getOffsetMicros(zone, local-MicrosPerDay), getOffsetMicros(zone, local+MicrosPerDay)
	switch {
	case before == after:
	case getOffsetMicros(zone, local-after) != after:
		after = before
	case getOffsetMicros(zone, local-before) != before:
		before = after
	}
	return NewTime(Instant, local-before, v.Nanos()), NewTime(Instant, local-after, v.Nanos())
}

// getOffsetMicros returns zone's offset from UTC at an instant.
func getOffsetMicros(zone *time.Location, micros int64) int64 {
	if zone == time.UTC {
		return 0
	}
	_, seconds := time.UnixMicro(micros).In(zone).Zone()
	return int64(seconds) * MicrosPerSecond
}

// ForDisplay returns v, for printing only, with each instant in it as its local time in zone. An instant
// in a repeated hour becomes text with its offset, so distinct instants have distinct text.
func (v Value) ForDisplay(zone *time.Location) Value {
	switch k := v.Kind(); {
	case zone == time.UTC:
		return v
	case k == Instant:
		local := v.ToLocal(zone)
		if earlier, later := local.ToInstants(zone); !earlier.Equal(later) {
			return NewText(v.Time().In(zone).Format(timestampLayout + "-07:00"))
		}
		return local
	case k >= Array:
		return NewList(k, Row(v.Items()).ForDisplay(zone))
	default:
		return v
	}
}

// ForDisplay applies Value.ForDisplay to each value. It does not change r.
func (r Row) ForDisplay(zone *time.Location) Row {
	if zone == time.UTC {
		return r
	}
	out := slices.Clone(r)
	for i, v := range out {
		out[i] = v.ForDisplay(zone)
	}
	return out
}
