package parser

import (
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

// columnOptions end a type in CREATE TABLE.
var columnOptions = newWordSet("NOT NULL PRIMARY UNIQUE DEFAULT CHECK REFERENCES CONSTRAINT COLLATE COMMENT GENERATED AS")

var typeSuffixes = [][]string{{"PRECISION"}, {"VARYING"}, {"UNSIGNED"}, {"ZEROFILL"}, {"WITH", "TIME", "ZONE"}, {"WITHOUT", "TIME", "ZONE"}}

func (c *cursor) parseType() *ast.Type { return c.parseTypeAtDepth(0) }

func (c *cursor) checkTypeDepth(depth int) {
	if depth > ast.MaxNesting {
		fail(c.pos(), "types are nested more than %d deep", ast.MaxNesting)
	}
}

func (c *cursor) parseTypeAtDepth(depth int) *ast.Type {
	c.checkTypeDepth(depth)
	var result *ast.Type
	if c.atAny("ARRAY", "MAP", "STRUCT") && !c.DynamicTyping {
		result = c.parseNestedType(depth)
	} else {
		result = c.parseScalarType()
	}
	for c.acceptArraySuffix() {
		c.checkTypeDepth(depth)
		result = &ast.Type{Pos: result.Pos, Name: "array", Fields: []ast.TypeField{{Type: result}}}
		depth++
	}
	return result
}

// acceptArraySuffix consumes [] or ARRAY after a type, with a size where the dialect ignores it.
func (c *cursor) acceptArraySuffix() bool {
	hasKeyword := c.accept("ARRAY")
	if c.FoldsNames && c.at("[") && c.peek(1).kind == numberToken && c.peek(2).key == "]" {
		c.index += 3
		return true
	}
	return hasKeyword || c.accept("[", "]")
}

// parseNestedType parses ARRAY, MAP or STRUCT with its fields in parentheses or angle brackets.
func (c *cursor) parseNestedType(depth int) *ast.Type {
	result := &ast.Type{Pos: c.pos(), Name: strings.ToLower(c.consume().key)}
	closer := ")"
	if !c.accept("(") {
		c.expect("<")
		closer = ">"
	}
	result.Fields = c.parseList(func() (field ast.TypeField) {
		if result.Name == "struct" {
			field.Name = c.parseName()
			c.accept(":")
		}
		field.Type = c.parseTypeAtDepth(depth + 1)
		return field
	})
	if closer == ">" && c.at(">>") && c.splitIndex != c.index {
		c.splitIndex = c.index // the second character closes the outer type
	} else if closer != ">" || !c.accept(">>") {
		c.expect(closer)
	}
	if count := len(result.Fields); result.Name == "array" && count != 1 || result.Name == "map" && count != 2 {
		fail(result.Pos, "wrong number of type arguments for %s: %d", result.Name, count)
	}
	return result
}

func (c *cursor) parseScalarType() *ast.Type {
	result := &ast.Type{Pos: c.pos()}
	if !c.peek(0).isName() {
		c.failExpected("a type")
	}
	isQualified := c.peek(1).key == "."
	for c.peek(1).key == "." && c.peek(2).isName() { // a schema
		c.index += 2
	}
	if c.peek(0).kind != wordToken {
		result.Name = c.NameKey(c.consume().text)
		result.SQL = c.textSince(result.Pos)
		return result
	}
	startIndex := c.index
	words := []string{c.consume().key}
	isSignedness := words[0] == "SIGNED" || words[0] == "UNSIGNED"
	for c.DynamicTyping && c.peek(0).kind == wordToken && !columnOptions[c.key()] || isSignedness && c.atAny("INT", "INTEGER") {
		words = append(words, c.consume().key)
	}
	words = c.appendTypeSuffixes(words)
	if c.at("(") && c.peek(1).kind == stringToken {
		c.expect("(")
		result.Labels = c.parseList(c.parseLabel)
		c.expect(")")
	} else if c.accept("(") {
		result.Parameters = c.parseList(c.parseInteger)
		c.expect(")")
	}
	words = c.appendTypeSuffixes(words)
	if words[0] == "INTERVAL" && !c.DynamicTyping && !c.acceptRedundantIntervalField(startIndex) {
		c.skipIntervalQualifier(result)
	}
	if c.acceptCastCharset(startIndex) {
		result.SQL = c.textSince(result.Pos)
		result.Name, result.Parameters = strings.ToLower(result.SQL), nil
		return result
	}
	result.Name = strings.ToLower(strings.Join(words, " "))
	if c.CollationInTypes && c.accept("COLLATE") {
		result.Collation = c.parseCollationName()
	}
	if isQualified || result.Labels != nil || result.Collation != "" {
		result.SQL = c.textSince(result.Pos)
	}
	return result
}

func (c *cursor) parseLabel() string {
	if c.peek(0).kind != stringToken {
		c.failExpected("a string")
	}
	return c.consume().text
}

// parseCollationName parses the name after COLLATE. It keeps the parts of a dotted name, except the schema where names fold.
func (c *cursor) parseCollationName() string {
	if c.peek(0).kind == stringToken {
		return c.consume().text
	}
	var parts []string
	for parts == nil || c.accept(".") {
		if !c.peek(0).isName() {
			c.failExpected("a collation name")
		}
		parts = append(parts, c.consume().text)
	}
	if c.FoldsNames {
		return parts[len(parts)-1]
	}
	return strings.Join(parts, ".")
}

func (c *cursor) appendTypeSuffixes(words []string) []string {
	for _, suffix := range typeSuffixes {
		if c.accept(suffix...) {
			words = append(words, suffix...)
		}
	}
	return words
}

// skipIntervalQualifier consumes the fields of an interval type, as in DAY TO SECOND.
// It rejects a last field or a precision that would truncate a value.
func (c *cursor) skipIntervalQualifier(interval *ast.Type) {
	lastField := "SECOND"
	if c.peek(0).isUnit() {
		lastField = c.consume().key
		if c.accept("TO") {
			lastField = c.consume().key
		}
	}
	hasOnlyMonths := lastField == "MONTH" && c.YearMonthIntervals // such an interval has no days to truncate
	if lastField != "SECOND" && !hasOnlyMonths || len(interval.Parameters) > 0 && interval.Parameters[0] < 6 || c.at("(") {
		fail(interval.Pos, "an interval type with a precision, or whose last field is not SECOND, is not supported")
	}
}
