package sqlengine

import (
	"context"
	"encoding/hex"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

var sqliteDelegation = delegation{
	formatRelation: formatSQLiteRelation, formatReference: formatSQLiteReference, describeCall: describeSQLiteCall,
	maxBatchRows: 50_000, maxBatchBytes: 32 << 20,
}

func formatSQLiteRelation(d *dialect.Dialect, types []value.Type, rows []value.Row) string {
	var text strings.Builder
	text.WriteString("SELECT " + joinColumns(types, func(i int, name string, t value.Type) string {
		return "column" + strconv.Itoa(i+1) + formatCollate(t) + " AS " + name
	}) + " FROM (VALUES ")
	separator := "("
	for _, row := range rows {
		for _, v := range row {
			text.WriteString(separator)
			text.WriteString(formatSQLiteLiteral(d, v))
			separator = ","
		}
		separator = "),("
	}
	return text.String() + "))"
}

// formatSQLiteLiteral returns an expression without affinity whose value is exactly v.
func formatSQLiteLiteral(d *dialect.Dialect, v value.Value) string {
	switch v.Kind() {
	case value.Int, value.Bool:
		return strconv.FormatInt(v.Int(), 10)
	case value.Float:
		return formatSQLiteFloat(d, v.Float())
	case value.Text, value.Keyed:
		text := v.Text()
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return "X'" + hex.EncodeToString([]byte(text)) + "' || ''"
		}
		return d.QuoteText(text)
	default:
		return sql.FormatLiteral(d, v, value.AnyType)
	}
}

// formatSQLiteFloat returns f as an integer scaled by powers of two, since SQLite may misround a decimal literal.
func formatSQLiteFloat(d *dialect.Dialect, f float64) string {
	if f == 0 || math.IsInf(f, 0) || math.IsNaN(f) {
		return sql.FormatLiteral(d, value.NewFloat(f), value.DoubleType)
	}
	const mantissaBits, maxShift = 53, 62
	fraction, exponent := math.Frexp(f)
	mantissa := int64(math.Ldexp(fraction, mantissaBits))
	zeroCount := bits.TrailingZeros64(uint64(mantissa))
	exponent += zeroCount - mantissaBits
	text, operator := strconv.FormatInt(mantissa>>zeroCount, 10)+"*1.0", "*"
	if exponent < 0 {
		exponent, operator = -exponent, "/"
	}
	for ; exponent > 0; exponent -= maxShift {
		text += operator + strconv.FormatInt(1<<min(exponent, maxShift), 10)
	}
	return text
}

// formatSQLiteReference restores the JSON subtype of an argument, and the affinity of an operator's operand.
func formatSQLiteReference(d *dialect.Dialect, call *logical.CallTemplate, column string, t value.Type) string {
	isOperator := call.Name != "" && !strings.ContainsFunc(call.Name, unicode.IsLetter)
	switch {
	case t.Custom == jsonSubtype:
		return "json(" + column + ")"
	case t.Custom == extractedJSONSubtype:
		return "CASE WHEN substr(" + column + ", 1, 1) IN ('[', '{') AND json_valid(" + column + ") THEN json(" + column + ") ELSE " + column + " END"
	case isOperator && t.Affinity && t.Kind != value.Any && t.Kind != value.Binary && t.Collation() == nil:
		// A scalar subquery has the value of its first row and the affinity of its last SELECT. CAST would change the value.
		return "(SELECT " + column + " UNION ALL SELECT CAST(NULL AS " + d.TypeName(t) + "))"
	default:
		return column
	}
}

// sqliteJSONFunctions lists the functions and operators whose text result has the JSON subtype.
var sqliteJSONFunctions = strings.Fields(`-> json json_array json_array_insert json_group_array json_group_object json_insert json_object
	json_patch json_quote json_remove json_replace json_set`)

// sqliteVolatileFunctions lists the built-in functions that are not deterministic within a snapshot.
var sqliteVolatileFunctions = strings.Fields("random randomblob changes total_changes last_insert_rowid")

func describeSQLiteCall(ctx context.Context, e *Engine, probe *callProbe) (description callDescription, err error) {
	description.ResultType = value.AnyType
	if name := strings.ToLower(probe.Name); name == "json_extract" {
		description.ResultType.Custom = extractedJSONSubtype
	} else if slices.Contains(sqliteJSONFunctions, name) {
		description.ResultType.Custom = jsonSubtype
	}
	if description.IsAggregate, err = e.returnsRowWithoutInput(ctx, probe); err != nil {
		return describeSQLiteTableFunction(ctx, e, probe, err)
	}
	if e.functions == nil {
		// 2048 is SQLITE_DETERMINISTIC. The pragma is missing from releases before 3.30, which have only the built-in list.
		rows, _ := e.queryStringsRecoverably(ctx, "SELECT name FROM pragma_function_list WHERE NOT builtin AND type = 's' AND flags & 2048 = 0")
		e.functions = map[string]functionProperties{}
		for _, name := range slices.Concat(sqliteVolatileFunctions, strings.Fields(joinLastColumn(rows))) {
			e.functions[strings.ToLower(name)] = functionProperties{isVolatile: true}
		}
	}
	description.IsVolatile = callsVolatileFunction(e.functions, probe.expression)
	return description, nil
}

// describeSQLiteTableFunction describes the call of probe as a table-valued function, or returns cause if it is not one.
func describeSQLiteTableFunction(ctx context.Context, e *Engine, probe *callProbe, cause error) (callDescription, error) {
	if isEngineFailure(ctx, cause) {
		return callDescription{}, cause
	}
	_, err := e.queryRecoverably(ctx, "SELECT 1"+formatTableFunctionJoin(probe.from, probe.expression), nil)
	columns, _ := e.queryStringsRecoverably(ctx, "SELECT name, name FROM pragma_table_info("+probe.dialect.QuoteText(probe.Name)+")")
	if err != nil || len(columns) == 0 {
		return callDescription{}, cause
	}
	description := callDescription{isTableFunction: true, CallDescription: logical.CallDescription{ReturnsSet: true}}
	description.setResultColumns(columns, func(columnName string) value.Type {
		t := parseTypeOrOpaque(probe.dialect, "")
		if columnName == "value" && strings.HasPrefix(strings.ToLower(probe.Name), "json") {
			t.Custom = extractedJSONSubtype
		}
		return t
	})
	return description, nil
}
