package compare

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/logical/value"
)

// Margin is a difference that the user allows. Two values are equal if they are within any of its fields.
type Margin struct {
	// Column is empty for all columns except the keys and those that have a Margin of their own.
	Column string
	// Absolute and Relative apply to numbers. Each is an exact number or NULL. Relative is a fraction of the larger magnitude.
	Absolute, Relative value.Value
	// Duration applies to dates and timestamps.
	Duration time.Duration
}

// ParseMargin parses [COLUMN=]X, where X is a number, a percentage or a duration.
func ParseMargin(text string) (m Margin, err error) {
	amount := text
	if column, suffix, found := strings.CutLast(text, "="); found {
		m.Column, amount = column, suffix
	}
	digits, isRelative := strings.CutSuffix(amount, "%")
	number, isNumber := value.ParseDecimal(digits)
	switch {
	case isNumber && number.Sign() >= 0 && !isRelative:
		m.Absolute = number
	case isNumber && number.Sign() >= 0 && number.Float() < 100:
		m.Relative = value.MulDecimals(number, value.NewDecimal(1, 2))
	default:
		if m.Duration, err = time.ParseDuration(amount); err != nil || m.Duration < 0 {
			return m, fmt.Errorf("expected a non-negative number, a percentage below 100%% or a duration such as 5s, got %q", amount)
		}
	}
	return m, nil
}

// bound is the largest allowed distance between two numbers, or between two times in seconds.
type bound struct {
	absolute, relative value.Value
	// floatBits is the width in which a float is printed to obtain its digits.
	floatBits int
}

// margin holds the bounds of a column. Either may be nil.
type margin struct{ numbers, times *bound }

// getBound returns the bound that applies to v, or nil.
func (m margin) getBound(v value.Value) *bound {
	switch kind := v.Kind(); {
	case kind.IsTime():
		return m.times
	case kind.IsNumber() && kind != value.Bool:
		return m.numbers
	default:
		return nil
	}
}

// toFloat returns a number, or a time in seconds, as a float.
func toFloat(v value.Value) float64 {
	if v.Kind().IsTime() {
		return float64(v.Micros())/value.MicrosPerSecond + float64(v.Nanos())/1e9
	}
	return v.Float()
}

// toDecimal returns a finite number, or a time in seconds, as an exact number. A float has the digits that it prints with.
func toDecimal(v value.Value, floatBits int) value.Value {
	switch {
	case v.Kind().IsTime():
		return value.AddDecimals(value.NewDecimal(v.Micros(), 6), value.NewDecimal(int64(v.Nanos()), 9))
	case v.Kind() == value.Float:
		v, _ = value.ParseDecimal(strconv.FormatFloat(v.Float(), 'e', -1, floatBits))
	}
	return v
}

func getMagnitude(v value.Value) value.Value {
	if v.Sign() < 0 {
		return value.NegateDecimal(v)
	}
	return v
}

// EstimateDistance returns the approximate result of GetDistance. ok is false unless x and y are two finite numbers or two times.
func EstimateDistance(x, y value.Value) (distance float64, ok bool) {
	all := margin{&bound{}, &bound{}}
	if b := all.getBound(x); b == nil || b != all.getBound(y) {
		return 0, false
	}
	distance = math.Abs(toFloat(x) - toFloat(y))
	return distance, !math.IsNaN(distance) && !math.IsInf(distance, 0)
}

// GetDistance returns the exact distance between two values of type t for which EstimateDistance is ok.
// For times it is an interval, in whole microseconds.
func GetDistance(x, y value.Value, t value.Type) value.Value {
	if x.Kind().IsTime() {
		micros := max(x.Micros(), y.Micros()) - min(x.Micros(), y.Micros())
		return value.NewInterval(value.Span{Days: micros / value.MicrosPerDay, Micros: micros % value.MicrosPerDay})
	}
	return computeDistance(toDecimal(x, getFloatBits(t)), toDecimal(y, getFloatBits(t)))
}

func computeDistance(x, y value.Value) value.Value {
	return getMagnitude(value.AddDecimals(x, value.NegateDecimal(y)))
}

func getFloatBits(t value.Type) int {
	if t.Kind == value.Float && t.Bits == 32 {
		return 32
	}
	return 64
}

// estimateLimit returns the allowed distance between x and y, and the rounding error of comparing their distance with it.
func (b *bound) estimateLimit(x, y float64) (limit, roundingError float64) {
	magnitude, epsilon := max(math.Abs(x), math.Abs(y)), 0x1p-49
	if b.floatBits == 32 {
		epsilon = 0x1p-21
	}
	limit = max(b.absolute.Float(), b.relative.Float()*magnitude)
	return limit, (limit + magnitude) * epsilon
}

// mayContain reports whether two values that round to x and y can be within b.
func (b *bound) mayContain(x, y float64) bool {
	limit, roundingError := b.estimateLimit(x, y)
	distance := math.Abs(x - y)
	return distance <= limit+roundingError && !math.IsInf(distance, 0)
}

// contains reports whether x and y are finite and within b. It is exact, so 10.01 and 10.00 are within 0.01.
func (b *bound) contains(x, y value.Value) bool {
	if !b.mayContain(toFloat(x), toFloat(y)) {
		return false
	}
	if limit, roundingError := b.estimateLimit(toFloat(x), toFloat(y)); math.Abs(toFloat(x)-toFloat(y)) < limit-roundingError {
		return true
	}
	x, y = toDecimal(x, b.floatBits), toDecimal(y, b.floatBits)
	limits := []value.Value{b.absolute, value.MulDecimals(b.relative, getMagnitude(x)), value.MulDecimals(b.relative, getMagnitude(y))}
	return value.Bytewise.Compare(computeDistance(x, y), slices.MaxFunc(limits, value.Bytewise.Compare)) <= 0
}

// newMargin combines margins for a column whose types on the two sides are types.
func newMargin(margins []Margin, types [2]value.Type) (m margin) {
	zero := value.NewDecimal(0, 0)
	numbers := bound{zero, zero, min(getFloatBits(types[0]), getFloatBits(types[1]))}
	if types[0].Kind == value.Float && types[1].Kind == value.Float {
		numbers.floatBits = max(getFloatBits(types[0]), getFloatBits(types[1]))
	}
	var duration time.Duration
	for _, next := range margins {
		// NULL is the least value.
		numbers.absolute = slices.MaxFunc([]value.Value{numbers.absolute, next.Absolute}, value.Bytewise.Compare)
		numbers.relative = slices.MaxFunc([]value.Value{numbers.relative, next.Relative}, value.Bytewise.Compare)
		duration = max(duration, next.Duration)
	}
	areIntegers := types[0].Kind == value.Int && types[1].Kind == value.Int
	hasEffect := numbers.relative.Sign() > 0 || numbers.absolute.Sign() > 0 && (!areIntegers || numbers.absolute.Float() >= 1)
	if hasEffect && mayHoldKind(types, value.Int, value.Float, value.Decimal) {
		m.numbers = &numbers
	}
	if duration > 0 && mayHoldKind(types, value.Date, value.Timestamp, value.Instant) {
		m.times = &bound{value.NewDecimal(duration.Nanoseconds(), 9), zero, 64}
	}
	return m
}

// mayHoldKind reports whether values of both types may be or contain a value of one of kinds.
func mayHoldKind(types [2]value.Type, kinds ...value.Kind) bool {
	return !slices.ContainsFunc(types[:], func(t value.Type) bool {
		return t.Kind != value.Null && !t.ContainsKind(value.Any) && !slices.ContainsFunc(kinds, t.ContainsKind)
	})
}

// applyMargins adds margins to the tolerances of the matched columns.
func (c *Matcher) applyMargins(margins []Margin) error {
	var general []Margin
	specific := map[int][]Margin{}
	for _, m := range margins {
		if m.Column == "" {
			general = append(general, m)
			continue
		}
		index, err := c.findColumn("tolerance", m.Column)
		if err != nil {
			return err
		}
		switch types := c.getColumnTypes(index); {
		case slices.Contains(c.KeyIndexes, index):
			return fmt.Errorf("column %s is a key, so it cannot have a tolerance", m.Column)
		case m.Duration > 0 && !mayHoldKind(types, value.Date, value.Timestamp, value.Instant):
			return fmt.Errorf("the tolerance of column %s is a duration, but its types are %s and %s", m.Column, types[0], types[1])
		case m.Duration == 0 && !mayHoldKind(types, value.Int, value.Float, value.Decimal):
			return fmt.Errorf("the tolerance of column %s is a number, but its types are %s and %s", m.Column, types[0], types[1])
		}
		specific[index] = append(specific[index], m)
	}
	for index := range c.Rules.Columns {
		applied, exists := specific[index]
		if !exists && !slices.Contains(c.KeyIndexes, index) {
			applied = general
		}
		c.Rules.tolerances[index].margin = newMargin(applied, c.getColumnTypes(index))
	}
	return nil
}

func (c *Matcher) getColumnTypes(index int) [2]value.Type {
	return [2]value.Type{c.layouts[0].getColumn(index).Type, c.layouts[1].getColumn(index).Type}
}

func (b Rules) hasMargins() bool {
	return slices.ContainsFunc(b.tolerances, func(t tolerance) bool { return t.margin != margin{} })
}
