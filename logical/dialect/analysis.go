package dialect

// Analysis lists the constructs that the analyzer accepts or binds differently in some dialects.
type Analysis struct {
	// Generators are the set-returning functions that a select list or FROM may call.
	Generators []string
	// SeriesFunctions maps each series table function to the name of its output column.
	SeriesFunctions map[string]string
	// SeriesTakesPartitionCount allows a fourth argument. SeriesKeepsArgumentType omits the cast to BIGINT.
	SeriesTakesPartitionCount, SeriesKeepsArgumentType bool
	// TableAliasNamesColumn gives a single-column table function's alias to its column too.
	TableAliasNamesColumn bool
	// TimeWindows allows the grouping function window(time, duration).
	TimeWindows bool
	// GroupingIDColumn allows the pseudo-column grouping__id.
	GroupingIDColumn bool
	// StarArguments expands * among the arguments of any function. CountWithoutArguments allows count().
	StarArguments, CountWithoutArguments bool
	// StarWithoutFromInSubquery allows SELECT * with no FROM in a subquery.
	StarWithoutFromInSubquery bool
	// GroupConcatSeparatorClause is true if group_concat concatenates its arguments and takes its separator from SEPARATOR.
	GroupConcatSeparatorClause bool
	// NegativeFrameOffsets allows a negative offset in a window frame.
	NegativeFrameOffsets bool
	// CommutativeGroupKeys matches a + b to the grouping key b + a.
	CommutativeGroupKeys bool
	// ColumnShadowsGroupByAll resolves GROUP BY ALL to a column named all, if there is one.
	ColumnShadowsGroupByAll bool
	// RowFieldPrefix, if not empty, names the fields of a row constructor by this prefix and their positions.
	// RowFieldsAreUnnamed is true if they have no names in the engine.
	RowFieldPrefix      string
	RowFieldsAreUnnamed bool
	// WholeRows resolves the name of a table to a struct of its columns. WholeRowsAreNullable makes that struct NULL for a row
	// that an outer join adds, and also allows table.* as an argument.
	WholeRows, WholeRowsAreNullable bool
	// NullLimitIsNone treats LIMIT NULL and OFFSET NULL as absent.
	NullLimitIsNone bool
	// ComputesCTEOnce is true if the references to a CTE share one evaluation. HasCacheTable is true if CACHE TABLE exists.
	ComputesCTEOnce, HasCacheTable bool
	// NumericHaving casts a numeric HAVING predicate to boolean.
	NumericHaving bool
	// CallsNameColumns names an unaliased call after its function. CastsKeepColumnName names a cast after its column.
	CallsNameColumns, CastsKeepColumnName bool
	// DuplicateAliasTakesFirst resolves an ambiguous select-list alias to its first definition.
	DuplicateAliasTakesFirst bool
	// UnknownQuotedNameIsString is true if the engine treats an unresolved double-quoted name as a string literal.
	UnknownQuotedNameIsString bool
	// RetriesNameResolution reverses the precedence of aliases and columns in ORDER BY and HAVING if the expression is invalid.
	RetriesNameResolution bool
	// RangeOffsetTakesFloatType casts a RANGE offset to the type of a floating-point sort key.
	RangeOffsetTakesFloatType bool

	// EmptyCorrelatedAggregateHasNoRow drops the row of a correlated aggregate over no input, in EXISTS and IN.
	// EmptyGroupedSubqueryHasRow adds such a row to a correlated scalar subquery with GROUP BY.
	EmptyCorrelatedAggregateHasNoRow, EmptyGroupedSubqueryHasRow bool
	// NullLiteralInEmptyIsNull makes the constant NULL IN (subquery) NULL even if the subquery has no rows.
	NullLiteralInEmptyIsNull bool
	// OrdinalsCountSortColumns lets an ORDER BY ordinal past the select list denote a column that another key references.
	OrdinalsCountSortColumns bool
}
