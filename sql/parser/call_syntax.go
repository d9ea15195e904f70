package parser

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

// argumentKeywords maps each function whose arguments keywords may separate or follow to these keywords.
// After a keyword in trailingKeywords, the remaining tokens of the call are not expressions.
var (
	argumentKeywords = map[string]map[string]bool{
		"overlay":       newWordSet("PLACING FROM FOR"),
		"substring":     newWordSet("SIMILAR"),
		"convert":       newWordSet("USING"),
		"char":          newWordSet("USING"),
		"weight_string": newWordSet("AS LEVEL"),
		"json_object":   newWordSet(": VALUE RETURNING ABSENT"),
		"json_array":    newWordSet("RETURNING ABSENT"),
		"json_value":    newWordSet("RETURNING DEFAULT ERROR"),
		"json_query":    newWordSet("RETURNING WITH WITHOUT OMIT KEEP DEFAULT ERROR EMPTY"),
		"xmlexists":     newWordSet("PASSING"),
	}
	trailingKeywords = newWordSet("USING AS LEVEL RETURNING ABSENT WITH WITHOUT OMIT KEEP DEFAULT ERROR EMPTY")
)

// atKeywordCall reports whether a call is next that has keywords or parameter names among its arguments.
func (c *cursor) atKeywordCall() bool {
	name := strings.ToLower(c.peek(0).text)
	keywords := argumentKeywords[name]
	keywordIndex, hasKeywordArgument := c.KeywordArguments[name]
	closeIndex, argumentIndex := int(c.peek(1).closeIndex), 0
	if keywords == nil && !hasKeywordArgument || c.peek(1).key != "(" || c.tokens[closeIndex+1].key == "OVER" {
		return false
	}
	hasKeywords := false
	for i := c.index + 2; i < closeIndex; i = max(i, int(c.tokens[i].closeIndex)) + 1 {
		t := &c.tokens[i]
		if t.key == "," {
			argumentIndex++
		}
		isUnit := hasKeywordArgument && argumentIndex == keywordIndex && c.isKeywordArgument(i)
		hasKeywords = hasKeywords || isUnit || keywords[t.key] && i > c.index+2 && c.tokens[i-1].key != ","
	}
	// In Spark datediff(a, b) has two plain arguments.
	return hasKeywords && (!hasKeywordArgument || keywordIndex > 0 || argumentIndex == 2 || name == "get_format")
}

// isKeywordArgument reports whether the token at index is a word that is a whole argument.
func (c *cursor) isKeywordArgument(index int) bool {
	previous, next := c.tokens[index-1].key, c.tokens[index+1].key
	return c.tokens[index].kind == wordToken && (previous == "(" || previous == ",") && (next == "," || next == ")")
}

// parseKeywordCall parses the call that atKeywordCall found.
func (p *parser) parseKeywordCall() ast.Expr {
	fragmentStart, closeIndex := p.index, int(p.peek(1).closeIndex)
	operation := &ast.Operation{Pos: p.pos(), Name: strings.ToLower(p.consume().text)}
	keywordIndex, hasKeywordArgument := p.KeywordArguments[operation.Name]
	outerIndex := p.separatorIndex
	p.expect("(")
	p.separatorIndex = p.findKeyword("SIMILAR")
	var keywords []string
	for argumentIndex := 0; p.index < closeIndex; argumentIndex++ {
		if hasKeywordArgument && argumentIndex == keywordIndex {
			keywords = append(keywords, p.consume().key)
		} else {
			operation.Fragments = append(operation.Fragments, p.joinTokensSince(fragmentStart)+" ")
			operation.Operands = append(operation.Operands, p.parseKeywordOperand())
			fragmentStart = p.index
		}
		switch separator := p.key(); {
		case trailingKeywords[separator]:
			keywords, p.index = append(keywords, separator), closeIndex
		case argumentKeywords[operation.Name][separator] || separator == "ESCAPE":
			keywords = append(keywords, p.consume().key)
		case p.index < closeIndex:
			p.expect(",")
		}
	}
	p.separatorIndex = outerIndex
	p.expect(")")
	operation.Fragments = append(operation.Fragments, p.joinTokensSince(fragmentStart))
	for i := range operation.Fragments[1:] {
		operation.Fragments[i+1] = " " + operation.Fragments[i+1]
	}
	if operation.Name != "overlay" {
		operation.Name += "(" + strings.ToLower(strings.Join(keywords, " ")) + ")"
	}
	return operation
}

// parseKeywordOperand parses an expression that ESCAPE may follow.
func (p *parser) parseKeywordOperand() ast.Expr {
	if p.separatorIndex != 0 {
		return p.parseOperators(notLevel)
	}
	return p.parseExpr()
}

// parseArgument parses one argument of the function name: an expression, a lambda, or either after a parameter name.
func (p *parser) parseArgument(name string) ast.Expr {
	pos := p.pos()
	switch next := p.peek(1).key; {
	case p.NamedArguments && p.peek(0).isName() && (next == "=>" || next == ":="):
		parameter := p.parseName()
		p.consume()
		return &ast.NamedArgument{Pos: pos, Name: parameter, Value: p.parseExpr()}
	case p.ListComprehensions && p.at("LAMBDA") && p.peek(1).isName():
		p.consume()
		parameters := p.parseList(p.parseName)
		p.expect(":")
		return &ast.Lambda{Pos: pos, Parameters: parameters, Body: p.parseExpr()}
	case p.LambdaFunctions[name] != "" && p.atArrowLambda():
		parameters := p.parseOptionalNames()
		if parameters == nil {
			parameters = []string{p.parseName()}
		}
		p.expect("->")
		return &ast.Lambda{Pos: pos, Parameters: parameters, Body: p.parseExpr(), HasArrow: true}
	default:
		return p.parseExpr()
	}
}

// atArrowLambda reports whether x -> or (x, y) -> is next, in an argument other than the first.
func (c *cursor) atArrowLambda() bool {
	last := max(c.index, int(c.peek(0).closeIndex))
	return c.tokens[c.index-1].key == "," && (c.at("(") || c.peek(0).isName()) && c.tokens[last+1].key == "->"
}

// convertNamedArguments returns a plain call that has named arguments as an *ast.Operation, and any other call unchanged.
func (c *cursor) convertNamedArguments(call *ast.Call) ast.Expr {
	isNamed := func(arg ast.Expr) bool {
		_, ok := arg.(*ast.NamedArgument)
		return ok
	}
	if !slices.ContainsFunc(call.Args, isNamed) || call.Over != nil || call.Filter != nil || call.OrderBy != nil || call.Distinct {
		return call
	}
	operation := &ast.Operation{Pos: call.Pos}
	var parameters []string
	for i, arg := range call.Args {
		fragment := ", "
		if i == 0 {
			fragment = call.FormatName() + "("
		}
		if named, ok := arg.(*ast.NamedArgument); ok {
			parameters, arg = append(parameters, named.Name), named.Value
			fragment += c.QuoteName(named.Name) + " => "
		}
		operation.Operands, operation.Fragments = append(operation.Operands, arg), append(operation.Fragments, fragment)
	}
	if call.Name == "struct_pack" && len(parameters) == len(call.Args) {
		return &ast.Call{Pos: call.Pos, Name: "row", Args: operation.Operands, ArgNames: parameters}
	}
	operation.Name, operation.Fragments = call.Name+"("+strings.Join(parameters, ", ")+")", append(operation.Fragments, ")")
	return operation
}

// atQualifiedCall reports whether a dotted name and an opening parenthesis are next.
func (c *cursor) atQualifiedCall() bool {
	distance := 0
	for c.peek(distance).isName() && c.peek(distance+1).key == "." {
		distance += 2
	}
	return distance > 0 && c.peek(distance).isName() && c.peek(distance+1).key == "("
}

// skipFunctionSchema consumes the qualifier of a built-in function, if one is next.
func (c *cursor) skipFunctionSchema() {
	for c.atQualifiedCall() && slices.Contains(c.FunctionSchemas, strings.ToLower(c.peek(0).text)) {
		c.index += 2
	}
}

// parseFunctionName parses the possibly qualified name of a call.
func (c *cursor) parseFunctionName() *ast.Call {
	c.skipFunctionSchema()
	call, startIndex := &ast.Call{Pos: c.pos()}, c.index
	parts := c.parseQualifiedName()
	call.Name = strings.ToLower(strings.Join(parts, "."))
	if call.Name == "count_star" && c.CountWithoutArguments { // DuckDB prints count(*) so in the definition of a view
		call.Name = "count"
	} else if len(parts) > 1 || c.tokens[startIndex].kind == quotedToken {
		call.SourceName = c.joinTokensSince(startIndex)
	}
	return call
}

// parseMethodCall parses the f(y) of receiver.f(y), which means f(receiver, y).
func (p *parser) parseMethodCall(receiver ast.Expr) ast.Expr {
	call := p.parseFunctionName()
	p.expect("(")
	call.Args = []ast.Expr{receiver}
	if !p.at(")") {
		call.Args = append(call.Args, p.parseList(func() ast.Expr { return p.parseArgument(call.Name) })...)
	}
	p.expect(")")
	p.parseCallClauses(call)
	return p.convertNamedArguments(call)
}

// parseQualifiedCall parses schema.f(x), or column.f(x) if the dialect has method calls.
func (p *parser) parseQualifiedCall() ast.Expr {
	p.skipFunctionSchema()
	if !p.MethodCalls || !p.atQualifiedCall() {
		return p.parseCallOrCast()
	}
	receiver := &ast.Name{Pos: p.pos()}
	for p.peek(1).key == "." {
		receiver.Parts = append(receiver.Parts, p.parseName())
		p.consume()
	}
	return p.parseMethodCall(receiver)
}

// parseArrayItems parses the rest of [a, b] or of a list comprehension.
func (p *parser) parseArrayItems(pos ast.Pos) ast.Expr {
	array := &ast.Call{Pos: pos, Name: "array"}
	if p.accept("]") {
		return array
	}
	array.Args = p.parseTrailingList(p.parseExpr)
	if len(array.Args) > 1 || !p.ListComprehensions || !p.accept("FOR") {
		p.expectCloser("]")
		return array
	}
	parameters := p.parseList(p.parseName)
	applyLambda := func(name string, list, body ast.Expr) ast.Expr {
		return &ast.Call{Pos: pos, Name: name, Args: []ast.Expr{list, &ast.Lambda{Pos: pos, Parameters: parameters, Body: body}}}
	}
	p.expect("IN")
	list := p.parseExpr()
	if p.at("IF") && len(parameters) > 1 {
		p.failUnsupported("a list comprehension with both an index and IF")
	}
	if p.accept("IF") {
		list = applyLambda("list_filter", list, p.parseExpr())
	}
	p.expect("]")
	return applyLambda("list_transform", list, array.Args[0])
}

// parseMapLiteral parses MAP {key: value, ...}.
func (p *parser) parseMapLiteral() ast.Expr {
	operation := &ast.Operation{Pos: p.pos(), Name: "map{}", Fragments: []string{"MAP {"}}
	p.expect("MAP", "{")
	for !p.accept("}") {
		key := p.parseExpr()
		p.expect(":")
		operation.Operands, operation.Fragments = append(operation.Operands, key, p.parseExpr()), append(operation.Fragments, ": ", ", ")
		if !p.at("}") {
			p.expect(",")
		}
	}
	last := &operation.Fragments[len(operation.Operands)]
	*last = strings.TrimSuffix(*last, ", ") + "}"
	return operation
}

// parseTrailingList is parseList for a list that may end in a comma, if the dialect allows that.
func (c *cursor) parseTrailingList[T any](parseElement func() T) []T {
	list := []T{parseElement()}
	for c.accept(",") && (!c.TrailingCommas || !c.atEnd() && !listTerminators[c.key()]) {
		list = append(list, parseElement())
	}
	return list
}

var listTerminators = newWordSet(") ] } FROM WHERE GROUP HAVING WINDOW QUALIFY ORDER LIMIT OFFSET UNION INTERSECT EXCEPT")

func (c *cursor) expectCloser(closer string) {
	if !c.accept(closer) {
		c.failExpected("a comma or " + closer)
	}
}
