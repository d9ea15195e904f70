package dialect

// QuerySyntax lists the extensions of expression and query syntax that only some dialects have.
type QuerySyntax struct {
	// UserOperators scans any run of operator characters as one operator, whose precedence is that of "operator".
	UserOperators bool
	// ArrowsExtractJSON parses column->path and column->>path as calls of json_extract and json_unquote.
	ArrowsExtractJSON bool
	// BinaryPrefix parses BINARY x as a cast.
	BinaryPrefix bool
	// LiteralsOfAnyType allows any type name before a string literal.
	LiteralsOfAnyType bool
	// StringPrefixes are the upper-case prefixes of the string literals that the engine decodes. "_" is a character set introducer.
	StringPrefixes []string
	// RadixIntegers parses 0x1F as an integer. RadixStrings parses it as a binary string that is a number in arithmetic.
	RadixIntegers, RadixStrings bool
	// DigitSeparators allows 1_000.
	DigitSeparators bool
	// NiladicFunctions are the upper-case keywords, besides CURRENT_DATE and the timestamps, that call a function without parentheses.
	NiladicFunctions []string
	// KeywordArguments maps a function to the index of its argument that is a keyword, as in timestampadd(DAY, 1, d).
	KeywordArguments map[string]int
	// FunctionSchemas are the qualifiers of the built-in functions.
	FunctionSchemas []string
	// MethodCalls parses x.f(y) as f(x, y).
	MethodCalls bool
	// NamedArguments allows f(name => value) and f(name := value).
	NamedArguments bool
	// ParameterNames maps a function to the names of all its parameters, by which named arguments become positional.
	ParameterNames map[string][]string
	// PipeOperators allows query |> operator. LikeFunction allows like(text, pattern).
	PipeOperators, LikeFunction bool
	// ArraySlices allows a[low:high]. MultidimensionalSubscripts makes a[i][j] one operation, which differs from (a[i])[j].
	ArraySlices, MultidimensionalSubscripts bool
	// QuantifiedArrays allows x op ANY (array). NullArrayIsEmpty treats a NULL array there as empty, not as unknown.
	QuantifiedArrays, NullArrayIsEmpty bool
	// ArraySubqueries allows ARRAY(SELECT ...).
	ArraySubqueries bool
	// LambdaFunctions maps each function that takes a lambda to the name of its behaviour in package fn.
	LambdaFunctions map[string]string
	// TablesShadowLambdaParameters resolves t.a to a column of the table t, even in a lambda with a parameter t.
	TablesShadowLambdaParameters bool
	// ListComprehensions allows [f(x) FOR x IN list IF condition], and LAMBDA x: body.
	ListComprehensions bool
	// TrailingCommas allows a comma after the last element of a select list, GROUP BY, VALUES or a bracketed list.
	TrailingCommas bool
	// PrefixAliases allows alias: expression in a select list.
	PrefixAliases bool
	// StarModifiers allows * REPLACE (...), * RENAME (...), and EXCLUDE without parentheses.
	StarModifiers bool
	// UnionByName allows UNION BY NAME. AsOfJoins allows ASOF JOIN.
	UnionByName, AsOfJoins bool
	// PivotClauses allows PIVOT (...) and UNPIVOT (...) after a table.
	PivotClauses bool
	// PivotStatements allows PIVOT table ON ... and UNPIVOT table ON ... as queries, and in a PIVOT several keys, GROUP BY
	// and unquoted strings. Such a PIVOT has unique column names that include the aggregate's alias.
	PivotStatements bool
	// MissingPivotValueIsNull casts each pivot value to its key's type, and makes every aggregate NULL
	// for a value that a group lacks, if all aggregates are numbers or booleans.
	MissingPivotValueIsNull bool
	// UnpivotDropsAnyNull drops a row of UNPIVOT if any of its values is NULL, and not only if all are.
	UnpivotDropsAnyNull bool
	// ColumnPatterns allows COLUMNS(*) and COLUMNS('pattern') in a select item. PositionalReferences allows #1.
	ColumnPatterns, PositionalReferences bool
	// MapLiterals allows MAP {key: value}. BareFilter allows FILTER (condition). InContains allows x IN list.
	MapLiterals, BareFilter, InContains bool
	// OnlyTables allows FROM ONLY table. SortOperators allows ORDER BY x USING <. RowNullTests applies IS NULL to each field of a row.
	OnlyTables, SortOperators, RowNullTests bool
	// ZipsGenerators allows several generators in one select list, which advance together.
	ZipsGenerators bool
	// EmptyCountIsZero allows count(), which is 0.
	EmptyCountIsZero bool
	// IndexHints allows USE, FORCE and IGNORE INDEX after a table. IndexedBy allows INDEXED BY and NOT INDEXED.
	IndexHints, IndexedBy bool
	// SelectOptions are the upper-case keywords after SELECT that do not affect the result.
	SelectOptions []string
	// AmpersandsAreAnd parses && as AND.
	AmpersandsAreAnd bool
	// CompoundIntervalUnits allows INTERVAL '1:30' HOUR_MINUTE.
	CompoundIntervalUnits bool
	// WithOrdinality allows WITH ORDINALITY after a table function.
	WithOrdinality bool
	// RecordFunctions allows ROWS FROM (...), and a column definition list after a table function.
	RecordFunctions bool
	// JSONTables allows JSON_TABLE(document, path COLUMNS (...)).
	JSONTables bool
	// FieldStars allows (expression).*. UsingAliases allows USING (...) AS alias.
	FieldStars, UsingAliases bool
	// DistinctGroupingSets allows GROUP BY DISTINCT. SortedGroups allows ASC and DESC in GROUP BY.
	DistinctGroupingSets, SortedGroups bool
	// SearchClauses allows SEARCH and CYCLE after a recursive CTE.
	SearchClauses bool
	// GroupConcatLimit allows group_concat(... LIMIT n).
	GroupConcatLimit bool
	// UserVariables allows @name in an expression.
	UserVariables bool
	// Macros makes CREATE MACRO and CREATE FUNCTION define an expression with parameters.
	Macros bool
	// OrderReversesQuantiles makes ORDER BY ... DESC inside a quantile function reverse its fraction.
	OrderReversesQuantiles bool
	// RowSubqueries allows every comparison operator between a row and ANY or ALL of a subquery.
	RowSubqueries bool
	// DefaultSubqueryAlias, if not empty, names the first subquery without an alias in a FROM clause. Later ones add 2, 3 and so on.
	DefaultSubqueryAlias string
	// LockingClauses allows FOR UPDATE, FOR SHARE and LOCK IN SHARE MODE after a query.
	LockingClauses bool
	// TableSamples allows TABLESAMPLE. UsingSample also allows USING SAMPLE after FROM, and makes a size without a unit a row count.
	TableSamples, UsingSample bool
	// ParquetFunctions are the upper-case names of the table functions that read a Parquet file.
	ParquetFunctions []string
	// ParquetSchema allows FROM parquet.`path`. ParquetLiterals allows FROM 'path.parquet'.
	ParquetSchema, ParquetLiterals bool
}
