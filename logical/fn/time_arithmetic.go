package fn

import (
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

const maxCalendarDays = 3_000_000

// checkTimeRange returns v if it is in the years 1 to 9999, which all engines support, and otherwise aborts.
func checkTimeRange(v value.Value) value.Value {
	if v.Kind() == value.Date && max(v.Int(), -v.Int()) > maxCalendarDays || v.Time().Year() < 1 || v.Time().Year() > 9999 {
		return throwUnmodelled("a date outside the years 1 to 9999")
	}
	return v
}

func countDaysInMonth(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// AddSpan returns v plus span: an instant if v is one, and otherwise a timestamp.
// The day of the month is clamped to the last day of the resulting month.
func AddSpan(d *dialect.Dialect, v value.Value, span value.Span) value.Value {
	if max(span.Months, -span.Months, span.Days, -span.Days) > maxCalendarDays {
		return throwUnmodelled("an interval of %s", span)
	}
	if v.Kind() == value.Instant {
		return addSpanToInstant(d, v, span)
	}
	micros := v.Micros()
	if span.Months != 0 {
		t := v.Time()
		first := t.AddDate(0, int(span.Months), 1-t.Day())
		micros = first.AddDate(0, 0, min(t.Day(), countDaysInMonth(first.Year(), first.Month()))-1).UnixMicro()
	}
	return value.NewTime(value.Timestamp, micros+span.Days*value.MicrosPerDay+span.Micros, v.Nanos())
}

// addSpanToInstant adds months and days on the session's calendar, and the rest as elapsed time.
func addSpanToInstant(d *dialect.Dialect, v value.Value, span value.Span) value.Value {
	span = normalizeSpan(d, span)
	if span.Months != 0 || span.Days != 0 {
		local := AddSpan(d, v.ToLocal(d.Zone), value.Span{Months: span.Months, Days: span.Days})
		if d.AdditionKeepsOffset {
			v = resolveWithOffsetOf(d, local, v)
		} else {
			v = d.ToInstant(local)
		}
	}
	return value.NewTime(value.Instant, v.Micros()+span.Micros, v.Nanos())
}

// resolveWithOffsetOf returns the instant of a local time. In a repeated hour it is the one with the offset of reference.
func resolveWithOffsetOf(d *dialect.Dialect, local, reference value.Value) value.Value {
	earlier, later := local.ToInstants(d.Zone)
	if local.Micros()-later.Micros() == reference.ToLocal(d.Zone).Micros()-reference.Micros() {
		return later
	}
	return earlier
}

// subtractTimes returns end - start, in days and microseconds.
func subtractTimes(d *dialect.Dialect, end, start value.Value) value.Span {
	micros := end.ToLocal(d.Zone).Micros() - start.ToLocal(d.Zone).Micros()
	if (end.Kind() == value.Instant || start.Kind() == value.Instant) && d.InstantDifference != dialect.LocalClockTime {
		end, start = d.ToInstant(end), d.ToInstant(start)
		if d.InstantDifference == dialect.CalendarDaysThenElapsed {
			return subtractCalendarDays(d, end, start, micros/value.MicrosPerDay)
		}
		micros = end.Micros() - start.Micros()
	}
	return value.Span{Days: micros / value.MicrosPerDay, Micros: micros % value.MicrosPerDay}
}

// subtractCalendarDays returns end - start for instants whose local times differ by days whole days and a remainder.
func subtractCalendarDays(d *dialect.Dialect, end, start value.Value, days int64) value.Span {
	if end.Micros() < start.Micros() {
		return value.Span{}.AddMultiple(subtractCalendarDays(d, start, end, -days), -1)
	}
	return value.Span{Days: days, Micros: end.Micros() - AddSpan(d, start, value.Span{Days: days}).Micros()}
}

func truncateToDate(v value.Value) value.Value {
	return value.NewDate(value.FloorDiv(v.Micros(), value.MicrosPerDay))
}

// timeOverloads holds the entries of an operator for a time and an interval, a date and days, and two intervals.
type timeOverloads struct{ bySpan, byDays, spans *Scalar }

// timeOperators maps + and - to their overloads for times and intervals.
var timeOperators = map[string]timeOverloads{"+": defineTimeOperators("+", 1), "-": defineTimeOperators("-", -1)}

func defineTimeOperators(symbol string, sign int64) timeOverloads {
	bySpan := defineScalar(symbol+".time_interval", listParams(anyType, interval), timestamp,
		func(s *callSite, a []value.Value) value.Value {
			shifted := checkTimeRange(AddSpan(s.Dialect, convertTime(s.Dialect, a[0], s.resultType.Kind), value.Span{}.AddMultiple(a[1].Span(),
				sign)))
			if s.resultType.Kind == value.Date {
				return truncateToDate(shifted)
			}
			return shifted
		}).withOptions(markInfix, markNullOnlyOnNullInput, withTypeInference(inferTimePlusIntervalType))
	byDays := defineScalar(symbol+".date_days", listParams(date, integer), date, func(_ *callSite, a []value.Value) value.Value {
		return checkTimeRange(value.NewDate(a[0].Int() + sign*a[1].Int()))
	}).withOptions(markInfix, markNullOnlyOnNullInput)
	spans := defineScalar(symbol+".intervals", listParams(interval, interval), interval, func(_ *callSite, a []value.Value) value.Value {
		return value.NewInterval(a[0].Span().AddMultiple(a[1].Span(), sign))
	}).withOptions(markInfix, markNullOnlyOnNullInput)
	return timeOverloads{bySpan, byDays, spans}
}

// inferTimePlusIntervalType returns the type of a time plus or minus an interval.
func inferTimePlusIntervalType(d *dialect.Dialect, args []logical.Expr) value.Type {
	t := localizeType(d, args[0].Type())
	if t.Kind == value.Date {
		if d.DatePlusIntervalIsDate && hasOnlyDaysAndMonths(args[1]) {
			return date
		}
		t = d.DefaultTimestamp
	}
	switch {
	case !t.HasScale || t.Scale >= 6:
		return t
	case d.PadsFraction:
		return t.WithFractionDigits(max(t.FractionDigits(), countIntervalDigits(args[1])))
	default:
		return value.Type{Kind: t.Kind}
	}
}

// countIntervalDigits returns the maximum fraction digits of the interval constants in e, or 6 if that exceeds 3.
func countIntervalDigits(e logical.Expr) (digits int) {
	logical.ContainsExpr(e, func(e logical.Expr) bool {
		v, _ := logical.LiteralValue(e)
		digits = max(digits, value.TrimTrailingZeros(value.NewDecimal(v.Span().Micros, 6)).Scale())
		return false
	})
	if digits > 3 {
		return 6
	}
	return digits
}

// hasOnlyDaysAndMonths reports whether the interval expression e has no component smaller than a day.
func hasOnlyDaysAndMonths(e logical.Expr) bool {
	return !logical.ContainsExpr(e, func(e logical.Expr) bool {
		v, _ := logical.LiteralValue(e)
		_, isColumn := e.(*logical.Column)
		return v.Span().Micros != 0 || isColumn && e.Type().Kind == value.Interval
	})
}

var timeDifference = defineScalar("-.times", listParams(anyType, anyType), interval, func(s *callSite, a []value.Value) value.Value {
	if s.resultType.Kind == value.Int {
		return value.NewInt(a[0].Int() - a[1].Int())
	}
	return value.NewInterval(subtractTimes(s.Dialect, roundTime(s.Dialect, a[0], 6), roundTime(s.Dialect, a[1], 6)))
}).withOptions(markInfix, markNullOnlyOnNullInput, withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
	if args[0].Type().Kind == value.Date && args[1].Type().Kind == value.Date && !d.DateDifferenceIsInterval {
		return integer
	}
	return interval
}))

// coerceToTime coerces e to a date or a timestamp, unless it already has a time type.
func coerceToTime(d *dialect.Dialect, e logical.Expr) logical.Expr {
	if isTime(e.Type()) {
		return e
	}
	if v, ok := logical.LiteralValue(e); ok && d.DatesAreNumbers && v.Kind() == value.Text && len(v.Text()) <= len(time.DateOnly) {
		return Coerce(e, date)
	}
	if out := coerceArgument(d, e, value.Type{Kind: d.DefaultTimestamp.Kind}); out != nil {
		return out
	}
	throwBindError("expected a date or timestamp, got type %s", e.Type())
	return nil
}

// bindTimeArithmetic returns l op r if that is arithmetic on times or intervals, and otherwise nil.
func bindTimeArithmetic(d *dialect.Dialect, op string, l, r logical.Expr) logical.Expr {
	lk, rk := l.Type().Kind, r.Type().Kind
	shift, additive := timeOperators[op]
	switch {
	case op == "*" && lk == value.Interval:
		return intervalProduct.bindCall(d, l, r)
	case op == "/" && lk == value.Interval:
		return intervalQuotient.bindCall(d, l, r)
	case rk.IsTime() && lk == value.Text && !d.DatesAreNumbers && op == "-":
		return timeDifference.bindCall(d, Coerce(l, r.Type()), r)
	case shouldSwapTimeOperands(op, lk, rk):
		return bindTimeArithmetic(d, op, r, l)
	case !additive:
		return nil
	case lk == value.Interval:
		return shift.spans.bindCall(d, l, r)
	case rk == value.Interval:
		return shift.bySpan.bindCall(d, coerceToTime(d, l), r)
	case d.DatesAreNumbers || !isTime(l.Type()):
		return nil
	case lk == value.Date && (rk == value.Int || rk == value.Null):
		return shift.byDays.bindCall(d, l, r)
	case op == "+" && lk != value.Date && isUntypedLiteral(d, r):
		return shift.bySpan.bindCall(d, l, r)
	case op == "-" && isTime(r.Type()):
		return timeDifference.bindCall(d, l, r)
	case op == "-" && rk == value.Text:
		return timeDifference.bindCall(d, l, Coerce(r, l.Type()))
	default:
		return nil
	}
}

// shouldSwapTimeOperands reports whether op is commutative, and its operands are in the reverse of the modelled order.
func shouldSwapTimeOperands(op string, left, right value.Kind) bool {
	isReversed := left != right && (right == value.Date && left == value.Int || left == value.Interval)
	return op != "-" && op != "/" && isReversed || op == "*" && right == value.Interval
}

// BindInterval returns an interval of amount times a unit.
func BindInterval(d *dialect.Dialect, amount logical.Expr, unit value.Span) (logical.Expr, error) {
	return Bind(d, "*", &logical.Literal{Value: value.NewInterval(unit), DataType: interval}, amount)
}

// ToEpochMicros returns the microseconds from 1970-01-01 00:00:00 to e: on the local clock for a local timestamp, and otherwise in UTC.
func ToEpochMicros(d *dialect.Dialect, e logical.Expr) (logical.Expr, error) {
	if e.Type().Kind == value.Timestamp && !d.LacksLocalTimestamps {
		return Bind(d, "timestampdiff", logical.TextLiteral("microsecond"), localEpoch, e)
	}
	return Bind(d, "unix_micros", e)
}

// FromEpochMicros inverts ToEpochMicros for an argument of type t.
func FromEpochMicros(d *dialect.Dialect, micros logical.Expr, t value.Type) (logical.Expr, error) {
	if t.Kind != value.Timestamp || d.LacksLocalTimestamps {
		return Bind(d, "timestamp_micros", micros)
	}
	elapsed, err := BindInterval(d, micros, value.Span{Micros: 1})
	if err != nil {
		return nil, err
	}
	return Bind(d, "+", localEpoch, elapsed)
}

var localEpoch = &logical.Literal{Value: value.NewTimestamp(0), DataType: timestamp}
