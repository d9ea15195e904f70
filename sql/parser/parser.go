// Package parser turns SQL text into the syntax tree of package ast.
//
// One lexer splits a script into statements and tokens by the dialect's rules. A statement in MySQL's grammar
// goes to the TiDB parser as typed, and TiDB's tree is converted (tidb*.go). Every other statement goes to a
// recursive-descent parser that the dialect's capabilities steer. That parser also reads the MySQL statements
// that TiDB rejects or misreads, so it produces every error. Errors are of type *ast.Error.
//
// To add syntax, add a parse method to the recursive-descent parser. If MySQL has the syntax too, add a convert
// method, and a statement to testdata/tidb.txt, which checks that both parsers build the same tree.
package parser

import (
	"strings"
	"unicode/utf8"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
)

// MaxBytes is the maximum size of a script.
const MaxBytes = 1 << 30

// parser is the recursive-descent parser of one statement.
type parser struct {
	cursor
	// isQuery is true if the statement begins as a query and has not turned out to be an INSERT.
	isQuery bool
	// nesting counts the enclosing CASE and INTERVAL expressions, which no bracket bounds.
	nesting int
	// recursion counts the active calls of parseOperators in the current query.
	recursion int
	// height is the maximum tree height of the operands of the expression being parsed.
	height int
	// separatorIndex is the index of the IN token that separates the arguments of POSITION, or 0.
	separatorIndex int
}

// fail aborts parsing with an *ast.Error at offset.
func fail[Offset ~int | ~int32](offset Offset, format string, args ...any) {
	abort.Throw(ast.Errorf(ast.Pos(offset), format, args...))
}

// Reader parses a script one statement at a time, since a SET may change the syntax of the next.
type Reader struct {
	lexer lexer
	// AtQuery is true if the last statement was a query, or began as one. Reading can continue after an error in it.
	AtQuery bool
	// hasDumpSettings is true once the script has assigned a setting that only a dump assigns.
	hasDumpSettings bool
}

// NewReader returns a Reader of the script text.
func NewReader(text string) *Reader { return &Reader{lexer: lexer{src: text}} }

// Next returns the next statement and its text. The statement is nil at the end of the script.
func (r *Reader) Next(d *dialect.Dialect) (statement ast.Statement, text string, err error) {
	var p parser
	defer func() { r.AtQuery = p.isQuery }()
	defer abort.Catch(&err)
	p.cursor = r.scanStatement(d)
	if p.atEnd() {
		return nil, "", nil
	}
	p.isQuery = p.atQueryStart()
	p.rejectVersionedQuery()
	if d.UsesMySQLGrammar {
		if converted, err := parseWithTiDB(p.cursor); err == nil {
			return converted, p.statementText(), nil
		}
	}
	parsed := p.parseStatement()
	p.expectEnd()
	text = p.statementText()
	r.completeStatement(parsed)
	return parsed, text, nil
}

// scanStatement returns a cursor on the next non-empty statement, or on an endToken if there is none.
func (r *Reader) scanStatement(d *dialect.Dialect) cursor {
	l := &r.lexer
	if l.offset == 0 {
		validateText(l.src)
	}
	l.Dialect = d
	tokens := l.scanDelimitedStatement()
	for len(tokens) == 1 && l.offset < len(l.src) {
		tokens = l.scanDelimitedStatement()
	}
	return cursor{Dialect: d, src: l.src, tokens: tokens}
}

func validateText(text string) {
	if len(text) > MaxBytes {
		fail(0, "the script is larger than %d bytes", MaxBytes)
	}
	if utf8.ValidString(text) || hasMySQLDumpHeader(text) {
		return
	}
	for offset, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError)) {
			fail(offset, "the text is not UTF-8: invalid byte %#x", text[offset])
		}
	}
}

// parseFragment applies the grammar rule parse to the whole of text.
func parseFragment[T any](d *dialect.Dialect, text string, parse func(*parser) T) (result T, err error) {
	defer abort.Catch(&err)
	reader := NewReader(text)
	p := &parser{cursor: reader.scanStatement(d)}
	parsed := parse(p)
	p.expectEnd()
	if rest := reader.scanStatement(d); !rest.atEnd() {
		rest.failExpected("the end of the text")
	}
	return parsed, nil
}

// ParseExpr parses text as one expression.
func ParseExpr(d *dialect.Dialect, text string) (ast.Expr, error) {
	return parseFragment(d, text, (*parser).parseExpr)
}

// ParseSelectItems parses text as a select list.
func ParseSelectItems(d *dialect.Dialect, text string) ([]ast.SelectItem, error) {
	return parseFragment(d, text, (*parser).parseSelectItems)
}

// ParseSortItems parses text as the list after ORDER BY.
func ParseSortItems(d *dialect.Dialect, text string) ([]ast.SortItem, error) {
	return parseFragment(d, text, (*parser).parseSortItems)
}

// ParseColumnDefinitions parses text as the columns and constraints inside the parentheses of CREATE TABLE.
// The table that it returns has no name.
func ParseColumnDefinitions(d *dialect.Dialect, text string) (*ast.CreateTable, error) {
	return parseFragment(d, text, func(p *parser) *ast.CreateTable {
		table := &ast.CreateTable{}
		p.parseTableElements(table)
		return table
	})
}

// ParseType parses text as one type name.
func ParseType(d *dialect.Dialect, text string) (*ast.Type, error) {
	return parseFragment(d, text, (*parser).parseType)
}
