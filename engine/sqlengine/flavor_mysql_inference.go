package sqlengine

import (
	"context"
	"fmt"
	"strings"

	"github.com/planlab/planlab/logical"
)

// inferMySQLTypeName returns the name of the type of the only column of query, for a driver that reports no column metadata.
// SQL cannot select a type. But IF converts a constant to the common type of both branches, and the result's text shows that type.
func inferMySQLTypeName(ctx context.Context, e *Engine, query string) (string, error) {
	const oddInteger = "9007199254740993" // the smallest that a double cannot hold
	convert := func(constant string) string { return "IF(FALSE, (" + query + "), " + constant + ")" }
	outputs := []string{
		"COLLATION((" + query + "))", "JSON_ARRAY(" + convert("JSON_ARRAY()") + ")", convert("10") + " < '9'",
		convert(oddInteger), convert("DATE '2001-01-01'"), convert("TIME '01:00:00'"),
	}
	for i, output := range outputs {
		outputs[i] = "CAST(" + output + " AS CHAR)"
	}
	rows, err := e.queryStringsRecoverably(ctx, "SELECT "+strings.Join(outputs, ", "))
	if err != nil {
		return "", err
	}
	row := rows[0]
	collation, isJSON, isNumber, number, date, timeOfDay := row[0], row[1] == "[[]]", row[2] == "0", row[3], row[4], row[5]
	countFractionDigits := func(text string) int {
		_, fraction, _ := strings.Cut(text, ".")
		return len(fraction)
	}
	switch hasTime, hasDate := strings.Contains(date, ":"), strings.Contains(timeOfDay, "-"); {
	case collation != "binary" && isJSON && !e.dialect.Release.IsMariaDB():
		return "json", nil
	case isNumber && !strings.HasPrefix(number, oddInteger) && countFractionDigits(number) > 0 && !strings.Contains(number, "e"):
		return "", &logical.UnmodelledError{Feature: "a float that is sent rounded to a fixed scale, through a driver that reports no column types"}
	case isNumber && !strings.HasPrefix(number, oddInteger):
		return "double", nil
	case isNumber && countFractionDigits(number) > 0:
		return fmt.Sprintf("decimal(65,%d)", countFractionDigits(number)), nil
	case isNumber:
		return inferMySQLIntegerTypeName(ctx, e, convert)
	case hasTime && hasDate:
		return fmt.Sprintf("datetime(%d)", countFractionDigits(date)), nil
	case hasTime:
		return fmt.Sprintf("time(%d)", countFractionDigits(timeOfDay)), nil
	case hasDate:
		return "date", nil
	case collation == "binary":
		return "blob", nil
	default:
		return "text", nil
	}
}

// inferMySQLIntegerTypeName tells the types of whole numbers apart by the arithmetic that overflows in each.
func inferMySQLIntegerTypeName(ctx context.Context, e *Engine, convert func(constant string) string) (string, error) {
	for _, test := range [][2]string{
		{"bigint", convert("1") + " + 9223372036854775807"}, {"bigint unsigned", convert("CAST(1 AS UNSIGNED)") + " + 18446744073709551615"},
	} {
		switch _, err := e.queryRecoverably(ctx, "SELECT "+test[1], nil); {
		case err != nil && strings.Contains(err.Error(), "out of range"):
			return test[0], nil
		case err != nil:
			return "", err
		}
	}
	return "decimal(65,0)", nil
}
