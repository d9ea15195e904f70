package parser

import (
	"strings"
	"sync"

	tidbparser "github.com/pingcap/tidb/pkg/parser"
	tidb "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // registers the type of TiDB's literals

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
)

// maxTiDBTokens is the length of the longest statement that TiDB parses. A longer one may exceed ast.MaxTables or
// ast.MaxTerms, and is typically a bulk INSERT, which the recursive-descent parser reads several times faster.
const maxTiDBTokens = 2 * ast.MaxTables

var tidbParsers = sync.Pool{New: func() any { return tidbparser.New() }}

// converter translates TiDB's tree of one statement to package ast.
//
// It visits the nodes in source order and consumes the tokens of each, which supply the positions, spellings and literal
// texts that TiDB does not keep. The conversion fails unless the tree accounts for every token, in order and with the
// dialect's precedence. That detects each case in which TiDB drops, moves or reinterprets part of a statement.
type converter struct {
	cursor
	// depth is the number of enclosing expressions.
	depth int
	// level is the precedence level of the outermost operator in the expression last converted.
	level int
	// openJoinCount counts the joins with no condition, to which a later ON would belong.
	openJoinCount int
}

// parseWithTiDB parses the source text of the statement at tokens with TiDB, and converts the tree.
// It returns an error if TiDB rejects the text, panics, or builds a tree that does not match the tokens.
func parseWithTiDB(tokens cursor) (statement ast.Statement, err error) {
	defer abort.Catch(&err)
	c := &converter{cursor: tokens}
	c.require(len(c.tokens) <= maxTiDBTokens)
	p := tidbParsers.Get().(*tidbparser.Parser)
	defer tidbParsers.Put(p)
	p.SetSQLMode(getSQLMode(c.Dialect))
	node, err := p.ParseOneStmt(c.statementText(), "", "")
	if err != nil {
		return nil, err
	}
	converted := c.convertStatement(node)
	c.expectEnd()
	return converted, nil
}

// getSQLMode returns the parser modes that correspond to the syntax of d.
func getSQLMode(d *dialect.Dialect) mysql.SQLMode {
	mode := mysql.ModeIgnoreSpace
	if strings.Contains(d.NameQuotes, `"`) {
		mode |= mysql.ModeANSIQuotes
	}
	if !d.PipesAreOr {
		mode |= mysql.ModePipesAsConcat
	}
	if d.Escapes == dialect.NoEscapes {
		mode |= mysql.ModeNoBackslashEscapes
	}
	return mode
}

// require aborts the conversion if condition is false.
func (c *converter) require(condition bool) {
	if !condition {
		c.failMismatch()
	}
}

func (c *converter) failMismatch() {
	fail(c.pos(), "TiDB's syntax tree has no conversion that matches the token %q", c.peek(0).text)
}

// convertList converts nodes, whose tokens are separated by commas.
func (c *converter) convertList[Node, T any](nodes []Node, convert func(Node) T) []T {
	var list []T
	for i, node := range nodes {
		if i > 0 {
			c.expect(",")
		}
		list = append(list, convert(node))
	}
	return list
}

// convertName consumes a qualified name, which must consist of the non-empty parts.
func (c *converter) convertName(parts ...tidb.CIStr) []string {
	c.require(!reservedWords[c.key()])
	names := c.parseQualifiedName()
	for len(parts) > 0 && parts[0].O == "" {
		parts = parts[1:]
	}
	c.requireNames(names, parts)
	return names
}

func (c *converter) requireNames(names []string, expected []tidb.CIStr) {
	c.require(len(names) == len(expected))
	for i, name := range names {
		c.require(name == expected[i].O)
	}
}

func (c *converter) convertStatement(node tidb.StmtNode) ast.Statement {
	pos := c.pos()
	switch node := node.(type) {
	case *tidb.SelectStmt, *tidb.SetOprStmt:
		return c.convertQuery(node)
	case *tidb.InsertStmt:
		return c.convertInsert(node)
	case *tidb.DeleteStmt:
		c.expect("DELETE", "FROM")
		return &ast.Delete{Pos: pos, Table: c.parseObjectName(), Where: c.convertClause("WHERE", node.Where)}
	case *tidb.CreateTableStmt:
		return c.convertCreateTable(node)
	case *tidb.CreateViewStmt:
		view := &ast.CreateView{CreateHeader: c.convertCreateHeader("VIEW", node.ViewName.Name.O), Columns: c.parseOptionalNames()}
		c.expect("AS")
		view.Query, view.QueryText = c.convertQueryWithText(node.Select)
		return view
	case *tidb.CreateIndexStmt:
		definition := &parser{cursor: c.cursor}
		definition.expect("CREATE")
		index := definition.parseCreateIndex(definition.parseCreateModifiers(pos))
		c.cursor = definition.cursor
		c.require(index.Name == node.IndexName && index.Key.Unique == (node.KeyType == tidb.IndexKeyTypeUnique))
		return index
	case *tidb.DropTableStmt, *tidb.DropIndexStmt:
		c.expect("DROP")
		return c.parseDrop(pos)
	default:
		c.failMismatch()
		return nil
	}
}

func (c *converter) convertInsert(node *tidb.InsertStmt) ast.Statement {
	insert := c.parseInsertTarget()
	c.require(node.Select != nil || len(node.Lists) > 0 && len(node.Lists[0]) > 0)
	c.require(len(insert.Columns) == len(node.Columns))
	if node.Select != nil {
		insert.Query, insert.QueryText = c.convertQueryWithText(node.Select)
		return insert
	}
	values := c.convertValues(node.Lists)
	insert.Query = &ast.Query{Pos: values.Pos, Body: values, LimitPos: c.pos()}
	insert.QueryText = c.textSince(values.Pos)
	return insert
}

func (c *converter) convertCreateHeader(kind, name string) ast.CreateHeader {
	pos := c.pos()
	c.expect("CREATE")
	header := c.parseCreateModifiers(pos)
	c.expect(kind)
	header = c.parseCreateName(header)
	c.require(header.Name == name)
	return header
}

func (c *converter) convertCreateTable(node *tidb.CreateTableStmt) ast.Statement {
	table := &ast.CreateTable{CreateHeader: c.convertCreateHeader("TABLE", node.Table.Name.O)}
	// The definitions come from the tokens, since TiDB replaces type names such as BOOLEAN and LONG.
	definitions := &parser{cursor: c.cursor}
	if len(node.Cols) > 0 {
		definitions.expect("(")
		definitions.parseTableElements(table)
		definitions.expect(")")
	}
	definitions.parseTableOptions(table)
	c.cursor = definitions.cursor
	c.require(len(table.Columns) == len(node.Cols))
	if node.Select != nil {
		c.require(c.accept("AS") || queryStarts[c.key()])
		table.Query, table.QueryText = c.convertQueryWithText(node.Select)
	}
	c.require(table.Columns != nil || table.Query != nil)
	return table
}
