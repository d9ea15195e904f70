package fn

import (
	"math"
	"slices"

	"github.com/planlab/planlab/logical/value"
)

// MariaDB's percentiles are window functions. The discrete one keeps its key's type, and the continuous one is sent
// with a fixed number of fraction digits.
func init() {
	for _, descending := range []bool{false, true} {
		defineAggregate(FormatOrderedSetName("percentile_disc", descending)+".window", listParams(number, double), number, Aggregate{
			reduceRows: requireMinRows(1, func(s *callSite, rows []value.Row) value.Value {
				sorted, fraction := sortPercentileKeys(s, rows, descending)
				index := 0
				for float64(index+1)/float64(len(sorted)) < fraction {
					index++
				}
				return sorted[index]
			}),
		}, markOrderInsensitive, returnsFirstArgType)
		defineAggregate(FormatOrderedSetName("percentile_cont", descending)+".window", listParams(double, double), double, Aggregate{
			reduceRows: requireMinRows(1, func(s *callSite, rows []value.Row) value.Value {
				result := interpolatePercentile(sortPercentileKeys(s, rows, descending))
				if s.RankFractionDigits > 0 && !s.keepsHiddenDigits {
					result = roundExactly(result, s.RankFractionDigits)
				}
				return value.NewFloat(result)
			}),
		}, markOrderInsensitive, markApproximate)
	}
}

// sortPercentileKeys returns the sorted keys and the fraction of rows, which are pairs of a key and that fraction.
func sortPercentileKeys(s *callSite, rows []value.Row, descending bool) (sorted []value.Value, fraction float64) {
	fraction, sorted = rows[0][1].Float(), extractColumn(rows, 0)
	checkFraction(fraction)
	slices.SortFunc(sorted, s.Collation.Compare)
	if descending {
		slices.Reverse(sorted)
	}
	return sorted, fraction
}

// interpolatePercentile weights the two values around the one-based rank of fraction, as the SQL standard defines it.
func interpolatePercentile(sorted []value.Value, fraction float64) float64 {
	rank := 1 + float64(fraction*float64(len(sorted)-1))
	low, high := math.Floor(rank), math.Ceil(rank)
	if low == high {
		return sorted[int(low)-1].Float()
	}
	return float64((high-rank)*sorted[int(low)-1].Float()) + float64((rank-low)*sorted[int(high)-1].Float())
}
