package parser

import (
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

func (p *parser) parseSet(pos ast.Pos) ast.Statement {
	if p.at("SESSION", "AUTHORIZATION") || p.atAny("ROLE", "CONSTRAINTS", "TRANSACTION") {
		return p.skipStatement(pos)
	}
	return combineStatements(pos, p.parseList(func() ast.Statement { return p.parseSetting(pos) }))
}

// parseSetting parses one assignment of the SET statement at pos.
func (p *parser) parseSetting(pos ast.Pos) ast.Statement {
	isVariable := !p.accept("@", "@") && p.accept("@")
	if !isVariable && p.atAny("GLOBAL", "PERSIST", "PERSIST_ONLY") {
		if !p.UsesMySQLGrammar {
			fail(p.pos(), "SET %s is not supported: a setting must have session scope", p.key())
		}
		p.skipElement() // the current session keeps its value
		return &ast.NoOp{Pos: pos}
	}
	if p.acceptAny("SESSION", "LOCAL") {
		p.accept(".")
	}
	set := &ast.Set{Pos: pos, Name: p.TimeZoneSetting}
	switch {
	case p.accept("NAMES"):
		p.consume()
		if !p.accept("COLLATE") {
			return &ast.NoOp{Pos: pos}
		}
		set.Name = "collation_connection"
	case !p.accept("TIME", "ZONE"):
		set.Name = strings.Join(p.parseQualifiedName(), ".")
		if !p.acceptAny("=", "TO", ":=") {
			p.failExpected("=")
		}
	}
	if isVariable {
		set.Name = "@" + set.Name
	}
	start, startIndex := p.pos(), p.index
	set.Value = p.peek(0).text
	if isVariable && p.UserVariables {
		set.VariableValue = p.peekVariableValue()
	}
	if p.UsesMySQLGrammar {
		p.skipElement()
	} else {
		p.skipToEnd()
	}
	if strings.EqualFold(set.Name, "search_path") {
		return newSearchPath(pos, p.tokens[startIndex:p.index])
	}
	if p.index > startIndex+1 { // a value of several tokens is kept as written
		set.Value = p.textSince(start)
	} else if p.tokens[startIndex].key == "DEFAULT" {
		set.Value, set.Reset = "", true
	}
	return set
}

// peekVariableValue returns the expression that makes up the rest of an assignment, or nil if that does not parse.
func (p *parser) peekVariableValue() (e ast.Expr) {
	lookahead := *p
	if lookahead.tryParse(func() { e = lookahead.parseExpr() }) != nil || !lookahead.atElementEnd() {
		return nil
	}
	return e
}

// parseUserVariable parses @name as an operation without operands.
func (c *cursor) parseUserVariable() ast.Expr {
	pos := c.pos()
	c.expect("@")
	if c.at("@") {
		fail(pos, "a system variable is not supported in an expression")
	}
	name := "@" + strings.Join(c.parseQualifiedName(), ".")
	if c.at(":=") {
		fail(pos, "an assignment to %s is supported only in SET: a query's order of evaluation is undefined", name)
	}
	return &ast.Operation{Pos: pos, Name: strings.ToLower(name), Fragments: []string{name}}
}

// newSearchPath returns the statement that sets the search path to the names and comma-separated strings in tokens.
func newSearchPath(pos ast.Pos, tokens []token) *ast.SetSearchPath {
	statement := &ast.SetSearchPath{Pos: pos}
	for _, t := range tokens {
		for name := range strings.SplitSeq(t.text, ",") {
			name = strings.Trim(name, ` "`)
			if name != "" && name != "$user" && name != "pg_catalog" && t.key != "DEFAULT" {
				statement.Schemas = append(statement.Schemas, name)
			}
		}
	}
	return statement
}

// acceptDumpCall parses a SELECT that pg_dump writes for its side effect. It returns nil if none is next.
func (p *parser) acceptDumpCall() ast.Statement {
	pos, distance := p.pos(), 1
	if p.at("SELECT", "PG_CATALOG", ".") {
		distance = 3
	}
	function, open, name := p.peek(distance).key, p.peek(distance+1), p.peek(distance+2)
	if !p.at("SELECT") || !p.StatementRules().MetaCommands || open.key != "(" || name.kind != stringToken ||
		int(open.closeIndex) != len(p.tokens)-2 {
		return nil
	}
	argument := p.peek(distance + 4)
	switch {
	case function == "SET_CONFIG" && name.text == "search_path" && argument.kind == stringToken:
		p.isQuery = false
		p.skipToEnd()
		return newSearchPath(pos, []token{*argument})
	case function == "SETVAL" && (argument.kind == numberToken || argument.key == "-"):
		p.isQuery = false
		p.index += distance + 4
		sequence := ast.Sequence{Name: ParseSequenceName(p.Dialect, name.text), Start: p.parseSignedInteger()}
		sequence.IsStartUsed = !p.accept(",", "FALSE")
		p.skipToEnd()
		return &ast.DefineSequence{Pos: pos, Sequence: sequence}
	case distance == 3 && (strings.HasPrefix(function, "LO_") || function == "PG_RESTORE_RELATION_STATS" ||
		function == "PG_RESTORE_ATTRIBUTE_STATS"):
		p.isQuery = false
		return p.skipStatement(pos)
	default:
		return nil
	}
}
