package parser

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

// parseOptionalFileTable parses read_parquet('path'), parquet.`path` or 'path.parquet'. It returns nil if none is next.
func (c *cursor) parseOptionalFileTable() ast.TableExpr {
	first, argument := c.peek(0), c.peek(2)
	table := &ast.FileTable{Pos: c.pos(), Path: argument.text}
	switch {
	case slices.Contains(c.ParquetFunctions, first.key) && c.peek(1).key == "(":
		c.index += 2
		if argument.kind != stringToken || c.peek(1).key != ")" {
			c.failUnsupported("an argument of " + first.text + " other than one string literal")
		}
		c.index += 2
	case c.ParquetSchema && c.at("PARQUET", ".") && argument.kind == quotedToken:
		c.index += 3
	case c.ParquetLiterals && (first.kind == stringToken || first.kind == quotedToken) && strings.HasSuffix(first.text, ".parquet"):
		table.Path = c.consume().text
	default:
		return nil
	}
	table.End = c.previousEnd()
	table.Alias = c.parseTableAlias()
	return table
}
