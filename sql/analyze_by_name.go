package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// alignColumnsByName projects each of inputs onto the column names of all of them, with NULL for a column that it lacks.
func (a *analyzer) alignColumnsByName(pos ast.Pos, inputs []logical.Plan) []logical.Plan {
	var names []string
	columnsByName := make([]map[string]*logical.Column, len(inputs))
	for i, input := range inputs {
		columnsByName[i] = map[string]*logical.Column{}
		for _, column := range input.Columns() {
			key := a.NameKey(column.Name)
			if columnsByName[i][key] != nil {
				a.rejectf(pos, "an input of UNION BY NAME has two columns named %s", column.Name)
			}
			if !slices.ContainsFunc(columnsByName[:i], func(earlier map[string]*logical.Column) bool { return earlier[key] != nil }) {
				names = append(names, column.Name)
			}
			columnsByName[i][key] = column
		}
	}
	aligned := make([]logical.Plan, len(inputs))
	for i, input := range inputs {
		project := &logical.Project{Input: input}
		for _, name := range names {
			item := logical.NewItem(name, logical.NullLiteral(value.NullType))
			if column := columnsByName[i][a.NameKey(name)]; column != nil {
				item = logical.NewItem(name, column)
			}
			project.Items = append(project.Items, item)
		}
		aligned[i] = project
	}
	return aligned
}

// applyStarModifiers applies the REPLACE and RENAME clauses of star to its items, in place.
func (a *analyzer) applyStarModifiers(star *ast.Star, items []logical.Item, s *scope) {
	for _, rename := range star.Rename {
		column := a.analyzeExpr(rename.Expr, s)
		index := slices.IndexFunc(items, func(item logical.Item) bool { return item.Expr == column })
		if index < 0 {
			a.failf(rename.Expr.Position(), "cannot rename %s: it is not a column of *", logical.ExprString(column))
		}
		items[index].Col.Name = rename.Aliases[0]
	}
	for _, replacement := range star.Replace {
		name := replacement.Aliases[0]
		hasName := func(item logical.Item) bool { return a.SameName(item.Col.Name, name) }
		index := slices.IndexFunc(items, hasName)
		if index < 0 || slices.ContainsFunc(items[index+1:], hasName) {
			a.failf(replacement.Expr.Position(), "cannot replace %s: * must have exactly 1 column of that name", name)
		}
		items[index] = logical.NewItem(name, a.analyzeExpr(replacement.Expr, s))
	}
}
