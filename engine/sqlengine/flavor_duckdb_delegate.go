package sqlengine

import (
	"context"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// DuckDB has no savepoints, so a failed call restarts the transaction. No other process can write to its file meanwhile.
var duckdbDelegation = delegation{
	formatRelation: formatDuckDBRelation, describeCall: describeDuckDBCall,
	userFunctionsQuery: "SELECT lower(function_name) FROM duckdb_functions() WHERE NOT internal",
	maxBatchRows:       200_000, maxBatchBytes: 32 << 20, errorAbortsTransaction: true,
}

func formatDuckDBRelation(d *dialect.Dialect, types []value.Type, rows []value.Row) string {
	packed := packColumns(d, types, rows)
	if packed == nil {
		return formatValuesRelation(d, types, rows, formatTypedLiteral)
	}
	return "SELECT " + formatUnpackedColumns(d, types) + " FROM (SELECT " + joinColumns(types, func(i int, name string, _ value.Type) string {
		return "unnest(system.main.string_split(" + packed[i] + ", '" + packedSeparator + "')) AS " + name
	}) + ")"
}

func describeDuckDBCall(ctx context.Context, e *Engine, probe *callProbe) (description callDescription, err error) {
	var columns [][]string
	description.IsAggregate, err = describeByGrouping(probe, func(query string) (err error) {
		columns, err = e.queryStringsRecoverably(ctx, "DESCRIBE "+query)
		return err
	})
	if err != nil && strings.Contains(err.Error(), "is a table function") {
		description.isTableFunction = true
		columns, err = e.queryStringsRecoverably(ctx,
			"DESCRIBE SELECT "+indexColumn+", "+tableFunctionAlias+".*"+formatTableFunctionJoin(probe.from, probe.expression))
	}
	if err == nil {
		err = loadDuckDBFunctions(ctx, e)
	}
	if err != nil {
		return description, err
	}
	description.setResultColumns(columns[1:], func(typeName string) value.Type { return resolveDuckDBType(probe.dialect, typeName) })
	name := strings.ToLower(probe.Name)
	description.ReturnsSet = description.isTableFunction || slices.Contains([]string{"unnest", "unlist"}, name) ||
		strings.HasPrefix(e.functions[name].body, "unnest(")
	description.IsVolatile = callsVolatileFunction(e.functions, probe.expression)
	return description, nil
}

// loadDuckDBFunctions sets e.functions, unless it is set.
func loadDuckDBFunctions(ctx context.Context, e *Engine) error {
	if e.functions != nil {
		return nil
	}
	// error and typeof are declared volatile only so that they are not folded.
	rows, err := e.queryStringsRecoverably(ctx, `SELECT function_name, macro_definition FROM duckdb_functions()
		WHERE function_type = 'macro' OR stability = 'VOLATILE' AND function_name NOT IN ('error', 'typeof')`)
	if err != nil {
		return err
	}
	e.functions = map[string]functionProperties{}
	for _, row := range rows {
		name := strings.ToLower(row[0])
		other := e.functions[name]
		e.functions[name] = functionProperties{isVolatile: other.isVolatile || row[1] == "", body: other.body + row[1] + " "}
	}
	return nil
}
