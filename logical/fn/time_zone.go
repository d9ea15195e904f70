package fn

import (
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// atTimeZone converts an instant to the local time in a zone, and a local time in a zone to an instant.
var atTimeZone = defineScalar("at time zone", listParams(anyType, text), anyType, func(s *callSite, a []value.Value) value.Value {
	zone := findRegionalZone(a[1])
	if a[0].Kind() == value.Instant {
		return checkTimeRange(a[0].ToLocal(zone))
	}
	return checkTimeRange(s.ToInstantIn(a[0], zone))
}).withOptions(markInfix, markNullOnlyOnNullInput, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
	t := args[0].Type()
	if !t.Kind.IsTime() || t.Kind == value.Date || t.Scale > 6 {
		throwBindError("AT TIME ZONE is supported only for a timestamp, got type %s", t)
	}
	if t.Kind == value.Instant {
		return timestamp
	}
	return instant
}))

var _ = defineMacro("timezone", listParams(text, anyType), func(d *dialect.Dialect, a []logical.Expr) logical.Expr {
	return atTimeZone.bindCall(d, a[1], a[0])
})

// findRegionalZone returns the zone of a name such as Europe/Paris or UTC. Engines disagree on abbreviations and offsets.
func findRegionalZone(name value.Value) *time.Location {
	if strings.EqualFold(name.Text(), "UTC") {
		return time.UTC
	}
	zone, ok := value.ParseZone(name.Text())
	if !ok || !strings.Contains(name.Text(), "/") {
		throwUnmodelled("the time zone %s", name.Quoted())
	}
	return zone
}
