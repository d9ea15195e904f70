package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

func newMarginMatcher(t *testing.T, columns []value.Field, key []string, texts ...string) (*Matcher, error) {
	t.Helper()
	options := MatchOptions{Key: key}
	for _, text := range texts {
		m, err := ParseMargin(text)
		if err != nil {
			return nil, err
		}
		options.Margins = append(options.Margins, m)
	}
	return NewMatcher([2]Side{{Columns: columns}, {Columns: columns}}, options)
}

func TestMarginBoundaries(t *testing.T) {
	decimal := func(text string) value.Value { v, _ := value.ParseDecimal(text); return v }
	float, timestamp := value.NewFloat, value.NewTimestamp
	for _, c := range []struct {
		margin   string
		dataType value.Type
		x, y     value.Value
		expected bool
	}{
		{"0.01", value.NumericType, decimal("10.00"), decimal("10.01"), true},
		{"0.01", value.NumericType, decimal("10.00"), decimal("10.0100000000000000000001"), false},
		{"0.1", value.DoubleType, float(1), float(1.1), true},
		{"0.1", value.DoubleType, float(1), float(1.1000000000000003), false},
		{"0.01", value.RealType, float(10), float(float64(float32(10.01))), true},
		{"1", value.BigIntType, value.NewInt(1 << 62), value.NewInt(1<<62 + 1), true},
		{"1", value.BigIntType, value.NewInt(1 << 62), value.NewInt(1<<62 + 2), false},
		{"1%", value.BigIntType, value.NewInt(100), value.NewInt(99), true},
		{"1%", value.BigIntType, value.NewInt(-100), value.NewInt(-98), false},
		{"50%", value.DoubleType, float(1e308), float(math.Inf(1)), false},
		{"1", value.BoolType, value.NewBool(true), value.NewBool(false), false},
		{"1", value.BigIntType, value.NewInt(0), value.Value{}, false},
		{"2s", value.TimestampType, timestamp(17e14), timestamp(17e14 + 2e6), true},
		{"2s", value.TimestampType, timestamp(17e14), timestamp(17e14 + 2e6 + 1), false},
		{"2", value.TimestampType, timestamp(0), timestamp(1), false},
		{"24h", value.DateType, value.NewDate(1), value.NewDate(2), true},
		{"0.5", value.ArrayType(value.DoubleType),
			value.NewList(value.Array, []value.Value{float(1)}), value.NewList(value.Array, []value.Value{float(1.5)}), true},
	} {
		m, err := newMarginMatcher(t, []value.Field{{Name: "x", Type: c.dataType}}, nil, c.margin)
		if err != nil {
			t.Fatal(err)
		}
		for _, pair := range [][2]value.Value{{c.x, c.y}, {c.y, c.x}} {
			if actual := m.Rules.CompareRows([]value.Row{{pair[0]}}, []value.Row{{pair[1]}}).IsEmpty(); actual != c.expected {
				t.Errorf("%s within %s of %s: expected %t", pair[0], c.margin, pair[1], c.expected)
			}
		}
	}
}

func TestInvalidMargins(t *testing.T) {
	columns := []value.Field{{Name: "id", Type: value.IntType}, {Name: "name", Type: value.TextType}, {Name: "n", Type: value.IntType}}
	for text, expected := range map[string]string{
		"-1": "non-negative", "100%": "below 100%", "n=": "got \"\"", "NaN": "non-negative", "-1s": "non-negative",
		"id=1": "is a key", "name=1": "is a number", "n=1s": "is a duration", "other=1": "unknown tolerance column other",
	} {
		if _, err := newMarginMatcher(t, columns, []string{"id"}, text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: expected an error with %q, got %v", text, expected, err)
		}
	}
}

// countMatches returns the size of a maximum matching of left and right, by trying all matchings.
func countMatches(rules Rules, left, right []value.Row) (maxCount int) {
	if len(left) == 0 {
		return 0
	}
	for i, row := range right {
		if rules.AreRowsEqual(left[0], row) {
			maxCount = max(maxCount, 1+countMatches(rules, left[1:], slices.Delete(slices.Clone(right), i, i+1)))
		}
	}
	return max(maxCount, countMatches(rules, left[1:], right))
}

func TestMarginsMatchAsManyRowsAsPossible(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	columns := []value.Field{{Name: "k", Type: value.IntType}, {Name: "x", Type: value.IntType}, {Name: "y", Type: value.DoubleType}}
	for range 300 {
		margins := []string{fmt.Sprint("x=", random.IntN(3)), fmt.Sprint("y=", 20*random.IntN(3), "%")}
		m, err := newMarginMatcher(t, columns, [][]string{nil, {"k"}}[random.IntN(2)], margins...)
		if err != nil {
			t.Fatal(err)
		}
		var sides [2][]value.Row
		var inputs [2]Input
		for side := range sides {
			for range random.IntN(7) {
				row := value.Row{value.NewInt(random.Int64N(2)), value.NewInt(random.Int64N(4)), value.NewFloat(float64(3 + random.IntN(2)))}
				sides[side] = append(sides[side], row)
			}
			inputs[side] = m.NewInput(side, logical.MemoryRows(sides[side]))
		}
		expected := int64(len(sides[0]) + len(sides[1]) - 2*countMatches(m.Rules, sides[0], sides[1]))
		var partitioned int64
		if err := m.Rules.ForEachDifference(inputs, m.KeyIndexes, 1, func(d *Difference) { partitioned += d.Size() }); err != nil {
			t.Fatal(err)
		}
		if inMemory := m.Rules.CompareRows(sides[0], sides[1]).Size(); inMemory != expected || partitioned != expected {
			t.Fatalf("%v within %v: expected %d differing rows, got %d in memory and %d in partitions", sides, margins, expected, inMemory, partitioned)
		}
	}
}
