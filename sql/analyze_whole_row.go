package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// resolveWholeRow returns the struct of the columns of table, or nil if no scope has that table.
func (a *analyzer) resolveWholeRow(pos ast.Pos, table string, innermost *scope) logical.Expr {
	for s := innermost; s != nil; s = s.parent {
		var names []string
		var columns []logical.Expr
		var last binding
		for _, b := range s.bindings {
			if a.SameName(b.table, table) {
				names, columns, last = append(names, b.name), append(columns, b.column), b
			}
		}
		if columns == nil {
			continue
		}
		if last.isFunctionResult && len(columns) == 1 && a.TableAliasNamesColumn {
			return last.column
		}
		row := fn.BindStruct(names, columns)
		if !last.isNullExtended {
			return row
		}
		if last.presence == nil {
			a.failf(pos, "a whole-row reference to %s, on the nullable side of an outer join, is not supported in this clause", table)
		}
		return &logical.Case{
			When: []logical.Expr{last.presence}, Then: []logical.Expr{row}, Else: logical.NullLiteral(row.Type()), DataType: row.Type(),
		}
	}
	return nil
}

// markRowPresence prepares input, to which an outer join adds NULL rows, for whole-row references. It updates bindings in place,
// and adds a column to input only if the query block may have such a reference.
func (f *fromAnalyzer) markRowPresence(input logical.Plan, bindings []binding) logical.Plan {
	if !f.WholeRowsAreNullable {
		return input
	}
	item, isUsed := logical.NewItem("is_present", &logical.Literal{Value: value.NewBool(true), DataType: value.BoolType}), false
	for i := range bindings {
		b := &bindings[i]
		if !b.isNullExtended && f.listRowNames()[f.NameKey(b.table)] {
			b.presence, isUsed = item.Col, true
		}
		b.isNullExtended = true
	}
	if !isUsed {
		return input
	}
	return &logical.Project{Input: input, Items: append(logical.PassThroughItems(input.Columns()), item)}
}

// listRowNames returns the set of names in the query block that may denote a whole row.
func (f *fromAnalyzer) listRowNames() map[string]bool {
	if f.rowNames != nil {
		return f.rowNames
	}
	f.rowNames = map[string]bool{}
	for node := range ast.Walk(f.tree) {
		switch node := node.(type) {
		case *ast.Name:
			if len(node.Parts) == 1 {
				f.rowNames[f.NameKey(node.Parts[0])] = true
			}
		case *ast.Call:
			for _, arg := range node.Args {
				if star, ok := arg.(*ast.Star); ok && len(star.Qualifier) > 0 {
					f.rowNames[f.NameKey(star.Qualifier[len(star.Qualifier)-1])] = true
				}
			}
		}
	}
	return f.rowNames
}

// analyzeStarArgument returns the arguments for table.* in the call e: the table's columns in ROW, and otherwise its whole row.
func (a *analyzer) analyzeStarArgument(e *ast.Call, star *ast.Star, s *scope) []logical.Expr {
	table := star.Qualifier[len(star.Qualifier)-1]
	if e.Name == "row" {
		return logical.ItemExprs(a.expandStar(star, s))
	}
	row := a.resolveWholeRow(star.Pos, table, s)
	if row == nil {
		a.failf(star.Pos, "unknown table %s", table)
	}
	return []logical.Expr{row}
}

// bindRowNullTest returns the predicate that all of fields are NULL, or that none is if negated is true.
func bindRowNullTest(fields []logical.Expr, negated bool) logical.Expr {
	tests := slices.Clone(fields)
	for i, field := range tests {
		tests[i] = negateIf(negated, &logical.IsNull{Arg: field})
	}
	return logical.And(tests...)
}

// analyzeNullTest analyzes IS [NOT] NULL in a dialect that applies it to each field of a row.
func (a *analyzer) analyzeNullTest(e *ast.Is, s *scope) logical.Expr {
	if items, isRow := getRowItems(e.Operand); isRow {
		return bindRowNullTest(a.analyzeExprs(items, s), e.Negated)
	}
	operand := a.analyzeExpr(e.Operand, s)
	if operand.Type().Kind != value.Struct {
		return negateIf(e.Negated, &logical.IsNull{Arg: operand})
	}
	fields := make([]logical.Expr, len(operand.Type().Fields()))
	for i := range fields {
		fields[i] = fn.BindFieldAt(a.reuseExpr(operand), i)
	}
	return bindRowNullTest(fields, e.Negated)
}
