package sql

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// tableFunctions is the array of a Generate, flattened to the calls of one element of FROM.
type tableFunctions struct {
	// arrays has the rows of each call.
	arrays []logical.Expr
	// outputs has an expression over the Generate's element for each column of the calls.
	outputs []logical.Expr
}

func getCallTraits(e logical.Expr) (traits logical.Traits) {
	if call, ok := e.(*logical.Call); ok {
		traits = *call.Fn.Traits()
	}
	return traits
}

// getTableColumns returns the column names of e if it is a table function that declares them, and otherwise nil.
func getTableColumns(e logical.Expr) []string {
	if template := getCallTraits(e).Template; template != nil {
		return template.TableColumns
	}
	return nil
}

// addArray adds the calls that produce array, whose element is read by the expression element.
func (f *tableFunctions) addArray(array, element logical.Expr) {
	if members, isZip := fn.MatchZip(array); isZip {
		for i, member := range members {
			f.addArray(member, fn.BindFieldAt(element, i))
		}
		return
	}
	f.arrays = append(f.arrays, array)
	if element.Type().Kind != value.Struct {
		f.outputs = append(f.outputs, element)
	}
	for i := range element.Type().Fields() {
		f.outputs = append(f.outputs, fn.BindFieldAt(element, i))
	}
}

// buildTableFunction returns the block of project if its input is a Generate that needs ROWS FROM or JSON_TABLE, and otherwise nil.
// Those have a column for each field of the element, so project must read only the fields.
func (p *printer) buildTableFunction(project *logical.Project) *sqlBlock {
	generate, ok := project.Input.(*logical.Generate)
	if !ok {
		return nil
	}
	var functions tableFunctions
	functions.addArray(generate.Array, generate.Element)
	names := getTableColumns(generate.Array)
	if names == nil && (!p.RecordFunctions || len(functions.arrays) == 1 && generate.Ordinal == nil) {
		return nil
	}
	columns := make([]*logical.Column, len(functions.outputs))
	for i, output := range functions.outputs {
		columns[i] = &logical.Column{Name: "e", DataType: output.Type()}
	}
	var replaceOutputs func(logical.Expr) logical.Expr
	replaceOutputs = func(e logical.Expr) logical.Expr {
		if i := logical.IndexExpr(functions.outputs, e); i >= 0 {
			return columns[i]
		}
		return logical.MapExpr(e, nil, replaceOutputs)
	}
	items := slices.Clone(project.Items)
	for i := range items {
		items[i].Expr = replaceOutputs(items[i].Expr)
	}
	if slices.Contains(logical.CollectColumnRefs(logical.ItemExprs(items)...), generate.Element) {
		return nil
	}
	b, alias := p.buildJoinInput(generate.Input), p.newAlias()
	var source string
	if p.RecordFunctions {
		source, names = p.formatRowsFrom(functions.arrays, len(columns), generate.Ordinal != nil, alias)
	} else {
		source = p.formatExpr(generate.Array) + " AS " + alias
	}
	for i, column := range columns {
		p.columnTexts[column] = columnText{text: alias + "." + p.QuoteName(names[i])}
	}
	if generate.Ordinal != nil {
		p.columnTexts[generate.Ordinal] = columnText{text: "CAST(" + alias + "." + names[len(columns)] + " - 1 AS integer)"}
		columns = append(columns, generate.Ordinal)
	}
	b.from += joinKeywordsByKind[logical.OuterJoinKind(generate.Outer, false)] + source + " ON TRUE"
	b.alias, b.cols = "", slices.Concat(b.cols, columns)
	return p.addProjection(b, items)
}

// formatRowsFrom returns the ROWS FROM of arrays, which have columnCount columns in all, and the names that it gives to its columns.
func (p *printer) formatRowsFrom(arrays []logical.Expr, columnCount int, hasOrdinality bool, alias string) (source string, names []string) {
	calls := joinFormatted(arrays, ", ", func(array logical.Expr) string {
		switch text := p.formatExpr(array); {
		case getTableColumns(array) != nil:
			return text[len(rowsFromPrefix) : len(text)-1]
		case getCallTraits(array).ReturnsSet || fn.IsSeries(array):
			return text
		default:
			return "unnest(" + text + ")"
		}
	})
	if hasOrdinality {
		columnCount++
	}
	for i := range columnCount {
		names = append(names, formatWorkColumnName(i))
	}
	ordinality := formatOptional(hasOrdinality, " WITH ORDINALITY")
	return rowsFromPrefix + calls + ")" + ordinality + " AS " + alias + "(" + strings.Join(names, ", ") + ")", names
}
