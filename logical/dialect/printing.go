package dialect

import (
	"encoding/hex"
	"strings"

	"github.com/planlab/planlab/logical/value"
)

// Printing holds a dialect's overrides for the SQL printer.
type Printing struct {
	// FormatBinary returns a binary literal, and whether it has the binary type without a cast.
	FormatBinary func(bytes string) (text string, isTyped bool)
	// FormatNested returns the constructor of an array, map or struct of type t from the SQL text of its items.
	FormatNested func(d *Dialect, t value.Type, items []string) string
	// CharFunction is the function that converts a code point to a string.
	CharFunction string
	// UnitIntervals prints INTERVAL 3 DAY instead of INTERVAL '3 days'.
	UnitIntervals bool
	// OrdersWithinGroup prints an aggregate's ORDER BY as WITHIN GROUP (ORDER BY ...).
	OrdersWithinGroup bool
	// IgnoreNullsInsideCall prints IGNORE NULLS inside the call's parentheses.
	IgnoreNullsInsideCall bool
	// RankingRequiresOrder is true if a positional window function needs an ORDER BY.
	RankingRequiresOrder bool
	// ValuesAsTable allows (VALUES (1), (2)) in FROM.
	ValuesAsTable bool
	// GroupKeysNeedSubquery is true if HAVING resolves a key only through the select list,
	// and the select list does not match a computed key inside another expression.
	GroupKeysNeedSubquery bool
	// CrossJoinFixesOrder is true if CROSS JOIN disables join reordering.
	CrossJoinFixesOrder bool
	// WithRollup prints GROUP BY a, b WITH ROLLUP.
	WithRollup bool
	// NativeDistinctOn is true if the engine has DISTINCT ON.
	NativeDistinctOn bool
	// LateralViews prints a generator as LATERAL VIEW explode(...).
	LateralViews bool
	// IndexedTextNeedsLength is true if an indexed column cannot have type TEXT.
	IndexedTextNeedsLength bool
	// DefaultStorage is the USING clause for a real engine's table that has none. Such a table cannot be TEMPORARY.
	DefaultStorage string
	// SchemaQualifiesIndex puts the schema on the index name in CREATE INDEX, not on the table name.
	SchemaQualifiesIndex bool
	// BackquotedSettings quotes the value in SET with backquotes, not as a string literal.
	BackquotedSettings bool
	// PragmaSettings prints PRAGMA instead of SET for the engine's own settings.
	PragmaSettings bool
	// AnalyzeStatement is the statement that collects a table's statistics, without the table name.
	AnalyzeStatement string
	// TemporaryViews prints every view as TEMPORARY, and a small temporary table as such a view.
	TemporaryViews bool
}

func formatHexBinary(bytes string) (text string, isTyped bool) {
	return "X'" + hex.EncodeToString([]byte(bytes)) + "'", true
}

// formatStandardNested returns ARRAY[...] for an array and ROW(...) for any other type.
func formatStandardNested(_ *Dialect, t value.Type, items []string) string {
	if t.Kind == value.Array {
		return "ARRAY[" + strings.Join(items, ", ") + "]"
	}
	return "ROW(" + strings.Join(items, ", ") + ")"
}

// joinNamedItems joins items with commas. If t is a struct, each item follows its quoted field name and separator.
func joinNamedItems(d *Dialect, t value.Type, items []string, separator string) string {
	if t.Kind != value.Struct {
		return strings.Join(items, ", ")
	}
	named := make([]string, len(items))
	for i, field := range t.Fields() {
		named[i] = d.QuoteText(field.Name) + separator + items[i]
	}
	return strings.Join(named, ", ")
}
