package parser

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

// This file reads the parts of a script that a command-line client interprets, and not the server.

// skippedMetaCommands are the psql commands that cannot affect the rows of a query.
var skippedMetaCommands = newWordSet(`restrict unrestrict connect c set unset echo qecho warn pset timing encoding x a t`)

// skipClientCommands consumes the psql meta-commands and DELIMITER commands that precede the next statement.
func (l *lexer) skipClientCommands() {
	rules := l.StatementRules()
	for rules.MetaCommands || rules.DelimiterCommand {
		l.skipSpaceAndComments()
		rest := l.src[l.offset:]
		const delimiterCommand = "DELIMITER "
		isMetaCommand := rules.MetaCommands && strings.HasPrefix(rest, `\`)
		isDelimiter := rules.DelimiterCommand && strings.EqualFold(rest[:min(len(rest), len(delimiterCommand))], delimiterCommand)
		if !isMetaCommand && !isDelimiter {
			return
		}
		line, _, _ := strings.Cut(rest, "\n")
		words := strings.Fields(line)
		switch {
		case isMetaCommand && !skippedMetaCommands[words[0][1:]]:
			fail(l.offset, "the psql command %s is not supported", words[0])
		case isDelimiter && len(words) < 2:
			fail(l.offset, "syntax error: expected a delimiter after DELIMITER")
		case isDelimiter && words[1] == ";":
			l.delimiter = ""
		case isDelimiter:
			l.delimiter = words[1]
		}
		l.offset += len(line)
	}
}

// scanDelimitedStatement returns the tokens up to l.delimiter, or up to the next semicolon if that is empty.
func (l *lexer) scanDelimitedStatement() []token {
	l.tokens = l.tokens[:0]
	l.skipClientCommands()
	if l.delimiter == "" {
		return l.scanStatement()
	}
	src := l.src
	statement, _, _ := strings.Cut(src[l.offset:], l.delimiter)
	l.src = src[:l.offset+len(statement)]
	defer func() { l.src, l.offset = src, min(len(l.src)+len(l.delimiter), len(src)) }()
	return l.scanStatement()
}

// enterVersionedComment consumes the opening of a comment whose contents the server executes, such as /*!40101.
// It rejects one in a query, whose meaning would depend on the server's version.
func (l *lexer) enterVersionedComment() {
	start := l.offset
	_, afterMark, _ := strings.Cut(l.src[start:], "!")
	contents := strings.TrimLeft(afterMark, "0123456789")
	if strings.HasPrefix(afterMark, "999999") { // a version that no server has
		l.skipBlockComment()
		return
	}
	hasQuery := slices.ContainsFunc(l.tokens, func(t token) bool { return t.key == "SELECT" })
	isDefinition := len(l.tokens) > 0 && (l.tokens[0].key == "CREATE" || l.tokens[0].key == "ALTER" || l.tokens[0].key == "LOCK")
	if len(l.tokens) > 0 && !isDefinition || hasQuery && l.delimiter == "" && !strings.HasPrefix(contents, " WITH") {
		fail(start, "an executable comment (/*! ... */) is not supported")
	}
	l.offset, l.inVersionedComment, l.hasVersionedComments = len(l.src)-len(contents), true, true
}

// rejectVersionedQuery fails if the statement is a query that begins inside a versioned comment.
func (p *parser) rejectVersionedQuery() {
	before := strings.TrimRight(p.src[:p.pos()], "0123456789 \t\r\n")
	if p.isQuery && p.ExecutableComments && (strings.HasSuffix(before, "/*!") || strings.HasSuffix(before, "/*M!")) {
		p.failUnsupported("a query in an executable comment (/*! ... */)")
	}
}

// scanCopyData consumes the lines after the COPY statement that has just been scanned, and stores them in statement.
func (l *lexer) scanCopyData(statement *ast.Copy) {
	restOfLine, _, _ := strings.Cut(l.src[l.offset:], "\n")
	start := min(l.offset+len(restOfLine)+1, len(l.src))
	l.offset = start
	for line := range strings.Lines(l.src[start:]) {
		if strings.TrimRight(line, "\r\n") == `\.` {
			statement.Data, statement.DataPos = l.src[start:l.offset], ast.Pos(start)
			l.offset += len(line)
			return
		}
		l.offset += len(line)
	}
	fail(statement.Pos, `syntax error: the data of COPY has no terminating \. line`)
}

// scanRoutineBody extends routine over the statements of its BEGIN ... END block, if the last statement scanned left one open.
func (l *lexer) scanRoutineBody(routine *ast.Routine) {
	openBlockCount := 0
	for tokens := l.tokens; l.delimiter == ""; tokens = l.scanStatement() {
		for _, t := range tokens {
			switch t.key {
			case "BEGIN", "CASE":
				openBlockCount++
			case "END":
				openBlockCount--
			}
		}
		if openBlockCount <= 0 {
			routine.Text = l.src[routine.Pos:l.offset]
			return
		}
		if l.offset == len(l.src) {
			fail(routine.Pos, "syntax error: BEGIN has no matching END")
		}
	}
}

// hasMySQLDumpHeader reports whether text is the output of mysqldump, whose strings hold binary values as raw bytes.
func hasMySQLDumpHeader(text string) bool {
	header := text[:min(len(text), 100)]
	isVersioned := strings.HasPrefix(strings.TrimSpace(header), "/*!") || strings.HasPrefix(header, "/*M!") // a dump with --skip-comments
	return isVersioned || strings.Contains(header, "-- MySQL dump ") || strings.Contains(header, "-- MariaDB dump ")
}

// IsDump reports whether the statements read so far have the marks of pg_dump or mysqldump output.
func (r *Reader) IsDump() bool { return r.lexer.hasVersionedComments || r.hasDumpSettings }

// completeStatement consumes the text after the semicolon that belongs to statement.
func (r *Reader) completeStatement(statement ast.Statement) {
	switch statement := statement.(type) {
	case *ast.Copy:
		r.lexer.scanCopyData(statement)
	case *ast.Routine:
		r.lexer.scanRoutineBody(statement)
	case *ast.Set:
		r.hasDumpSettings = r.hasDumpSettings || statement.Name == "check_function_bodies"
	default:
	}
}
