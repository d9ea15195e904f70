package sql

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// buildGenerators applies the generators of one select list to input. Several generators advance together.
func buildGenerators(input logical.Plan, generators []*logical.Generate) logical.Plan {
	if len(generators) == 1 {
		generators[0].Input = input
		return generators[0]
	}
	arrays := make([]logical.Expr, len(generators))
	for i, generate := range generators {
		arrays[i] = generate.Array
	}
	array, items := fn.BindZip(arrays), logical.PassThroughItems(input.Columns())
	element := &logical.Column{Name: "elements", DataType: array.Type().ItemType(0)}
	for i, generate := range generators {
		items = append(items, logical.Item{Col: generate.Element, Expr: fn.BindFieldAt(element, i)})
	}
	zipped := &logical.Generate{Input: input, Array: array, Element: element, Position: generators[0].Position}
	return &logical.Project{Input: zipped, Items: items}
}

// collectGeneratedColumns returns the result columns of the block's generators.
func (b *queryBlock) collectGeneratedColumns() (columns logical.ColumnSet) {
	for _, generate := range b.generators {
		columns = append(columns, generate.Element, generate.Ordinal)
	}
	return columns
}

func isArrayList(args []logical.Expr) bool {
	return len(args) > 1 && !slices.ContainsFunc(args, func(arg logical.Expr) bool { return arg.Type().Kind != value.Array })
}

var plainKeyPattern = regexp.MustCompile(`^\w+$`)

// bindJSONTuple returns the array of one struct for json_tuple(document, keys...).
func (a *analyzer) bindJSONTuple(e *ast.Call, args []logical.Expr) logical.Expr {
	if len(args) < 2 {
		a.failf(e.Pos, "json_tuple takes a document and at least 1 key, got %d arguments", len(args))
	}
	var names []string
	var fields []logical.Expr
	for i, arg := range args[1:] {
		key, _ := logical.LiteralValue(arg)
		if key.Kind() != value.Text || !plainKeyPattern.MatchString(key.Text()) {
			a.failf(e.Args[i+1].Position(), "a key of json_tuple must be a string literal of letters, digits and underscores")
		}
		names = append(names, "c"+strconv.Itoa(i))
		fields = append(fields, a.bindCall(e.Pos, "get_json_object", a.reuseExpr(args[0]), logical.TextLiteral("$."+key.Text())))
	}
	return a.bindCall(e.Pos, "array", fn.BindStruct(names, fields))
}
