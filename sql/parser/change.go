package parser

import (
	"github.com/planlab/planlab/sql/ast"
)

// hasChangeKeyword reports whether the statement has INSERT, UPDATE, DELETE or MERGE directly after the definition of a CTE.
func (c *cursor) hasChangeKeyword() bool {
	selectIndex := c.findKeyword("SELECT")
	for _, keyword := range []string{"INSERT", "UPDATE", "DELETE", "MERGE"} {
		if index := c.findKeyword(keyword); index > 0 && c.tokens[index-1].key == ")" && (selectIndex == 0 || selectIndex > index) {
			return true
		}
	}
	return false
}

// parseChange parses INSERT, REPLACE, UPDATE, DELETE or MERGE, with its optional WITH and RETURNING clauses.
func (p *parser) parseChange() ast.Statement {
	p.isQuery = false
	change := &ast.Change{Pos: p.pos()}
	if p.accept("WITH") {
		change.Recursive = p.peek(1).key != "AS" && p.accept("RECURSIVE")
		change.With = p.parseList(p.parseCTE)
	}
	// The clause is hidden from the statement, whose last table or select item could take RETURNING as its alias.
	tokens, index := p.tokens, p.findReturning()
	if index > 0 {
		p.tokens = append(tokens[:index:index], token{start: tokens[index].start, end: tokens[index].start})
	}
	var selection ast.Selection
	change.Statement, selection = p.parseBareChange(change.With != nil)
	p.tokens = tokens
	if pos := p.pos(); index > 0 && p.accept("RETURNING") {
		parts := []string{selection.Table.Schema, selection.Table.Name}
		if parts[0] == "" {
			parts = parts[1:]
		}
		change.Returning = &ast.Select{Pos: pos, Items: p.parseSelectItems()}
		change.Returning.From = &ast.TableName{Pos: pos, Parts: parts, Alias: ast.Alias{Name: selection.Alias}}
		if selection.From != nil {
			change.Returning.From = &ast.Join{Pos: pos, Left: change.Returning.From, Right: selection.From}
		}
	}
	if change.With == nil && change.Returning == nil {
		return change.Statement
	}
	return change
}

// nameContexts are the tokens after which RETURNING is a name, in a dialect that does not reserve it.
var nameContexts = newWordSet(". , = SET SELECT WHERE AND OR AS INTO FROM UPDATE")

// findReturning returns the index of the keyword of the statement's RETURNING clause, or 0.
func (c *cursor) findReturning() int {
	if !c.StatementRules().HasReturning {
		return 0
	}
	if index := c.findKeyword("RETURNING"); index > 0 && !nameContexts[c.tokens[index-1].key] {
		return index
	}
	return 0
}

// parseBareChange parses the statement of parseChange without those clauses, and also returns the tables that it reads.
func (p *parser) parseBareChange(hasCTEs bool) (ast.Statement, ast.Selection) {
	switch pos := p.pos(); {
	case p.atAny("INSERT", "REPLACE"):
		insert := p.parseInsert()
		if hasCTEs {
			insert.QueryText = "" // the text lacks the definitions
		}
		return insert, ast.Selection{Table: insert.Table, Alias: insert.Alias}
	case p.accept("UPDATE"):
		update := p.parseUpdate(pos)
		return update, update.Selection
	case p.accept("MERGE", "INTO"):
		merge := p.parseMerge(pos)
		return merge, merge.Selection
	default:
		p.expect("DELETE", "FROM")
		statement := p.parseDelete(pos)
		return statement, statement.Selection
	}
}
