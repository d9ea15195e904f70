package parser

import "slices"

// skipSelectOptions consumes the keywords after SELECT that do not affect the result.
func (c *cursor) skipSelectOptions() {
	for slices.Contains(c.SelectOptions, c.key()) {
		c.consume()
	}
}

// skipIndexHints consumes the clauses after a table that restrict only the engine's choice of index.
func (c *cursor) skipIndexHints() {
	if c.IndexedBy && !c.accept("NOT", "INDEXED") && c.accept("INDEXED", "BY") {
		c.parseName()
	}
	for c.IndexHints && c.acceptAny("USE", "FORCE", "IGNORE") {
		if !c.acceptAny("INDEX", "KEY") {
			c.failExpected("INDEX")
		}
		if !c.accept("FOR", "JOIN") && !c.accept("FOR", "ORDER", "BY") {
			c.accept("FOR", "GROUP", "BY")
		}
		if !c.accept("(", ")") && c.parseOptionalNames() == nil {
			c.failExpected("(")
		}
	}
}
