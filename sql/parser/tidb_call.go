package parser

import (
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// atCallAround reports whether a function call is next whose parentheses contain argument.
// It distinguishes the call and operator syntax of the constructs for which TiDB has one node.
func (c *converter) atCallAround(argument tidb.ExprNode) bool {
	offset := int(c.tokens[0].start) + argument.OriginTextPosition()
	return c.peek(0).isName() && c.peek(1).key == "(" && offset < int(c.tokens[c.peek(1).closeIndex].start)
}

// convertFunction converts a scalar call, or an operator or literal that TiDB represents as one.
func (c *converter) convertFunction(node *tidb.FuncCallExpr) (ast.Expr, int) {
	name, args := node.FnName.L, node.Args
	switch {
	case name == tidb.DateLiteral || name == tidb.TimestampLiteral:
		c.require(c.atTypedLiteral())
		return c.parseOptionalLiteral(), postfixLevel
	case c.atNiladicFunction():
		c.require(len(args) == 0)
		return c.parseNiladicCall(), postfixLevel
	case name == tidb.Concat && len(args) == 2 && !c.atCallAround(args[1]):
		op := c.convertInfix(args[0])
		c.require(op.operator == "||")
		return &ast.Binary{Pos: op.pos, Op: ast.Concatenate, Left: op.left, Right: c.convertOperand(args[1], op.level)}, op.level
	case (name == tidb.DateAdd || name == tidb.DateSub) && len(args) == 3 && !c.atCallAround(args[1]):
		op := c.convertInfix(args[0])
		c.require(op.operator == "+" || op.operator == "-")
		return &ast.Binary{Pos: op.pos, Op: binaryOps[op.operator], Left: op.left, Right: c.convertInterval(args[1])}, op.level
	case name == tidb.Trim && len(args) > 1:
		return c.convertTrim(args), postfixLevel
	default:
		return c.convertScalarCall(args), postfixLevel
	}
}

func (c *converter) convertInterval(amount tidb.ExprNode) ast.Expr {
	interval := &ast.Interval{Pos: c.pos()}
	c.expect("INTERVAL")
	if c.atConstantSpan(0) {
		interval.Span = c.parseConstantSpan(interval.Pos)
		return interval
	}
	interval.Amount = c.convertExpr(amount)
	interval.Span = c.parseUnit()
	return interval
}

// openCall consumes a function's name and opening parenthesis.
// The name comes from the token, since TiDB replaces some, such as stddev by stddev_pop.
func (c *converter) openCall() *ast.Call {
	c.require(c.peek(0).isName() && !reservedWords[c.key()] && !c.atInterval() && c.peek(0).kind == wordToken)
	call := &ast.Call{Pos: c.pos(), Name: strings.ToLower(c.consume().text)}
	_, isCast := castSeparators[call.Name]
	c.require(!isCast)
	c.expect("(")
	return call
}

func (c *converter) convertScalarCall(args []tidb.ExprNode) ast.Expr {
	call := c.openCall()
	switch call.Name {
	case "extract", "timestampdiff":
		c.require(len(args) > 1)
		unit := c.parseWordAsString()
		c.require(c.acceptAny("FROM", ","))
		call.Args = append([]ast.Expr{unit}, c.convertList(args[1:], c.convertExpr)...)
	case "substring", "substr", "position":
		for i, arg := range args {
			c.require(i == 0 || c.acceptAny(",", "FROM", "FOR", "IN"))
			call.Args = append(call.Args, c.convertExpr(arg))
		}
	case "date_add", "date_sub", "adddate", "subdate":
		c.require(len(args) == 3) // the date, the amount and the unit
		date := c.convertExpr(args[0])
		c.expect(",")
		if c.at("INTERVAL") {
			call.Args = []ast.Expr{date, c.convertInterval(args[1])}
		} else {
			call.Args = []ast.Expr{date, c.convertExpr(args[1])}
		}
	default:
		call.Args = c.convertList(args, c.convertExpr)
	}
	c.expect(")")
	return call
}

// convertTrim converts TRIM(side characters FROM text). args holds the text and then the characters.
func (c *converter) convertTrim(args []tidb.ExprNode) ast.Expr {
	call := c.openCall()
	characters := c.parseTrimSide(call)
	if !c.at("FROM") {
		characters = c.convertExpr(args[1])
	}
	call.Args = []ast.Expr{c.convertClause("FROM", args[0]), characters}
	c.expect(")")
	return call
}

// convertCall converts a call with plain args, or with the arguments and clauses of an aggregate function. order may be nil.
func (c *converter) convertCall(args []tidb.ExprNode, order *tidb.OrderByClause) *ast.Call {
	call := c.openCall()
	call.Distinct = c.accept("DISTINCT")
	c.accept("ALL")
	var separator tidb.ExprNode
	if call.Name == tidb.AggFuncGroupConcat && len(args) > 1 { // TiDB appends the separator even if none was written
		args, separator = args[:len(args)-1], args[len(args)-1]
	}
	if c.at("*") { // TiDB turns count(*) into count(1)
		call.Args = []ast.Expr{&ast.Star{Pos: ast.Pos(c.consume().start)}}
	} else {
		call.Args = c.convertList(args, c.convertExpr)
	}
	call.OrderBy = c.convertOrderBy(order)
	if separator != nil && c.accept("SEPARATOR") {
		call.HasSeparator = true
		call.Args = append(call.Args, c.convertExpr(separator))
	}
	c.expect(")")
	return call
}

func (c *converter) convertWindowCall(node *tidb.WindowFuncExpr) ast.Expr {
	call := c.convertCall(node.Args, nil)
	c.parseNullTreatment(call)
	c.expect("OVER")
	if node.Spec.OnlyAlias {
		call.Over = &ast.WindowSpec{Pos: c.pos(), Base: c.convertName(node.Spec.Name)[0]}
	} else {
		call.Over = c.convertWindowSpec(node.Spec)
	}
	return call
}

func (c *converter) convertNamedWindow(node tidb.WindowSpec) *ast.WindowSpec {
	name := c.convertName(node.Name)[0]
	c.expect("AS")
	window := c.convertWindowSpec(node)
	window.Name = name
	return window
}

func (c *converter) convertWindowSpec(node tidb.WindowSpec) *ast.WindowSpec {
	window := &ast.WindowSpec{Pos: c.pos()}
	c.expect("(")
	if node.Ref.O != "" {
		window.Base = c.convertName(node.Ref)[0]
	}
	if node.PartitionBy != nil {
		c.expect("PARTITION", "BY")
		window.PartitionBy = c.convertList(node.PartitionBy.Items, func(item *tidb.ByItem) ast.Expr { return c.convertExpr(item.Expr) })
	}
	window.OrderBy = c.convertOrderBy(node.OrderBy)
	if node.Frame != nil {
		window.Frame = c.convertFrame(node.Frame.Extent)
	}
	c.expect(")")
	return window
}

func (c *converter) convertFrame(node tidb.FrameExtent) *ast.Frame {
	unit, ok := frameUnits[c.consume().key]
	c.require(ok)
	frame := &ast.Frame{Unit: unit, End: ast.FrameBound{Kind: logical.CurrentRow}}
	hasEnd := c.accept("BETWEEN")
	frame.Start = c.convertFrameBound(node.Start, "PRECEDING")
	if hasEnd {
		c.expect("AND")
		frame.End = c.convertFrameBound(node.End, "FOLLOWING")
	}
	return frame
}

// convertFrameBound converts one end of a frame. unboundedDirection is the keyword that must follow UNBOUNDED there.
func (c *converter) convertFrameBound(node tidb.FrameBound, unboundedDirection string) ast.FrameBound {
	switch {
	case node.UnBounded:
		c.expect("UNBOUNDED", unboundedDirection)
		return ast.FrameBound{Kind: logical.Unbounded}
	case node.Type == tidb.CurrentRow:
		c.expect("CURRENT", "ROW")
		return ast.FrameBound{Kind: logical.CurrentRow}
	case node.Unit != tidb.TimeUnitInvalid:
		return c.parseFrameDirection(c.convertInterval(node.Expr))
	default:
		return c.parseFrameDirection(c.convertExpr(node.Expr))
	}
}
