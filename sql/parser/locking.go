package parser

import "github.com/planlab/planlab/sql/ast"

// parseLockingClauses parses any FOR UPDATE, FOR SHARE and LOCK IN SHARE MODE clauses, and records their extent in query.
func (c *cursor) parseLockingClauses(query *ast.Query) {
	start := c.pos()
	for c.LockingClauses && (c.accept("FOR", "UPDATE") || c.accept("FOR", "NO", "KEY", "UPDATE") || c.accept("FOR", "SHARE") ||
		c.accept("FOR", "KEY", "SHARE") || c.accept("LOCK", "IN", "SHARE", "MODE")) {
		if c.accept("OF") {
			c.parseList(c.parseObjectName)
		}
		if !c.accept("NOWAIT") {
			c.accept("SKIP", "LOCKED")
		}
		query.LockPos, query.LockEnd = start, c.previousEnd()
	}
}
