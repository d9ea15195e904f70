package parser

import (
	"slices"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

var (
	tidbConnectives = map[opcode.Op]ast.LogicOp{opcode.LogicAnd: ast.And, opcode.LogicOr: ast.Or, opcode.LogicXor: ast.Xor}
	tidbComparisons = map[opcode.Op]logical.CompareOp{
		opcode.EQ: logical.Eq, opcode.NE: logical.Ne, opcode.LT: logical.Lt, opcode.LE: logical.Le,
		opcode.GT: logical.Gt, opcode.GE: logical.Ge, opcode.NullEQ: logical.NullSafeEq,
	}
	tidbBinaryOps = map[opcode.Op]ast.BinaryOp{
		opcode.Plus: ast.Add, opcode.Minus: ast.Subtract, opcode.Mul: ast.Multiply, opcode.Div: ast.Divide,
		opcode.IntDiv: ast.IntegerDivide, opcode.Mod: ast.Modulo, opcode.And: ast.BitAnd, opcode.Or: ast.BitOr,
		opcode.Xor: ast.BitXor, opcode.LeftShift: ast.ShiftLeft, opcode.RightShift: ast.ShiftRight,
	}
	tidbUnaryOps = map[opcode.Op]ast.UnaryOp{
		opcode.Not2: ast.Not, opcode.Minus: ast.Negate, opcode.Plus: ast.UnaryPlus, opcode.BitNeg: ast.BitNot,
	}
)

// convertExpr converts node and sets c.level. It leaves an expression that may exceed a depth limit to the other parser.
func (c *converter) convertExpr(node tidb.ExprNode) ast.Expr {
	c.depth++
	c.require(c.depth <= ast.MaxNesting)
	expr, level := c.convertOperator(node)
	c.depth--
	c.level = level
	return expr
}

// convertOperand converts node, whose outermost operator must have a precedence above minLevel.
func (c *converter) convertOperand(node tidb.ExprNode, minLevel int) ast.Expr {
	operand := c.convertExpr(node)
	c.require(c.level > minLevel)
	return operand
}

// infix is an operator's tokens with the converted operand before them.
type infix struct {
	left     ast.Expr
	pos      ast.Pos
	operator string
	negated  bool
	level    int
}

// convertInfix converts the operand left and consumes the operator after it, whose precedence must not be above the operand's.
func (c *converter) convertInfix(left tidb.ExprNode) infix {
	result := infix{left: c.convertExpr(left)}
	result.pos = c.pos()
	result.operator, result.level = c.peekOperator()
	c.require(result.level > notLevel && result.level <= c.level)
	result.negated = c.accept("NOT")
	c.expect(result.operator)
	return result
}

// convertOperator returns the conversion of node and the precedence level of its outermost operator.
func (c *converter) convertOperator(node tidb.ExprNode) (ast.Expr, int) {
	switch node := node.(type) {
	case *tidb.BinaryOperationExpr:
		return c.convertBinary(node)
	case *tidb.UnaryOperationExpr:
		return c.convertUnary(node)
	case *tidb.IsNullExpr:
		return c.convertIs(node.Expr, ast.IsNull, node.Not)
	case *tidb.IsTruthExpr:
		if node.True == 0 {
			return c.convertIs(node.Expr, ast.IsFalse, node.Not)
		}
		return c.convertIs(node.Expr, ast.IsTrue, node.Not)
	case *tidb.BetweenExpr:
		op := c.convertInfix(node.Expr)
		c.require(op.operator == "BETWEEN")
		low := c.convertOperand(node.Left, notLevel)
		c.expect("AND")
		high := c.convertOperand(node.Right, op.level)
		return &ast.Between{Pos: op.pos, Negated: node.Not, Operand: op.left, Low: low, High: high}, op.level
	case *tidb.PatternInExpr:
		return c.convertIn(node)
	case *tidb.PatternLikeOrIlikeExpr:
		return c.convertMatch(node.Expr, node.Pattern)
	case *tidb.PatternRegexpExpr:
		return c.convertMatch(node.Expr, node.Pattern)
	case *tidb.CompareSubqueryExpr:
		op := c.convertInfix(node.L)
		quantifier := quantifiers[c.consume().key]
		c.require(quantifier != ast.NoQuantifier && (quantifier == ast.All) == node.All)
		compare := &ast.QuantifiedCompare{Pos: op.pos, Op: tidbComparisons[node.Op], Quantifier: quantifier, Left: op.left}
		compare.Query = c.convertSubquery(node.R)
		return compare, op.level
	case *tidb.ExistsSubqueryExpr:
		return c.convertExists(node)
	case *tidb.SetCollationExpr:
		op := c.convertInfix(node.Expr)
		c.require(op.operator == "COLLATE")
		return &ast.Collate{Pos: op.pos, Operand: op.left, Collation: c.parseCollationName()}, op.level
	case *tidb.FuncCallExpr:
		return c.convertFunction(node)
	default:
		return c.convertPrimary(node), postfixLevel
	}
}

func (c *converter) convertBinary(node *tidb.BinaryOperationExpr) (ast.Expr, int) {
	if connective, ok := tidbConnectives[node.Op]; ok {
		return c.convertLogic(node, connective), notLevel
	}
	if node.Op == opcode.Mod && c.atCallAround(node.R) { // TiDB turns mod(a, b) into a % b
		return c.convertCall([]tidb.ExprNode{node.L, node.R}, nil), postfixLevel
	}
	op := c.convertInfix(node.L)
	right := c.convertOperand(node.R, op.level)
	if comparison, ok := comparisonOps[op.operator]; ok {
		c.require(comparison == tidbComparisons[node.Op])
		return &ast.Compare{Pos: op.pos, Op: comparison, Left: op.left, Right: right}, op.level
	}
	binaryOp, ok := tidbBinaryOps[node.Op]
	c.require(ok && binaryOp == binaryOps[op.operator])
	return &ast.Binary{Pos: op.pos, Op: binaryOp, Left: op.left, Right: right}, op.level
}

// convertLogic flattens the left-deep tree that TiDB builds for a chain of connective.
func (c *converter) convertLogic(node *tidb.BinaryOperationExpr, connective ast.LogicOp) ast.Expr {
	terms := []tidb.ExprNode{node.R}
	for {
		left, ok := node.L.(*tidb.BinaryOperationExpr)
		if !ok || left.Op != node.Op {
			break
		}
		node, terms = left, append(terms, left.R)
	}
	operands := []ast.Expr{c.convertExpr(node.L)}
	for _, term := range slices.Backward(terms) {
		c.require(c.acceptConnective(connective))
		operands = append(operands, c.convertExpr(term))
	}
	return &ast.Logic{Pos: operands[0].Position(), Op: connective, Operands: operands}
}

func (c *converter) convertUnary(node *tidb.UnaryOperationExpr) (ast.Expr, int) {
	if node.Op == opcode.Not {
		operand := c.convertClause("NOT", node.V)
		return &ast.Unary{Pos: operand.Position(), Op: ast.Not, Operand: operand}, notLevel
	}
	if c.atNegativeNumber() {
		_, isLiteral := node.V.(tidb.ValueExpr)
		c.require(isLiteral)
		return c.parseOptionalLiteral(), postfixLevel
	}
	pos, level := c.pos(), c.Precedence["sign"]
	op, ok := unaryOps[c.consume().key]
	c.require(ok && op == tidbUnaryOps[node.Op])
	return &ast.Unary{Pos: pos, Op: op, Operand: c.convertOperand(node.V, level-1)}, level
}

func (c *converter) convertIs(operand tidb.ExprNode, test ast.IsTest, negated bool) (ast.Expr, int) {
	op := c.convertInfix(operand)
	c.require(op.operator == "IS" && c.accept("NOT") == negated)
	actual, ok := isTests[c.consume().key]
	c.require(ok && actual == test)
	return &ast.Is{Pos: op.pos, Test: test, Negated: negated, Operand: op.left}, op.level
}

func (c *converter) convertIn(node *tidb.PatternInExpr) (ast.Expr, int) {
	op := c.convertInfix(node.Expr)
	c.require(op.operator == "IN" && c.atSubquery(0) == (node.Sel != nil))
	in := &ast.In{Pos: op.pos, Negated: node.Not, Operand: op.left}
	if node.Sel != nil {
		in.Query = c.convertSubquery(node.Sel)
	} else {
		in.List = c.convertParenthesizedList(node.List)
	}
	return in, op.level
}

func (c *converter) convertMatch(operand, pattern tidb.ExprNode) (ast.Expr, int) {
	op := c.convertInfix(operand)
	matchOp, ok := matchOps[op.operator]
	c.require(ok && quantifiers[c.key()] == ast.NoQuantifier)
	match := &ast.Match{Pos: op.pos, Op: matchOp, Negated: op.negated, Operand: op.left}
	match.Patterns = []ast.Expr{c.convertOperand(pattern, op.level)}
	if c.accept("ESCAPE") { // TiDB keeps one byte of it
		match.Escape = c.parseOptionalLiteral()
		c.require(match.Escape != nil)
	}
	return match, op.level
}

func (c *converter) convertExists(node *tidb.ExistsSubqueryExpr) (ast.Expr, int) {
	if node.Not {
		c.expect("NOT")
	}
	exists := &ast.Exists{Pos: c.pos()}
	c.expect("EXISTS")
	exists.Query = c.convertSubquery(node.Sel)
	if node.Not {
		return &ast.Unary{Pos: exists.Pos, Op: ast.Not, Operand: exists}, notLevel
	}
	return exists, postfixLevel
}

func (c *converter) convertPrimary(node tidb.ExprNode) ast.Expr {
	pos := c.pos()
	switch node := node.(type) {
	case tidb.ValueExpr:
		return c.convertLiteral(node.GetValue())
	case *tidb.PositionExpr:
		return c.convertLiteral(node.N)
	case *tidb.ColumnNameExpr:
		c.require(!c.atTypedLiteral() && !c.atNiladicFunction())
		return &ast.Name{Pos: pos, Parts: c.convertName(node.Name.Schema, node.Name.Table, node.Name.Name)}
	case *tidb.ParenthesesExpr:
		c.require(!c.atSubquery(0))
		return c.convertParenthesizedList([]tidb.ExprNode{node.Expr})[0]
	case *tidb.RowExpr:
		if c.at("ROW") {
			return c.convertCall(node.Values, nil)
		}
		return &ast.Row{Pos: pos, Items: c.convertParenthesizedList(node.Values)}
	case *tidb.SubqueryExpr:
		return &ast.Subquery{Pos: pos, Query: c.convertSubquery(node)}
	case *tidb.CaseExpr:
		return c.convertCase(node)
	case *tidb.FuncCastExpr:
		return c.convertCast(node)
	case *tidb.AggregateFuncExpr:
		return c.convertCall(node.Args, node.Order)
	case *tidb.WindowFuncExpr:
		return c.convertWindowCall(node)
	default:
		c.failMismatch()
		return nil
	}
}

// convertLiteral consumes the literal whose value in TiDB is tidbValue. A string must have been decoded identically.
func (c *converter) convertLiteral(tidbValue any) ast.Expr {
	c.require(!c.at("-"))
	literal, ok := c.parseOptionalLiteral().(*ast.Literal)
	text, isString := tidbValue.(string)
	c.require(ok && literal.Kind != ast.RadixLiteral && isString == (literal.Kind == ast.StringLiteral) && (!isString || text == literal.Text))
	return literal
}

func (c *converter) convertParenthesizedList(nodes []tidb.ExprNode) []ast.Expr {
	c.expect("(")
	list := c.convertList(nodes, c.convertExpr)
	c.expect(")")
	return list
}

func (c *converter) convertCase(node *tidb.CaseExpr) ast.Expr {
	result := &ast.Case{Pos: c.pos()}
	c.expect("CASE")
	if node.Value != nil {
		result.Operand = c.convertExpr(node.Value)
	}
	for _, when := range node.WhenClauses {
		condition := c.convertClause("WHEN", when.Expr)
		result.Whens = append(result.Whens, ast.When{Condition: condition, Result: c.convertClause("THEN", when.Result)})
	}
	result.Else = c.convertClause("ELSE", node.ElseClause)
	c.expect("END")
	return result
}

// convertCast takes the type from the tokens, since TiDB fills in parameters that were not written.
func (c *converter) convertCast(node *tidb.FuncCastExpr) ast.Expr {
	cast := &ast.Cast{Pos: c.pos()}
	c.require(c.acceptAny("CAST", "CONVERT"))
	cast.Operand = c.convertClause("(", node.Expr)
	c.require(c.acceptAny("AS", ","))
	cast.Type = c.parseType()
	c.expect(")")
	return cast
}
