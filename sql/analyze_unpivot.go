package sql

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// analyzeUnpivot joins the input with one row for each source of t, and selects each value by that row's index.
func (f *fromAnalyzer) analyzeUnpivot(t *ast.Unpivot, preceding []binding) (logical.Plan, []binding) {
	input, bindings := f.analyzeTable(t.Input, preceding)
	s, position := &scope{parent: f.outer, bindings: bindings, rowLevelClause: "UNPIVOT"}, f.resolvePos(t.Pos)
	index, name := &logical.Column{Name: "source", DataType: value.IntType}, &logical.Column{Name: t.NameColumn, DataType: value.TextType}
	labels := &logical.Values{Cols: []*logical.Column{index, name}, Position: position}
	var conditions []logical.Expr
	var referenced logical.ColumnSet
	branches := make([][]logical.Expr, len(t.ValueColumns))
	for i, source := range f.analyzeUnpivotSources(t, s) {
		if len(source.exprs) != len(t.ValueColumns) {
			f.rejectf(t.Pos, "UNPIVOT has %d value columns, but its source %s has %d", len(t.ValueColumns), source.name, len(source.exprs))
		}
		labels.Rows = append(labels.Rows, []logical.Expr{logical.IntLiteral(int64(i)), logical.TextLiteral(source.name)})
		conditions = append(conditions, &logical.Compare{Left: index, Right: logical.IntLiteral(int64(i))})
		referenced = append(referenced, logical.CollectColumnRefs(source.exprs...)...)
		for ordinal, e := range source.exprs {
			branches[ordinal] = append(branches[ordinal], e)
		}
	}
	items := slices.DeleteFunc(f.expandStar(&ast.Star{Pos: t.Pos}, s), func(item logical.Item) bool {
		return logical.CollectColumnRefs(item.Expr).Intersects(referenced)
	})
	items = append(items, logical.NewItem(t.NameColumn, name))
	var nullTests []logical.Expr
	for ordinal, valueName := range t.ValueColumns {
		item := logical.NewItem(valueName, f.withPos(t.Pos).unwrap(fn.BindCase(f.Dialect, conditions, branches[ordinal], nil)))
		items, nullTests = append(items, item), append(nullTests, logical.NotNull(item.Col))
	}
	product := &logical.Join{Left: input, Right: labels, Cond: logical.True, Position: position}
	var plan logical.Plan = &logical.Project{Input: product, Items: items, Position: position}
	switch {
	case t.IncludeNulls:
	case f.UnpivotDropsAnyNull:
		plan = logical.NewFilter(plan, position, nullTests...)
	default:
		plan = logical.NewFilter(plan, position, logical.Or(nullTests...))
	}
	return f.applyAlias(plan, t.Pos, t.Alias)
}

// unpivotSource is the expressions that become one row's values, and the text of that row's name column.
type unpivotSource struct {
	name  string
	exprs []logical.Expr
}

func (a *analyzer) analyzeUnpivotSources(t *ast.Unpivot, s *scope) (sources []unpivotSource) {
	for _, item := range t.Sources {
		if star := getColumnsStar(item.Expr); star != nil {
			for _, column := range a.expandStar(star, s) {
				sources = append(sources, unpivotSource{column.Col.Name, []logical.Expr{column.Expr}})
			}
			continue
		}
		exprs, names := a.analyzeExprs(listRowItems(item.Expr), s), item.Aliases
		for _, e := range exprs {
			columns := logical.CollectColumnRefs(e)
			if len(columns) != 1 {
				a.failf(item.Expr.Position(), "a source of UNPIVOT must reference exactly 1 column, got %d", len(columns))
			}
			if item.Aliases == nil {
				names = append(names, columns[0].Name)
			}
		}
		sources = append(sources, unpivotSource{strings.Join(names, "_"), exprs})
	}
	if sources == nil {
		a.rejectf(t.Pos, "UNPIVOT requires at least 1 source column")
	}
	return sources
}

// getColumnsStar returns the star in * or COLUMNS(*), or nil if e is another expression.
func getColumnsStar(e ast.Expr) *ast.Star {
	if call, ok := e.(*ast.Call); ok && call.Name == "columns" && len(call.Args) == 1 {
		e = call.Args[0]
	}
	star, _ := e.(*ast.Star)
	return star
}
