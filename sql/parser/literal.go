package parser

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

var (
	keywordLiterals = map[string]ast.LiteralKind{"NULL": ast.NullLiteral, "TRUE": ast.TrueLiteral, "FALSE": ast.FalseLiteral}
	// typedLiteralNames are the types that can precede a string literal.
	typedLiteralNames = newWordSet("DATE TIME TIMESTAMP TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMPTZ TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS")
)

// parseOptionalLiteral parses a constant other than an interval. It returns nil if none is next.
func (c *cursor) parseOptionalLiteral() ast.Expr {
	t, pos := c.peek(0), c.pos()
	switch {
	case t.kind == numberToken:
		return c.parseNumber(pos, "")
	case t.kind == stringToken:
		return &ast.Literal{Pos: pos, Kind: ast.StringLiteral, Text: c.parseString()}
	case c.atNegativeNumber():
		c.consume()
		return c.parseNumber(pos, "-")
	case t.key == "X" && c.peek(1).kind == stringToken && (t.end == c.peek(1).start || !c.StringAliases) && !slices.Contains(c.StringPrefixes, "X"):
		return c.parseBinaryLiteral()
	case c.atTypedLiteral():
		return &ast.TypedLiteral{Pos: pos, Type: c.parseScalarType(), Text: c.parseString()}
	}
	if kind, ok := keywordLiterals[t.key]; ok {
		c.consume()
		return &ast.Literal{Pos: pos, Kind: kind}
	}
	return c.parseOptionalPrefixedLiteral()
}

// atNegativeNumber reports whether a minus sign and a number are next, with no postfix operator that takes the number first.
func (c *cursor) atNegativeNumber() bool {
	return c.at("-") && c.peek(1).kind == numberToken && c.peek(2).key != "::" && c.peek(2).key != "["
}

// parseString parses a string, with the adjacent strings that the dialect concatenates to it.
func (c *cursor) parseString() string {
	first := c.consume().text
	if !c.ConcatenatesAdjacentStrings || c.peek(0).kind != stringToken {
		return first
	}
	parts := []string{first}
	for c.peek(0).kind == stringToken {
		parts = append(parts, c.consume().text)
	}
	return strings.Join(parts, "")
}

func (c *cursor) parseBinaryLiteral() ast.Expr {
	pos := c.pos()
	if !c.HexBinaryLiterals {
		fail(pos, "X'...' is not a binary literal in the %s dialect", c.Name)
	}
	c.consume()
	digits := c.consume().text
	if c.PadsHexLiterals && len(digits)%2 == 1 {
		digits = "0" + digits
	}
	bytes, err := hex.DecodeString(digits)
	if err != nil {
		fail(pos, "a binary literal must have pairs of hexadecimal digits, got %.40q", digits)
	}
	return &ast.Literal{Pos: pos, Kind: ast.BinaryLiteral, Text: string(bytes)}
}

// atTypedLiteral reports whether a literal such as DATE '...' or TIMESTAMP(3) WITH TIME ZONE '...' is next.
func (c *cursor) atTypedLiteral() bool {
	if c.DynamicTyping || !typedLiteralNames[c.key()] {
		return false
	}
	length := 1
	if c.atAny("TIMESTAMP", "TIMESTAMPTZ") {
		if c.peek(1).key == "(" && c.peek(2).kind == numberToken && c.peek(3).key == ")" {
			length += 3
		}
		key := c.peek(length).key
		if (key == "WITH" || key == "WITHOUT") && c.peek(length+1).key == "TIME" && c.peek(length+2).key == "ZONE" {
			length += 3
		}
	}
	return c.peek(length).kind == stringToken
}

// isUnit reports whether t is an interval unit that is not abbreviated.
func (t *token) isUnit() bool {
	_, known := value.LookupSpanUnit(t.key)
	return known && len(t.key) > 2 && t.key != "MIN" && t.key != "SEC" && t.key != "MON"
}

// countAmountTokens returns the number of tokens in the constant interval amount at distance, or 0 if no unit follows one.
func (c *cursor) countAmountTokens(distance int) int {
	count := 1
	if key := c.peek(distance).key; key == "-" || key == "+" {
		count++
	}
	if kind := c.peek(distance + count - 1).kind; (kind == numberToken || kind == stringToken) && c.peek(distance+count).isUnit() {
		return count
	}
	return 0
}

// atInterval reports whether INTERVAL is next as a keyword, and not as a column name.
func (c *cursor) atInterval() bool {
	return c.at("INTERVAL") && (c.IntervalExpressions || c.peek(1).key == "(" || c.atConstantSpan(1))
}

func (c *cursor) atConstantSpan(distance int) bool {
	return c.peek(distance).kind == stringToken || c.countAmountTokens(distance) > 0
}

func (c *cursor) parseUnit() value.Span {
	if !c.peek(0).isUnit() {
		c.failExpected("a unit such as DAY")
	}
	unit, _ := value.LookupSpanUnit(c.consume().key)
	return unit
}

// parseConstantSpan parses the constant after the INTERVAL keyword at pos.
func (c *cursor) parseConstantSpan(pos ast.Pos) value.Span {
	var terms []string
	for c.countAmountTokens(0) > 0 && (terms == nil || c.MultiUnitIntervals) {
		terms = append(terms, c.parseSpanTerm())
	}
	if terms == nil {
		terms = []string{c.consume().text}
	}
	span, ok := value.ParseSpan(strings.Join(terms, " "))
	if !ok {
		fail(pos, "the interval %.60s is malformed, or its form is not supported", c.textSince(pos))
	}
	return span
}

// parseSpanTerm parses an amount and its unit or range of units, and returns them in the format of value.ParseSpan.
func (c *cursor) parseSpanTerm() string {
	sign := ""
	if c.atAny("-", "+") {
		sign = c.consume().key
	}
	amount := sign + strings.TrimSpace(c.consume().text)
	unit := c.consume().key
	if c.at("(") { // the leading precision
		c.index = int(c.peek(0).closeIndex) + 1
	}
	if c.accept("TO") {
		return expandUnitRange(amount, unit, c.consume().key)
	}
	return amount + " " + unit
}

var rangeUnits = []string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}

// expandUnitRange turns '1-6' YEAR TO MONTH into "1 YEAR 6 MONTH". It returns an invalid span if amount does not fit the range.
func expandUnitRange(amount, firstUnit, lastUnit string) string {
	first, last := slices.Index(rangeUnits, firstUnit), slices.Index(rangeUnits, lastUnit)
	amount, negative := strings.CutPrefix(amount, "-")
	fields := strings.FieldsFunc(amount, func(r rune) bool { return strings.ContainsRune("- :", r) })
	if first < 0 || last < first || len(fields) != last-first+1 {
		return "?"
	}
	for i := range fields {
		fields[i] += " " + rangeUnits[first+i]
		if negative {
			fields[i] = "-" + fields[i]
		}
	}
	return strings.Join(fields, " ")
}
