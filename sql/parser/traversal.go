package parser

import "github.com/planlab/planlab/sql/ast"

// parseSearchClause parses the SEARCH clause of a CTE. It returns nil if none is next.
func (c *cursor) parseSearchClause() *ast.SearchClause {
	pos := c.pos()
	if !c.accept("SEARCH") {
		return nil
	}
	search := &ast.SearchClause{Pos: pos, BreadthFirst: c.accept("BREADTH")}
	if !search.BreadthFirst {
		c.expect("DEPTH")
	}
	c.expect("FIRST", "BY")
	search.Keys = c.parseList(c.parseName)
	c.expect("SET")
	search.OrderColumn = c.parseName()
	return search
}

// parseCycleClause parses the CYCLE clause of a CTE. It returns nil if none is next.
func (p *parser) parseCycleClause() *ast.CycleClause {
	pos := p.pos()
	if !p.accept("CYCLE") {
		return nil
	}
	cycle := &ast.CycleClause{Pos: pos, Keys: p.parseList(p.parseName)}
	p.expect("SET")
	cycle.MarkColumn = p.parseName()
	cycle.CycleValue, cycle.DefaultValue = &ast.Literal{Pos: pos, Kind: ast.TrueLiteral}, &ast.Literal{Pos: pos, Kind: ast.FalseLiteral}
	if p.accept("TO") {
		cycle.CycleValue = p.parsePrimary()
		p.expect("DEFAULT")
		cycle.DefaultValue = p.parsePrimary()
	}
	p.expect("USING")
	cycle.PathColumn = p.parseName()
	return cycle
}
