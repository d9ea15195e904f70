package parser

import (
	"encoding/hex"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

// parseOptionalPrefixedLiteral parses a literal that begins with a type name or a string prefix,
// other than those of parseOptionalLiteral. It returns nil if none is next.
func (c *cursor) parseOptionalPrefixedLiteral() ast.Expr {
	t, pos := c.peek(0), c.pos()
	if t.kind != wordToken {
		return nil
	}
	if length := c.countPrefixTokens(); length > 0 {
		previous := c.tokens[max(c.index-1, 0)].key
		c.index += length
		text := c.parseString()
		if t.key == "B" && c.RadixStrings {
			return c.newRadixLiteral(pos, previous, "0b"+text)
		}
		if t.key == "_BINARY" && !c.at("COLLATE") {
			return &ast.Literal{Pos: pos, Kind: ast.BinaryLiteral, Text: text}
		}
		if t.key == "N" && !c.UserOperators || t.key == "_UTF8MB4" && !c.at("COLLATE") {
			return &ast.Literal{Pos: pos, Kind: ast.StringLiteral, Text: text}
		}
		return &ast.Operation{Pos: pos, Name: c.textSince(pos), Fragments: []string{c.textSince(pos)}}
	}
	if !c.atLiteralOfAnyType() {
		return nil
	}
	literalType := c.parseScalarType()
	if (t.key == "CHAR" || t.key == "CHARACTER" || t.key == "BIT") && literalType.Parameters == nil { // the literal has no default length
		c.parseString()
		return &ast.Operation{Pos: pos, Name: c.textSince(pos), Fragments: []string{c.textSince(pos)}}
	}
	return &ast.Cast{Pos: pos, Type: literalType, Operand: &ast.Literal{Pos: c.pos(), Kind: ast.StringLiteral, Text: c.parseString()}}
}

// countPrefixTokens returns the number of tokens in the next string literal's prefix, such as B or U&, or 0.
func (c *cursor) countPrefixTokens() int {
	prefix, length := c.key(), 1
	switch {
	case prefix[0] == '_':
		prefix = "_"
	case c.at("U", "&") && c.peek(0).end == c.peek(1).start:
		prefix, length = "U&", 2
	}
	literal := c.peek(length)
	isAdjacent := literal.start == c.peek(length-1).end || prefix == "_" && introducers[c.key()]
	if literal.kind != stringToken || !isAdjacent || !slices.Contains(c.StringPrefixes, prefix) {
		return 0
	}
	return length
}

// introducers are the character set introducers that are recognized before a space too.
var introducers = newWordSet("_BINARY _UTF8 _UTF8MB3 _UTF8MB4 _LATIN1 _ASCII")

var typeNameWords = newWordSet("PRECISION VARYING WITH WITHOUT TIME ZONE")

func (c *cursor) atLiteralOfAnyType() bool {
	if c.DynamicTyping || !c.LiteralsOfAnyType && !c.at("TIME") || reservedWords[c.key()] || c.atAny("CASE", "INTERVAL", "VARIADIC") {
		return false
	}
	distance := 1
	if c.peek(1).key == "(" && c.peek(2).kind == numberToken {
		distance = int(c.peek(1).closeIndex) - c.index + 1
	}
	for typeNameWords[c.peek(distance).key] {
		distance++
	}
	return c.peek(distance).kind == stringToken
}

var radixes = map[string]int{"0x": 16, "0X": 16, "0o": 8, "0O": 8, "0b": 2, "0B": 2}

// parseNumber parses a number token, which may have a radix prefix or digit separators. sign is "-" or empty.
func (c *cursor) parseNumber(pos ast.Pos, sign string) ast.Expr {
	previous, text := c.tokens[max(c.index-1, 0)].key, c.consume().text
	literal := &ast.Literal{Pos: pos, Kind: ast.NumberLiteral}
	if c.DigitSeparators && !strings.Contains(text, "__") && !strings.HasSuffix(text, "_") {
		text = strings.ReplaceAll(text, "_", "")
	}
	literal.Text = sign + text
	if len(text) < 3 || text[0] != '0' || radixes[text[:2]] == 0 || !c.RadixIntegers && !c.RadixStrings {
		return literal
	}
	if c.RadixStrings {
		if sign != "" {
			previous = sign
		}
		return c.newRadixLiteral(pos, previous, sign+text)
	}
	if number, err := strconv.ParseInt(literal.Text, 0, 64); err == nil {
		literal.Text = strconv.FormatInt(number, 10)
	}
	return literal
}

// newRadixLiteral returns the literal just consumed, whose text has a radix prefix and whose type depends on its context.
// previous is the key of the token before it.
func (c *cursor) newRadixLiteral(pos ast.Pos, previous, text string) ast.Expr {
	number, isValid := new(big.Int).SetString(text, 0)
	digits, isHex := strings.CutPrefix(text, "0x")
	switch {
	case !isValid:
		fail(pos, "syntax error: invalid literal %.40s", c.textSince(pos))
	case number.IsInt64() && (isArithmetic(previous) || isArithmetic(c.key()) || !isHex && c.isInValuesRow()):
		return &ast.Literal{Pos: pos, Kind: ast.NumberLiteral, Text: number.String()}
	case isHex && c.isInValuesRow():
		bytes, _ := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
		return &ast.Literal{Pos: pos, Kind: ast.BinaryLiteral, Text: string(bytes)}
	}
	return &ast.Literal{Pos: pos, Kind: ast.RadixLiteral, Text: c.textSince(pos)}
}

func isArithmetic(operator string) bool {
	op, isBinary := binaryOps[operator]
	return isBinary && op != ast.Concatenate
}

// isInValuesRow reports whether the last token consumed is a whole list element in an INSERT or REPLACE statement.
func (c *cursor) isInValuesRow() bool {
	return (c.tokens[0].key == "INSERT" || c.tokens[0].key == "REPLACE") && c.atAny(",", ")")
}
