package compare

import (
	"slices"

	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// RepeatedKeys describes the keys that several rows of an input share.
type RepeatedKeys struct {
	KeyCount, RowCount int64
	Example            value.Row
}

// FindRepeatedKeys counts the repeated values of the columns at keys in input.
func (b Rules) FindRepeatedKeys(input Input, keys []int) (repeated RepeatedKeys, err error) {
	keyInput := input.selectColumns(keys)
	hashes, err := keyInput.hashRows(b.Collation.HashRow, &memory.Store{})
	if err != nil {
		return repeated, err
	}
	// Each pass sorts the hashes of one residue class, in an eighth of the memory limit.
	passCount := uint64(input.Source.Len()*64/memory.Limit() + 1)
	sorted := make([]uint64, 0, uint64(input.Source.Len())/passCount)
	var exampleHash uint64
	for pass := range passCount {
		sorted = sorted[:0]
		err := hashes.forEachHash(func(_, _ int, hash uint64) {
			if hash%passCount == pass {
				sorted = append(sorted, hash)
			}
		})
		if err != nil {
			return repeated, err
		}
		slices.Sort(sorted)
		for i := 1; i < len(sorted); i++ {
			if sorted[i] != sorted[i-1] {
				continue
			}
			repeated.RowCount++
			if i == 1 || sorted[i] != sorted[i-2] {
				repeated.KeyCount, repeated.RowCount, exampleHash = repeated.KeyCount+1, repeated.RowCount+1, max(exampleHash, sorted[i])
			}
		}
	}
	if repeated.KeyCount > 0 {
		repeated.Example, err = keyInput.readRow(hashes, exampleHash)
	}
	return repeated, err
}

// selectColumns returns the input of the columns at indexes.
func (s Input) selectColumns(indexes []int) Input {
	if converted, ok := s.Source.(convertedSource); ok {
		s.Source = convertedSource{converted.Source, selectItems(converted.conversions, indexes)}
	}
	return Input{s.Source, selectItems(s.Ordinals, indexes)}
}

func selectItems[T any](items []T, indexes []int) (selected []T) {
	for _, index := range indexes {
		selected = append(selected, items[index])
	}
	return selected
}

// readRow returns a row whose entry in hashes is target.
func (s Input) readRow(hashes hashList, target uint64) (value.Row, error) {
	var targetSplit, targetIndex int
	err := hashes.forEachHash(func(split, index int, hash uint64) {
		if hash == target {
			targetSplit, targetIndex = split, index
		}
	})
	if err != nil {
		return nil, err
	}
	rows, err := logical.ReadRowsAt(s.Source, targetSplit, s.Ordinals, []int{targetIndex})
	return slices.Concat(rows...), err
}
