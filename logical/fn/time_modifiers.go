package fn

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/logical/value"
)

// These are SQLite's date and time functions.
func init() {
	for name, layout := range map[string]string{"date": time.DateOnly, "time": time.TimeOnly, "datetime": time.DateTime} {
		defineTimeWithModifiers(name+".modifiers", 0, text, func(t time.Time, _ []value.Value) value.Value {
			return value.NewText(t.Format(layout))
		})
	}
	defineTimeWithModifiers("strftime.modifiers", 1, text, func(t time.Time, a []value.Value) value.Value {
		return value.NewText(sqlitePatterns.formatTime(t, a[0].Text()))
	})
	defineTimeWithModifiers("unixepoch", 0, integer, func(t time.Time, _ []value.Value) value.Value { return value.NewInt(t.Unix()) })
	defineTimeWithModifiers("julianday", 0, double, func(t time.Time, _ []value.Value) value.Value {
		const epochMillis = 210866760000000
		return value.NewFloat(float64(t.UnixMilli()+epochMillis) / 86400000)
	})
}

var (
	// isoTime matches the times that every release parses alike. Releases round finer fractions differently.
	isoTime       = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,3}0*)?)?(Z|[+-](0\d|1[0-4]):\d\d)?)?$`)
	shiftModifier = regexp.MustCompile(`^([+-]?\d{1,6}) (second|minute|hour|day|month|year)s?$`)
	startModifier = regexp.MustCompile(`^start of (day|month|year)$`)
)

// defineTimeWithModifiers registers a function whose argument at index is a time string, followed by modifiers such as '+1 day'.
func defineTimeWithModifiers(id string, index int, returnType value.Type, f func(time.Time, []value.Value) value.Value) {
	defineScalar(id, listParams(text, text)[:index+1], returnType, func(_ *callSite, a []value.Value) value.Value {
		v, ok := value.ParseDateTime(a[index].Text())
		if !ok || !isoTime.MatchString(a[index].Text()) {
			return throwUnmodelled("parsing %s as a time", a[index].Quoted())
		}
		t := v.Time()
		for _, modifier := range a[index+1:] {
			t = applyModifier(t, strings.ToLower(modifier.Text()))
		}
		return f(checkTimeRange(value.TimestampOf(t)).Time(), a)
	}).withOptions(markVariadic)
}

func applyModifier(t time.Time, modifier string) time.Time {
	if match := startModifier.FindStringSubmatch(modifier); match != nil {
		return time.UnixMicro(truncateTime(value.TimestampOf(t), match[1])).UTC()
	}
	match := shiftModifier.FindStringSubmatch(modifier)
	if match == nil {
		throwUnmodelled("the modifier %q", modifier)
	}
	count, _ := strconv.ParseInt(match[1], 10, 64)
	span := value.Span{}.AddMultiple(parseSpanUnit(match[2]), count)
	return t.AddDate(0, int(span.Months), int(span.Days)).Add(time.Duration(span.Micros) * time.Microsecond)
}
