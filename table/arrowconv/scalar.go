package arrowconv

import (
	"math"
	"time"
	"uuid"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/planlab/planlab/logical/value"
)

const nanosPerMicro = 1000

// SplitMicros converts a count of unit to microseconds and 0 to 999 nanoseconds. It saturates on overflow.
func SplitMicros(count int64, unit arrow.TimeUnit) (micros int64, nanos int) {
	switch unit {
	case arrow.Microsecond:
		return count, 0
	case arrow.Nanosecond:
		micros = value.FloorDiv(count, nanosPerMicro)
		return micros, int(count - micros*nanosPerMicro)
	}
	micros, fits := value.MulInts(count, int64(unit.Multiplier()/time.Microsecond))
	switch {
	case fits:
		return micros, 0
	case count < 0:
		return math.MinInt64, 0
	default:
		return math.MaxInt64, 0
	}
}

// convertSpan returns the interval of months, days and count times unit, or its text if that has a fraction of a microsecond.
func convertSpan(months, days, count int64, unit arrow.TimeUnit) value.Value {
	micros, nanos := SplitMicros(count, unit)
	if nanos == 0 {
		return value.NewInterval(value.Span{Months: months, Days: days, Micros: micros})
	}
	text := value.TrimTrailingZeros(value.NewDecimal(count, 9)).String() + " seconds"
	if months != 0 || days != 0 {
		text = value.Span{Months: months, Days: days}.String() + " " + text
	}
	return value.NewText(text)
}

// ConvertDuration returns the interval of count times unit, or its text if it has a fraction of a microsecond.
func ConvertDuration(count int64, unit arrow.TimeUnit) value.Value {
	return convertSpan(0, 0, count, unit)
}

// ConvertTimeOfDay returns the time that is count times unit after midnight, or its text if it has a fraction of a microsecond.
func ConvertTimeOfDay(count int64, unit arrow.TimeUnit) value.Value {
	micros, nanos := SplitMicros(count, unit)
	if nanos != 0 {
		return value.NewText(time.Unix(0, count).UTC().Format(time.TimeOnly + ".999999999"))
	}
	return value.NewTimeOfDay(micros)
}

// ConvertUUID returns the UUID of 16 bytes.
func ConvertUUID(bytes []byte) value.Value { return value.UUIDType.NewValue(uuid.UUID(bytes).String()) }

// ConvertFloat16 returns the exact value of a half-precision float.
func ConvertFloat16(f float16.Num) value.Value {
	const exponentMask, fractionMask = 0x7c00, 0x03ff
	number := float64(f.Float32())
	if f.Uint16()&exponentMask == 0 { // the library converts subnormal numbers wrongly
		number = math.Copysign(math.Ldexp(float64(f.Uint16()&fractionMask), -24), number)
	}
	return value.NewFloat(number)
}
