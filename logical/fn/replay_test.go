package fn_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/plantest/realengine"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// inputTable defines table t, the input of aggregate and window functions.
const inputTable = `WITH t AS (
	SELECT 1 AS id, 'a' AS g, 10 AS i, CAST(1.50 AS DECIMAL(6,2)) AS n, 0.5e0 AS f, 'pear' AS s, TRUE AS b
	UNION ALL SELECT 2, 'a', NULL, NULL, NULL, NULL, NULL
	UNION ALL SELECT 3, 'a', -3, CAST(-2.25 AS DECIMAL(6,2)), -4e0, 'apple', FALSE
	UNION ALL SELECT 4, 'b', 10, CAST(1.50 AS DECIMAL(6,2)), 2.25e0, 'pear', TRUE
	UNION ALL SELECT 5, 'b', 7, CAST(100.01 AS DECIMAL(6,2)), 8e0, '', TRUE
	UNION ALL SELECT 6, 'c', NULL, NULL, NULL, NULL, NULL) `

// errorResult is the result of an expression that fails.
const errorResult = "error"

// formatQuery returns one query for cases that have the same FROM clause.
func formatQuery(cases ...*testCase) string {
	items := make([]string, len(cases))
	for i, c := range cases {
		items[i] = c.expr + " AS c" + strconv.Itoa(i)
	}
	text := "SELECT " + strings.Join(items, ", ") + cases[0].from
	if cases[0].from != "" {
		return inputTable + text
	}
	return text
}

// formatValue rounds a float to 14 digits, since math libraries differ in the last ones.
// A boolean is 0 or 1, as in the engines that have no boolean type.
// The days of an interval are converted to seconds, as Spark's protocol does.
func formatValue(v value.Value) string {
	switch v.Kind() {
	case value.Float:
		return strconv.FormatFloat(v.Float(), 'g', 14, 64)
	case value.Interval:
		span := v.Span()
		return value.Span{Months: span.Months, Micros: span.Days*value.MicrosPerDay + span.Micros}.String()
	case value.Bool:
		return strconv.FormatInt(v.Int(), 10)
	default:
		escaped := strconv.Quote(v.Quoted())
		return strings.ReplaceAll(escaped[1:len(escaped)-1], `\"`, `"`)
	}
}

func formatColumn(rows []value.Row, index int) string {
	cells := make([]string, len(rows))
	for i, row := range rows {
		cells[i] = formatValue(row[index])
	}
	return strings.Join(cells, " | ")
}

func formatResult(rows []value.Row, err error) string {
	if err != nil {
		return errorResult
	}
	return formatColumn(rows, 0)
}

func runQuery(ctx context.Context, e engine.Engine, q *logical.Query) ([]value.Row, error) {
	result, err := e.Run(ctx, q)
	if err != nil {
		return nil, err
	}
	for _, row := range result.Rows {
		for i, column := range result.Columns {
			// PostgreSQL returns a numeric for some functions that planlab computes as floats.
			if column.Type.Kind == value.Float && row[i].Kind() == value.Decimal {
				row[i] = value.NewFloat(row[i].Float())
			}
		}
	}
	return result.Rows, nil
}

// evaluateCases analyzes the query for cases and evaluates it on the naive path.
// The query is nil if the analysis fails.
func evaluateCases(ctx context.Context, d *dialect.Dialect, cases ...*testCase) (*logical.Query, []value.Row, error) {
	q, err := sql.Parse(d, cases[0].setup+formatQuery(cases...))
	if err != nil {
		return nil, nil, err
	}
	rows, err := naive.EvaluateRows(ctx, q)
	return q, rows, err
}

// classifyResult returns the status of planlab's rows or error, given the engine's result.
func classifyResult(expected string, rows []value.Row, err error) string {
	_, isDataError := errors.AsType[*logical.DataError](err)
	switch {
	case formatResult(rows, err) == expected:
		return ""
	case err != nil && !isDataError:
		return statusRefused
	case expected == errorResult:
		return statusLenient
	default:
		return statusMismatch
	}
}

// Both paths share package fn, so only the results of real engines can show its bugs.
func TestFunctionsMatchRecordedResults(t *testing.T) {
	if *plantest.Update {
		t.Skip("the records are being updated")
	}
	for _, file := range readCaseFiles(t) {
		for _, target := range realengine.Targets {
			t.Run(file.name()+"/"+target.Name, func(t *testing.T) {
				d, builtin := target.NewDialect(), plantest.NewBuiltin()
				for _, c := range file.selectCases(target.Name) {
					replayCase(t, d, builtin, c, c.records[target.Name])
				}
			})
		}
	}
}

// replayCase checks c on the naive path and, unless testing.Short, on the built-in engine and as printed SQL.
func replayCase(t *testing.T, d *dialect.Dialect, builtin engine.Engine, c *testCase, expected record) {
	t.Helper()
	check := func(path string, rows []value.Row, err error) {
		t.Helper()
		if status := classifyResult(expected.result, rows, err); status != expected.status {
			t.Errorf("%s: %s path: %s%s = %s, expected %s (status %q, expected %q; error: %v)",
				c.position, path, c.expr, c.from, formatResult(rows, err), expected.result, status, expected.status, err)
		}
	}
	q, rows, err := evaluateCases(t.Context(), d, c)
	check("naive", rows, err)
	if q == nil || testing.Short() || classifyResult(expected.result, rows, err) != "" {
		return
	}
	rows, err = runQuery(t.Context(), builtin, q)
	check("optimized", rows, err)
	printed, err := sql.PrintAndReparse(q)
	if err == nil {
		rows, err = naive.EvaluateRows(t.Context(), printed)
	}
	check("printed", rows, err)
}
