package fn

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// These are the standard regression aggregates of a dependent and an independent variable. In moments, x is the first.
func init() {
	defineAggregate("regr_count", listParams(double, double), integer, Aggregate{fold: countFold},
		markNullOnlyOnNullInput, markOrderInsensitive)
	for id, index := range map[string]int{"regr_avgy": 0, "regr_avgx": 1} {
		extractArgument := func(rows []value.Row) []value.Row {
			narrowed := make([]value.Row, len(rows))
			for i, row := range rows {
				narrowed[i] = row[index : index+1]
			}
			return narrowed
		}
		defineAggregate(id, listParams(number, number), number, Aggregate{
			reduceRows: func(s *callSite, rows []value.Row) value.Value {
				return average.fold.reduce(s, extractArgument(rows))
			},
			getErrorBound: func(s *callSite, rows []value.Row, mean float64) float64 {
				return average.getErrorBound(s, extractArgument(rows), mean)
			},
		}, markOrderInsensitive, markApproximate, alwaysPrefersEngine, withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
			return inferAverageType(d, args[index:])
		}))
	}
	// A constant independent variable gives NaN, which defineMoment turns into NULL.
	for id, compute := range map[string]func(m moments) float64{
		"regr_syy":       func(m moments) float64 { return m.xx },
		"regr_sxx":       func(m moments) float64 { return m.yy },
		"regr_sxy":       func(m moments) float64 { return m.xy },
		"regr_slope":     func(m moments) float64 { return m.xy / m.yy },
		"regr_intercept": func(m moments) float64 { return m.meanX - m.xy/m.yy*m.meanY },
		"regr_r2": func(m moments) float64 {
			if m.xx == 0 && m.yy != 0 {
				return 1
			}
			return m.xy * m.xy / (m.xx * m.yy)
		},
	} {
		f := defineMoment(id, 0, compute)
		f.params = listParams(double, double)
		alwaysPrefersEngine(&f.signature)
	}
}
