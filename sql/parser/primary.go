package parser

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

// niladicFunctions are called without parentheses.
var niladicFunctions = newWordSet("CURRENT_DATE CURRENT_TIMESTAMP LOCALTIMESTAMP")

func (c *cursor) atNiladicFunction() bool {
	return (niladicFunctions[c.key()] || slices.Contains(c.NiladicFunctions, c.key())) && c.peek(1).key != "(" && c.peek(1).key != "."
}

func (c *cursor) parseNiladicCall() ast.Expr {
	pos, keyword := c.pos(), c.consume().key
	if niladicFunctions[keyword] {
		return &ast.Call{Pos: pos, Name: strings.ToLower(keyword)}
	}
	return &ast.Operation{Pos: pos, Name: strings.ToLower(keyword), Fragments: []string{keyword}}
}

// parsePrimary parses an expression that has no operator outside its brackets.
func (p *parser) parsePrimary() ast.Expr {
	if literal := p.parseOptionalLiteral(); literal != nil {
		return literal
	}
	t, pos := p.peek(0), p.pos()
	isIdentifier := t.isName() && !reservedWords[t.key] || p.LikeFunction && p.at("LIKE", "(")
	switch {
	case p.atSubquery(0):
		return &ast.Subquery{Pos: pos, Query: p.parseSubquery()}
	case p.at("("):
		return p.parseParenthesized()
	case p.accept("ARRAY", "[") || p.accept("["):
		return p.addLevel(p.parseArrayItems(pos))
	case p.ArraySubqueries && p.at("ARRAY") && p.atSubquery(1):
		p.consume()
		return &ast.ArraySubquery{Pos: pos, Query: p.parseSubquery()}
	case p.MapLiterals && p.at("MAP", "{"):
		return p.addLevel(p.parseMapLiteral())
	case p.UserVariables && p.at("@"):
		return p.parseUserVariable()
	case p.at("{"):
		return p.addLevel(p.parseStructLiteral())
	case p.at("CASE"):
		return p.addLevel(p.parseCase())
	case p.at("EXISTS") && p.atSubquery(1):
		p.consume()
		return &ast.Exists{Pos: pos, Query: p.parseSubquery()}
	case p.atInterval():
		return p.parseInterval()
	case isIdentifier && p.peek(1).key == "(":
		return p.addLevel(p.parseCallOrCast())
	case isIdentifier && p.atQualifiedCall():
		return p.addLevel(p.parseQualifiedCall())
	case p.atNiladicFunction():
		return p.parseNiladicCall()
	case !isIdentifier && t.key != "*":
		p.failExpected("an expression")
	}
	return p.parseNameOrStar()
}

// parseExprsUntil parses zero or more comma-separated expressions and the delimiter closer.
func (p *parser) parseExprsUntil(closer string) []ast.Expr {
	if p.accept(closer) {
		return nil
	}
	list := p.parseTrailingList(p.parseExpr)
	p.expectCloser(closer)
	return list
}

// parseParenthesized parses (expression), a row, or a struct of the form (a AS x, b AS y).
func (p *parser) parseParenthesized() ast.Expr {
	pos, closeIndex := p.pos(), int(p.peek(0).closeIndex)
	hasNamedItems := p.NamedRowItems && closeIndex > p.index+3 && p.tokens[closeIndex-2].key == "AS"
	p.consume()
	if hasNamedItems {
		call := &ast.Call{Pos: pos, Name: "struct"}
		p.parseArguments(call)
		p.expect(")")
		return p.addLevel(call)
	}
	items := p.parseExprsUntil(")")
	if len(items) == 1 {
		return items[0]
	}
	return p.addLevel(&ast.Row{Pos: pos, Items: items})
}

func (p *parser) parseNameOrStar() ast.Expr {
	star := ast.Star{Pos: p.pos()}
	if !p.accept("*") {
		star.Qualifier = p.parseQualifiedName()
		if !p.accept(".", "*") {
			return &ast.Name{Pos: star.Pos, Parts: star.Qualifier}
		}
	}
	modified := new(star)
	p.parseStarModifiers(modified)
	return modified
}

// enterNesting counts one level of recursion that no bracket bounds. The caller decrements p.nesting.
func (p *parser) enterNesting() {
	p.nesting++
	if p.nesting > ast.MaxNesting {
		fail(p.pos(), "expressions are nested more than %d deep", ast.MaxNesting)
	}
}

func (p *parser) parseCase() ast.Expr {
	result := &ast.Case{Pos: p.pos()}
	p.expect("CASE")
	p.enterNesting()
	if !p.at("WHEN") {
		result.Operand = p.parseExpr()
	}
	for result.Whens == nil || p.at("WHEN") {
		p.expect("WHEN")
		condition := p.parseExpr()
		p.expect("THEN")
		result.Whens = append(result.Whens, ast.When{Condition: condition, Result: p.parseExpr()})
	}
	if p.accept("ELSE") {
		result.Else = p.parseExpr()
	}
	p.expect("END")
	p.nesting--
	return result
}

// parseStructLiteral parses {'name': value, ...}.
func (p *parser) parseStructLiteral() ast.Expr {
	call := &ast.Call{Pos: p.pos(), Name: "row"}
	p.expect("{")
	call.Args = p.parseTrailingList(func() ast.Expr {
		call.ArgNames = append(call.ArgNames, p.consume().text)
		p.expect(":")
		return p.parseExpr()
	})
	p.expect("}")
	return call
}
