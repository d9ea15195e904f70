package nondeterminism

import (
	"slices"
	"strconv"

	"github.com/planlab/planlab/logical/value"
)

// restoreRoundedFloats returns actual with the digits restored that the engine dropped in sending it: a row that equals
// the rounding of a row of expected takes that row's floats. fractionDigits is logical.Result.FractionDigits.
func restoreRoundedFloats(expected, actual []value.Row, fractionDigits map[int]int) []value.Row {
	hashRounded := func(row value.Row) uint64 {
		rounded := slices.Clone(row)
		for i, v := range row {
			if v.Kind() != value.Float {
				continue
			}
			rounded[i] = value.Value{} // any other float may have a tolerance
			if digits, isRounded := fractionDigits[i]; isRounded {
				f, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'f', digits, 64), 64)
				rounded[i] = value.NewFloat(f)
			}
		}
		return value.Bytewise.HashRow(rounded)
	}
	candidates := map[uint64][]value.Row{}
	for _, row := range expected {
		hash := hashRounded(row)
		candidates[hash] = append(candidates[hash], row)
	}
	restored := slices.Clone(actual)
	for r, row := range actual {
		hash := hashRounded(row)
		if len(candidates[hash]) == 0 {
			continue
		}
		restored[r] = slices.Clone(row)
		for i := range fractionDigits {
			if i < len(row) {
				restored[r][i] = candidates[hash][0][i]
			}
		}
		candidates[hash] = candidates[hash][1:]
	}
	return restored
}
