package compare

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// maxCountedHashes limits the distinct hashes that sampleByHashes holds in memory.
const maxCountedHashes = 1 << 18

// sampleByHashes computes the counts of a difference from the hashes alone, and reads only the first maxRows missing and extra
// rows again. Rows must be equal only if their hashes are. It returns nil if too many hashes satisfy isCandidate.
func sampleByHashes(inputs [2]Input, hashes [2]hashList, isCandidate func(uint64) bool, maxRows int) (*Difference, error) {
	// surplus is the number of copies in the first input minus that in the second.
	surplus := map[uint64]int{}
	for side := range hashes {
		err := hashes[side].forEachHash(func(_, _ int, hash uint64) {
			if len(surplus) <= maxCountedHashes && isCandidate(hash) {
				surplus[hash] += 1 - 2*side
			}
		})
		if err != nil || len(surplus) > maxCountedHashes {
			return nil, err
		}
	}
	var counts [2]int64
	var samples [2][]value.Row
	for side, input := range inputs {
		sign, rowIndexes := 1-2*side, make([][]int, len(hashes[side]))
		err := hashes[side].forEachHash(func(split, index int, hash uint64) {
			if !isCandidate(hash) || surplus[hash]*sign <= 0 {
				return
			}
			surplus[hash] -= sign
			counts[side]++
			if counts[side] <= int64(maxRows) {
				rowIndexes[split] = append(rowIndexes[split], index)
			}
		})
		if err == nil {
			samples[side], err = input.readRows(rowIndexes)
		}
		if err != nil {
			return nil, err
		}
	}
	return &Difference{Missing: samples[0], Extra: samples[1], MissingCount: counts[0], ExtraCount: counts[1]}, nil
}

// readRows returns the rows at the ascending indexes that rowIndexes has for each split.
func (s Input) readRows(rowIndexes [][]int) ([]value.Row, error) {
	rows := make([][]value.Row, len(rowIndexes))
	err := runInParallel(len(rows), func(split int) (err error) {
		if rowIndexes[split] != nil {
			rows[split], err = logical.ReadRowsAt(s.Source, split, s.Ordinals, rowIndexes[split])
		}
		return err
	})
	return slices.Concat(rows...), err
}
