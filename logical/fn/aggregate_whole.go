package fn

import (
	"math"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// AnyValue returns the argument of an arbitrary row, even if it is NULL. It implements bare columns.
var AnyValue = defineAggregate("any_value", listParams(anyType), anyType, Aggregate{selectRows: selectFirstRows},
	markNonStrict, returnsFirstArgType, markDuplicateInsensitive)

// AtMax and AtMin return the first argument of the row with the maximum or minimum second argument.
var (
	AtMax = defineArgExtreme("#max_by", 1, []int{})
	AtMin = defineArgExtreme("#min_by", -1, []int{})
)

func defineArgExtreme(id string, sign int, nonNullArgs []int) *Aggregate {
	return defineAggregate(id, listParams(anyType, anyType), anyType,
		Aggregate{selectRows: newExtremeRowSelector(1, sign), nonNullArgs: nonNullArgs}, returnsFirstArgType, markDuplicateInsensitive)
}

func init() {
	defineAggregate("any_value.non_null", listParams(anyType), anyType,
		Aggregate{selectRows: selectFirstRows}, returnsFirstArgType, markDuplicateInsensitive)
	defineAggregate("last", listParams(anyType), anyType,
		Aggregate{selectRows: selectLastRows}, markNonStrict, returnsFirstArgType, markDuplicateInsensitive)
	defineArgExtreme("max_by", 1, []int{1})
	defineArgExtreme("min_by", -1, []int{1})
	defineArgExtreme("max_by.non_null", 1, nil)
	defineArgExtreme("min_by.non_null", -1, nil)
	defineAggregate("mode", listParams(anyType), anyType, Aggregate{selectRows: selectModeRows}, returnsFirstArgType)

	listType := withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type { return value.ArrayType(args[0].Type()) })
	defineAggregate("collect_list", listParams(anyType), array, Aggregate{reduceRows: func(_ *callSite, rows []value.Row) value.Value {
		return newArray(extractColumn(rows, 0))
	}}, listType, markNullOnlyOnNullInput)
	defineAggregate("collect_set", listParams(anyType), array, Aggregate{reduceRows: func(s *callSite, rows []value.Row) value.Value {
		return newArray(deduplicateItems(s.Collation, extractColumn(rows, 0)))
	}}, listType, markNullOnlyOnNullInput)
	defineAggregate("array_agg", listParams(anyType), array, Aggregate{reduceRows: requireMinRows(1,
		func(_ *callSite, rows []value.Row) value.Value {
			return newArray(extractColumn(rows, 0))
		})}, listType, markNonStrict)
	defineStringAggregate("string_agg", ",")
	defineStringAggregate("listagg", "")

	defineMoment("var_pop", 0, func(m moments) float64 { return m.xx / m.n })
	defineMoment("var_samp", 1, func(m moments) float64 { return m.xx / (m.n - 1) })
	defineMoment("stddev_pop", 0, func(m moments) float64 { return math.Sqrt(m.xx / m.n) })
	defineMoment("stddev_samp", 1, func(m moments) float64 { return math.Sqrt(m.xx / (m.n - 1)) })
	defineMoment("skewness", 0, func(m moments) float64 { return math.Sqrt(m.n) * m.xxx / math.Pow(m.xx, 1.5) })
	defineMoment("kurtosis", 0, func(m moments) float64 { return m.n*m.xxxx/(m.xx*m.xx) - 3 })
	defineMoment("covar_pop", 0, func(m moments) float64 { return m.xy / m.n }).params = listParams(double, double)
	defineMoment("covar_samp", 1, func(m moments) float64 { return m.xy / (m.n - 1) }).params = listParams(double, double)
	defineMoment("corr", 0, func(m moments) float64 { return m.xy / math.Sqrt(m.xx*m.yy) }).params = listParams(double, double)

	defineAggregate("median", listParams(double), double, Aggregate{reduceRows: requireMinRows(1,
		func(s *callSite, rows []value.Row) value.Value {
			return computePercentile(s, rows, 0.5)
		})}, markOrderInsensitive, withTypeInference(inferPercentileType))
	defineAggregate("percentile", listParams(double, double), double, Aggregate{
		reduceRows: requireMinRows(1, func(s *callSite, rows []value.Row) value.Value {
			return computePercentile(s, rows, rows[0][1].Float())
		}),
	}, markOrderInsensitive, withTypeInference(inferPercentileType))
}

func inferPercentileType(d *dialect.Dialect, args []logical.Expr) value.Type {
	t := logical.StripImplicitCasts(args[0]).Type()
	if d.PercentileKeepsType && (t.Kind == value.Decimal && !isIntegerType(t) || t == value.RealType) {
		throwBindError("an interpolated percentile of type %s is not supported", t)
	}
	return double
}

func extractColumn(rows []value.Row, i int) []value.Value {
	values := make([]value.Value, len(rows))
	for r, row := range rows {
		values[r] = row[i]
	}
	return values
}

// requireMinRows wraps f so that it returns NULL for fewer than minRows rows.
func requireMinRows(minRows int, f func(*callSite, []value.Row) value.Value) func(*callSite, []value.Row) value.Value {
	return func(s *callSite, rows []value.Row) value.Value {
		if len(rows) < minRows {
			return null
		}
		return f(s, rows)
	}
}

func selectFirstRows(_ *callSite, rows []value.Row, tied TieFunc) []value.Row {
	n := 1
	for tied != nil && n < len(rows) && tied(0, n) {
		n++
	}
	return rows[:n]
}

func selectLastRows(_ *callSite, rows []value.Row, tied TieFunc) []value.Row {
	last := len(rows) - 1
	selected := []value.Row{rows[last]}
	for i := last - 1; tied != nil && i >= 0 && tied(i, last); i-- {
		selected = append(selected, rows[i])
	}
	return selected
}

// newExtremeRowSelector returns a selector of the rows whose argument at index key is the maximum, or the minimum if sign is -1.
func newExtremeRowSelector(key, sign int) func(*callSite, []value.Row, TieFunc) []value.Row {
	return func(s *callSite, rows []value.Row, _ TieFunc) []value.Row {
		best := findExtreme(s, extractColumn(rows, key), sign)
		return slices.DeleteFunc(slices.Clone(rows), func(row value.Row) bool { return !s.Collation.Equal(row[key], best) })
	}
}

func selectModeRows(s *callSite, rows []value.Row, _ TieFunc) []value.Row {
	counts, maxCount := map[string]int{}, 0
	getKey := func(row value.Row) string { return string(s.Collation.AppendKey(nil, row[0])) }
	for _, row := range rows {
		counts[getKey(row)]++
		maxCount = max(maxCount, counts[getKey(row)])
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row value.Row) bool { return counts[getKey(row)] < maxCount })
}

func defineStringAggregate(id, separator string) {
	defineAggregate(id, listParams(anyType, text), text, Aggregate{nonNullArgs: []int{0}, reduceRows: requireMinRows(1,
		func(s *callSite, rows []value.Row) value.Value {
			if len(rows[0]) > 1 && rows[0][1].IsNull() && s.NullSeparatorGivesNull {
				return null
			}
			if len(rows[0]) > 1 {
				return joinText(extractColumn(rows, 0), rows[0][1].Text())
			}
			return joinText(extractColumn(rows, 0), separator)
		})}, withOptionalParams(1), withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
		if len(args) > 1 && !isConstant(args[1], maxConstantDepth) {
			throwBindError("the separator must be a constant")
		}
		return coerceAllToText(d, args[:1])
	}))
}

// moments holds the row count n, the means of x and y, and the sums of products of their deviations from the means.
type moments struct{ n, meanX, meanY, xx, xxx, xxxx, xy, yy float64 }

func defineMoment(id string, degreesOfFreedomLost int, f func(moments) float64) *Aggregate {
	return defineAggregate(id, listParams(double), double, Aggregate{
		reduceRows: requireMinRows(degreesOfFreedomLost+1, func(s *callSite, rows []value.Row) value.Value {
			m, y := moments{n: float64(len(rows))}, len(rows[0])-1
			for i, row := range rows {
				m.meanX += (row[0].Float() - m.meanX) / float64(i+1)
				m.meanY += (row[y].Float() - m.meanY) / float64(i+1)
			}
			for _, row := range rows {
				dx, dy := row[0].Float()-m.meanX, row[y].Float()-m.meanY
				m.xx, m.xxx, m.xxxx, m.xy, m.yy = m.xx+dx*dx, m.xxx+dx*dx*dx, m.xxxx+dx*dx*dx*dx, m.xy+dx*dy, m.yy+dy*dy
			}
			result := f(m)
			if math.IsNaN(result) {
				s.deferToEngine("a statistic of constant or non-finite values")
			}
			if math.IsNaN(result) && !math.IsNaN(m.xy) {
				return null
			}
			if t := logical.StripImplicitCasts(s.args[0]).Type(); s.RoundsMoments && !s.keepsHiddenDigits && (isExact(t) || t.Kind == value.Bool) {
				result = roundExactly(result, int(t.Scale)+s.DivisionDigits)
			}
			return value.NewFloat(result)
		}),
		getErrorBound: func(s *callSite, rows []value.Row, result float64) float64 {
			largest := findExtreme(s, extractColumn(rows, 0), 1).Float()
			return (math.Abs(result) + math.Abs(largest)) * float64(len(rows)) * 0x1p-48
		},
	}, markOrderInsensitive, markApproximate)
}

func computePercentile(s *callSite, rows []value.Row, fraction float64) value.Value {
	if fraction < 0 {
		s.deferToEngine("a negative percentile") // it may select the descending order
	}
	checkFraction(fraction)
	sorted := extractColumn(rows, 0)
	slices.SortFunc(sorted, s.Collation.Compare)
	index, weight := math.Modf(fraction * float64(len(sorted)-1))
	low, high := sorted[int(index)].Float(), sorted[min(int(index)+1, len(sorted)-1)].Float()
	return value.NewFloat(low + weight*(high-low))
}

// checkFraction aborts unless fraction is a valid percentile.
func checkFraction(fraction float64) {
	if !(fraction >= 0 && fraction <= 1) {
		throwOrReturnNull(dialect.Fails, "a percentile must be between 0 and 1, got %v", fraction)
	}
}
