package dialect

import (
	"time"

	"github.com/planlab/planlab/logical/value"
)

// Times holds the rules for converting, rounding and printing instants and local timestamps.
type Times struct {
	// DefaultTimestamp is the type of a TIMESTAMP literal, and of text or a date that is used as a timestamp.
	DefaultTimestamp value.Type
	// TimestampsAreInstants makes timestamp functions work on instants, which also cast to and from epoch seconds.
	TimestampsAreInstants bool
	// LacksLocalTimestamps is true if the engine has only instants.
	LacksLocalTimestamps bool
	// ComputesInLocalTime converts a stored instant to local time in any expression that is not a comparison of two instants.
	ComputesInLocalTime bool
	// PrefersLaterInstant resolves a local time in a repeated hour to its second occurrence.
	PrefersLaterInstant bool
	// AdditionKeepsOffset resolves it to the operand's offset instead, when days or months are added.
	AdditionKeepsOffset bool
	// HourTruncationLosesOffset resolves the start of a repeated hour like any other local time, and not to the operand's offset.
	HourTruncationLosesOffset bool
	// HoursCarryToDays adds each 24 hours of an interval as one calendar day.
	HoursCarryToDays bool
	// DatesTruncateToInstants makes date_trunc of a date an instant.
	DatesTruncateToInstants bool
	InstantDifference       InstantDifference
	// ConvertsOffsets moves text with an offset to the session's zone when it is cast to a local timestamp.
	// Otherwise the offset is ignored.
	ConvertsOffsets bool
	// PrintsOffset ends an instant's text with its offset. PadsFraction prints all of a type's fraction digits.
	PrintsOffset, PadsFraction bool
	// MaxFractionDigits is the finest precision of a local timestamp, and MaxInstantDigits of an instant.
	MaxFractionDigits, MaxInstantDigits int
	// RoundsFraction rounds a time to its type's digits, with ties away from RoundingEpoch. Otherwise it is truncated.
	RoundsFraction bool
	RoundingEpoch  int64
	// TextRounding reduces text to microseconds: value.Floor, value.HalfUp or value.HalfEven.
	TextRounding value.Rounding
	// LiteralsTakePrecision rounds a quoted literal to the digits of the timestamp that it is compared with.
	LiteralsTakePrecision bool
}

// InstantDifference selects how one instant is subtracted from another.
type InstantDifference uint8

// The modes of subtracting instants. They differ only across a change of offset.
const (
	// ElapsedTime is the absolute time between them.
	ElapsedTime InstantDifference = iota
	// LocalClockTime is the difference of their local times.
	LocalClockTime
	// CalendarDaysThenElapsed counts whole calendar days, and the remainder as absolute time.
	CalendarDaysThenElapsed
)

func getYearStartMicros(year int) int64 {
	return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
}

// ToInstant converts a date or a timestamp in the session's zone to an instant. It returns any other value unchanged.
func (d *Dialect) ToInstant(v value.Value) value.Value { return d.ToInstantIn(v, d.Zone) }

// ToInstantIn is like ToInstant, but uses zone instead of the session's zone.
func (d *Dialect) ToInstantIn(v value.Value, zone *time.Location) value.Value {
	earlier, later := v.ToInstants(zone)
	if d.PrefersLaterInstant {
		return later
	}
	return earlier
}

// HasFixedOffset reports whether the session's zone has kept one offset since 1970.
func (d *Dialect) HasFixedOffset() bool {
	_, nextTransition := time.Unix(0, 0).In(d.Zone).ZoneBounds()
	return nextTransition.IsZero()
}

// MaxDigits returns the most fraction digits that a type of kind Timestamp or Instant can have.
func (t *Times) MaxDigits(k value.Kind) int {
	if k == value.Instant {
		return t.MaxInstantDigits
	}
	return t.MaxFractionDigits
}
