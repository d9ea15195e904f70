package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
)

// cursor iterates over one statement's tokens, the last of which is an endToken.
type cursor struct {
	*dialect.Dialect
	src    string
	tokens []token
	index  int
	// splitIndex is the index of a >> token whose first character has closed a type.
	splitIndex int
}

// peek returns the token at distance from the current one, or the endToken.
func (c *cursor) peek(distance int) *token { return &c.tokens[min(c.index+distance, len(c.tokens)-1)] }

func (c *cursor) key() string  { return c.tokens[c.index].key }
func (c *cursor) pos() ast.Pos { return ast.Pos(c.tokens[c.index].start) }
func (c *cursor) atEnd() bool  { return c.index == len(c.tokens)-1 }
func (c *cursor) skipToEnd()   { c.index = len(c.tokens) - 1 }

// previousEnd returns the end offset of the last token consumed.
func (c *cursor) previousEnd() ast.Pos { return ast.Pos(c.tokens[max(c.index-1, 0)].end) }

// consume returns the current token and advances past it, unless it is the endToken.
func (c *cursor) consume() *token {
	t := &c.tokens[c.index]
	c.index = min(c.index+1, len(c.tokens)-1)
	return t
}

// textSince returns the source text from start to the end of the last token consumed.
func (c *cursor) textSince(start ast.Pos) string { return c.src[start:max(start, c.previousEnd())] }

// statementText returns the source text from the first token through the last of a non-empty statement.
func (c *cursor) statementText() string {
	return c.src[c.tokens[0].start:c.tokens[len(c.tokens)-2].end]
}

// joinTokensSince returns the tokens consumed from startIndex on, with each gap between them reduced to one space.
func (c *cursor) joinTokensSince(startIndex int) string {
	var text strings.Builder
	for i := startIndex; i < c.index; i++ {
		if i > startIndex && c.tokens[i].start > c.tokens[i-1].end {
			text.WriteByte(' ')
		}
		text.WriteString(c.src[c.tokens[i].start:c.tokens[i].end])
	}
	return text.String()
}

// at reports whether the next tokens are the sequence keys.
func (c *cursor) at(keys ...string) bool {
	for distance, key := range keys {
		if c.peek(distance).key != key {
			return false
		}
	}
	return true
}

// atAny reports whether the current token is one of keys.
func (c *cursor) atAny(keys ...string) bool { return slices.Contains(keys, c.key()) }

// accept consumes the sequence keys if it is next, and reports whether it was.
func (c *cursor) accept(keys ...string) bool {
	if !c.at(keys...) {
		return false
	}
	c.index += len(keys)
	return true
}

// acceptAny consumes the current token if it is one of keys, and reports whether it was.
func (c *cursor) acceptAny(keys ...string) bool {
	if !c.atAny(keys...) {
		return false
	}
	c.index++
	return true
}

// expect consumes the sequence keys, or fails at the first token that differs.
func (c *cursor) expect(keys ...string) {
	for _, key := range keys {
		if !c.accept(key) {
			c.failExpected(key)
		}
	}
}

func (c *cursor) expectEnd() {
	if !c.atEnd() {
		c.failExpected("the end of the statement")
	}
}

func (c *cursor) failExpected(expected string) {
	if c.atEnd() {
		fail(c.previousEnd(), "syntax error: expected %s, found the end of the statement", expected)
	}
	t := c.peek(0)
	fail(t.start, "syntax error: expected %s, found %.40s", expected, c.src[t.start:t.end])
}

func (c *cursor) failUnsupported(feature string) { fail(c.pos(), "%s is not supported", feature) }

// findKeyword returns the index of the next token keyword inside the enclosing parentheses and outside any nested brackets, or 0.
func (c *cursor) findKeyword(keyword string) int {
	for i := c.index; i < len(c.tokens) && c.tokens[i].key != ")"; i = max(i, int(c.tokens[i].closeIndex)) + 1 {
		if c.tokens[i].key == keyword {
			return i
		}
	}
	return 0
}

// parseList parses one or more elements separated by commas.
func (c *cursor) parseList[T any](parseElement func() T) []T {
	list := []T{parseElement()}
	for c.accept(",") {
		list = append(list, parseElement())
	}
	return list
}

func (t *token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

func (c *cursor) parseName() string {
	if !c.peek(0).isName() {
		c.failExpected("a name")
	}
	return c.consume().text
}

func (c *cursor) parseQualifiedName() []string {
	parts := []string{c.parseName()}
	for c.at(".") && c.peek(1).isName() {
		c.consume()
		parts = append(parts, c.parseName())
	}
	return parts
}

// parseOptionalNames parses a parenthesized list of names. It returns nil if no parenthesis is next.
func (c *cursor) parseOptionalNames() []string {
	if !c.accept("(") {
		return nil
	}
	names := c.parseList(c.parseName)
	c.expect(")")
	return names
}

// parseInteger parses a non-negative integer that fits in 31 bits.
func (c *cursor) parseInteger() int {
	n, err := strconv.ParseUint(c.peek(0).text, 10, 31)
	if err != nil || c.peek(0).kind != numberToken {
		c.failExpected("a non-negative integer")
	}
	c.consume()
	return int(n)
}

func newWordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

const reservedWordList = `SELECT FROM WHERE GROUP HAVING ORDER LIMIT UNION INTERSECT EXCEPT ON JOIN AND OR NOT WHEN THEN ELSE AS IS IN
	BETWEEN LIKE DISTINCT `

var (
	// reservedWords never begin an expression.
	reservedWords = newWordSet(reservedWordList)
	// clauseWords are an alias only after AS.
	clauseWords = newWordSet(reservedWordList + `OFFSET FETCH MINUS WINDOW QUALIFY USING INNER LEFT RIGHT FULL CROSS NATURAL SEMI ANTI ASOF
		POSITIONAL LATERAL SORT DISTRIBUTE CLUSTER STRAIGHT_JOIN TABLESAMPLE PIVOT UNPIVOT FOR INTO WITH OVER COLLATE NULL END
		INDEXED USE FORCE IGNORE OUTER`)
)

// parseOptionalAlias parses [AS] name. It returns "" if no alias is next.
func (c *cursor) parseOptionalAlias() string {
	hasAs := c.accept("AS")
	t := c.peek(0)
	switch {
	case !hasAs && (!t.isName() && t.kind != stringToken || clauseWords[t.key] || c.at("LOCK", "IN") || c.at("INSERT", "INTO") || c.at("INSERT", "OVERWRITE")):
		return ""
	case t.kind == stringToken && c.StringAliases:
		return c.consume().text
	default:
		return c.parseName()
	}
}
