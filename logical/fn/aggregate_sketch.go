package fn

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// These are the aggregates that engines compute with a sketch. Where that approximates a result, planlab returns the exact one.
func init() {
	defineAggregate("approx_count_distinct", listParams(anyType, double), integer,
		Aggregate{usesSketch: true, reduceRows: func(s *callSite, rows []value.Row) value.Value {
			return value.NewInt(int64(len(deduplicateItems(s.Collation, extractColumn(rows, 0)))))
		}}, withOptionalParams(1), markNullOnlyOnNullInput, markOrderInsensitive)
	defineAggregate("percentile_approx", listParams(number, double, integer), number,
		Aggregate{usesSketch: true, reduceRows: requireMinRows(1, func(s *callSite, rows []value.Row) value.Value {
			return computeNearestRank(rows, s.Collation.Compare)
		})}, withOptionalParams(1), returnsFirstArgType,
		markOrderInsensitive)
	defineAggregate("count_min_sketch", listParams(anyType, double, double, integer), value.BinaryType,
		Aggregate{nonNullArgs: []int{0}, reduceRows: computeCountMinSketch}, markOrderInsensitive, markNullOnlyOnNullInput,
		withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
			if args[0].Type().Kind != value.Int || slices.ContainsFunc(args[1:], func(e logical.Expr) bool { return !isConstant(e, maxConstantDepth) }) {
				throwBindError("count_min_sketch is supported only for an integer column and constant parameters")
			}
			return value.BinaryType
		}))
	defineAggregate("histogram_numeric", listParams(number, integer), array,
		Aggregate{reduceRows: requireMinRows(1, computeHistogram)}, markOrderInsensitive,
		withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
			return value.ArrayType(value.NestedType(value.Struct, value.Field{Name: "x", Type: args[0].Type()}, value.Field{Name: "y",
				Type: double}))
		}))
}

// IsApproximate reports whether an engine may return an approximation of the exact result.
func (r *Reducer) IsApproximate() bool { return r.fn.usesSketch }

// computeCountMinSketch returns Spark's serialized sketch for rows of an integer, the relative error, the confidence and a seed.
func computeCountMinSketch(s *callSite, rows []value.Row) value.Value {
	const version, prime = 1, math.MaxInt32
	parameters := EvaluateInto(make(value.Row, 3), (&Compiler{Env: s.env}).CompileAll(s.args[1:]), nil, nil)
	relativeError, confidence := parameters[0].Float(), parameters[1].Float()
	if !(relativeError > 0 && confidence > 0 && confidence < 1) || parameters[2].IsNull() {
		return throwOrReturnNull(dialect.Fails, "count_min_sketch requires a positive error, a confidence between 0 and 1 and a seed, got %s", parameters)
	}
	width, depth := int64(math.Ceil(min(2/relativeError, prime))), int64(math.Ceil(-math.Log1p(-confidence)/math.Ln2))
	checkValueSize(8 * width * depth)
	generator, multipliers, counts := newLinearCongruential(int64(int32(parameters[2].Int()))), make([]int64, depth), make([]int64, depth*width)
	for i := range depth {
		multipliers[i] = int64(generator.nextIndex(prime))
		for _, row := range rows {
			hash := multipliers[i] * row[0].Int()
			counts[i*width+(hash+hash>>32)&prime%width]++
		}
	}
	var serialized []byte
	for _, field := range []any{int32(version), int64(len(rows)), int32(depth), int32(width), multipliers, counts} {
		serialized = abort.Must(binary.Append(serialized, binary.BigEndian, field))
	}
	return value.NewBinary(string(serialized))
}

// computeHistogram returns one bin for each value. With duplicates or more values than bins, an engine's result depends on row order.
func computeHistogram(s *callSite, rows []value.Row) value.Value {
	var bins []value.Value
	for _, v := range slices.SortedFunc(slices.Values(extractColumn(rows, 0)), s.Collation.Compare) {
		if last := len(bins) - 1; last >= 0 && s.Collation.Equal(bins[last].Items()[0], v) {
			return throwUnmodelled("histogram_numeric of duplicate values")
		}
		bins = append(bins, value.NewList(value.Struct, []value.Value{v, value.NewFloat(1)}))
	}
	if int64(len(bins)) > rows[0][1].Int() {
		return throwUnmodelled("histogram_numeric of more distinct values than bins")
	}
	return newArray(bins)
}
