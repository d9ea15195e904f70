package parser

import (
	"github.com/planlab/planlab/sql/ast"
)

// parseInsertTarget parses INSERT or REPLACE, up to the query.
func (c *cursor) parseInsertTarget() *ast.Insert {
	insert := &ast.Insert{Pos: c.pos()}
	isReplace := c.consume().key == "REPLACE"
	c.acceptAny("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED")
	switch {
	case isReplace || c.accept("OR", "REPLACE"):
		insert.OnConflict = &ast.OnConflict{Pos: insert.Pos, Action: ast.Replace}
	case c.accept("IGNORE") || c.accept("OR", "IGNORE"):
		insert.OnConflict = &ast.OnConflict{Pos: insert.Pos, Action: ast.Ignore}
	case c.accept("OR", "ABORT") || c.accept("OR", "ROLLBACK"):
	}
	insert.Overwrite = c.accept("OVERWRITE")
	if !c.accept("INTO") && !insert.Overwrite && !c.UsesMySQLGrammar {
		c.failExpected("INTO")
	}
	c.accept("TABLE")
	insert.Table = c.parseObjectName()
	if c.accept("AS") {
		insert.Alias = c.parseName()
	}
	if !c.atSubquery(0) && !c.accept("(", ")") {
		insert.Columns = c.parseOptionalNames()
	}
	if c.accept("OVERRIDING") {
		c.expect("SYSTEM", "VALUE")
	}
	return insert
}

func (p *parser) parseInsert() *ast.Insert {
	insert := p.parseInsertTarget()
	switch {
	case p.accept("DEFAULT", "VALUES") || p.accept("VALUES", "(", ")"):
	case p.at("SET") && insert.Columns == nil:
		row := &ast.Row{Pos: p.pos()}
		p.consume()
		for _, assignment := range p.parseAssignments() {
			if assignment.Value == nil {
				continue
			}
			insert.Columns, row.Items = append(insert.Columns, assignment.Column), append(row.Items, assignment.Value)
		}
		if row.Items != nil {
			insert.Query = &ast.Query{Pos: row.Pos, Body: &ast.Values{Pos: row.Pos, Rows: []*ast.Row{row}}}
		}
	default:
		p.parseInsertQuery(insert)
	}
	rowAlias := "excluded"
	if p.accept("AS") {
		rowAlias = p.parseName()
	}
	if p.at("ON") {
		if insert.OnConflict != nil {
			p.failUnsupported("a second conflict action")
		}
		insert.OnConflict = p.parseOnConflict(rowAlias)
	}
	p.rejectRowLimit()
	return insert
}

// parseInsertQuery parses the query of insert. It hides the upsert clause from the query, whose last join could take its ON.
func (p *parser) parseInsertQuery(insert *ast.Insert) {
	tokens := p.tokens
	for i := p.index; i+1 < len(tokens); i = max(i, int(tokens[i].closeIndex)) + 1 {
		if tokens[i].key == "ON" && (tokens[i+1].key == "CONFLICT" || tokens[i+1].key == "DUPLICATE") {
			p.tokens = append(tokens[:i:i], token{start: tokens[i].start, end: tokens[i].start})
			break
		}
	}
	insert.Query, insert.QueryText = p.parseQueryWithText()
	p.tokens = tokens
}

func (c *cursor) rejectRowLimit() {
	if c.atAny("ORDER", "LIMIT") {
		c.failUnsupported(c.key() + " in a statement that changes a table")
	}
}

func (p *parser) parseOnConflict(rowAlias string) *ast.OnConflict {
	clause := &ast.OnConflict{Pos: p.pos(), Action: ast.DoUpdate, RowAlias: rowAlias}
	if p.accept("ON", "DUPLICATE", "KEY", "UPDATE") {
		clause.Assignments = p.parseAssignments()
		return clause
	}
	p.expect("ON", "CONFLICT")
	if p.accept("ON", "CONSTRAINT") {
		clause.Constraint = p.parseName()
	} else {
		clause.Columns = p.parseOptionalNames()
	}
	if p.at("WHERE") {
		p.failUnsupported("a partial index as a conflict target")
	}
	if p.accept("DO", "NOTHING") {
		clause.Action, clause.RowAlias = ast.DoNothing, ""
		return clause
	}
	p.expect("DO", "UPDATE", "SET")
	clause.Assignments, clause.Where = p.parseAssignments(), p.parseOptionalWhere()
	return clause
}

func (p *parser) parseOptionalWhere() ast.Expr {
	if p.accept("WHERE") {
		return p.parseExpr()
	}
	return nil
}

// parseAssignedValue parses an expression. It returns nil for DEFAULT.
func (p *parser) parseAssignedValue() ast.Expr {
	if p.at("DEFAULT") && p.peek(1).key != "(" {
		p.consume()
		return nil
	}
	return p.parseExpr()
}

// parseAssignments parses the list after SET.
func (p *parser) parseAssignments() (assignments []ast.Assignment) {
	return p.parseQualifiedAssignments(nil)
}

// parseQualifiedAssignments parses the list after SET. If target is not nil, a qualified column must belong to its table.
func (p *parser) parseQualifiedAssignments(target *ast.Selection) (assignments []ast.Assignment) {
	for len(assignments) == 0 || p.accept(",") {
		pos := p.pos()
		if columns := p.parseOptionalNames(); columns != nil {
			p.expect("=")
			p.accept("ROW")
			assignments = append(assignments, p.parseAssignedRow(columns)...)
			continue
		}
		name := p.parseObjectName()
		if name.Schema != "" && (target == nil && !p.UsesMySQLGrammar ||
			target != nil && !p.SameName(name.Schema, target.Alias) && !p.SameName(name.Schema, target.Table.Name)) {
			fail(pos, "assigning to %s is not supported: it is not a column of the first table", name)
		}
		p.expect("=")
		assignments = append(assignments, ast.Assignment{Pos: pos, Column: name.Name, Value: p.parseAssignedValue()})
	}
	return assignments
}

// parseAssignedRow parses parenthesized values, one for each of columns. If columns is nil, any number is valid.
func (p *parser) parseAssignedRow(columns []string) []ast.Assignment {
	pos := p.pos()
	if p.atSubquery(0) {
		p.failUnsupported("assigning a subquery to several columns")
	}
	p.expect("(")
	assignments := p.parseList(func() ast.Assignment { return ast.Assignment{Pos: p.pos(), Value: p.parseAssignedValue()} })
	p.expect(")")
	if columns != nil && len(columns) != len(assignments) {
		fail(pos, "expected %d values, one for each target column, got %d", len(columns), len(assignments))
	}
	for i, column := range columns {
		assignments[i].Column = column
	}
	return assignments
}

// parseTarget parses the name and alias of the table that a statement changes.
func (c *cursor) parseTarget() ast.Selection {
	target := ast.Selection{Table: c.parseObjectName()}
	if !c.at("SET") {
		target.Alias = c.parseOptionalAlias()
	}
	return target
}

func (p *parser) parseDelete(pos ast.Pos) *ast.Delete {
	statement := &ast.Delete{Pos: pos, Selection: p.parseTarget()}
	if !p.UsesMySQLGrammar && p.accept("USING") {
		statement.From = p.parseFrom()
	}
	statement.Where = p.parseOptionalWhere()
	p.rejectRowLimit()
	return statement
}

func (p *parser) parseUpdate(pos ast.Pos) *ast.Update {
	if p.atAny("OR", "IGNORE") {
		p.failUnsupported("a conflict action in UPDATE")
	}
	update := &ast.Update{Pos: pos, Selection: p.parseTarget()}
	var conditions []ast.Expr
	for p.accept(",") || p.accept("JOIN") || p.accept("INNER", "JOIN") {
		table := p.parseJoinedSource()
		if update.From != nil {
			table = &ast.Join{Pos: table.Position(), Left: update.From, Right: table}
		}
		update.From = table
		if p.accept("ON") {
			conditions = append(conditions, p.parseExpr())
		}
	}
	p.expect("SET")
	update.Assignments = p.parseQualifiedAssignments(&update.Selection)
	if update.From == nil && p.accept("FROM") {
		update.From = p.parseFrom()
	}
	if where := p.parseOptionalWhere(); where != nil {
		conditions = append(conditions, where)
	}
	if len(conditions) == 1 {
		update.Where = conditions[0]
	} else if conditions != nil {
		update.Where = &ast.Logic{Pos: conditions[0].Position(), Op: ast.And, Operands: conditions}
	}
	p.rejectRowLimit()
	return update
}

// parseJoinedSource parses a table that is joined before the SET of an UPDATE.
func (p *parser) parseJoinedSource() ast.TableExpr {
	if p.peek(1).key == "SET" { // which is not an alias
		return &ast.TableName{Pos: p.pos(), Parts: p.parseQualifiedName()}
	}
	return p.parseTable()
}

func (p *parser) parseMerge(pos ast.Pos) *ast.Merge {
	merge := &ast.Merge{Pos: pos, Selection: p.parseTarget()}
	p.expect("USING")
	merge.From = p.parseTable()
	p.expect("ON")
	merge.Where = p.parseExpr()
	for merge.Clauses == nil || p.at("WHEN") {
		merge.Clauses = append(merge.Clauses, p.parseMergeClause(&merge.Selection))
	}
	p.rejectRowLimit()
	return merge
}

func (p *parser) parseMergeClause(target *ast.Selection) ast.MergeClause {
	clause := ast.MergeClause{Pos: p.pos()}
	p.expect("WHEN")
	switch {
	case p.accept("NOT", "MATCHED", "BY", "SOURCE"):
		clause.Match = ast.NotMatchedBySource
	case p.accept("NOT", "MATCHED"):
		p.accept("BY", "TARGET")
		clause.Match = ast.NotMatchedByTarget
	default:
		p.expect("MATCHED")
	}
	if p.accept("AND") {
		clause.Condition = p.parseExpr()
	}
	p.expect("THEN")
	hasTargetRow := clause.Match != ast.NotMatchedByTarget
	switch {
	case p.accept("DO", "NOTHING"):
	case hasTargetRow && p.accept("DELETE"):
		clause.Action = ast.MergeDelete
	case hasTargetRow && p.accept("UPDATE", "SET"):
		clause.Action, clause.AllColumns = ast.MergeUpdate, p.accept("*")
		if !clause.AllColumns {
			clause.Assignments = p.parseQualifiedAssignments(target)
		}
	case !hasTargetRow && p.accept("INSERT"):
		clause.Action, clause.AllColumns = ast.MergeInsert, p.accept("*")
		if !clause.AllColumns && !p.accept("DEFAULT", "VALUES") {
			columns := p.parseOptionalNames()
			p.expect("VALUES")
			clause.Assignments = p.parseAssignedRow(columns)
		}
	default:
		p.failExpected("an action of MERGE")
	}
	return clause
}

func (p *parser) parseTruncate(pos ast.Pos) ast.Statement {
	p.accept("TABLE")
	truncate := &ast.Truncate{Pos: pos, Tables: p.parseList(p.parseObjectName), RestartIdentity: p.accept("RESTART", "IDENTITY")}
	p.accept("CONTINUE", "IDENTITY")
	truncate.Cascade = !p.accept("RESTRICT") && p.accept("CASCADE")
	return truncate
}

// parseCopy parses COPY FROM STDIN. Reader.Next supplies its data.
func (p *parser) parseCopy(pos ast.Pos) ast.Statement {
	if p.peek(0).isName() {
		statement := &ast.Copy{Pos: pos, Table: p.parseObjectName(), Columns: p.parseOptionalNames()}
		if p.accept("FROM", "STDIN") && p.atEnd() {
			return statement
		}
	}
	fail(pos, "COPY is supported only as COPY table FROM stdin, with no options")
	return nil
}
