package dialect

// Grammar lists the productions that only some dialects have.
type Grammar struct {
	// UsesMySQLGrammar sends the text to the TiDB parser instead of the recursive-descent parser.
	UsesMySQLGrammar bool
	// NonReservedKeywords allows clause keywords such as WHERE as unquoted identifiers.
	NonReservedKeywords bool
	// BareKeywordLabels allows AND, OR and JOIN as column aliases without AS.
	BareKeywordLabels bool
	// StringAliases allows a string literal as an alias.
	StringAliases bool
	// PostfixOperators allows an operator at the end of an expression, as in LIMIT 10%.
	PostfixOperators bool
	// CaretIsPower parses ^ as exponentiation, not as bitwise XOR.
	CaretIsPower bool
	// BangIsNot parses ! as NOT, with the precedence of NOT. XorOperator allows the logical operator XOR.
	BangIsNot, XorOperator bool
	// IsTakesAnyOperand parses x IS y as a null-safe comparison.
	IsTakesAnyOperand bool
	// PostfixNullTests allows x ISNULL and x NOTNULL. PostfixNotNull allows x NOT NULL.
	PostfixNullTests, PostfixNotNull bool
	// NamedRowItems parses (x AS a, y AS b) as a struct.
	NamedRowItems bool
	// RawStrings allows r'text', which has no escapes. HexBinaryLiterals allows X'00ff' as a binary literal.
	RawStrings, HexBinaryLiterals bool
	// PadsHexLiterals parses X'abc' as X'0abc'.
	PadsHexLiterals bool
	// IntervalExpressions allows an unparenthesized expression as the amount in INTERVAL amount unit.
	IntervalExpressions bool
	// MultiUnitIntervals allows INTERVAL 1 DAY 2 HOURS.
	MultiUnitIntervals bool
	// YearMonthIntervals is true if an interval type that ends in MONTH has no days to truncate.
	YearMonthIntervals bool
	// CommaJoinCondition allows ON or USING after a comma join.
	CommaJoinCondition bool
	// FullIsAlias is true if the engine parses FULL in FULL JOIN as a table alias. planlab rejects that text.
	FullIsAlias bool
	// ValuesAlias allows an alias after a top-level VALUES list.
	ValuesAlias bool
	// FromFirst allows a query that starts with FROM. EmptySelectList allows SELECT FROM t.
	FromFirst, EmptySelectList bool
	// DualTable allows FROM DUAL. LimitComma allows LIMIT offset, count.
	DualTable, LimitComma bool
	// InlineIndexes allows KEY and INDEX definitions in CREATE TABLE.
	InlineIndexes bool
	// TimeZoneSetting is the setting that SET TIME ZONE assigns.
	TimeZoneSetting string
}
