package fn

import (
	"fmt"
	"math"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

var (
	intervalProduct = defineScalar("*.interval", listParams(interval, number), interval, func(s *callSite, a []value.Value) value.Value {
		return value.NewInterval(multiplySpan(s.Dialect, a[0].Span(), a[1]))
	}).withOptions(markNullOnlyOnNullInput).withPrinter(func(d *dialect.Dialect, _ *logical.Call, args []string) string {
		if unit, ok := strings.CutPrefix(args[0], "INTERVAL 1 "); ok && d.IntervalExpressions {
			return "INTERVAL " + args[1] + " " + unit
		}
		return "(" + args[0] + " * " + args[1] + ")"
	})

	intervalQuotient = defineScalar("/.interval", listParams(interval, number), interval, func(s *callSite, a []value.Value) value.Value {
		return value.NewInterval(divideSpan(s.Dialect, a[0].Span(), a[1]))
	}).withOptions(markInfix, markNullOnlyOnNullInput)
)

func init() {
	defineScalar("age", listParams(anyType, anyType), interval, func(s *callSite, a []value.Value) value.Value {
		if a[0].Kind() == value.Instant {
			s.deferToEngine("the age between two instants")
		}
		return value.NewInterval(computeAge(a[0].ToLocal(s.Zone), a[1].ToLocal(s.Zone)))
	}).withOptions(markNullOnlyOnNullInput, withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
		args[0], args[1] = coerceToTime(d, args[0]), coerceToTime(d, args[1])
		unifyTypes(d, args)
		return interval
	}))
}

// normalizeSpan carries each 24 hours of span to a day, if d's intervals do not distinguish them.
func normalizeSpan(d *dialect.Dialect, span value.Span) value.Span {
	if d.HoursCarryToDays {
		total := span.Days*value.MicrosPerDay + span.Micros
		span.Days, span.Micros = total/value.MicrosPerDay, total%value.MicrosPerDay
	}
	return span
}

// checkScaledSpan aborts if span times factor may overflow.
func checkScaledSpan(span value.Span, factor float64) {
	days := math.Abs(float64(span.Months))*30 + math.Abs(float64(span.Days))
	if micros := (days*value.MicrosPerDay + math.Abs(float64(span.Micros))) * math.Abs(factor); !(micros <= 1<<62) {
		throwUnmodelled("scaling the interval %s by %v", span, factor)
	}
}

func multiplySpan(d *dialect.Dialect, span value.Span, factor value.Value) value.Span {
	times := factor.Float()
	checkScaledSpan(span, times)
	switch {
	case factor.IsInt(): // a float64 would round a count past 2^53
		return value.Span{}.AddMultiple(span, factor.Int())
	case times == math.Trunc(times):
		return value.Span{}.AddMultiple(span, int64(times))
	default:
		return scaleSpan(d, span, func(part float64) float64 { return part * times })
	}
}

func divideSpan(d *dialect.Dialect, span value.Span, divisor value.Value) value.Span {
	checkScaledSpan(span, 1/divisor.Float())
	return scaleSpan(d, span, func(part float64) float64 { return part / divisor.Float() })
}

// scaleSpan applies scale to each part of span, and distributes the fractions by d's rules.
func scaleSpan(d *dialect.Dialect, span value.Span, scale func(float64) float64) value.Span {
	months, days, micros := scale(float64(span.Months)), scale(float64(span.Days)), scale(float64(span.Micros))
	switch {
	case d.IntervalFractionsCascade:
		return cascadeFractions(months, days, micros)
	case d.HoursCarryToDays:
		days, micros = 0, scale(float64(span.Days*value.MicrosPerDay+span.Micros))
	}
	// Engines round a fraction differently. An error of a few units in the last place is not a fraction.
	if months != math.Trunc(months) || days != math.Trunc(days) || math.Abs(micros-math.Round(micros)) > math.Abs(micros)*0x1p-50 &&
		!d.HoursCarryToDays {
		throwUnmodelled("a fraction of the interval %s", span)
	}
	return value.Span{Months: int64(months), Days: int64(days), Micros: int64(math.Round(micros))}
}

// cascadeFractions converts the fraction of months to days, at 30 a month, and the fraction of days to time, as PostgreSQL does.
func cascadeFractions(months, days, micros float64) value.Span {
	const secondsPerDay = 86400
	roundToMicros := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	wholeMonths, monthFraction := math.Modf(months)
	wholeDays, dayFraction := math.Modf(days)
	carriedDays, carriedFraction := math.Modf(roundToMicros(monthFraction * 30))
	seconds := roundToMicros((dayFraction + carriedFraction) * secondsPerDay)
	extraDays := math.Trunc(seconds / secondsPerDay)
	seconds -= extraDays * secondsPerDay
	return value.Span{
		Months: int64(wholeMonths), Days: int64(wholeDays + carriedDays + extraDays), Micros: int64(math.RoundToEven(micros + seconds*1e6)),
	}
}

// computeAge subtracts each calendar field of start from end's. It borrows days from the month of the earlier time.
func computeAge(end, start value.Value) value.Span {
	if end.Micros() < start.Micros() {
		return value.Span{}.AddMultiple(computeAge(start, end), -1)
	}
	months, rest := getMonthIndex(end.Time())-getMonthIndex(start.Time()), getMicrosIntoMonth(end)-getMicrosIntoMonth(start)
	if rest < 0 {
		months--
		rest += int64(countDaysInMonth(start.Time().Year(), start.Time().Month())) * value.MicrosPerDay
	}
	return value.Span{Months: months, Days: rest / value.MicrosPerDay, Micros: rest % value.MicrosPerDay}
}

// formatSpan returns span as d casts it to text, as in "1 year 2 mons 3 days 04:05:06.5".
func formatSpan(d *dialect.Dialect, span value.Span) string {
	if d.IntervalMonthUnit == "" || min(span.Months, span.Days, span.Micros) < 0 {
		throwUnmodelled("a cast of the interval %s to text in the %s dialect", span, d.Name)
	}
	var parts []string
	units := []string{"year", d.IntervalMonthUnit, "day"}
	for i, count := range []int64{span.Months / 12, span.Months % 12, span.Days} {
		if count == 1 {
			parts = append(parts, "1 "+units[i])
		} else if count > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", count, units[i]))
		}
	}
	if span.Micros != 0 || parts == nil {
		seconds := span.Micros / value.MicrosPerSecond
		clock := fmt.Sprintf("%02d:%02d:%02d.%06d", seconds/3600, seconds/60%60, seconds%60, span.Micros%value.MicrosPerSecond)
		parts = append(parts, strings.TrimSuffix(strings.TrimRight(clock, "0"), "."))
	}
	return strings.Join(parts, " ")
}
