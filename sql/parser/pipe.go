package parser

import "github.com/planlab/planlab/sql/ast"

// pipeline is a query under construction from Spark's |> operators. An operator that fits into the current query block
// extends it, which keeps its table aliases in scope. Any other operator wraps it in a derived table.
type pipeline struct{ query *ast.Query }

func newBlockQuery(block *ast.Select) *ast.Query { return &ast.Query{Pos: block.Pos, Body: block} }

func hasOrderOrLimit(q *ast.Query) bool { return q.OrderBy != nil || q.Limit != nil || q.Offset != nil }

// isFilteredScan reports whether block is SELECT * FROM tables, with at most a WHERE clause.
func isFilteredScan(block *ast.Select) bool {
	if len(block.Items) != 1 || block.From == nil || block.Distinct || block.GroupBy != nil || block.Having != nil || block.Qualify != nil {
		return false
	}
	star, isStar := block.Items[0].Expr.(*ast.Star)
	return isStar && star.Qualifier == nil && star.Except == nil && star.Replace == nil
}

// wrap makes the query a derived table called alias, and returns the block that selects all of its columns.
func (l *pipeline) wrap(alias string) *ast.Select {
	block := newSelectAll(&ast.DerivedTable{Pos: l.query.Pos, Query: l.query, Alias: ast.Alias{Name: alias}})
	l.query = newBlockQuery(block)
	return block
}

// openBlock returns the query's block after making it a filtered scan, or a scan without WHERE if allowsFilter is false.
func (l *pipeline) openBlock(allowsFilter bool) *ast.Select {
	block, isBlock := l.query.Body.(*ast.Select)
	if isBlock && isFilteredScan(block) && !hasOrderOrLimit(l.query) && (allowsFilter || block.Where == nil) {
		return block
	}
	return l.wrap(l.getTableAlias())
}

// getTableAlias returns the name of the only table that the query reads, if the select list starts with its columns.
func (l *pipeline) getTableAlias() string {
	block, isBlock := l.query.Body.(*ast.Select)
	if !isBlock || len(block.Items) == 0 {
		return ""
	}
	if _, isStar := block.Items[0].Expr.(*ast.Star); !isStar {
		return ""
	}
	switch table := block.From.(type) {
	case *ast.TableName:
		if table.Alias.Name == "" {
			return table.Parts[len(table.Parts)-1]
		}
		return table.Alias.Name
	case *ast.DerivedTable:
		return table.Alias.Name
	default:
		return ""
	}
}

// parsePipeOperators parses the |> operators after input, and returns the equivalent query in standard syntax.
func (p *parser) parsePipeOperators(input *ast.Query) *ast.Query {
	l := &pipeline{query: &ast.Query{
		Pos: input.Pos, Body: input.Body, OrderBy: input.OrderBy, LocalOrder: input.LocalOrder,
		Limit: input.Limit, Offset: input.Offset, LimitPos: input.LimitPos,
	}}
	for count := 1; p.accept("|>"); count++ {
		if count > ast.MaxNesting {
			fail(p.pos(), "a query has more than %d pipe operators", ast.MaxNesting)
		}
		p.parsePipeOperator(l)
	}
	l.query.With, l.query.Recursive = input.With, input.Recursive
	return l.query
}

func (p *parser) parsePipeOperator(l *pipeline) {
	pos := p.pos()
	_, isSetOp := setOpKinds[p.key()]
	switch {
	case p.accept("SELECT"):
		block := l.openBlock(true)
		p.parseSetQuantifier(block)
		block.Items = p.parseSelectItems()
		p.parseWindowClause(block)
	case p.accept("EXTEND"):
		block := l.openBlock(true)
		block.Items = append(block.Items, p.parseSelectItems()...)
	case p.accept("SET"):
		p.parsePipeAssignments(l)
	case p.accept("DROP"):
		l.openBlock(true).Items[0].Expr = &ast.Star{Pos: pos, Except: p.parseList(p.parsePrimary)}
	case p.accept("AS"):
		l.wrap(p.parseName())
	case p.accept("WHERE"):
		block := l.openBlock(false)
		block.WherePos, block.Where = pos, p.parseExpr()
	case p.accept("AGGREGATE"):
		p.parsePipeAggregate(l.openBlock(true))
	case isSetOp:
		l.query = &ast.Query{Pos: pos, Body: p.parseSetOpsAfter(l.query)}
	case p.atAny("ORDER", "SORT", "CLUSTER", "DISTRIBUTE"):
		l.openBlock(true)
		p.parseOrdering(l.query)
		p.parseLimit(l.query)
	case p.atAny("LIMIT", "OFFSET"):
		if l.query.Limit != nil || l.query.Offset != nil && p.at("OFFSET") {
			l.wrap(l.getTableAlias())
		}
		p.parseLimit(l.query)
	default:
		block := l.openBlock(false)
		block.From = p.parseJoinsAfter(block.From, new(1))
		if p.pos() == pos {
			p.failExpected("a pipe operator")
		}
	}
}

// parseSetOpsAfter parses the set operations whose first operand is left.
func (p *parser) parseSetOpsAfter(left ast.QueryBody) ast.QueryBody {
	return p.parseSetOps(func() ast.QueryBody {
		if first := left; first != nil {
			left = nil
			return first
		}
		return p.parseQueryTerm()
	})
}

// parsePipeAssignments parses the list of SET. Each assignment sees the result of the previous one.
func (p *parser) parsePipeAssignments(l *pipeline) {
	for count := 0; count == 0 || p.accept(","); count++ {
		pos, column := p.pos(), p.parseName()
		if count >= ast.MaxNesting {
			fail(pos, "a pipe operator has more than %d assignments", ast.MaxNesting)
		}
		p.expect("=")
		l.openBlock(true).Items[0].Expr = &ast.Star{Pos: pos, Replace: []ast.SelectItem{{Expr: p.parseExpr(), Aliases: []string{column}}}}
	}
}

// parsePipeAggregate parses the rest of AGGREGATE into block, whose output is the keys and then the aggregates.
func (p *parser) parsePipeAggregate(block *ast.Select) {
	var keys, aggregates []ast.SelectItem
	if !p.at("GROUP") {
		aggregates = p.parseSelectItems()
	}
	block.GroupByPos = p.pos()
	if p.accept("GROUP", "BY") {
		keys = p.parseSelectItems()
	}
	for _, key := range keys {
		if literal, ok := key.Expr.(*ast.Literal); ok && literal.Kind == ast.NumberLiteral {
			fail(literal.Pos, "an ordinal in the GROUP BY of a pipe operator is not supported")
		}
		block.GroupBy = append(block.GroupBy, key.Expr)
	}
	block.Items = append(keys, aggregates...)
}
