package sqlengine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

var sparkDelegation = delegation{
	formatRelation: formatSparkRelation, describeCall: describeSparkCall, maxBatchRows: 200_000, maxBatchBytes: 8 << 20,
}

// maxSparkValuesRows is the row count up to which VALUES is the faster form, since the driver evaluates it without a job.
const maxSparkValuesRows = 200

func formatSparkRelation(d *dialect.Dialect, types []value.Type, rows []value.Row) string {
	sentTypes := slices.Clone(types)
	for i, t := range types {
		if formatSparkInput(d, "", t) != "" {
			sentTypes[i] = value.TextType
		}
	}
	list := joinColumns(types, func(_ int, name string, t value.Type) string {
		return cmp.Or(formatSparkInput(d, name, t), name) + " AS " + name
	})
	return "SELECT " + list + " FROM (" + formatSparkRows(d, sentTypes, rows) + ")"
}

// formatSparkRows is formatSparkRelation for types to which a cast can convert text.
func formatSparkRows(d *dialect.Dialect, types []value.Type, rows []value.Row) string {
	var packed []string
	if len(rows) > maxSparkValuesRows {
		packed = packColumns(d, types, rows)
	}
	if packed == nil {
		return formatValuesRelation(d, types, rows, formatTypedLiteral)
	}
	arrays := joinColumns(types, func(i int, _ string, _ value.Type) string {
		return "split(" + packed[i] + ", '" + packedSeparator + "')"
	})
	return "SELECT " + formatUnpackedColumns(d, types) + " FROM (SELECT inline(arrays_zip(" + arrays + ")) AS (" + joinColumnNames(types) + "))"
}

// sparkGenerators lists the functions that return rows.
var sparkGenerators = strings.Fields(`explode explode_outer inline inline_outer json_tuple posexplode posexplode_outer stack`)

// sparkVolatileFunctions lists the functions that Spark declares deterministic, although their results vary.
var sparkVolatileFunctions = strings.Fields("aes_encrypt java_method reflect try_reflect")

func describeSparkCall(ctx context.Context, e *Engine, probe *callProbe) (description callDescription, err error) {
	var columns [][]string
	description.IsAggregate, err = describeByGrouping(probe, func(query string) (err error) {
		columns, err = e.queryStringsRecoverably(ctx, "DESCRIBE QUERY "+query)
		return err
	})
	if err != nil {
		return description, err
	}
	description.setResultColumns(columns[1:], func(typeName string) value.Type { return ResolveSparkType(probe.dialect, typeName) })
	description.ReturnsSet = slices.Contains(sparkGenerators, strings.ToLower(probe.Name))
	description.IsVolatile = callsAny(probe.expression, sparkVolatileFunctions)
	if description.IsAggregate || description.ReturnsSet || description.IsVolatile {
		return description, nil
	}
	// The analyzer rejects a nondeterministic argument of an aggregate, which covers user-defined functions too.
	_, err = e.queryRecoverably(ctx, "DESCRIBE QUERY SELECT count("+probe.expression+")"+probe.from, nil)
	if err != nil && isEngineFailure(ctx, err) {
		return description, err
	}
	description.IsVolatile = err != nil
	return description, nil
}
