package why

import (
	"slices"
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// bound is a term that compares point with limit, in the form point op limit.
type bound struct {
	term         logical.Expr
	op           logical.CompareOp
	point, limit logical.Expr
}

func (b bound) isUpper() bool { return b.op == logical.Lt || b.op == logical.Le }
func (b bound) isLower() bool { return b.op == logical.Gt || b.op == logical.Ge }

// withOperator returns the comparison of the operands of b by op.
func (b bound) withOperator(op logical.CompareOp) logical.Expr {
	return &logical.Compare{Op: op, Left: b.point, Right: b.limit}
}

// replaceComparison returns b.term with comparison in place of its own.
func (b bound) replaceComparison(comparison logical.Expr) logical.Expr {
	nullTests, _ := splitNullTests(b.term)
	return logical.Or(append(nullTests, comparison)...)
}

// splitNullTests partitions the disjuncts of term into IS NULL tests and the rest.
func splitNullTests(term logical.Expr) (nullTests, rest []logical.Expr) {
	return logical.Partition(logical.Disjuncts(term), func(e logical.Expr) bool {
		_, isNullTest := e.(*logical.IsNull)
		return isNullTest
	})
}

// listBounds returns both orientations of each of terms that is a comparison, possibly with OR ... IS NULL.
func listBounds(terms ...logical.Expr) (bounds []bound) {
	for _, term := range terms {
		_, rest := splitNullTests(term)
		if len(rest) != 1 {
			continue
		}
		if c, ok := rest[0].(*logical.Compare); ok {
			bounds = append(bounds, bound{term, c.Op, c.Left, c.Right}, bound{term, c.Op.Commute(), c.Right, c.Left})
		}
	}
	return bounds
}

// stripCasts returns e without its enclosing casts.
func stripCasts(e logical.Expr) logical.Expr {
	for cast, ok := e.(*logical.Cast); ok; cast, ok = e.(*logical.Cast) {
		e = cast.Arg
	}
	return e
}

// getLimitColumn returns the column that b.limit is, apart from casts and a default for NULL, or nil.
func (b bound) getLimitColumn() *logical.Column {
	e := stripCasts(b.limit)
	if call, ok := e.(*logical.Call); ok && slices.Contains([]string{"coalesce", "ifnull", "nvl"}, call.Fn.Traits().Name) {
		e = stripCasts(call.Args[0])
	}
	c, _ := e.(*logical.Column)
	return c
}

// interval is a pair of terms that test whether one point or period lies between two limits.
type interval struct{ lower, upper bound }

// listIntervals returns the pairs of a lower and an upper bound on the same point in terms.
func listIntervals(terms []logical.Expr) (intervals []interval) {
	bounds := slices.DeleteFunc(listBounds(terms...), func(b bound) bool { return !b.isLower() && !b.isUpper() })
	bounds = bounds[:min(len(bounds), maxSearchSize)]
	for _, lower := range bounds {
		for _, upper := range bounds {
			if lower.isLower() && upper.isUpper() && isOnePointOrPeriod(stripCasts(lower.point), stripCasts(upper.point)) {
				intervals = append(intervals, interval{lower, upper})
			}
		}
	}
	return intervals
}

// isOnePointOrPeriod reports whether start and end are the same expression, or columns that are named as the ends of a period.
func isOnePointOrPeriod(start, end logical.Expr) bool {
	first, isFirstColumn := start.(*logical.Column)
	last, isLastColumn := end.(*logical.Column)
	return logical.EqualExprs(start, end) || isFirstColumn && isLastColumn && first.Table == last.Table &&
		!rangeEndName.MatchString(strings.ToLower(first.Name)) && rangeEndName.MatchString(strings.ToLower(last.Name))
}

// hasColumnLimits reports whether the limits are two different columns, as in a history table or a table of bands.
func (v interval) hasColumnLimits() bool {
	lower, upper := v.lower.getLimitColumn(), v.upper.getLimitColumn()
	return lower != nil && upper != nil && lower != upper
}

// isOpenLimit reports whether a NULL in the limit column of b, a bound in terms, probably means that the range has no such limit.
func (l *lineage) isOpenLimit(b bound, terms []logical.Expr) bool {
	c, isColumn := stripCasts(b.limit).(*logical.Column)
	return isColumn && (b.isUpper() && l.hasName(c, rangeEndName) || slices.ContainsFunc(listIntervals(terms), func(v interval) bool {
		return v.hasColumnLimits() && (v.lower == b || v.upper == b)
	}))
}

// parseWallClock returns v as a local time, if it is a date, a timestamp, or text that starts with an ISO date.
func parseWallClock(d *dialect.Dialect, v value.Value) (time.Time, bool) {
	if text := v.Text(); len(text) >= len(time.DateOnly) && text[4] == '-' && text[7] == '-' {
		v, _ = value.ParseDateTime(text)
	}
	if v.Kind() != value.Date && !v.Kind().IsTime() {
		return time.Time{}, false
	}
	if v.Kind() == value.Instant {
		v = v.ToLocal(d.Zone)
	}
	return v.Time(), true
}

func isMidnight(t time.Time) bool { return t.Equal(t.Truncate(24 * time.Hour)) }

// parseLiteralTime returns the time that e spells, if it is a literal or a cast of one.
func parseLiteralTime(d *dialect.Dialect, e logical.Expr) (time.Time, bool) {
	v, _ := logical.LiteralValue(stripCasts(e))
	return parseWallClock(d, v)
}

// hasDateType reports whether e is a date, or a cast of one.
func hasDateType(e logical.Expr) bool {
	cast, isCast := e.(*logical.Cast)
	return e.Type().Kind == value.Date || isCast && hasDateType(cast.Arg)
}

// compareDays returns the comparison by op of the days of the operands of b. It returns nil if the point has no time of day.
func (b bound) compareDays(d *dialect.Dialect, op logical.CompareOp) logical.Expr {
	if hasDateType(b.point) && !d.DynamicTyping || len(logical.CollectColumnRefs(b.point)) == 0 {
		return nil
	}
	point, limit := truncateToDay(d, b.point), truncateToDay(d, b.limit)
	if point == nil || limit == nil {
		return nil
	}
	comparison, err := fn.BindCompare(d, op, point, limit)
	if err != nil {
		return nil
	}
	return comparison
}

// truncateToDay returns the day of e, a time or its text, or nil for another type.
func truncateToDay(d *dialect.Dialect, e logical.Expr) logical.Expr {
	switch kind := e.Type().Kind; {
	case kind == value.Text || d.DynamicTyping:
		return bindCall(d, "substr", e, logical.IntLiteral(1), logical.IntLiteral(int64(len(time.DateOnly))))
	case kind == value.Date:
		return e
	case kind.IsTime():
		day, _ := fn.BindCast(d, e, value.DateType, logical.Explicit) // nil on error
		return day
	default:
		return nil
	}
}

// bindCall returns the call of a function, or nil if d does not model it for args.
func bindCall(d *dialect.Dialect, name string, args ...logical.Expr) logical.Expr {
	call, err := fn.Bind(d, name, args...)
	if err != nil {
		return nil
	}
	return call
}

// describeDayBoundary returns the diagnosis of b, whose limit is a day although its point has a time of day.
func (w *analysis) describeDayBoundary(operator logical.Plan, b bound) diagnosis {
	point, limit := w.formatSQL(b.point), w.formatSQL(b.limit)
	d := diagnosis{term: b.term, replacement: replaceTerm(operator, b.term, b.replaceComparison(b.compareDays(w.dialect, b.op)))}
	d.Cause, d.Operator = DateBoundary, operator
	d.Advice = "compare days: " + w.formatSQL(truncateToDay(w.dialect, b.point)) + " " + b.op.String() + " " + limit
	d.Description = point + " has a time of day, so it equals " + limit + " only at midnight"
	if b.op != logical.Eq {
		d.Description = "the upper bound " + limit + " is one instant, so " + w.formatTerm(b.term) + " excludes the rest of that day"
		d.Advice += ", or use < with the start of the next day"
	}
	return d
}
