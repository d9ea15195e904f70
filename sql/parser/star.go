package parser

import "github.com/planlab/planlab/sql/ast"

// parseStarModifiers parses the EXCEPT or EXCLUDE, REPLACE and RENAME clauses after star.
func (p *parser) parseStarModifiers(star *ast.Star) {
	isExclusion := p.atAny("EXCEPT", "EXCLUDE") && p.peek(1).key == "(" && !p.atSubquery(1)
	if isExclusion || p.StarModifiers && p.at("EXCLUDE") {
		p.consume()
		star.Except = p.parseModifierList(p.parsePrimary)
	}
	if p.StarModifiers && p.accept("REPLACE") {
		star.Replace = p.parseModifierList(p.parseAliasedExpr)
	}
	if p.StarModifiers && p.accept("RENAME") {
		star.Rename = p.parseModifierList(p.parseAliasedExpr)
	}
}

// parseModifierList parses a parenthesized list, or one element without parentheses.
func (p *parser) parseModifierList[T any](parseElement func() T) []T {
	if !p.accept("(") {
		return []T{parseElement()}
	}
	list := p.parseTrailingList(parseElement)
	p.expect(")")
	return list
}

func (p *parser) parseAliasedExpr() ast.SelectItem {
	p.enterNesting()
	expr := p.parseExpr()
	p.nesting--
	p.expect("AS")
	return ast.SelectItem{Expr: expr, Aliases: []string{p.parseName()}}
}
