package compare_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
)

// hasPerfectMatching reports whether some permutation of b is within the tolerance of a, row by row.
func hasPerfectMatching(a, b []value.Row) bool {
	for i, row := range b {
		isNear := slices.EqualFunc(a[0], row, func(x, y value.Value) bool {
			return math.Abs(x.Float()-y.Float()) <= compare.Tolerance*max(x.Float(), y.Float())
		})
		if isNear && hasPerfectMatching(a[1:], slices.Delete(slices.Clone(b), i, i+1)) {
			return true
		}
	}
	return len(a) == 0
}

func TestRowsWithinTheToleranceAreAllPaired(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, "SELECT sqrt(1), sqrt(2)")
	random, sameCount := rand.New(rand.NewPCG(1, 1)), 0
	for range 3000 {
		var sides [2][]value.Row
		for i := range 10 {
			newFloat := func() value.Value { return value.NewFloat(1 + 2.2*compare.Tolerance*random.Float64()) }
			sides[i%2] = append(sides[i%2], value.Row{newFloat(), newFloat()})
		}
		expected := hasPerfectMatching(sides[0], sides[1])
		if compare.AreSameRows(q, sides[0], sides[1]) != expected || compare.AreSameRows(q, sides[1], sides[0]) != expected {
			t.Fatalf("expected %v for %v and %v", expected, sides[0], sides[1])
		}
		if expected {
			sameCount++
		}
	}
	if sameCount < 300 || sameCount > 2700 {
		t.Errorf("%d of 3000 pairs were the same", sameCount)
	}
}
