package parser

import "regexp"

// This file parses the types that engines print in the stored definitions of views.

// exactIntervalLiterals maps the last field of an interval type to the literals that it does not truncate.
var exactIntervalLiterals = map[string]string{
	"YEAR": `-?\d+ years?`, "MONTH": `-?\d+ years?|(-?\d+ years? )?-?\d+ mons?`, "DAY": `-?\d+ days?`,
	"HOUR": `-?\d+:00:00`, "MINUTE": `-?\d+:\d\d:00`,
}

// acceptRedundantIntervalField consumes the DAY of '1 day'::interval day, or any other field that does not change the literal.
// typeIndex is the index of the INTERVAL token.
func (c *cursor) acceptRedundantIntervalField(typeIndex int) bool {
	pattern := exactIntervalLiterals[c.key()]
	if pattern == "" || c.peek(1).key == "TO" || typeIndex < 2 || c.tokens[typeIndex-1].key != "::" {
		return false
	}
	literal := c.tokens[typeIndex-2]
	if literal.kind != stringToken || !regexp.MustCompile("^("+pattern+")$").MatchString(literal.text) {
		return false
	}
	c.consume()
	return true
}

// acceptCastCharset consumes the character set of CAST(x AS CHAR CHARSET name). typeIndex is the index of the type's first token.
func (c *cursor) acceptCastCharset(typeIndex int) bool {
	if !c.UsesMySQLGrammar || typeIndex == 0 || c.tokens[typeIndex-1].key != "AS" {
		return false
	}
	if !c.accept("CHARSET") && !c.accept("CHARACTER", "SET") {
		return false
	}
	c.parseCollationName()
	return true
}
