package sqlengine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/planlab/planlab/logical/value"
)

func TestRankByPartitionsMatchesOneBatch(t *testing.T) {
	const maxBatchRows = 40
	// rankByTens equates the integers that differ only in their last digit.
	rankByTens := func(values []value.Value) []int {
		keys := make([]int64, len(values))
		for i, v := range values {
			keys[i] = v.Int() / 10
		}
		sorted, ranks := slices.Compact(slices.Sorted(slices.Values(keys))), make([]int, len(values))
		for i, key := range keys {
			index, _ := slices.BinarySearch(sorted, key)
			ranks[i] = index + 1
		}
		return ranks
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, limit := range []int64{5, 300, 100_000} {
		values := make([]value.Value, 2000)
		for i := range values {
			values[i] = value.NewInt(random.Int64N(limit))
		}
		traits := &delegation{maxBatchRows: maxBatchRows, maxBatchBytes: 1 << 20}
		actual, err := rankByPartitions(values, traits, func(batch []value.Value) ([]int, error) {
			if len(batch) > maxBatchRows+maxBatchRows/8 {
				t.Errorf("limit %d: a batch has %d values", limit, len(batch))
			}
			return rankByTens(batch), nil
		})
		if err != nil || !slices.Equal(actual, rankByTens(values)) {
			t.Errorf("limit %d: the ranks differ from those of one batch; error: %v", limit, err)
		}
	}
}
