package parser

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
)

// joinChain is a sequence of joins whose left inputs are not yet set, since a later ON may still nest some of them.
type joinChain struct {
	first ast.TableExpr
	joins []*ast.Join
	// open holds the indexes in joins of the joins that can still take a condition.
	open []int
}

// linkJoins makes a left-deep tree of first and joins.
func linkJoins(first ast.TableExpr, joins []*ast.Join) ast.TableExpr {
	for _, join := range joins {
		join.Left, first = first, join
	}
	return first
}

// closeJoin returns the innermost open join, after moving the joins that follow it into its right input.
func (c *joinChain) closeJoin() *ast.Join {
	index := c.open[len(c.open)-1]
	join := c.joins[index]
	join.Right = linkJoins(join.Right, c.joins[index+1:])
	c.joins, c.open = c.joins[:index+1], c.open[:len(c.open)-1]
	return join
}

// parseFrom parses the table expressions of a FROM clause.
func (p *parser) parseFrom() ast.TableExpr {
	tableCount := 1
	result := p.parseJoins(&tableCount)
	for p.at(",") {
		pos := p.pos()
		p.consume()
		countTable(pos, &tableCount)
		result = &ast.Join{Pos: pos, Left: result, Right: p.parseJoins(&tableCount)}
	}
	if pos := p.pos(); p.UsingSample && p.accept("USING", "SAMPLE") {
		return p.parseSample(pos, result)
	}
	return result
}

func countTable(pos ast.Pos, tableCount *int) {
	*tableCount++
	if *tableCount > ast.MaxTables {
		fail(pos, "a FROM clause has more than %d tables", ast.MaxTables)
	}
}

// parseJoins parses joined tables, up to a comma that has lower precedence than JOIN.
func (p *parser) parseJoins(tableCount *int) ast.TableExpr {
	return p.parseJoinsAfter(p.parseTable(), tableCount)
}

// parseJoinsAfter is parseJoins after the first table.
func (p *parser) parseJoinsAfter(first ast.TableExpr, tableCount *int) ast.TableExpr {
	chain := joinChain{first: first}
	for {
		if len(chain.open) > 0 && p.atAny("ON", "USING") && !p.at("USING", "SAMPLE") {
			p.parseJoinCondition(chain.closeJoin())
			continue
		}
		if p.atPivotClause() {
			countTable(p.pos(), tableCount)
			p.parsePivotClause(&chain)
			continue
		}
		join := &ast.Join{Pos: p.pos()}
		takesCondition := false
		switch {
		case p.CommaIsJoin && p.accept(","):
			takesCondition = p.CommaJoinCondition
		case p.at("LATERAL", "VIEW"):
			join.Right = p.parseLateralView()
		case p.acceptJoinKeywords(join):
			takesCondition = !join.Natural
		default:
			return linkJoins(chain.first, chain.joins)
		}
		countTable(join.Pos, tableCount)
		if join.Right == nil {
			join.Right = p.parseTable()
		}
		if takesCondition {
			chain.open = append(chain.open, len(chain.joins))
		}
		chain.joins = append(chain.joins, join)
	}
}

func (p *parser) parseJoinCondition(join *ast.Join) {
	if p.accept("ON") {
		join.On = p.parseExpr()
		return
	}
	p.expect("USING")
	join.Using = p.parseOptionalNames()
	if join.Using == nil {
		p.failExpected("(")
	}
	if p.UsingAliases && p.accept("AS") {
		join.UsingAlias = p.parseName()
	}
}

var joinKinds = map[string]logical.JoinKind{
	"INNER": logical.Inner, "CROSS": logical.Inner, "LEFT": logical.Left, "RIGHT": logical.Right, "FULL": logical.Full,
	"SEMI": logical.Semi, "ANTI": logical.Anti,
}

// acceptJoinKeywords consumes the keywords of a join into join if they are next, and reports whether they were.
func (c *cursor) acceptJoinKeywords(join *ast.Join) bool {
	join.AsOf = c.AsOfJoins && c.accept("ASOF")
	if c.atAny("ASOF", "POSITIONAL", "TABLESAMPLE", "PIVOT", "UNPIVOT", "INDEXED", "USE", "FORCE", "IGNORE") {
		c.failUnsupported(c.key())
	}
	join.Natural = c.accept("NATURAL")
	if c.at("LEFT", "SEMI") || c.at("LEFT", "ANTI") {
		c.consume()
	}
	kind, hasKind := joinKinds[c.key()]
	// An engine that lacks these keywords would parse them as an alias.
	if kind.OutputsLeftOnly() && !c.Supports(dialect.SemiJoin) || kind == logical.Full && c.FullIsAlias {
		fail(c.pos(), "the %s dialect has no %s JOIN", c.Name, c.key())
	}
	join.Kind = kind
	if hasKind {
		c.consume()
		c.accept("OUTER")
	}
	if hasKind || join.Natural || join.AsOf {
		c.expect("JOIN")
		return true
	}
	return c.acceptAny("JOIN", "STRAIGHT_JOIN")
}

func (p *parser) parseUnsampledTable() ast.TableExpr {
	if file := p.parseOptionalFileTable(); file != nil {
		return file
	}
	pos := p.pos()
	lateral := p.accept("LATERAL")
	switch {
	case p.atSubquery(0):
		return &ast.DerivedTable{Pos: pos, Lateral: lateral, Query: p.parseSubquery(), Alias: p.parseTableAlias()}
	case p.accept("("):
		inner := p.parseFrom()
		p.expect(")")
		return &ast.NestedTable{Pos: pos, Inner: inner, Alias: p.parseTableAlias()}
	case p.at("VALUES"):
		query := &ast.Query{Pos: pos, Body: p.parseValues()}
		return &ast.DerivedTable{Pos: pos, Lateral: lateral, Query: query, Alias: p.parseTableAlias()}
	case reservedWords[p.key()] || !p.peek(0).isName():
		p.failExpected("a table")
	case p.peek(1).key == "(" || p.atQualifiedCall() || p.RecordFunctions && p.at("ROWS", "FROM", "("):
		return p.parseTableFunction(pos)
	}
	table := &ast.TableName{Pos: pos, Only: p.OnlyTables && p.accept("ONLY"), Parts: p.parseQualifiedName(), Alias: p.parseTableAlias()}
	p.skipIndexHints()
	return table
}

func (c *cursor) parseTableAlias() ast.Alias {
	name := c.parseOptionalAlias()
	if name == "" {
		return ast.Alias{}
	}
	return ast.Alias{Name: name, Columns: c.parseOptionalNames()}
}

func (p *parser) parseLateralView() ast.TableExpr {
	view := &ast.TableFunction{Pos: p.pos()}
	p.expect("LATERAL", "VIEW")
	view.Outer = p.accept("OUTER")
	view.Call = p.parseCall()
	if !p.at("AS") {
		view.Alias.Name = p.parseOptionalAlias()
	}
	if p.accept("AS") || p.peek(0).isName() && !clauseWords[p.key()] {
		view.Alias.Columns = p.parseList(p.parseName)
	}
	return view
}
