package parser

import (
	"math"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// Precedence levels beside those of the dialect, which start at 1.
const (
	notLevel     = 0
	postfixLevel = math.MaxInt
)

var (
	comparisonOps = map[string]logical.CompareOp{
		"=": logical.Eq, "==": logical.Eq, "<>": logical.Ne, "!=": logical.Ne, "<": logical.Lt, "<=": logical.Le,
		">": logical.Gt, ">=": logical.Ge, "<=>": logical.NullSafeEq,
	}
	binaryOps = map[string]ast.BinaryOp{
		"+": ast.Add, "-": ast.Subtract, "*": ast.Multiply, "/": ast.Divide, "DIV": ast.IntegerDivide, "//": ast.IntegerDivide,
		"%": ast.Modulo, "MOD": ast.Modulo, "**": ast.Power, "||": ast.Concatenate, "&": ast.BitAnd, "|": ast.BitOr,
		"^": ast.BitXor, "#": ast.BitXor, "<<": ast.ShiftLeft, ">>": ast.ShiftRight,
	}
	unaryOps    = map[string]ast.UnaryOp{"NOT": ast.Not, "!": ast.Not, "-": ast.Negate, "+": ast.UnaryPlus, "~": ast.BitNot}
	matchOps    = map[string]ast.MatchOp{"LIKE": ast.Like, "ILIKE": ast.ILike, "RLIKE": ast.RLike, "REGEXP": ast.RLike}
	isTests     = map[string]ast.IsTest{"NULL": ast.IsNull, "UNKNOWN": ast.IsNull, "TRUE": ast.IsTrue, "FALSE": ast.IsFalse}
	quantifiers = map[string]ast.Quantifier{"ANY": ast.Any, "SOME": ast.Any, "ALL": ast.All}
)

func (p *parser) parseExpr() ast.Expr {
	// A constant list element, as in a long INSERT, needs no precedence climbing.
	if next := p.peek(1).key; next == "," || next == ")" {
		if literal := p.parseOptionalLiteral(); literal != nil {
			return literal
		}
	}
	termCount := 0
	return p.parseLogic(ast.Or, &termCount)
}

func (p *parser) parseExprs() []ast.Expr { return p.parseList(p.parseExpr) }

// parseLogic parses a chain of the connective op. termCount counts the terms of the whole condition.
func (p *parser) parseLogic(op ast.LogicOp, termCount *int) ast.Expr {
	siblingHeight := p.height
	p.height = 0
	result := p.parseLogicOperand(op, termCount)
	if p.acceptConnective(op) {
		operands := []ast.Expr{result, p.parseLogicOperand(op, termCount)}
		for p.acceptConnective(op) {
			operands = append(operands, p.parseLogicOperand(op, termCount))
		}
		result = p.addLevel(&ast.Logic{Pos: result.Position(), Op: op, Operands: operands})
	}
	p.height = max(p.height, siblingHeight)
	return result
}

// parseLogicOperand parses an operand of op. OR has the lowest precedence, then XOR, then AND.
func (p *parser) parseLogicOperand(op ast.LogicOp, termCount *int) ast.Expr {
	if op == ast.Or && p.XorOperator {
		return p.parseLogic(ast.Xor, termCount)
	}
	if op != ast.And {
		return p.parseLogic(ast.And, termCount)
	}
	term := p.parseNegation()
	*termCount++
	if *termCount > ast.MaxTerms {
		fail(p.pos(), "a condition has more than %d terms", ast.MaxTerms)
	}
	return term
}

func (c *cursor) acceptConnective(op ast.LogicOp) bool {
	switch op {
	case ast.And:
		return c.accept("AND") || c.AmpersandsAreAnd && c.accept("&&")
	case ast.Xor:
		return c.accept("XOR")
	default:
		return c.accept("OR") || c.PipesAreOr && c.accept("||")
	}
}

func (c *cursor) atLogicalNot() bool { return c.at("NOT") || c.BangIsNot && c.at("!") }

// parseNegation parses a predicate after any number of NOTs, which take the predicate's position.
func (p *parser) parseNegation() ast.Expr {
	notCount := 0
	for p.atLogicalNot() {
		p.consume()
		notCount++
		if notCount > ast.MaxDepth {
			failTooDeep(p.pos())
		}
	}
	siblingHeight := p.height
	p.height = 0
	result := p.parseOperators(notLevel)
	if p.at("ESCAPE") {
		fail(p.pos(), "syntax error: ESCAPE must follow the pattern of LIKE")
	}
	for range notCount {
		result = p.addLevel(&ast.Unary{Pos: result.Position(), Op: ast.Not, Operand: result})
	}
	p.height = max(p.height, siblingHeight)
	return result
}

func failTooDeep(pos ast.Pos) {
	fail(pos, "an expression is more than %d operators deep", ast.MaxDepth)
}

// addLevel counts node, whose operands have just been parsed, in the height of the expression, and returns it.
func (p *parser) addLevel(node ast.Expr) ast.Expr {
	p.height++
	if p.height > ast.MaxDepth {
		failTooDeep(node.Position())
	}
	return node
}

// parseOperators parses an operand and the operators after it whose precedence is above minLevel.
func (p *parser) parseOperators(minLevel int) ast.Expr {
	p.recursion++
	if p.recursion > ast.MaxDepth+ast.MaxNesting+1 {
		failTooDeep(p.pos())
	}
	siblingHeight := p.height
	p.height = 0
	left := p.parseUnary()
	for {
		operator, level := p.peekOperator()
		if level <= minLevel || p.index == p.separatorIndex {
			break
		}
		left = p.addLevel(p.parseOperator(left, operator, level))
	}
	p.height = max(p.height, siblingHeight)
	p.recursion--
	return left
}

func (p *parser) parseUnary() ast.Expr {
	op, isPrefix := unaryOps[p.key()]
	if operation := p.parseOptionalPrefixOperation(); operation != nil {
		return operation
	}
	if !isPrefix || p.atNegativeNumber() {
		return p.parsePrimary()
	}
	pos, level := p.pos(), p.Precedence["sign"]
	if p.atLogicalNot() {
		level = notLevel
	} else if p.UserOperators && op == ast.BitNot {
		level = p.Precedence["operator"]
	}
	p.consume()
	return p.addLevel(&ast.Unary{Pos: pos, Op: op, Operand: p.parseOperators(level)})
}

// peekOperator returns the infix or postfix operator that is next, without any NOT before it, and its precedence level.
// The level is 0 if no operator is next.
func (c *cursor) peekOperator() (operator string, level int) {
	operator = c.key()
	if c.atOperatorKeywords() {
		if operator == "NOT" {
			operator = c.peek(1).key
		}
		return operator, c.Precedence[operator]
	}
	if operator == "NOT" || operator == "!" {
		next := c.peek(1).key
		if c.PostfixNotNull && c.at("NOT", "NULL") {
			return "NOTNULL", c.Precedence["IS"]
		}
		if _, isMatch := matchOps[next]; isMatch || next == "IN" || next == "BETWEEN" {
			operator = next
		}
	}
	switch operator {
	case "", ",", ")":
		return "", 0
	case "::", "[":
		return operator, postfixLevel
	case ".":
		if c.peek(1).isName() || c.FieldStars && c.peek(1).key == "*" {
			return operator, postfixLevel
		}
	case "ISNULL", "NOTNULL":
		if c.PostfixNullTests {
			return operator, c.Precedence["IS"]
		}
	case "ILIKE", "RLIKE", "REGEXP":
		return operator, c.Precedence["LIKE"]
	case "COLLATE":
		return operator, postfixLevel
	}
	if _, isKeyword := operatorKeywords[operator]; isKeyword {
		return "", 0
	}
	if c.atUserOperator() {
		return operator, c.Precedence["operator"]
	}
	if operator == "||" && c.PipesAreOr {
		return "", 0
	}
	return operator, c.Precedence[operator]
}

// parseOperator parses the operator that peekOperator returned, and any operands to its right.
func (p *parser) parseOperator(left ast.Expr, operator string, level int) ast.Expr {
	pos := p.pos()
	negated := p.key() != operator && p.acceptAny("NOT", "!")
	p.consume()
	switch operator {
	case "COLLATE":
		return &ast.Collate{Pos: pos, Operand: left, Collation: p.parseCollationName()}
	case "::":
		return &ast.Cast{Pos: pos, Operand: left, Type: p.parseType()}
	case ".":
		if p.MethodCalls && p.peek(1).key == "(" {
			return p.parseMethodCall(left)
		}
		if p.accept("*") {
			return &ast.FieldAccess{Pos: pos, Operand: left, Field: "*", IsStar: true}
		}
		return &ast.FieldAccess{Pos: pos, Operand: left, Field: p.parseName()}
	case "[":
		return p.parseSubscript(pos, left)
	case "ISNULL", "NOTNULL":
		return &ast.Is{Pos: pos, Negated: operator == "NOTNULL", Operand: left}
	case "IS":
		return p.parseIs(pos, left, level)
	case "IN":
		return p.parseIn(&ast.In{Pos: pos, Negated: negated, Operand: left})
	case "BETWEEN":
		return p.parseBetween(&ast.Between{Pos: pos, Negated: negated, Operand: left}, level)
	case "~", "!~":
		return &ast.Match{Pos: pos, Op: ast.Tilde, Negated: operator == "!~", Operand: left, Patterns: []ast.Expr{p.parseRightOperand(level)}}
	}
	if op, ok := comparisonOps[operator]; ok {
		return p.parseComparison(pos, op, left, level)
	}
	if op, ok := matchOps[operator]; ok {
		return p.parseMatch(&ast.Match{Pos: pos, Op: op, Negated: negated, Operand: left}, level)
	}
	op, ok := binaryOps[operator]
	if !ok {
		return negateIf(negated, p.parseInfixOperation(pos, left, operator, level))
	}
	if operator == "^" && p.CaretIsPower {
		op = ast.Power
	}
	if operator == ">>" && p.Precedence[">>>"] > 0 && p.pos() == p.previousEnd() && p.accept(">") { // >>> also closes three types
		return &ast.Call{Pos: pos, Name: "shiftrightunsigned", Args: []ast.Expr{left, p.parseOperators(level)}}
	}
	return p.inlineContextualOperands(&ast.Binary{Pos: pos, Op: op, Left: left, Right: p.parseOperators(level)})
}

func (p *parser) parseIs(pos ast.Pos, left ast.Expr, level int) ast.Expr {
	negated := p.acceptAny("NOT", "!")
	test, isTest := isTests[p.key()]
	// Where IS takes any operand, NULL may be only the start of that operand.
	if isTest && (!p.IsTakesAnyOperand || p.Precedence[p.peek(1).key] <= level) {
		p.consume()
		return &ast.Is{Pos: pos, Test: test, Negated: negated, Operand: left}
	}
	if p.UserOperators && isPredicateWords[p.key()] {
		return negateIf(negated, p.parseIsPredicate(pos, left))
	}
	if p.accept("DISTINCT", "FROM") {
		negated = !negated
	} else if !p.IsTakesAnyOperand {
		p.failExpected("NULL, TRUE, FALSE or DISTINCT FROM")
	}
	return &ast.Compare{Pos: pos, Op: logical.NullSafeEq, Negated: negated, Left: left, Right: p.parseOperators(level)}
}

func (p *parser) parseIn(in *ast.In) ast.Expr {
	switch {
	case p.atSubquery(0):
		in.Query = p.parseSubquery()
	case p.accept("("):
		in.List = p.parseExprsUntil(")")
	case p.InContains:
		return negateIf(in.Negated, newInfixOperation(in.Pos, "IN", in.Operand, p.parseOperators(p.Precedence["IN"])))
	default:
		p.failUnsupported("IN without a parenthesized list or subquery")
	}
	return in
}

func (p *parser) parseComparison(pos ast.Pos, op logical.CompareOp, left ast.Expr, level int) ast.Expr {
	if quantifier, ok := quantifiers[p.key()]; ok && p.atSubquery(1) {
		p.consume()
		return &ast.QuantifiedCompare{Pos: pos, Op: op, Quantifier: quantifier, Left: left, Query: p.parseSubquery()}
	}
	return p.inlineContextualOperands(&ast.Compare{Pos: pos, Op: op, Left: left, Right: p.parseRightOperand(level)})
}

func (p *parser) parseMatch(match *ast.Match, level int) ast.Expr {
	if quantifier, ok := quantifiers[p.key()]; ok && p.peek(1).key == "(" && !p.QuantifiedArrays {
		if p.atSubquery(1) {
			p.failUnsupported("pattern matching with " + p.key() + " and a subquery")
		}
		p.index += 2
		match.Quantifier, match.Patterns = quantifier, p.parseExprsUntil(")")
		return match
	}
	match.Patterns = []ast.Expr{p.parseRightOperand(level)}
	if p.accept("ESCAPE") {
		match.Escape = p.parseOperators(level)
	}
	return match
}
