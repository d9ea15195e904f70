package compare

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Rules define when two rows are equal.
type Rules struct {
	Collation *value.Collation
	Columns   []value.Field
	// tolerances has the tolerance of each column. Nil means that all are exact.
	tolerances []tolerance
}

// NewRules returns the rules for two results of q.
func NewRules(q *logical.Query, transport FloatTransport) Rules {
	return Rules{Collation: value.Bytewise, Columns: logical.ColumnFields(q.Columns()), tolerances: getTolerances(q, transport)}
}

// NewValueRules returns the rules for rows of one value of type t. If isComputed is true, its floats have a tolerance.
// A 32-bit float always has one.
func NewValueRules(t value.Type, isComputed bool) Rules {
	getRelative := func(_ float64, scalar value.Type) float64 {
		switch {
		case scalar.Kind == value.Float && scalar.Bits == 32:
			return RealTolerance
		case isComputed:
			return Tolerance
		default:
			return 0
		}
	}
	return Rules{Collation: value.Bytewise, Columns: []value.Field{{Type: t}}, tolerances: []tolerance{tolerance{}.mapScalars(t, getRelative)}}
}

// SelectColumns returns the rules for the columns at ordinals.
func (b Rules) SelectColumns(ordinals []int) Rules {
	selected := Rules{Collation: b.Collation}
	for _, ordinal := range ordinals {
		selected.Columns, selected.tolerances = append(selected.Columns, b.Columns[ordinal]), append(selected.tolerances, b.getTolerance(ordinal))
	}
	return selected
}

func (b Rules) getTolerance(column int) tolerance {
	return nestTolerances(b.tolerances...).getPart(column)
}

// IsColumnInexact reports whether the column at index column has a tolerance.
func (b Rules) IsColumnInexact(column int) bool { return b.getTolerance(column).isInexact() }

// HasTolerance reports whether any column has a tolerance.
func (b Rules) HasTolerance() bool { return slices.ContainsFunc(b.tolerances, tolerance.isInexact) }

// areValuesEqual reports whether two values are equal within t. It is symmetric.
func (b Rules) areValuesEqual(x, y value.Value, t tolerance) bool {
	switch xKind, yKind := x.Kind(), y.Kind(); {
	case xKind >= value.Array && xKind == yKind:
		xItems, yItems := b.getOrderedItems(x), b.getOrderedItems(y)
		if len(xItems) != len(yItems) {
			return false
		}
		for i := range xItems {
			if !b.areValuesEqual(xItems[i], yItems[i], t.getPart(i)) {
				return false
			}
		}
		return true
	case t.isWithinMargin(x, y):
		return true
	case xKind != value.Float && yKind != value.Float || !xKind.IsNumber() || !yKind.IsNumber():
		return b.Collation.Equal(x, y)
	case t.relative > 0 && isWithin(x.Float(), y.Float(), t.relative):
		return true
	case xKind == value.Decimal:
		return isPrintedFloat(x, y.Float(), 64)
	case yKind == value.Decimal:
		return isPrintedFloat(y, x.Float(), 64)
	default:
		return b.Collation.Equal(x, y)
	}
}

// getOrderedItems returns a nested value's items, with a map's entries sorted by key.
func (b Rules) getOrderedItems(v value.Value) []value.Value {
	if v.Kind() != value.Map {
		return v.Items()
	}
	entries := slices.Collect(slices.Chunk(v.Items(), 2))
	slices.SortFunc(entries, func(x, y []value.Value) int { return b.Collation.Compare(x[0], y[0]) })
	return slices.Concat(entries...)
}

// isWithin reports whether x and y are equal, or finite and differ by at most relative times the larger.
func isWithin(x, y, relative float64) bool {
	distance := math.Abs(x - y)
	return x == y || math.IsNaN(x) && math.IsNaN(y) || distance <= relative*max(math.Abs(x), math.Abs(y)) && !math.IsInf(distance, 0)
}

// roundToFloat returns the float of the given width that is nearest to a decimal.
func roundToFloat(decimal value.Value, bits int) float64 {
	if bits == 64 {
		return decimal.Float()
	}
	f, _ := strconv.ParseFloat(decimal.String(), bits) // a value out of range parses as an infinity
	return f
}

// isPrintedFloat reports whether a decimal identifies the float f and has no digit that f lacks:
// it is f's shortest representation, or f rounded to more digits than that.
func isPrintedFloat(decimal value.Value, f float64, bits int) bool {
	if roundToFloat(decimal, bits) != f || math.IsInf(f, 0) {
		return false
	}
	if decimal.Digits() <= 15 && bits == 64 { // no two such decimals round to one double
		return true
	}
	digitCount := len(strings.Trim(decimal.BigUnscaled().String(), "-0"))
	return slices.ContainsFunc([]int{-1, digitCount - 1}, func(precision int) bool {
		printed, ok := value.ParseDecimal(strconv.FormatFloat(f, 'e', precision, bits))
		return ok && value.Bytewise.Equal(printed, decimal)
	})
}

// AreCellsEqual reports whether the rows x and y are equal at index column.
func (b Rules) AreCellsEqual(x, y value.Row, column int) bool {
	return b.areValuesEqual(x[column], y[column], b.getTolerance(column))
}

// AreRowsEqual reports whether x and y are equal in all of Columns.
func (b Rules) AreRowsEqual(x, y value.Row) bool {
	for i := range b.Columns {
		if !b.areValuesEqual(x[i], y[i], b.getTolerance(i)) {
			return false
		}
	}
	return true
}
