package fn

import (
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// defineExtractField registers a field of EXTRACT as the internal function "#" + id.
func defineExtractField(id string, param, returnType value.Type, getField func(*callSite, value.Value) value.Value) {
	f := defineScalar("#"+id, listParams(param), returnType, func(s *callSite, a []value.Value) value.Value {
		switch v := getField(s, a[0]); {
		case s.resultType.Kind == value.Decimal && v.IsInt():
			return value.NewDecimal(v.Int(), 0)
		case s.resultType.Kind == value.Float:
			return value.NewFloat(v.Float())
		default:
			return v
		}
	}).withOptions(markNullOnlyOnNullInput, withTypeInference(func(d *dialect.Dialect, _ []logical.Expr) value.Type {
		switch {
		case d.Decimals == dialect.Unbounded:
			return number
		case returnType == countType && (d.WideInts || d.WideCounts):
			return integer
		default:
			return returnType
		}
	})).withPrinter(func(d *dialect.Dialect, call *logical.Call, args []string) string {
		field := strings.TrimPrefix(call.Fn.(*Scalar).NameInDialect(d), "#")
		return "EXTRACT(" + strings.ToUpper(field) + " FROM " + args[0] + ")"
	})
	f.traits.Name = getDefaultName(id)
}

func getConstantUnit(e logical.Expr) string {
	v, ok := logical.LiteralValue(logical.StripImplicitCasts(e))
	if !ok || v.Kind() != value.Text {
		throwBindError("the unit must be a constant")
	}
	return strings.ToLower(v.Text())
}

func bindExtract(d *dialect.Dialect, a []logical.Expr) logical.Expr {
	field := getConstantUnit(a[0])
	if !getIndex(d).scalars.hasName("#" + field) {
		field = strings.TrimSuffix(field, "s")
		if !getIndex(d).scalars.hasName("#" + field) {
			throwBindError("field %s is not supported in the %s dialect", field, d.Name)
		}
	}
	return bindByName(d, "#"+field, a[1])
}

func getMicrosIntoMinute(v value.Value) int64 {
	return v.Micros() - value.FloorDiv(v.Micros(), value.MicrosPerMinute)*value.MicrosPerMinute
}

func init() {
	defineCalendarField := func(id string, getValue func(time.Time) int) {
		defineExtractField(id, timestamp, countType, func(_ *callSite, v value.Value) value.Value {
			return value.NewInt(int64(getValue(checkTimeRange(v).Time())))
		})
	}
	for _, part := range timeFields {
		if part.fieldID != "" {
			defineCalendarField(part.fieldID, part.getValue)
		}
	}
	defineCalendarField("decade", func(t time.Time) int { return t.Year() / 10 })
	defineCalendarField("century", func(t time.Time) int { return (t.Year() + 99) / 100 })
	defineCalendarField("millennium", func(t time.Time) int { return (t.Year() + 999) / 1000 })
	defineCalendarField("isoyear", func(t time.Time) int {
		year, _ := t.ISOWeek()
		return year
	})
	defineExtractField("second.fractional", timestamp, value.DecimalType(8, 6), func(_ *callSite, v value.Value) value.Value {
		return value.NewDecimal(getMicrosIntoMinute(v), 6)
	})
	defineExtractField("microsecond", timestamp, countType, func(_ *callSite, v value.Value) value.Value {
		return value.NewInt(getMicrosIntoMinute(v))
	})
	defineIntervalFields()
	defineEpochFields()

	defineMacro("extract", listParams(text, anyType), bindExtract).withOptions(withEnginePreferredUnlessTime(1))
	defineMacro("date_part.double", listParams(text, anyType), func(d *dialect.Dialect, a []logical.Expr) logical.Expr {
		return bindCast(d, bindExtract(d, a), double, logical.Explicit)
	})
}

func defineIntervalFields() {
	for id, getValue := range map[string]func(value.Span) int64{
		"year":   func(s value.Span) int64 { return s.Months / 12 },
		"month":  func(s value.Span) int64 { return s.Months % 12 },
		"day":    func(s value.Span) int64 { return s.Days },
		"hour":   func(s value.Span) int64 { return s.Micros / value.MicrosPerHour },
		"minute": func(s value.Span) int64 { return s.Micros / value.MicrosPerMinute % 60 },
		"second": func(s value.Span) int64 { return s.Micros / value.MicrosPerSecond % 60 },
	} {
		defineExtractField(id+".interval", interval, countType, func(s *callSite, v value.Value) value.Value {
			return value.NewInt(getValue(normalizeSpan(s.Dialect, v.Span())))
		})
	}
	defineExtractField("second.fractional_interval", interval, value.DecimalType(8, 6), func(s *callSite, v value.Value) value.Value {
		return value.NewDecimal(normalizeSpan(s.Dialect, v.Span()).Micros%value.MicrosPerMinute, 6)
	})
}

func defineEpochFields() {
	getSeconds := func(_ *callSite, v value.Value) value.Value { return value.NewDecimal(v.Micros(), 6) }
	defineExtractField("epoch", timestamp, double, getSeconds)
	defineExtractField("epoch.instant", instant, double, getSeconds)
	defineExtractField("epoch.date", date, double, func(_ *callSite, v value.Value) value.Value {
		return value.NewInt(v.Micros() / value.MicrosPerSecond)
	})
	defineExtractField("epoch.interval", interval, double, func(_ *callSite, v value.Value) value.Value {
		const secondsPerDay, secondsPerYear = 86400, 365.25 * 86400
		span := v.Span()
		seconds := span.Months/12*secondsPerYear + (span.Months%12*30+span.Days)*secondsPerDay
		return value.AddDecimals(value.NewInt(seconds), value.NewDecimal(span.Micros, 6))
	})
	defineMacro("epoch", listParams(anyType), func(d *dialect.Dialect, a []logical.Expr) logical.Expr {
		return bindByName(d, "#epoch", a[0])
	})
}
