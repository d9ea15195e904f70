package sql

import (
	"regexp"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// analyzeArraySubquery returns a scalar subquery that collects the rows of e in their order.
func (a *analyzer) analyzeArraySubquery(e *ast.ArraySubquery, s *scope) logical.Expr {
	r, position := a.analyzeQuery(e.Query, s), a.resolvePos(e.Pos)
	columns := r.plan.Columns()
	if columnCount := len(columns) - r.hiddenColumnCount; columnCount != 1 {
		a.rejectf(e.Pos, "the subquery of ARRAY must return 1 column, got %d", columnCount)
	}
	collect := a.withPos(e.Pos).unwrap(fn.BindAggregate(a.Dialect, "array_agg", columns[0]))
	collect.Order = r.order
	empty := &logical.Literal{Value: value.NewList(value.Array, nil), DataType: collect.Col.DataType}
	aggregate := &logical.Aggregate{Input: r.plan, Aggs: []logical.Aggregation{collect}, Position: position}
	item := logical.NewItem("array", a.bindCall(e.Pos, "coalesce", collect.Col, empty))
	return &logical.Subquery{Plan: &logical.Project{Input: aggregate, Items: []logical.Item{item}}, Position: position}
}

// quantifiedTest is an operator whose right operand is ANY (...) or ALL (...).
type quantifiedTest struct {
	*ast.QuantifiedOperand
	left ast.Expr
	// replaceOperands returns the operator with other operands.
	replaceOperands func(left, right ast.Expr) ast.Expr
}

// matchQuantifiedTest returns the parts of e if its right operand is quantified. Otherwise QuantifiedOperand is nil.
func matchQuantifiedTest(e ast.Expr) (test quantifiedTest) {
	switch e := e.(type) {
	case *ast.Compare:
		if operand, ok := e.Right.(*ast.QuantifiedOperand); ok {
			return quantifiedTest{operand, e.Left, func(left, right ast.Expr) ast.Expr {
				return &ast.Compare{Pos: e.Pos, Op: e.Op, Left: left, Right: right}
			}}
		}
	case *ast.Match:
		if len(e.Patterns) != 1 {
			break
		}
		if operand, ok := e.Patterns[0].(*ast.QuantifiedOperand); ok {
			return quantifiedTest{operand, e.Operand, func(left, right ast.Expr) ast.Expr {
				return &ast.Match{Pos: e.Pos, Op: e.Op, Negated: e.Negated, Operand: left, Patterns: []ast.Expr{right}, Escape: e.Escape}
			}}
		}
	case *ast.Operation:
		if len(e.Operands) != 2 {
			break
		}
		if operand, ok := e.Operands[1].(*ast.QuantifiedOperand); ok {
			return quantifiedTest{operand, e.Operands[0], func(left, right ast.Expr) ast.Expr {
				return &ast.Operation{Pos: e.Pos, Name: e.Name, Operands: []ast.Expr{left, right}, Fragments: e.Fragments}
			}}
		}
	default:
	}
	return test
}

// analyzeQuantifiedTest analyzes the operator e, whose parts are test, as a subquery over the elements.
func (a *analyzer) analyzeQuantifiedTest(e ast.Expr, test quantifiedTest, s *scope) logical.Expr {
	left := a.analyzeExpr(test.left, s)
	comparison, isComparison := e.(*ast.Compare)
	if logical.IsVolatile(left) && !isComparison {
		a.failf(test.Pos, "a volatile left operand is supported only in a comparison with ANY or ALL")
	}
	var array logical.Expr
	var elements logical.Plan
	if test.Query != nil {
		elements = a.analyzeNestedQuery(test.Query, s)
		if columnCount := len(elements.Columns()); columnCount != 1 {
			a.rejectf(test.Pos, "the subquery of ANY or ALL must return 1 column, got %d", columnCount)
		}
	} else {
		array = a.analyzeQuantifiedArray(test, left, s)
		if in := convertToInList(comparison, test.Quantifier, left, array); in != nil {
			return in
		}
		element := &logical.Column{Name: "element", DataType: array.Type().ItemType(0)}
		elements = &logical.Generate{Input: logical.OneRow(), Array: array, Element: element, Position: a.resolvePos(test.Pos)}
	}
	op := logical.Eq
	if isComparison {
		op = comparison.Op
	} else { // compare TRUE with the result for each element
		operands := []logical.Item{logical.NewItem("left", left), logical.NewItem("right", elements.Columns()[0])}
		predicate := test.replaceOperands(&ast.Name{Pos: test.Pos, Parts: []string{"left"}}, &ast.Name{Pos: test.Pos, Parts: []string{"right"}})
		result := a.analyzeCondition(predicate, &scope{aliases: operands, aliasPrecedence: beforeColumns})
		left, elements = logical.True, &logical.Project{Input: elements, Items: []logical.Item{logical.NewItem("result", result)}}
	}
	if test.Quantifier == ast.All {
		op = op.Negate()
	}
	subquery := a.withPos(test.Pos).unwrap(fn.BindQuantified(a.Dialect, op, []logical.Expr{left}, elements))
	subquery.Position = a.resolvePos(test.Pos)
	result := negateIf(test.Quantifier == ast.All, subquery)
	if array == nil || a.NullArrayIsEmpty || isArrayConstructor(test.Array) {
		return result
	}
	isNotNull := logical.NotNull(a.reuseExpr(array))
	return &logical.Case{When: []logical.Expr{isNotNull}, Then: []logical.Expr{result}, Else: logical.Unknown, DataType: value.BoolType}
}

// convertToInList returns left = ANY (array) as IN and left <> ALL (array) as NOT IN, if array is a constructor
// of integers or strings that need no coercion. Otherwise, or if comparison is nil, it returns nil.
func convertToInList(comparison *ast.Compare, quantifier ast.Quantifier, left, array logical.Expr) logical.Expr {
	call, isCall := array.(*logical.Call)
	if comparison == nil || !isCall || call.Fn.Traits().Name != "array" || len(call.Args) == 0 {
		return nil
	}
	isIn := comparison.Op == logical.Eq && quantifier == ast.Any || comparison.Op == logical.Ne && quantifier == ast.All
	leftType, elementType := left.Type(), call.DataType.ItemType(0)
	areIntegers := leftType.Kind == value.Int && elementType.Kind == value.Int
	areStrings := leftType == value.TextType && elementType == value.TextType
	if !isIn || !areIntegers && !areStrings {
		return nil
	}
	return negateIf(quantifier == ast.All, &logical.InList{Arg: left, List: call.Args})
}

func isArrayConstructor(e ast.Expr) bool {
	call, ok := e.(*ast.Call)
	return ok && call.Name == "array"
}

// analyzeQuantifiedArray returns the array of test. A string or NULL literal is an array of the type of left.
func (a *analyzer) analyzeQuantifiedArray(test quantifiedTest, left logical.Expr, s *scope) logical.Expr {
	array := a.analyzeExpr(test.Array, s)
	if _, isLiteral := test.Array.(*ast.Literal); isLiteral {
		elementType := left.Type()
		switch elementType.Kind { // the elements are not truncated or rounded to the parameters of the type
		case value.Text:
			elementType.Length = 0
		case value.Decimal:
			elementType = value.NumericType
		default:
		}
		array = a.castArrayLiteral(test.Pos, array, elementType)
	}
	if array.Type().Kind != value.Array {
		a.failf(test.Pos, "ANY and ALL require an array or a subquery, got type %s", array.Type())
	}
	return array
}

// plainArrayPattern matches the text of a one-dimensional array whose elements have no quotes or escapes.
var plainArrayPattern = regexp.MustCompile(`^\{ *[\w.:+-]+( *, *[\w.:+-]+)* *\}$`)

// castArrayLiteral converts a string or NULL literal to an array of elementType.
func (a *analyzer) castArrayLiteral(pos ast.Pos, literal logical.Expr, elementType value.Type) logical.Expr {
	arrayType := value.ArrayType(elementType)
	if v, _ := logical.LiteralValue(literal); v.Kind() == value.Text && a.UntypedLiterals && plainArrayPattern.MatchString(v.Text()) {
		var elements []logical.Expr
		for text := range strings.SplitSeq(strings.Trim(v.Text(), "{}"), ",") {
			element := logical.TextLiteral(strings.TrimSpace(text))
			if strings.EqualFold(element.Value.Text(), "NULL") {
				element = logical.NullLiteral(value.NullType)
			}
			elements = append(elements, a.withPos(pos).unwrap(fn.BindCast(a.Dialect, element, elementType, logical.Explicit)))
		}
		return a.bindCall(pos, "array", elements...)
	}
	cast, err := fn.BindCast(a.Dialect, literal, arrayType, logical.Explicit)
	if err != nil {
		fragments := []string{"CAST(", " AS " + a.CastName(arrayType) + ")"}
		return a.delegateScalar(pos, callSyntax{name: "cast to " + arrayType.String(), fragments: fragments, args: []logical.Expr{literal}}, err)
	}
	return cast
}

// addOrdinality adds the one-based index of generate's element to its items.
func (a *analyzer) addOrdinality(pos ast.Pos, generate *logical.Generate, items []logical.Item) []logical.Item {
	generate.Ordinal = &logical.Column{Name: "pos", DataType: value.IntType}
	return append(items, logical.NewItem("ordinality", a.bindCall(pos, "+", generate.Ordinal, newBigIntLiteral(1))))
}
