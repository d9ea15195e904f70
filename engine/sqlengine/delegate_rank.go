package sqlengine

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// RankValues implements logical.Delegate.
func (e *Engine) RankValues(ctx context.Context, d *dialect.Dialect, t value.Type, values []value.Value) (ranks []int, err error) {
	err = e.withReadOnlySession(ctx, d, func() (err error) {
		ranks, err = rankByPartitions(values, e.flavor.delegation, func(batch []value.Value) ([]int, error) {
			return e.rankBatch(ctx, d, t, batch)
		})
		return err
	})
	return ranks, stripDataError(err)
}

// rankBatch returns the dense ranks of values with one statement.
func (e *Engine) rankBatch(ctx context.Context, d *dialect.Dialect, t value.Type, values []value.Value) ([]int, error) {
	rows := make([]value.Row, len(values))
	var slab value.Slab
	for i, v := range values {
		rows[i] = slab.Copy(value.Row{value.NewInt(int64(i)), v})
	}
	key := e.formatReference(d, &logical.CallTemplate{}, 0, t)
	query := "SELECT " + indexColumn + ", dense_rank() OVER (ORDER BY " + key + ")" + e.formatFrom(d, []value.Type{t}, rows)
	result, err := e.queryRecoverably(ctx, query, []value.Field{{Type: value.BigIntType}, {Type: value.BigIntType}})
	if err != nil {
		return nil, err
	}
	if len(result.Rows) != len(values) {
		return nil, fmt.Errorf("%s returned %d ranks for %d values", e.info, len(result.Rows), len(values))
	}
	ranks := make([]int, len(values))
	for _, row := range result.Rows {
		if len(row) != 2 || row[0].Int() < 0 || row[0].Int() >= int64(len(ranks)) {
			return nil, fmt.Errorf("%s returned the invalid rank row %s", e.info, row)
		}
		ranks[row[0].Int()] = int(row[1].Int())
	}
	return ranks, nil
}

// rankByPartitions returns the dense ranks of values. If they exceed the batch limits of traits, it is a sample sort:
// each batch is ranked together with the same pivots, and the values between two adjacent pivots are ranked recursively.
func rankByPartitions(values []value.Value, traits *delegation, rankBatch func([]value.Value) ([]int, error)) ([]int, error) {
	countBatch := func(rest []value.Value) int {
		return traits.countBatchInputs(len(rest), func(i int) []value.Row { return []value.Row{rest[i : i+1]} })
	}
	batchSize := countBatch(values)
	switch {
	case len(values) == 0:
		return nil, nil
	case batchSize == len(values) || len(values) == 2:
		return rankBatch(values)
	}
	random := rand.New(rand.NewPCG(uint64(len(values)), 0))
	pivots := make([]value.Value, max(min(2*len(values)/batchSize, batchSize/8), 1))
	for i := range pivots {
		pivots[i] = values[random.IntN(len(values))]
	}
	// An odd partition holds the indexes of the values that equal a pivot, and an even one those between two pivots.
	partitions := make([][]int, 2*len(pivots)+1)
	for start := 0; start < len(values); {
		batch := values[start : start+countBatch(values[start:])]
		ranks, err := rankBatch(append(pivots[:len(pivots):len(pivots)], batch...))
		if err != nil {
			return nil, err
		}
		partitionByRank := mapRanksToPartitions(ranks[:len(pivots)], len(ranks))
		for i, rank := range ranks[len(pivots):] {
			partitions[partitionByRank[rank]] = append(partitions[partitionByRank[rank]], start+i)
		}
		start += len(batch)
	}
	ranks, maxRank := make([]int, len(values)), 0
	for number, indexes := range partitions {
		members, memberRanks := make([]value.Value, len(indexes)), make([]int, len(indexes))
		for i, index := range indexes {
			members[i], memberRanks[i] = values[index], 1
		}
		if number%2 == 0 {
			var err error
			if memberRanks, err = rankByPartitions(members, traits, rankBatch); err != nil {
				return nil, err
			}
		}
		offset := maxRank
		for i, index := range indexes {
			ranks[index] = offset + memberRanks[i]
			maxRank = max(maxRank, ranks[index])
		}
	}
	return ranks, nil
}

// mapRanksToPartitions returns the partition of each rank from 1 to maxRank, given the ranks of the pivots.
func mapRanksToPartitions(pivotRanks []int, maxRank int) []int {
	partitions := make([]int, maxRank+1)
	for _, rank := range pivotRanks {
		partitions[rank] = 1
	}
	lowerPivotCount := 0
	for rank, isPivot := range partitions {
		partitions[rank] = 2*lowerPivotCount + isPivot
		lowerPivotCount += isPivot
	}
	return partitions
}
