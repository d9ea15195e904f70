package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

// rowsFromPrefix begins the template of a function that has a column definition list.
const rowsFromPrefix = "ROWS FROM ("

// analyzeRowsFrom is analyzeGenerator for t and the functions of t.Zipped, which advance together.
func (a *analyzer) analyzeRowsFrom(t *ast.TableFunction, s *scope) (*logical.Generate, []logical.Item) {
	if t.Zipped == nil {
		return a.analyzeDeclaredGenerator(t, s)
	}
	var arrays []logical.Expr
	var elements []*logical.Column
	var items []logical.Item
	for _, function := range slices.Concat([]*ast.TableFunction{t}, t.Zipped) {
		generate, outputs := a.analyzeDeclaredGenerator(function, s)
		arrays, elements, items = append(arrays, generate.Array), append(elements, generate.Element), append(items, outputs...)
	}
	array, fields := fn.BindZip(arrays), logical.Substitution{}
	zipped := &logical.Column{Name: "elements", DataType: array.Type().ItemType(0)}
	for i, element := range elements {
		fields[element] = fn.BindFieldAt(zipped, i)
	}
	for i, item := range items {
		items[i] = logical.NewItem(item.Col.Name, fields.Apply(item.Expr))
	}
	return &logical.Generate{Array: array, Element: zipped, Position: a.resolvePos(t.Pos)}, items
}

// analyzeDeclaredGenerator is analyzeGenerator for t.Call. The engine evaluates a function whose columns the query declares.
func (a *analyzer) analyzeDeclaredGenerator(t *ast.TableFunction, s *scope) (*logical.Generate, []logical.Item) {
	if t.Declaration == nil {
		return a.analyzeGenerator(t.Call, s)
	}
	if !a.canDelegate() {
		a.failf(t.Pos, "the table function %s requires an attached engine", t.Call.Name)
	}
	call := a.getWrittenSyntax(t.Call, a.analyzeExprs(t.Call.Args, s))
	if a.RecordFunctions {
		call.fragments[0] = rowsFromPrefix + call.fragments[0]
		call.fragments[len(call.args)] += " AS " + t.Declaration.SQL + ")"
	} else {
		call.fragments[len(call.args)] = ", " + t.Declaration.SQL + ")"
	}
	call.tableColumns = t.Declaration.Names
	generate := a.newDelegatedGenerate(t.Call, a.mustDescribeCall(t.Pos, call, nil))
	items := make([]logical.Item, len(call.tableColumns))
	for i, name := range call.tableColumns {
		items[i] = logical.NewItem(name, fn.BindFieldAt(generate.Element, i))
	}
	return generate, items
}
