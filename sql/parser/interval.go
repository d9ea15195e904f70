package parser

import (
	"regexp"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/sql/ast"
)

// intervalOperand is the name of an ast.Operation that is valid only inside the SQL of a call or an operator.
const intervalOperand = "INTERVAL with a compound unit"

var yearMonthUnit = regexp.MustCompile(`(?i)year|month`)

// atCompoundUnit reports whether a unit such as HOUR_MINUTE is at distance.
func (c *cursor) atCompoundUnit(distance int) bool {
	first, last, isCompound := strings.Cut(c.peek(distance).key, "_")
	return c.CompoundIntervalUnits && isCompound && (&token{key: first}).isUnit() && (&token{key: last}).isUnit()
}

func (p *parser) parseInterval() ast.Expr {
	pos := p.pos()
	if p.IntervalExpressions && p.peek(1).key == "(" && p.hasSeveralItems(1) {
		return p.addLevel(p.parseCall()) // the function INTERVAL(n, bounds...)
	}
	p.expect("INTERVAL")
	if p.atConstantSpan(0) && !p.atCompoundUnit(1) {
		interval := &ast.Interval{Pos: pos}
		err := abort.Try(func() { interval.Span = p.parseConstantSpan(pos) })
		if err != nil && !abort.IsInternal(err) && !p.IntervalExpressions {
			return &ast.Operation{Pos: pos, Name: p.textSince(pos), Fragments: []string{p.textSince(pos)}}
		}
		abort.ThrowIfError(err)
		interval.IsYearMonth = p.YearMonthIntervals && interval.Span.Days == 0 && interval.Span.Micros == 0 &&
			yearMonthUnit.MatchString(p.textSince(pos))
		return interval
	}
	p.enterNesting()
	amount := p.parseExpr()
	p.nesting--
	if p.atCompoundUnit(0) {
		fragments := []string{"INTERVAL ", " " + p.consume().key}
		return p.addLevel(&ast.Operation{Pos: pos, Name: intervalOperand, Operands: []ast.Expr{amount}, Fragments: fragments})
	}
	return p.addLevel(&ast.Interval{Pos: pos, Amount: amount, Span: p.parseUnit()})
}

// hasSeveralItems reports whether the parentheses at distance enclose a comma-separated list.
func (c *cursor) hasSeveralItems(distance int) bool {
	inner := *c
	inner.index += distance + 1
	return !c.atSubquery(distance) && inner.findKeyword(",") != 0
}
