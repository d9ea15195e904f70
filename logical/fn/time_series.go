package fn

import (
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// The series of times, with an inclusive and an exclusive end.
var (
	timeSeries = defineTimeSeries("#time_series", "generate_series", true)
	timeRange  = defineTimeSeries("#time_range", "range", false)
)

// IsSeries reports whether e is a series of integers or times, which prints as a table function.
func IsSeries(e logical.Expr) bool {
	call, ok := e.(*logical.Call)
	return ok && (call.Fn == logical.Function(Series) || call.Fn == logical.Function(timeSeries) || call.Fn == logical.Function(timeRange))
}

// IsTimeSeries reports whether the arguments of a series function are two times and a step.
func IsTimeSeries(args []logical.Expr) bool {
	return len(args) == 3 && (isTime(args[0].Type()) || isTime(args[1].Type()))
}

// defineTimeSeries registers a series in which each element is the previous one plus the step,
// so that a day of the month stays clamped after a short month.
func defineTimeSeries(id, name string, includesEnd bool) *Scalar {
	f := defineScalar(id, listParams(anyType, anyType, interval), array, func(s *callSite, a []value.Value) value.Value {
		step := a[2].Span()
		direction := getStepDirection(step)
		var items []value.Value
		for v := a[0]; isWithinBound(v, a[1], direction, includesEnd); v = checkTimeRange(AddSpan(s.Dialect, v, step)) {
			items = append(items, v)
			checkValueSize(int64(len(items)))
		}
		return newArray(items)
	}).withOptions(markNullOnlyOnNullInput, withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
		start, end := args[0].Type().Kind, args[1].Type().Kind
		t := timestamp
		if start == value.Instant || end == value.Instant || d.DatesTruncateToInstants && start != value.Timestamp && end != value.Timestamp {
			t = instant
		}
		args[0], args[1] = Coerce(coerceToTimeOrText(d, args[0]), t), Coerce(coerceToTimeOrText(d, args[1]), t)
		return value.ArrayType(t)
	})).withPrinter(func(_ *dialect.Dialect, _ *logical.Call, args []string) string {
		return name + "(" + strings.Join(args, ", ") + ")"
	})
	f.traits.Name = name
	return f
}

// coerceToTimeOrText is coerceToTime, except that an untyped literal stays text, with any offset that it has.
func coerceToTimeOrText(d *dialect.Dialect, e logical.Expr) logical.Expr {
	if isUntypedLiteral(d, e) {
		return e
	}
	return coerceToTime(d, e)
}

// getStepDirection returns 1 for a positive step and -1 for a negative one.
func getStepDirection(step value.Span) int {
	lowest, highest := min(step.Months, step.Days, step.Micros), max(step.Months, step.Days, step.Micros)
	switch {
	case lowest >= 0 && highest > 0:
		return 1
	case highest <= 0 && lowest < 0:
		return -1
	default:
		throwUnmodelled("a series with the step %s", step)
		return 0
	}
}

func isWithinBound(v, end value.Value, direction int, includesEnd bool) bool {
	order := value.Bytewise.Compare(v, end) * direction
	return order < 0 || order == 0 && includesEnd
}

func init() {
	for id, t := range map[string]value.Type{"sequence.dates": date, "sequence.instants": instant} {
		defineScalar(id, listParams(t, t, interval), array, evaluateTimeSequence).
			withOptions(withOptionalParams(1), markNullOnlyOnNullInput, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
				start, end := logical.StripImplicitCasts(args[0]).Type(), logical.StripImplicitCasts(args[1]).Type()
				if start.Kind != t.Kind || end.Kind != t.Kind {
					throwBindError("a sequence from %s to %s is not supported", start, end)
				}
				return value.ArrayType(t)
			}))
	}
}

// evaluateTimeSequence implements Spark's sequence of dates or instants, whose element i is the start plus i times the step.
func evaluateTimeSequence(s *callSite, a []value.Value) value.Value {
	step := value.Span{Days: 1}
	if len(a) > 2 {
		step = normalizeSpan(s.Dialect, a[2].Span())
	} else if a[1].Micros() < a[0].Micros() {
		step.Days = -1
	}
	direction, isDate := getStepDirection(step), a[0].Kind() == value.Date
	if isDate && step.Micros != 0 || !isDate && !s.HasFixedOffset() || !isWithinBound(a[0], a[1], direction, true) {
		return throwUnmodelled("a sequence from %s to %s with the step %s", a[0], a[1], step)
	}
	var items []value.Value
	for v := a[0]; isWithinBound(v, a[1], direction, true); {
		items = append(items, v)
		checkValueSize(int64(len(items)))
		v = convertTime(s.Dialect, checkTimeRange(AddSpan(s.Dialect, a[0], value.Span{}.AddMultiple(step, int64(len(items))))), v.Kind())
	}
	return newArray(items)
}
