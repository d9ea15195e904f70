package parser

import (
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/sql/ast"
)

var (
	unsupportedStatements = newWordSet("EXPLAIN SHOW DESCRIBE ROLLBACK LOAD PREPARE EXECUTE ATTACH")
	// skippedStatements cannot affect the rows of a query.
	skippedStatements = newWordSet(`BEGIN START COMMIT END SAVEPOINT RELEASE COMMENT GRANT REVOKE LOCK UNLOCK VACUUM REINDEX CLUSTER
		CHECKPOINT FLUSH SECURITY OPTIMIZE REASSIGN`)
	// skippedObjects are the first words of the kinds of object whose definition cannot affect the rows of a query.
	skippedObjects = newWordSet(`SCHEMA DATABASE EXTENSION ROLE USER GROUP POLICY PUBLICATION SUBSCRIPTION STATISTICS TABLESPACE SERVER
		FOREIGN TEXT LANGUAGE PROCEDURAL TRUSTED ACCESS CONVERSION DEFAULT EVENT LARGE AGGREGATE OPERATOR CAST TRANSFORM`)
	routineObjects = newWordSet("FUNCTION PROCEDURE ROUTINE TRIGGER RULE MACRO PACKAGE")
)

func (p *parser) parseStatement() ast.Statement {
	pos := p.pos()
	if call := p.acceptDumpCall(); call != nil {
		return call
	}
	switch {
	case p.atAny("INSERT", "REPLACE", "UPDATE") || p.at("DELETE", "FROM") || p.at("MERGE", "INTO") || p.at("WITH") && p.hasChangeKeyword():
		return p.parseChange()
	case p.atQueryStart():
		return p.parseQuery()
	case p.accept("CREATE"):
		return p.parseCreate(pos)
	case p.accept("TRUNCATE"):
		return p.parseTruncate(pos)
	case p.accept("COPY"):
		return p.parseCopy(pos)
	case p.accept("ALTER"):
		return p.parseAlter(pos)
	case p.accept("RENAME", "TABLE"):
		return p.parseRenameTables(pos)
	case p.accept("CACHE", "TABLE") || p.accept("CACHE", "LAZY", "TABLE"):
		return p.parseCacheTable(pos)
	case p.accept("REFRESH", "MATERIALIZED", "VIEW"):
		p.accept("CONCURRENTLY")
		view := &ast.CreateView{CreateHeader: newCreateHeader(pos, p.parseObjectName()), Materialized: true}
		p.skipToEnd()
		return view
	case p.accept("DROP"):
		return p.parseDrop(pos)
	case p.acceptAny("SET", "PRAGMA"):
		return p.parseSet(pos)
	case p.accept("RESET", "SEARCH_PATH"):
		return &ast.SetSearchPath{Pos: pos}
	case p.accept("RESET"):
		return &ast.Set{Pos: pos, Name: strings.Join(p.parseQualifiedName(), "."), Reset: true}
	case p.accept("USE"):
		return &ast.SetSearchPath{Pos: pos, Schemas: []string{p.parseObjectName().Name}}
	case p.accept("ANALYZE"):
		return p.parseAnalyze(pos)
	case p.at("DO"):
		p.skipToEnd()
		return &ast.Routine{Pos: pos, Executes: true, Text: p.statementText()}
	case skippedStatements[p.key()]:
		return p.skipStatement(pos)
	case unsupportedStatements[p.key()] || p.at("CALL"):
		p.failUnsupported(p.key())
	}
	p.failExpected("a statement")
	return nil
}

func (c *cursor) skipStatement(pos ast.Pos) ast.Statement {
	c.skipToEnd()
	return &ast.NoOp{Pos: pos}
}

// skipItem consumes one token, or a bracketed group.
func (c *cursor) skipItem() {
	c.index = max(c.index, int(c.peek(0).closeIndex))
	c.consume()
}

// atElementEnd reports whether the current element of a comma-separated list has no more tokens.
func (c *cursor) atElementEnd() bool { return c.atEnd() || c.atAny(",", ")") }

func (c *cursor) skipElement() {
	for !c.atElementEnd() {
		c.skipItem()
	}
}

// tryParse calls parse. If that fails, it restores the parser's state and returns the error.
func (p *parser) tryParse(parse func()) error {
	saved := *p
	err := abort.Try(parse)
	if abort.IsInternal(err) {
		abort.Throw(err)
	}
	if err != nil {
		*p = saved
	}
	return err
}

func (c *cursor) parseObjectName() ast.ObjectName { return ast.NewObjectName(c.parseQualifiedName()) }

func newCreateHeader(pos ast.Pos, name ast.ObjectName) ast.CreateHeader {
	return ast.CreateHeader{Pos: pos, Schema: name.Schema, Name: name.Name}
}

// combineStatements returns the only element of statements, or a Compound of them.
func combineStatements(pos ast.Pos, statements []ast.Statement) ast.Statement {
	if len(statements) == 1 {
		return statements[0]
	}
	return &ast.Compound{Pos: pos, Statements: statements}
}

func (p *parser) parseCacheTable(pos ast.Pos) ast.Statement {
	view := &ast.CreateView{CreateHeader: newCreateHeader(pos, p.parseObjectName()), Cached: true}
	if p.accept("AS") || !p.atEnd() {
		view.Query, view.QueryText = p.parseQueryWithText()
	}
	return view
}

var objectKinds = map[string]ast.ObjectKind{
	"TABLE": ast.TableObject, "VIEW": ast.ViewObject, "INDEX": ast.IndexObject, "SCHEMA": ast.SchemaObject, "DATABASE": ast.SchemaObject,
	"TYPE": ast.TypeObject, "DOMAIN": ast.TypeObject,
}

func (c *cursor) parseDrop(pos ast.Pos) ast.Statement {
	if c.acceptAny("TEMPORARY", "MATERIALIZED") || c.at("FOREIGN", "TABLE") {
		c.accept("FOREIGN")
	}
	if c.Macros && c.acceptAny("MACRO", "FUNCTION") {
		c.accept("TABLE")
		c.accept("IF", "EXISTS")
		macro := &ast.Macro{Name: c.parseObjectName().Name}
		c.skipToEnd()
		return &ast.Routine{Pos: pos, Macro: macro}
	}
	kind, isTracked := objectKinds[c.key()]
	if !isTracked {
		if !skippedObjects[c.key()] && !routineObjects[c.key()] && !c.atAny("SEQUENCE", "COLLATION") {
			c.failExpected("TABLE, VIEW, INDEX or another kind of object")
		}
		return c.skipStatement(pos)
	}
	c.consume()
	c.accept("CONCURRENTLY")
	ifExists := c.accept("IF", "EXISTS")
	drops := c.parseList(func() ast.Statement {
		drop := &ast.Drop{Pos: pos, Kind: kind, IfExists: ifExists, Name: c.parseObjectName()}
		if c.accept("ON") {
			drop.Table = c.parseObjectName()
		}
		return drop
	})
	c.acceptAny("CASCADE", "RESTRICT", "PURGE")
	return combineStatements(pos, drops)
}

func (p *parser) parseAnalyze(pos ast.Pos) ast.Statement {
	statement := &ast.Analyze{Pos: pos}
	p.accept("TABLE")
	if p.peek(0).isName() {
		statement.Table = p.parseObjectName()
	}
	p.skipToEnd()
	return statement
}
