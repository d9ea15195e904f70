package parser

import "github.com/planlab/planlab/sql/ast"

// parseTableFunction parses a call, ROWS FROM or JSON_TABLE in a FROM clause, with its alias.
func (p *parser) parseTableFunction(pos ast.Pos) ast.TableExpr {
	var function *ast.TableFunction
	switch {
	case p.JSONTables && p.at("JSON_TABLE"):
		function = p.parseJSONTable()
	case p.accept("ROWS", "FROM", "("):
		functions := p.parseList(p.parseRowsFromElement)
		p.expect(")")
		function = functions[0]
		function.Zipped = append(function.Zipped, functions[1:]...)
	default:
		function = &ast.TableFunction{Call: p.parseCall()}
	}
	function.Pos, function.WithOrdinality = pos, p.WithOrdinality && p.accept("WITH", "ORDINALITY")
	if !p.RecordFunctions || !p.at("AS", "(") {
		function.Alias.Name = p.parseOptionalAlias()
	} else {
		p.consume()
	}
	hasTypes := p.RecordFunctions && p.at("(") && p.peek(2).key != "," && p.peek(2).key != ")"
	switch {
	case hasTypes && (function.Declaration != nil || function.Zipped != nil || function.WithOrdinality):
		fail(p.pos(), "syntax error: this column definition list must follow its function inside ROWS FROM")
	case hasTypes:
		function.Declaration = p.parseColumnDefinitionList()
	case function.Alias.Name != "":
		function.Alias.Columns = p.parseOptionalNames()
	}
	return function
}

func (p *parser) parseRowsFromElement() *ast.TableFunction {
	function := &ast.TableFunction{Pos: p.pos(), Call: p.parseCall()}
	if p.accept("AS") {
		function.Declaration = p.parseColumnDefinitionList()
	}
	return function
}

// parseColumnDefinitionList parses (name type, ...). The engine resolves the types.
func (c *cursor) parseColumnDefinitionList() *ast.ColumnDeclaration {
	startIndex := c.index
	c.expect("(")
	names := c.parseList(c.parseDeclaredColumn)
	c.expect(")")
	return &ast.ColumnDeclaration{Names: names, SQL: c.joinTokensSince(startIndex)}
}

// parseDeclaredColumn returns the name of a column, and skips its type and options.
func (c *cursor) parseDeclaredColumn() string {
	name := c.parseName()
	if c.atElementEnd() {
		c.failExpected("a type")
	}
	c.skipElement()
	return name
}

// parseJSONTable parses JSON_TABLE(document, path COLUMNS (...)). The document is the only argument of the call.
func (p *parser) parseJSONTable() *ast.TableFunction {
	call := p.parseFunctionName()
	p.expect("(")
	call.Args = []ast.Expr{p.parseExpr()}
	p.expect(",")
	startIndex := p.index
	names := p.parseJSONColumns()
	declaration := &ast.ColumnDeclaration{Names: names, SQL: p.joinTokensSince(startIndex)}
	p.expect(")")
	return &ast.TableFunction{Call: call, Declaration: declaration}
}

// parseJSONColumns parses path COLUMNS (...), and returns the names of the columns, with those of each NESTED PATH in place.
func (c *cursor) parseJSONColumns() (names []string) {
	if c.peek(0).kind != stringToken {
		c.failExpected("a JSON path")
	}
	c.consume()
	c.expect("COLUMNS", "(")
	for names == nil || c.accept(",") {
		if c.at("NESTED") && (c.peek(1).key == "PATH" || c.peek(1).kind == stringToken) {
			c.consume()
			c.accept("PATH")
			names = append(names, c.parseJSONColumns()...)
		} else {
			names = append(names, c.parseDeclaredColumn())
		}
	}
	c.expect(")")
	return names
}
