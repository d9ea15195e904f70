package catalyst

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// fileFunctions lists the expressions that describe the file from which a row was read. Only the scan's own task can evaluate them.
var fileFunctions = []string{"InputFileName", "InputFileBlockStart", "InputFileBlockLength"}

// scope imports the expressions of one operator, or the body of one lambda.
type scope struct {
	*importer
	// columns are the operator's input columns by ordinal. One that is not a grouping key is nil above an aggregation.
	columns []*logical.Column
	// parameters are those of the enclosing lambdas, outermost first, and lambdaDepth is the number of those lambdas.
	parameters  []*logical.Column
	lambdaDepth int
	// outer is the scope of the operator that contains this one as a subquery, or nil.
	outer    *scope
	position logical.Position
	// importAggregate, if not nil, imports the AggregateExpression at an index.
	importAggregate func(index int) logical.Expr
	// results holds the outcome for each expression index that has been imported.
	results map[int]importResult
}

type importResult struct {
	expr logical.Expr
	err  *logical.UnmodelledError
}

func (s *scope) importExpr(index int) logical.Expr {
	result, isKnown := s.results[index]
	if !isKnown {
		result.err = tryImport(func() { result.expr = s.convertExpr(index) })
		s.results[index] = result
	}
	if result.err != nil {
		abort.Throw(result.err)
	}
	return result.expr
}

func (s *scope) importExprs(indexes []int) []logical.Expr {
	var exprs []logical.Expr
	for _, index := range indexes {
		exprs = append(exprs, s.importExpr(index))
	}
	return exprs
}

func (s *scope) importCondition(index int) logical.Expr {
	return mustBind(fn.CoerceToCondition(s.Dialect, s.importExpr(index)))
}

func (s *scope) importSortKeys(indexes []int) (keys []logical.SortKey) {
	for _, index := range indexes {
		x := &s.Expressions[index]
		keys = append(keys, logical.SortKey{
			Expr: s.importChild(x, 0), Desc: x.Attributes["direction"] == "Descending", NullsFirst: x.Attributes["nullOrdering"] == "NullsFirst",
		})
	}
	return keys
}

func (s *scope) getChild(x *expression, i int) *expression {
	if i < 0 || i >= len(x.Children) {
		throwMalformed("%s has %d children, expected at least %d", x.Class, len(x.Children), max(i+1, 1))
	}
	return &s.Expressions[x.Children[i]]
}

func (s *scope) importChild(x *expression, i int) logical.Expr {
	s.getChild(x, i)
	return s.importExpr(x.Children[i])
}

func (s *scope) convertExpr(index int) logical.Expr {
	x := &s.Expressions[index]
	switch x.Class {
	case "AttributeReference", "OuterReference":
		owner := s
		for depth := x.Depth; depth > 0 && owner != nil; depth-- {
			owner = owner.outer
		}
		if owner == nil {
			throwMalformed("an outer reference has depth %d, which exceeds the number of enclosing subqueries", x.Depth)
		}
		return findColumn(owner.columns, x.Ordinal)
	case "NamedLambdaVariable":
		return findColumn(s.parameters, x.Ordinal)
	case "Literal":
		return s.importLiteral(index)
	case "ScalarSubquery", "Exists", "InSubquery":
		return s.importSubquery(x)
	case "AggregateExpression":
		if s.importAggregate == nil {
			throwUnmodelled("an aggregate outside an Aggregate")
		}
		return s.importAggregate(index)
	}
	if x.Plan != nil || x.Class == "WindowExpression" || slices.Contains(fileFunctions, x.Class) {
		throwUnmodelled("the expression %s", x.Class)
	}
	return s.importCall(index)
}

func findColumn(columns []*logical.Column, ordinal int) *logical.Column {
	if ordinal < 0 || ordinal >= len(columns) || columns[ordinal] == nil {
		throwUnmodelled("a reference to a column that is not an input of its operator")
	}
	return columns[ordinal]
}

func (s *scope) importLiteral(index int) logical.Expr {
	x := &s.Expressions[index]
	t := s.types[x.Type]
	if isOpaque(t) && x.Value.Kind() != 'n' {
		return s.delegateLiteral(index)
	}
	v, err := parseValue(x.Value, t)
	if err != nil {
		throwMalformed("expression %d: %w", index, err)
	}
	return &logical.Literal{Value: v, DataType: t}
}

// importSubplan returns the plan of the subquery x.
func (s *scope) importSubplan(x *expression) logical.Plan {
	if x.Plan == nil {
		throwMalformed("%s has no plan", x.Class)
	}
	if s.lambdaDepth > 0 {
		throwUnmodelled("a subquery in a lambda")
	}
	return s.importNode(*x.Plan, s).dropOrder()
}

func (s *scope) importSubquery(x *expression) logical.Expr {
	subquery := &logical.Subquery{Kind: logical.Exists}
	switch x.Class {
	case "InSubquery":
		plan := s.importSubplan(s.getChild(x, len(x.Children)-1))
		subquery = mustBind(fn.BindQuantified(s.Dialect, logical.Eq, s.importExprs(x.Children[:len(x.Children)-1]), plan))
	case "ScalarSubquery":
		subquery.Kind, subquery.Plan = logical.Scalar, s.importSubplan(x)
		if columnCount := len(subquery.Plan.Columns()); columnCount != 1 {
			throwMalformed("a scalar subquery has %d columns, expected 1", columnCount)
		}
	default:
		subquery.Plan = s.importSubplan(x)
	}
	subquery.Position = s.position
	return subquery
}

// importCall returns the scalar call at index: modelled if that gives Spark's type, and otherwise delegated.
func (s *scope) importCall(index int) logical.Expr {
	x := &s.Expressions[index]
	s.checkArgumentTypes(x)
	args := s.importExprs(x.Arguments)
	isVolatile := x.IsNondeterministic && !slices.ContainsFunc(args, logical.IsVolatile)
	var model logical.Expr
	err := tryImport(func() { model = s.bindModel(x) })
	if err != nil || model == nil || !isSameType(model.Type(), s.types[x.Type]) || isVolatile && !logical.IsVolatile(model) {
		model = s.delegateCall(index, isVolatile)
	}
	if call, isCall := model.(*logical.Call); isCall && !call.Fn.Traits().Volatile {
		return s.applyVolatility(call.Fn, call)
	}
	return model
}

// checkArgumentTypes aborts if x takes or returns a type with isStoredOnly.
func (s *scope) checkArgumentTypes(x *expression) {
	isStoredOnly := func(index int) bool { return s.Types[s.Expressions[index].Type].isStoredOnly }
	if x.Class != "IsNull" && x.Class != "IsNotNull" && (s.Types[x.Type].isStoredOnly || slices.ContainsFunc(x.Children, isStoredOnly)) {
		throwUnmodelled("%s on a user-defined type or a TIME", x.Name)
	}
}

// evaluateConstant returns the value of the expression at index, which must not depend on rows or on Spark.
func (s *scope) evaluateConstant(index int) *logical.Literal {
	if x := &s.Expressions[index]; !x.isConstant() {
		throwUnmodelled("%s where a constant is required", x.Class)
	}
	return s.evaluate(s.importExpr(index))
}

func (s *scope) evaluate(e logical.Expr) *logical.Literal {
	if len(logical.CollectColumnRefs(e)) > 0 || logical.HasSubquery(e) {
		throwMalformed("the constant %s reads rows", logical.ExprString(e))
	}
	return &logical.Literal{Value: mustBind(fn.Evaluate(&fn.Env{Dialect: s.Dialect, Now: s.Now}, e)), DataType: e.Type()}
}

// bindHigherOrder returns the modelled call of the function name for x, whose last children are lambdas.
func (s *scope) bindHigherOrder(name string, x *expression) logical.Expr {
	var inputs []logical.Expr
	var lambdas []fn.Lambda
	for _, index := range x.Children {
		if child := &s.Expressions[index]; child.Class == "LambdaFunction" {
			lambdas = append(lambdas, s.importLambda(child))
		} else {
			inputs = append(inputs, s.importExpr(index))
		}
	}
	return mustBind(sql.BindHigherOrderCall(s.Dialect, name, inputs, lambdas, s.lambdaDepth))
}

// importLambda imports a LambdaFunction, whose children are its body and then its parameters.
func (s *scope) importLambda(x *expression) (lambda fn.Lambda) {
	for i := 1; i < len(x.Children); i++ {
		name := string(rune('x' + (len(s.parameters)+i-1)%3))
		lambda.Parameters = append(lambda.Parameters, &logical.Column{Name: name, DataType: s.types[s.getChild(x, i).Type]})
	}
	body := *s
	body.parameters, body.lambdaDepth, body.results = slices.Concat(s.parameters, lambda.Parameters), s.lambdaDepth+1, map[int]importResult{}
	if s.importAggregate != nil {
		body.importAggregate = s.importExpr
	}
	lambda.Body = body.importChild(x, 0)
	return lambda
}

func newIntervalLiteral(span value.Span) *logical.Literal {
	return &logical.Literal{Value: value.NewInterval(span), DataType: value.IntervalType}
}
