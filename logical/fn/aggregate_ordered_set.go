package fn

import (
	"math"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical/value"
)

// FormatOrderedSetName returns the internal name of the aggregate name(...) WITHIN GROUP (ORDER BY key), whose first
// argument is that key.
func FormatOrderedSetName(name string, descending bool) string {
	if descending {
		return "#" + name + " DESC"
	}
	return "#" + name + " ASC"
}

// ParseOrderedSetName returns the SQL name and the sort direction in a result of FormatOrderedSetName.
func ParseOrderedSetName(internalName string) (name, direction string, ok bool) {
	return strings.Cut(strings.TrimPrefix(internalName, "#"), " ")
}

func init() {
	for _, sign := range []int{-1, 1} { // the first value in the sort order is the least, or the greatest
		defineAggregate(FormatOrderedSetName("mode", sign > 0), listParams(anyType), anyType, Aggregate{
			selectRows: func(s *callSite, rows []value.Row, tied TieFunc) []value.Row {
				return newExtremeRowSelector(0, sign)(s, selectModeRows(s, rows, tied), tied)
			},
		}, returnsFirstArgType)
		defineAggregate(FormatOrderedSetName("percentile_disc", sign > 0), listParams(double, double), double, Aggregate{
			reduceRows: requireMinRows(1, func(s *callSite, rows []value.Row) value.Value {
				return computeNearestRank(rows, func(a, b value.Value) int { return -sign * s.Collation.Compare(a, b) })
			}),
		}, markOrderInsensitive)
	}
	defineAggregate(FormatOrderedSetName("percentile_cont", true), listParams(double, double), double, Aggregate{
		reduceRows: requireMinRows(1, func(s *callSite, rows []value.Row) value.Value {
			checkFraction(rows[0][1].Float())
			return computePercentile(s, rows, 1-rows[0][1].Float())
		}),
	}, markOrderInsensitive, markApproximate)
	defineAggregate("mode.deterministic", listParams(anyType, boolean), anyType, Aggregate{
		nonNullArgs: []int{0},
		selectRows: func(s *callSite, rows []value.Row, tied TieFunc) []value.Row {
			modes := selectModeRows(s, rows, tied)
			if !rows[0][1].IsTrue() {
				return modes
			}
			return newExtremeRowSelector(0, -1)(s, modes, tied)
		},
	}, returnsFirstArgType)
}

// computeNearestRank returns the first value, in the order of compare, whose cumulative distribution reaches the second argument.
func computeNearestRank(rows []value.Row, compare func(a, b value.Value) int) value.Value {
	fraction := rows[0][1].Float()
	checkFraction(fraction)
	sorted := slices.SortedFunc(slices.Values(extractColumn(rows, 0)), compare)
	return sorted[max(int(math.Ceil(fraction*float64(len(sorted))))-1, 0)]
}
