package parser

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

const (
	operatorCharacters = "+-*/<>=~!@#%^&|`?"
	// An operator that contains none of nonstandardCharacters cannot end in + or -.
	nonstandardCharacters = "~!@#%^&|`?"
)

// peekUserOperator returns the longest operator at the start of text, by PostgreSQL's rules, or "".
func peekUserOperator(text string) string {
	length := 0
	for length < len(text) && strings.IndexByte(operatorCharacters, text[length]) >= 0 {
		const maxLength = 63
		if length == maxLength || strings.HasPrefix(text[length:], "--") || strings.HasPrefix(text[length:], "/*") {
			break
		}
		length++
	}
	operator := text[:length]
	if length > 1 && !strings.ContainsAny(operator, nonstandardCharacters) {
		return operator[:max(len(strings.TrimRight(operator, "+-")), 1)]
	}
	return operator
}

// atUserOperator reports whether the next token is an operator that has no precedence of its own.
func (c *cursor) atUserOperator() bool {
	if !c.UserOperators {
		return false
	}
	key := c.key()
	isSymbol := c.peek(0).kind == symbolToken && strings.IndexByte(operatorCharacters, key[0]) >= 0
	return isSymbol && key != "=>" && c.Precedence[key] == 0 || c.at("OPERATOR", "(")
}

// likeSymbols are the operators that LIKE and ILIKE abbreviate. A leading ! negates them.
var likeSymbols = map[string]ast.MatchOp{"~~": ast.Like, "!~~": ast.Like, "~~*": ast.ILike, "!~~*": ast.ILike}

// operatorKeywords maps the first keyword of an infix operator to the remaining ones.
var operatorKeywords = map[string][]string{
	"GLOB": nil, "MATCH": nil, "OVERLAPS": nil, "SIMILAR": {"TO"}, "SOUNDS": {"LIKE"}, "MEMBER": {"OF"}, "AT": {"TIME", "ZONE"},
}

// atOperatorKeywords reports whether the keywords of an infix operator, and then a possible operand, are next. NOT may precede them.
func (c *cursor) atOperatorKeywords() bool {
	distance := 0
	if c.at("NOT") {
		distance++
	}
	if c.peek(distance).kind != wordToken {
		return false
	}
	remaining, isKeyword := operatorKeywords[c.peek(distance).key]
	for _, keyword := range remaining {
		distance++
		isKeyword = isKeyword && c.peek(distance).key == keyword
	}
	next := c.peek(distance + 1)
	return isKeyword && next.kind != endToken && next.key != "," && next.key != ")" && next.key != "FROM"
}

func newInfixOperation(pos ast.Pos, operator string, left, right ast.Expr) *ast.Operation {
	fragments := []string{"", " " + operator + " ", ""}
	return &ast.Operation{Pos: pos, Name: strings.ToLower(operator), Operands: []ast.Expr{left, right}, Fragments: fragments}
}

func negateIf(negated bool, e ast.Expr) ast.Expr {
	if negated {
		return &ast.Unary{Pos: e.Position(), Op: ast.Not, Operand: e}
	}
	return e
}

// parseInfixOperation parses the rest of an operator that has no node type of its own, whose first token is consumed.
func (p *parser) parseInfixOperation(pos ast.Pos, left ast.Expr, operator string, level int) ast.Expr {
	if op, isLike := likeSymbols[operator]; isLike {
		return &ast.Match{Pos: pos, Op: op, Negated: operator[0] == '!', Operand: left, Patterns: []ast.Expr{p.parseRightOperand(level)}}
	}
	switch {
	case operator == "OPERATOR":
		p.index = int(p.peek(0).closeIndex) + 1
		operator = p.textSince(pos)
	case operator == "!" && p.PostfixOperators:
		return &ast.Call{Pos: pos, Name: "factorial", Args: []ast.Expr{left}}
	case p.ArrowsExtractJSON && strings.HasPrefix(operator, "->"):
		extracted := &ast.Call{Pos: pos, Name: "json_extract", Args: []ast.Expr{left, p.parsePrimary()}}
		if operator == "->>" {
			return &ast.Call{Pos: pos, Name: "json_unquote", Args: []ast.Expr{extracted}}
		}
		return extracted
	}
	p.expect(operatorKeywords[operator]...)
	keywords := strings.Join(append([]string{operator}, operatorKeywords[operator]...), " ")
	operation := newInfixOperation(pos, keywords, left, p.parseRightOperand(level))
	switch operator {
	case "OVERLAPS":
		operation.Operands = slices.Concat(getPeriodBounds(left), getPeriodBounds(operation.Operands[1]))
		operation.Fragments = []string{"(", ", ", ") OVERLAPS (", ", ", ")"}
	case "MEMBER":
		operation.Fragments = []string{"", " MEMBER OF (", ")"}
	case "SIMILAR":
		if p.accept("ESCAPE") {
			operation.Operands = append(operation.Operands, p.parseOperators(level))
			operation.Fragments = []string{"", " SIMILAR TO ", " ESCAPE ", ""}
		}
	case "->":
		p.rejectOperatorAfterArrow()
	}
	return operation
}

// rejectOperatorAfterArrow fails if the dialect's -> has the low precedence of a lambda, and would take the next operator as its operand.
func (c *cursor) rejectOperatorAfterArrow() {
	if c.LambdaFunctions == nil {
		return
	}
	if operator, level := c.peekOperator(); (level > notLevel || c.atAny("AND", "OR")) && !strings.HasPrefix(operator, "->") {
		fail(c.pos(), "-> has a lower precedence than %s in the %s dialect: put its operands in parentheses", c.key(), c.Name)
	}
}

func getPeriodBounds(period ast.Expr) []ast.Expr {
	var bounds []ast.Expr
	if row, isRow := period.(*ast.Row); isRow {
		bounds = row.Items
	} else if call, isCall := period.(*ast.Call); isCall && call.Name == "row" {
		bounds = call.Args
	}
	if len(bounds) != 2 {
		fail(period.Position(), "syntax error: an operand of OVERLAPS must be a row of 2 values")
	}
	return bounds
}

// parseRightOperand parses the right operand of an infix operator of precedence level, which may be quantified.
func (p *parser) parseRightOperand(level int) ast.Expr {
	if !p.atQuantifiedOperand() {
		return p.parseOperators(level)
	}
	operand := &ast.QuantifiedOperand{Pos: p.pos(), Quantifier: quantifiers[p.consume().key]}
	if p.atSubquery(0) {
		operand.Query = p.parseSubquery()
		return operand
	}
	p.expect("(")
	operand.Array = p.parseExpr()
	p.expect(")")
	return operand
}

func (c *cursor) atQuantifiedOperand() bool {
	return c.QuantifiedArrays && c.peek(1).key == "(" && quantifiers[c.key()] != ast.NoQuantifier
}

// parseOptionalPrefixOperation parses a prefix operator that ast.Unary lacks, and its operand. It returns nil if none is next.
func (p *parser) parseOptionalPrefixOperation() ast.Expr {
	pos := p.pos()
	switch {
	case p.BinaryPrefix && p.accept("BINARY"):
		return p.addLevel(&ast.Cast{Pos: pos, Operand: p.parseOperators(p.Precedence["sign"]), Type: &ast.Type{Pos: pos, Name: "binary"}})
	case p.PositionalReferences && p.at("#"):
		p.failUnsupported("a positional reference")
		return nil
	case p.atUserOperator() && !p.atAny("OPERATOR", "?"):
		operator := p.consume().key
		operand := p.parseOperators(p.Precedence["operator"])
		return p.addLevel(&ast.Operation{Pos: pos, Name: operator, Operands: []ast.Expr{operand}, Fragments: []string{operator + " ", ""}})
	default:
		return nil
	}
}

// parseSubscript parses an index or a slice, and the closing bracket. The name of a slice has a ? for each bound that it omits.
func (p *parser) parseSubscript(pos ast.Pos, operand ast.Expr) ast.Expr {
	slice := &ast.Operation{Pos: pos, Name: "[", Operands: []ast.Expr{operand}, Fragments: []string{"(", ")["}}
	p.parseBounds(slice)
	for p.MultidimensionalSubscripts && p.accept("[") {
		slice.Name += "["
		slice.Fragments[len(slice.Fragments)-1] += "["
		p.parseBounds(slice)
	}
	if slice.Name == "[]" {
		return &ast.Subscript{Pos: pos, Operand: operand, Index: slice.Operands[1]}
	}
	return slice
}

// parseBounds appends the index or the bounds in one pair of brackets to slice, and consumes the closing bracket.
func (p *parser) parseBounds(slice *ast.Operation) {
	for boundCount := 1; ; boundCount++ {
		if p.ArraySlices && (p.at(":") || p.at("]") && boundCount > 1) {
			slice.Name += "?"
		} else {
			slice.Operands = append(slice.Operands, p.parseExpr())
			slice.Fragments = append(slice.Fragments, "")
		}
		if !p.ArraySlices || !p.accept(":") {
			p.expect("]")
			slice.Name += "]"
			slice.Fragments[len(slice.Fragments)-1] += "]"
			return
		}
		slice.Name += ":"
		slice.Fragments[len(slice.Fragments)-1] += ":"
	}
}

// isPredicateWords are the keywords of IS JSON, IS NORMALIZED and IS DOCUMENT.
var isPredicateWords = newWordSet("JSON VALUE SCALAR ARRAY OBJECT UNIQUE KEYS NORMALIZED NFC NFD NFKC NFKD DOCUMENT")

// parseIsPredicate parses the keywords of a predicate such as IS JSON OBJECT, after IS [NOT].
func (c *cursor) parseIsPredicate(pos ast.Pos, operand ast.Expr) ast.Expr {
	keywords := "IS"
	for isPredicateWords[c.key()] || c.at("WITH", "UNIQUE") || c.at("WITHOUT", "UNIQUE") {
		keywords += " " + c.consume().key
	}
	return &ast.Operation{Pos: pos, Name: strings.ToLower(keywords), Operands: []ast.Expr{operand}, Fragments: []string{"", " " + keywords}}
}

// parseBetween parses the bounds after [NOT] BETWEEN. SYMMETRIC accepts them in either order.
func (p *parser) parseBetween(between *ast.Between, level int) ast.Expr {
	between.Symmetric = p.UserOperators && !p.accept("ASYMMETRIC") && p.accept("SYMMETRIC")
	between.Low = p.parseOperators(notLevel)
	p.expect("AND")
	between.High = p.parseOperators(level)
	return between
}
