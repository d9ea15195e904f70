package compare

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

func TestSampledDifferenceHasExactCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	rules := Rules{Collation: value.Bytewise, Columns: []value.Field{{Type: value.BigIntType}}}
	for _, rowCount := range []int{0, 5, 300, maxCountedHashes} { // the last has too many hashes, and is partitioned
		var sides [2][]value.Row
		var inputs [2]Input
		for side := range sides {
			for range rowCount + side {
				sides[side] = append(sides[side], value.Row{value.NewInt(random.Int64N(int64(2*rowCount + 1)))})
			}
			inputs[side] = Input{logical.MemoryRows(sides[side]), []int{0}}
		}
		expected := rules.CompareRows(sides[0], sides[1])
		actual, err := rules.CompareInputs(inputs, 3)
		if err != nil || actual.MissingCount != expected.MissingCount || actual.ExtraCount != expected.ExtraCount {
			t.Fatalf("%d rows: got %v, %v; expected -%d +%d", rowCount, actual, err, expected.MissingCount, expected.ExtraCount)
		}
		isUnknown := func(row value.Row) bool { return !slices.ContainsFunc(expected.Extra, row.Equal) }
		if len(actual.Extra) != min(len(expected.Extra), 3) || slices.ContainsFunc(actual.Extra, isUnknown) {
			t.Errorf("%d rows: %v is not a sample of the extra rows", rowCount, actual.Extra)
		}
	}
}
