package parser

import (
	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// normalizeQuery returns any of TiDB's query nodes as a list of set operands with the clauses around it.
func (c *converter) normalizeQuery(node tidb.Node) *tidb.SetOprSelectList {
	switch node := node.(type) {
	case *tidb.SelectStmt:
		return &tidb.SetOprSelectList{With: node.With, Selects: []tidb.Node{node}, OrderBy: node.OrderBy, Limit: node.Limit}
	case *tidb.SetOprStmt:
		return &tidb.SetOprSelectList{With: node.With, Selects: node.SelectList.Selects, OrderBy: node.OrderBy, Limit: node.Limit}
	case *tidb.SetOprSelectList:
		if block, ok := node.Selects[0].(*tidb.SelectStmt); ok && len(node.Selects) == 1 {
			return c.normalizeQuery(block)
		}
		return node
	case *tidb.SubqueryExpr:
		return c.normalizeQuery(node.Query)
	default:
		c.failMismatch()
		return nil
	}
}

func (c *converter) convertSubquery(node tidb.Node) *ast.Query {
	c.expect("(")
	query := c.convertQuery(node)
	c.expect(")")
	return query
}

func (c *converter) convertQueryWithText(node tidb.Node) (*ast.Query, string) {
	query := c.convertQuery(node)
	return query, c.textSince(query.Pos)
}

func (c *converter) convertQuery(node tidb.Node) *ast.Query {
	query := &ast.Query{Pos: c.pos()}
	if c.atRedundantParentheses() {
		query.Body = c.convertSubquery(node)
		query.LimitPos = c.pos()
		return query
	}
	list := c.normalizeQuery(node)
	if list.With != nil {
		c.expect("WITH")
		query.Recursive = c.accept("RECURSIVE")
		query.With = c.convertList(list.With.CTEs, c.convertCTE)
	}
	query.Body = c.convertSetOps(list.Selects)
	query.OrderBy = c.convertOrderBy(list.OrderBy)
	query.LimitPos = c.pos()
	if list.Limit != nil {
		c.convertLimit(query, list.Limit)
	}
	return query
}

// atRedundantParentheses reports whether the next parenthesis encloses the whole query. TiDB has no node for it.
func (c *converter) atRedundantParentheses() bool {
	if !c.at("(") {
		return false
	}
	next := c.tokens[c.peek(0).closeIndex+1]
	return next.key == ")" || next.kind == endToken
}

func (c *converter) convertCTE(node *tidb.CommonTableExpression) *ast.CTE {
	cte := &ast.CTE{Pos: c.pos(), Name: c.convertName(node.Name)[0], Columns: c.parseOptionalNames()}
	c.requireNames(cte.Columns, node.ColNameList)
	c.expect("AS")
	cte.Query = c.convertSubquery(node.Query)
	return cte
}

// convertSetOps converts TiDB's flat list of set operands, to which it has applied no precedence.
func (c *converter) convertSetOps(terms []tidb.Node) ast.QueryBody {
	body := c.parseSetOps(func() ast.QueryBody {
		c.require(len(terms) > 0)
		term := terms[0]
		terms = terms[1:]
		block, isBlock := term.(*tidb.SelectStmt)
		switch {
		case !isBlock:
			return c.convertSubquery(term)
		case block.Kind == tidb.SelectStmtKindValues:
			var rows [][]tidb.ExprNode
			for _, row := range block.Lists {
				rows = append(rows, row.Values)
			}
			return c.convertValues(rows)
		case block.Kind == tidb.SelectStmtKindTable:
			c.expect("TABLE")
			return newSelectAll(&ast.TableName{Pos: c.pos(), Parts: c.parseQualifiedName()})
		default:
			return c.convertSelect(block)
		}
	})
	c.require(len(terms) == 0)
	return body
}

func (c *converter) convertValues(rows [][]tidb.ExprNode) *ast.Values {
	values := &ast.Values{Pos: c.pos()}
	c.expect("VALUES")
	values.Rows = c.convertList(rows, func(items []tidb.ExprNode) *ast.Row {
		pos := c.pos()
		c.accept("ROW")
		c.require(len(items) > 0 && !c.atSubquery(0))
		return &ast.Row{Pos: pos, Items: c.convertParenthesizedList(items)}
	})
	return values
}

func (c *converter) convertSelect(node *tidb.SelectStmt) *ast.Select {
	block := &ast.Select{Pos: c.pos(), Distinct: node.Distinct}
	c.expect("SELECT")
	if c.peek(0).kind == hintToken { // TiDB drops the hints that it does not know
		block.Hints = c.consume().text
	}
	if node.Distinct {
		c.expect("DISTINCT")
	} else {
		c.accept("ALL")
	}
	block.Items = c.convertList(node.Fields.Fields, c.convertSelectItem)
	if node.From != nil {
		c.expect("FROM")
		block.From = c.convertFrom(node.From.TableRefs)
	} else {
		c.accept("FROM", "DUAL")
	}
	block.WherePos = c.pos()
	block.Where = c.convertClause("WHERE", node.Where)
	block.GroupByPos = c.pos()
	if node.GroupBy != nil {
		block.GroupBy = c.convertGroupBy(node.GroupBy)
	}
	block.HavingPos = c.pos()
	if node.Having != nil {
		block.Having = c.convertClause("HAVING", node.Having.Expr)
	}
	if len(node.WindowSpecs) > 0 {
		c.expect("WINDOW")
		block.Windows = c.convertList(node.WindowSpecs, c.convertNamedWindow)
	}
	return block
}

// convertClause converts keyword and the expression node after it. It returns nil if node is nil.
func (c *converter) convertClause(keyword string, node tidb.ExprNode) ast.Expr {
	if node == nil {
		return nil
	}
	c.expect(keyword)
	return c.convertExpr(node)
}

func (c *converter) convertSelectItem(node *tidb.SelectField) ast.SelectItem {
	start := c.pos()
	if wildcard := node.WildCard; wildcard != nil {
		star := &ast.Star{Pos: start}
		if wildcard.Table.O != "" {
			star.Qualifier = c.convertName(wildcard.Schema, wildcard.Table)
			c.expect(".")
		}
		c.expect("*")
		return ast.SelectItem{Expr: star, Text: c.textSince(start)}
	}
	expr := c.convertExpr(node.Expr)
	_, level := c.peekOperator()
	c.require(level == 0 && !c.at("ESCAPE")) // TiDB takes some operators for aliases
	item := c.parseItemAliases(start, expr)
	if item.Aliases != nil || node.AsName.O != "" {
		c.requireNames(item.Aliases, []tidb.CIStr{node.AsName})
	}
	return item
}

func (c *converter) convertGroupBy(node *tidb.GroupByClause) []ast.Expr {
	c.expect("GROUP", "BY")
	pos := c.pos()
	elements := c.convertList(node.Items, func(item *tidb.ByItem) ast.Expr { return convertGroupingCall(c.convertExpr(item.Expr)) })
	if !node.Rollup {
		return elements
	}
	c.expect("WITH", "ROLLUP")
	return []ast.Expr{&ast.Grouping{Pos: pos, Kind: ast.Rollup, Elements: elements}}
}

// convertOrderBy returns nil if node is nil.
func (c *converter) convertOrderBy(node *tidb.OrderByClause) []ast.SortItem {
	if node == nil {
		return nil
	}
	c.expect("ORDER", "BY")
	return c.convertList(node.Items, func(node *tidb.ByItem) ast.SortItem {
		item := c.parseSortDirection(c.convertExpr(node.Expr))
		c.require(item.Desc == node.Desc)
		return item
	})
}

func (c *converter) convertLimit(query *ast.Query, node *tidb.Limit) {
	switch {
	case c.accept("FETCH"):
		c.require(c.acceptAny("FIRST", "NEXT"))
		query.Limit = c.convertExpr(node.Count)
		c.require(c.acceptAny("ROW", "ROWS"))
		c.expect("ONLY")
	case c.peek(2).key == "," && node.Offset != nil:
		query.Offset = c.convertClause("LIMIT", node.Offset)
		query.Limit = c.convertClause(",", node.Count)
	default:
		query.Limit = c.convertClause("LIMIT", node.Count)
		query.Offset = c.convertClause("OFFSET", node.Offset)
	}
}

// convertFrom converts the joins of a FROM clause or inside parentheses, none of which can take a later ON.
func (c *converter) convertFrom(node tidb.ResultSetNode) ast.TableExpr {
	outerCount := c.openJoinCount
	table := c.convertTable(node)
	c.openJoinCount = outerCount
	return table
}

func (c *converter) convertTable(node tidb.ResultSetNode) ast.TableExpr {
	pos := c.pos()
	join, isJoin := node.(*tidb.Join)
	switch {
	case !isJoin:
		return c.convertTableSource(node)
	case join.ExplicitParens:
		c.require(!c.atSubquery(0))
		c.expect("(")
		inner := *join
		inner.ExplicitParens = false
		nested := &ast.NestedTable{Pos: pos, Inner: c.convertFrom(&inner)}
		c.expect(")")
		return nested
	case join.Right == nil:
		return c.convertTable(join.Left)
	default:
		return c.convertJoin(join)
	}
}

var tidbJoinKinds = map[tidb.JoinType]logical.JoinKind{
	0:              logical.Inner, // TiDB gives NATURAL JOIN and STRAIGHT_JOIN no type
	tidb.CrossJoin: logical.Inner, tidb.LeftJoin: logical.Left, tidb.RightJoin: logical.Right,
}

func (c *converter) convertJoin(node *tidb.Join) ast.TableExpr {
	left := c.convertTable(node.Left)
	join := &ast.Join{Pos: c.pos(), Left: left}
	if c.accept(",") {
		join.Right = c.convertTable(node.Right)
		return join
	}
	kind, isKnown := tidbJoinKinds[node.Tp]
	c.require(isKnown && c.acceptJoinKeywords(join))
	c.require(join.Kind == kind && join.Natural == node.NaturalJoin)
	outerCount := c.openJoinCount
	join.Right = c.convertTable(node.Right)
	// A condition belongs to the nearest join without one, and only a condition nests joins to the right.
	c.require(c.openJoinCount == outerCount)
	switch {
	case node.On != nil:
		join.On = c.convertClause("ON", node.On.Expr)
	case node.Using != nil:
		c.expect("USING")
		join.Using = c.parseOptionalNames()
		c.require(len(join.Using) == len(node.Using))
	default:
		_, nestsRight := join.Right.(*ast.Join)
		c.require(!nestsRight)
		if !join.Natural {
			c.openJoinCount++
		}
	}
	return join
}

func (c *converter) convertTableSource(node tidb.ResultSetNode) ast.TableExpr {
	pos := c.pos()
	source, ok := node.(*tidb.TableSource)
	c.require(ok)
	if name, ok := source.Source.(*tidb.TableName); ok {
		c.require(!c.at("LATERAL"))
		return &ast.TableName{Pos: pos, Parts: c.convertName(name.Schema, name.Name), Alias: c.convertTableAlias(source)}
	}
	lateral := c.accept("LATERAL")
	return &ast.DerivedTable{Pos: pos, Lateral: lateral, Query: c.convertSubquery(source.Source), Alias: c.convertTableAlias(source)}
}

// convertTableAlias fails where TiDB has taken a keyword for an alias, as it does in a FULL JOIN b.
func (c *converter) convertTableAlias(source *tidb.TableSource) ast.Alias {
	alias := c.parseTableAlias()
	c.require(alias.Name == source.AsName.O)
	c.requireNames(alias.Columns, source.ColumnNames)
	return alias
}
