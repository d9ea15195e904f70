package parser

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

var (
	queryStarts = newWordSet("SELECT WITH VALUES TABLE FROM")
	// queryFollowers are the tokens that can follow a parenthesized query inside another query's parentheses.
	queryFollowers = newWordSet(") UNION INTERSECT EXCEPT MINUS ORDER LIMIT OFFSET FETCH |>")
	setOpKinds     = map[string]logical.SetOpKind{
		"UNION": logical.Union, "INTERSECT": logical.Intersect, "EXCEPT": logical.Except, "MINUS": logical.Except,
	}
)

func (c *cursor) atQueryStart() bool { return c.isQueryKeyword(c.key()) || c.at("(") }

func (c *cursor) isQueryKeyword(key string) bool {
	return queryStarts[key] || c.PivotStatements && (key == "PIVOT" || key == "UNPIVOT")
}

// atSubquery reports whether the token at distance is a parenthesis that encloses a query.
func (c *cursor) atSubquery(distance int) bool {
	if c.peek(distance).key != "(" {
		return false
	}
	first := c.peek(distance + 1)
	if first.key == "(" {
		return queryFollowers[c.tokens[first.closeIndex+1].key] && c.atSubquery(distance+1)
	}
	return first.kind == wordToken && c.isQueryKeyword(first.key)
}

// parseSubquery parses a parenthesized query. Its expressions do not count in the depth of the enclosing expression.
func (p *parser) parseSubquery() *ast.Query {
	height, recursion := p.height, p.recursion
	p.recursion = 0
	p.expect("(")
	query := p.parseQuery()
	p.expect(")")
	p.height, p.recursion = height, recursion
	return query
}

func (p *parser) parseQueryWithText() (*ast.Query, string) {
	query := p.parseQuery()
	return query, p.textSince(query.Pos)
}

func (p *parser) parseQuery() *ast.Query {
	query := &ast.Query{Pos: p.pos()}
	if p.accept("WITH") {
		query.Recursive = p.peek(1).key != "AS" && p.accept("RECURSIVE")
		query.With = p.parseList(p.parseCTE)
	}
	p.rejectInsertAfter("WITH")
	query.Body = p.parseSetOps(p.parseQueryTerm)
	p.parseOrdering(query)
	p.parseLimit(query)
	p.parseLockingClauses(query)
	if p.PipeOperators && p.at("|>") {
		return p.parsePipeOperators(query)
	}
	return query
}

// rejectInsertAfter fails at an INSERT that began as a query. That ends the script, since later queries would miss its rows.
func (p *parser) rejectInsertAfter(keyword string) {
	if p.at("INSERT") {
		p.isQuery = false
		p.failUnsupported(keyword + " before INSERT")
	}
}

func (p *parser) parseCTE() *ast.CTE {
	cte := &ast.CTE{Pos: p.pos(), Name: p.parseName()}
	if !p.atSubquery(0) {
		cte.Columns = p.parseOptionalNames()
	}
	if p.accept("MAX", "RECURSION", "LEVEL") {
		p.parseInteger()
	}
	if p.accept("AS") && !p.accept("MATERIALIZED") {
		p.accept("NOT", "MATERIALIZED")
	}
	cte.Query = p.parseSubquery()
	if p.SearchClauses {
		cte.Search, cte.Cycle = p.parseSearchClause(), p.parseCycleClause()
	}
	return cte
}

// parseSetOps parses a chain of set operations, whose operands nextTerm returns, and applies the dialect's precedence.
func (c *cursor) parseSetOps(nextTerm func() ast.QueryBody) ast.QueryBody {
	result := nextTerm()
	// lastTerm is the left operand of an INTERSECT that follows.
	lastTerm := &result
	for termCount := 1; ; termCount++ {
		kind, isSetOp := setOpKinds[c.key()]
		if !isSetOp {
			return result
		}
		if termCount >= ast.MaxTables {
			fail(c.pos(), "more than %d queries are combined in one chain", ast.MaxTables)
		}
		op := &ast.SetOp{Pos: c.pos(), Kind: kind}
		c.consume()
		op.All = !c.accept("DISTINCT") && c.accept("ALL")
		op.ByName = kind == logical.Union && c.UnionByName && c.accept("BY", "NAME")
		op.Right = nextTerm()
		if kind == logical.Intersect && !c.FlatSetOps {
			op.Left, *lastTerm = *lastTerm, op
		} else {
			op.Left, result = result, op
			lastTerm = &op.Right
		}
	}
}

// parseQueryTerm parses one operand of a set operation.
func (p *parser) parseQueryTerm() ast.QueryBody {
	switch {
	case p.at("("):
		return p.parseSubquery()
	case p.at("VALUES"):
		return p.parseValuesTerm()
	case p.at("FROM") && p.FromFirst:
		return p.parseFromFirst()
	case p.at("PIVOT") && p.PivotStatements:
		return p.parsePivotStatement()
	case p.at("UNPIVOT") && p.PivotStatements:
		return p.parseUnpivotStatement()
	case p.accept("TABLE"):
		return newSelectAll(&ast.TableName{Pos: p.pos(), Parts: p.parseQualifiedName()})
	default:
		return p.parseSelect(nil)
	}
}

// newSelectAll returns SELECT * FROM from.
func newSelectAll(from ast.TableExpr) *ast.Select {
	return &ast.Select{Pos: from.Position(), Items: []ast.SelectItem{{Expr: &ast.Star{Pos: from.Position()}}}, From: from}
}

// parseFromFirst parses a query block whose FROM clause precedes SELECT, or has no SELECT.
func (p *parser) parseFromFirst() *ast.Select {
	p.expect("FROM")
	from := p.parseFrom()
	p.rejectInsertAfter("FROM")
	if !p.at("SELECT") {
		return p.parseSelectClauses(newSelectAll(from))
	}
	return p.parseSelect(from)
}

// parseValuesTerm parses VALUES, with the table alias that some dialects allow after it.
func (p *parser) parseValuesTerm() ast.QueryBody {
	values := p.parseValues()
	if !p.ValuesAlias {
		return values
	}
	alias := p.parseTableAlias()
	if alias.Name == "" {
		return values
	}
	return newSelectAll(&ast.DerivedTable{Pos: values.Pos, Query: &ast.Query{Pos: values.Pos, Body: values}, Alias: alias})
}

func (p *parser) parseValues() *ast.Values {
	pos := p.pos()
	p.expect("VALUES")
	return &ast.Values{Pos: pos, Rows: p.parseTrailingList(p.parseValuesRow)}
}

// parseValuesRow parses [ROW] (a, b), or a single expression without parentheses.
func (p *parser) parseValuesRow() *ast.Row {
	row := &ast.Row{Pos: p.pos()}
	if p.at("ROW", "(") {
		p.consume()
	}
	if !p.at("(") || p.atSubquery(0) || p.Precedence[p.tokens[p.peek(0).closeIndex+1].key] > 0 {
		row.Items = []ast.Expr{p.parseExpr()}
		return row
	}
	p.consume()
	row.Items = p.parseTrailingList(func() ast.Expr {
		item := p.parseExpr()
		if p.accept("AS") {
			p.parseName()
		}
		return item
	})
	p.expect(")")
	return row
}

func (p *parser) parseOrdering(query *ast.Query) {
	if p.accept("ORDER", "BY") {
		query.OrderBy = p.parseSortItems()
		return
	}
	if p.accept("DISTRIBUTE", "BY") {
		p.parseExprs()
	}
	if p.accept("SORT", "BY") || p.accept("CLUSTER", "BY") {
		query.LocalOrder, query.OrderBy = true, p.parseSortItems()
	}
}

func (p *parser) parseSortItems() []ast.SortItem {
	return p.parseList(func() ast.SortItem {
		if p.atAllKeyword() {
			return p.parseSortDirection(&ast.Star{Pos: ast.Pos(p.consume().start)})
		}
		return p.parseSortDirection(p.parseExpr())
	})
}

// parseSortDirection parses the ASC, DESC and NULLS options after the sort key.
func (c *cursor) parseSortDirection(key ast.Expr) ast.SortItem {
	item := ast.SortItem{Expr: key}
	item.Desc = !c.accept("ASC") && c.accept("DESC")
	if c.SortOperators && !c.accept("USING", "<") && c.accept("USING", ">") {
		item.Desc = true
	}
	item.NullsFirst = c.accept("NULLS", "FIRST")
	item.NullsLast = c.accept("NULLS", "LAST")
	return item
}

// atAllKeyword reports whether the ALL of GROUP BY ALL or ORDER BY ALL is next, and not a column of that name.
func (c *cursor) atAllKeyword() bool {
	return c.at("ALL") && (c.peek(1).kind != symbolToken || c.peek(1).key == ")")
}

// parseLimit parses LIMIT or FETCH, and OFFSET, in either order.
func (p *parser) parseLimit(query *ast.Query) {
	query.LimitPos = p.pos()
	for range 2 {
		switch {
		case query.Limit == nil && p.accept("LIMIT", "ALL"):
		case query.Limit == nil && p.accept("LIMIT"):
			query.Limit = p.parseExpr()
			if p.LimitComma && p.accept(",") {
				query.Offset, query.Limit = query.Limit, p.parseExpr()
			}
		case query.Offset == nil && p.accept("OFFSET"):
			query.Offset = p.parseExpr()
			p.acceptAny("ROW", "ROWS")
		case query.Limit == nil && (p.accept("FETCH", "FIRST") || p.accept("FETCH", "NEXT")):
			p.parseFetchCount(query)
		}
	}
}

func (p *parser) parseFetchCount(query *ast.Query) {
	if p.atAny("ROW", "ROWS") {
		query.Limit = newOne(p.pos())
	} else {
		query.Limit = p.parseExpr()
	}
	p.acceptAny("ROW", "ROWS")
	query.WithTies = p.accept("WITH", "TIES")
	if !query.WithTies {
		p.expect("ONLY")
	}
}
