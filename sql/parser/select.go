package parser

import "github.com/planlab/planlab/sql/ast"

// parseSelect parses a query block. leadingFrom is the FROM clause before SELECT, or nil.
func (p *parser) parseSelect(leadingFrom ast.TableExpr) *ast.Select {
	block := &ast.Select{Pos: p.pos(), From: leadingFrom}
	if !p.accept("SELECT") {
		p.failExpected("a query")
	}
	if p.peek(0).kind == hintToken {
		block.Hints = p.consume().text
	}
	p.skipSelectOptions()
	p.parseSetQuantifier(block)
	p.skipSelectOptions()
	if !p.EmptySelectList || !p.at("FROM") {
		block.Items = p.parseSelectItems()
	}
	if p.accept("FROM") && (!p.DualTable || !p.accept("DUAL")) {
		block.From = p.parseFrom()
		if leadingFrom != nil {
			fail(block.From.Position(), "syntax error: the query has two FROM clauses")
		}
	}
	return p.parseSelectClauses(block)
}

// parseSelectClauses parses the clauses of block from WHERE on, and returns block.
func (p *parser) parseSelectClauses(block *ast.Select) *ast.Select {
	block.WherePos = p.pos()
	if p.accept("WHERE") {
		block.Where = p.parseExpr()
	}
	block.GroupByPos = p.pos()
	if p.accept("GROUP", "BY") {
		block.DistinctGroupingSets = p.DistinctGroupingSets && p.accept("DISTINCT")
		block.GroupBy = p.parseGroupBy(block)
	}
	block.HavingPos = p.pos()
	if p.accept("HAVING") {
		block.Having = p.parseExpr()
	}
	p.parseWindowClause(block)
	if p.accept("QUALIFY") {
		block.Qualify = p.parseExpr()
	}
	p.parseWindowClause(block)
	return block
}

func (p *parser) parseSetQuantifier(block *ast.Select) {
	switch {
	case p.accept("DISTINCT", "ON"):
		p.expect("(")
		block.DistinctOn = p.parseExprs()
		p.expect(")")
	case p.accept("DISTINCT"), p.SelectOptions != nil && p.accept("DISTINCTROW"):
		block.Distinct = true
	case p.at("ALL") && p.peek(1).key != "," && p.peek(1).key != "FROM":
		p.consume()
	}
}

func (p *parser) parseSelectItems() []ast.SelectItem {
	return p.parseTrailingList(func() ast.SelectItem {
		if p.PrefixAliases && p.peek(0).isName() && p.peek(1).key == ":" {
			alias := p.parseName()
			p.consume()
			return ast.SelectItem{Aliases: []string{alias}, Expr: p.parseExpr()}
		}
		start := p.pos()
		return p.parseItemAliases(start, p.inlineContextualOperands(p.parseExpr()))
	})
}

// parseItemAliases returns the select item of expr, which began at start, with the aliases that follow it.
func (c *cursor) parseItemAliases(start ast.Pos, expr ast.Expr) ast.SelectItem {
	item := ast.SelectItem{Expr: expr, Text: c.textSince(start)}
	if c.at("AS", "(") {
		c.consume()
		item.Aliases = c.parseOptionalNames()
	} else if alias := c.parseOptionalAlias(); alias != "" {
		item.Aliases = []string{alias}
	}
	return item
}

func (p *parser) parseWindowClause(block *ast.Select) {
	if p.accept("WINDOW") {
		block.Windows = append(block.Windows, p.parseList(p.parseNamedWindow)...)
	}
}

func (p *parser) parseNamedWindow() *ast.WindowSpec {
	name := p.parseName()
	p.expect("AS")
	window := p.parseWindowSpec()
	window.Name = name
	return window
}

// parseGroupBy returns the elements of GROUP BY, and sets block.GroupDescending.
func (p *parser) parseGroupBy(block *ast.Select) []ast.Expr {
	pos := p.pos()
	if p.atAllKeyword() {
		p.consume()
		return []ast.Expr{&ast.Star{Pos: pos}}
	}
	var descending []bool
	hasDirection := false
	elements := p.parseTrailingList(func() ast.Expr {
		element := p.parseGroupingElement()
		if p.SortedGroups {
			descending = append(descending, p.at("DESC"))
			hasDirection = p.acceptAny("ASC", "DESC") || hasDirection
		}
		return element
	})
	switch {
	case p.accept("WITH", "ROLLUP"):
		return []ast.Expr{&ast.Grouping{Pos: pos, Kind: ast.Rollup, Elements: elements}}
	case p.accept("WITH", "CUBE"):
		return []ast.Expr{&ast.Grouping{Pos: pos, Kind: ast.Cube, Elements: elements}}
	case p.at("GROUPING", "SETS"):
		return []ast.Expr{&ast.Grouping{Pos: pos, Kind: ast.GroupingKeys, Elements: elements}, p.parseGroupingElement()}
	case hasDirection:
		block.GroupDescending = descending
		return elements
	default:
		return elements
	}
}

func (p *parser) parseGroupingElement() ast.Expr {
	pos := p.pos()
	if !p.accept("GROUPING", "SETS", "(") {
		return convertGroupingCall(p.parseExpr())
	}
	sets := p.parseList(p.parseGroupingElement)
	p.expect(")")
	return &ast.Grouping{Pos: pos, Kind: ast.GroupingSets, Elements: sets}
}

var groupingKinds = map[string]ast.GroupingKind{"rollup": ast.Rollup, "cube": ast.Cube}

// convertGroupingCall returns a call of ROLLUP or CUBE as an *ast.Grouping, and any other element unchanged.
func convertGroupingCall(element ast.Expr) ast.Expr {
	if call, ok := element.(*ast.Call); ok {
		if kind, ok := groupingKinds[call.Name]; ok {
			return &ast.Grouping{Pos: call.Pos, Kind: kind, Elements: call.Args}
		}
	}
	return element
}
