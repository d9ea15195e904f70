package catalyst

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

var generatorNames = map[string]string{
	"Explode": "explode", "PosExplode": "posexplode", "Inline": "inline", "Stack": "stack", "JsonTuple": "json_tuple",
}

func (o *operator) convertGenerate() logical.Plan {
	x := &o.Expressions[o.getExpression("generator")]
	name := generatorNames[x.Class]
	if name == "" {
		throwUnmodelled("the generator %s", x.Name)
	}
	input := o.importChild(0).dropOrder()
	generate, items, err := sql.BindGenerator(o.Dialect, name, o.newScope(input.Columns()).importExprs(x.Children))
	generate = mustBind(generate, err)
	generate.Input, generate.Outer, generate.Position = input, o.Attributes["outer"] == "true", o.position
	exprs := slices.Concat(logical.ColumnExprs(input.Columns()), logical.ItemExprs(items))
	for i, item := range items {
		if index := len(exprs) - len(items) + i; item.Expr == logical.Expr(item.Col) && index < len(o.Output) {
			item.Col.Name = o.Output[index].Name
		}
	}
	return o.projectOutput(generate, exprs)
}

// convertExpand repeats each row with the index of each projection, which selects the expression of each column.
func (o *operator) convertExpand() logical.Plan {
	input := o.importChild(0).dropOrder()
	cells := o.newScope(input.Columns()).importExprs(o.Operands["projections"])
	if len(o.Output) == 0 || len(cells) == 0 || len(cells)%len(o.Output) != 0 {
		throwUnmodelled("Expand with %d expressions for %d columns", len(cells), len(o.Output))
	}
	projections := slices.Collect(slices.Chunk(cells, len(o.Output)))
	selector := &logical.Column{Name: "projection", DataType: value.IntType}
	indexes, conditions := make([]logical.Expr, len(projections)), make([]logical.Expr, len(projections))
	for i := range projections {
		indexes[i] = logical.IntLiteral(int64(i))
		conditions[i] = &logical.Compare{Op: logical.Eq, Left: selector, Right: indexes[i]}
	}
	exprs := slices.Clone(projections[0])
	for column := range exprs {
		var when, then []logical.Expr
		for i, projection := range projections {
			if projection[column] != exprs[column] {
				when, then = append(when, conditions[i]), append(then, projection[column])
			}
		}
		if when != nil {
			exprs[column] = mustBind(fn.BindCase(o.Dialect, when, then, exprs[column]))
		}
	}
	array := mustBind(fn.Bind(o.Dialect, "array", indexes...))
	return o.projectOutput(&logical.Generate{Input: input, Array: array, Element: selector, Position: o.position}, exprs)
}
