package parser

import "github.com/planlab/planlab/sql/ast"

func (c *cursor) atPivotClause() bool { return c.PivotClauses && c.atAny("PIVOT", "UNPIVOT") }

// parsePivotClause parses PIVOT or UNPIVOT, which applies to the table that awaits a join condition, or else to all of chain.
func (p *parser) parsePivotClause(chain *joinChain) {
	var table ast.TableExpr
	var input *ast.TableExpr
	if p.at("PIVOT") {
		pivot := p.parsePivot()
		table, input = pivot, &pivot.Input
	} else {
		unpivot := p.parseUnpivot()
		table, input = unpivot, &unpivot.Input
	}
	if len(chain.open) > 0 && p.atAny("ON", "USING") {
		last := chain.joins[len(chain.joins)-1]
		*input, last.Right = last.Right, table
		return
	}
	*input = linkJoins(chain.first, chain.joins)
	*chain = joinChain{first: table}
}

// parsePivot parses PIVOT (aggregates FOR key IN (values) ...) and its alias.
func (p *parser) parsePivot() *ast.Pivot {
	pivot := &ast.Pivot{Pos: p.pos()}
	p.expect("PIVOT", "(")
	pivot.Aggregates = p.parseSelectItems()
	p.expect("FOR")
	for pivot.Keys == nil || p.PivotStatements && !p.atAny(")", "GROUP") {
		key := ast.PivotKey{Expr: p.parseOperators(p.Precedence["IN"])}
		p.expect("IN")
		key.Values = p.parseItemList()
		pivot.Keys = append(pivot.Keys, key)
	}
	if p.PivotStatements && p.accept("GROUP", "BY") {
		pivot.GroupBy = p.parseTrailingList(p.parseExpr)
	}
	p.expect(")")
	pivot.Alias = p.parseTableAlias()
	return pivot
}

// parseItemList parses a parenthesized list of expressions with aliases.
func (p *parser) parseItemList() []ast.SelectItem {
	if p.atSubquery(0) {
		p.failUnsupported("a subquery as the IN list of PIVOT")
	}
	p.expect("(")
	items := p.parseTrailingList(p.parsePivotItem)
	p.expect(")")
	return items
}

// parsePivotItem parses an expression and its alias, which may be a string.
func (p *parser) parsePivotItem() ast.SelectItem {
	start := p.pos()
	expr := p.parseExpr()
	if p.at("AS") && p.peek(1).kind == stringToken {
		p.consume()
		return ast.SelectItem{Expr: expr, Aliases: []string{p.consume().text}}
	}
	return p.parseItemAliases(start, expr)
}

// parseUnpivot parses UNPIVOT (values FOR name IN (sources)) and its alias.
func (p *parser) parseUnpivot() *ast.Unpivot {
	unpivot := &ast.Unpivot{Pos: p.pos()}
	p.expect("UNPIVOT")
	unpivot.IncludeNulls = !p.accept("EXCLUDE", "NULLS") && p.accept("INCLUDE", "NULLS")
	p.expect("(")
	unpivot.ValueColumns = p.parseOptionalNames()
	if unpivot.ValueColumns == nil {
		unpivot.ValueColumns = []string{p.parseName()}
	}
	p.expect("FOR")
	unpivot.NameColumn = p.parseName()
	p.expect("IN")
	unpivot.Sources = p.parseItemList()
	p.expect(")")
	unpivot.Alias = p.parseTableAlias()
	return unpivot
}

// parsePivotStatement parses PIVOT table ON keys [USING aggregates] [GROUP BY columns].
func (p *parser) parsePivotStatement() ast.QueryBody {
	pivot := &ast.Pivot{Pos: ast.Pos(p.consume().start), Input: p.parseTable()}
	p.expect("ON")
	pivot.Keys = p.parseList(func() ast.PivotKey {
		key := ast.PivotKey{Expr: p.parseOperators(p.Precedence["IN"])}
		if p.accept("IN") {
			key.Values = p.parseItemList()
		}
		return key
	})
	pivot.Aggregates = []ast.SelectItem{{Expr: &ast.Call{Pos: pivot.Pos, Name: "count", Args: []ast.Expr{&ast.Star{Pos: pivot.Pos}}}}}
	if p.accept("USING") {
		pivot.Aggregates = p.parseSelectItems()
	}
	if p.accept("GROUP", "BY") {
		pivot.GroupBy = p.parseTrailingList(p.parseExpr)
	}
	return newSelectAll(pivot)
}

// parseUnpivotStatement parses UNPIVOT table ON sources [INTO NAME name VALUE values].
func (p *parser) parseUnpivotStatement() ast.QueryBody {
	unpivot := &ast.Unpivot{Pos: ast.Pos(p.consume().start), Input: p.parseTable(), NameColumn: "name", ValueColumns: []string{"value"}}
	p.expect("ON")
	unpivot.Sources = p.parseTrailingList(p.parsePivotItem)
	if p.accept("INTO", "NAME") {
		unpivot.NameColumn = p.parseName()
		if !p.acceptAny("VALUE", "VALUES") {
			p.failExpected("VALUE")
		}
		unpivot.ValueColumns = p.parseList(p.parseName)
	}
	return newSelectAll(unpivot)
}
