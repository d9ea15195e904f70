package sql

import (
	"cmp"
	"iter"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// This file handles the columns of a script whose type only the attached engine knows. The engine converts their values.

// resolveEngineType returns column with the type that the engine gives to typeName. ok is false if the engine rejects that
// name. A dump's columns stay unsupported, since most are never read and their types are those of another database.
func (a *analyzer) resolveEngineType(column ast.ColumnDefinition, typeName *ast.Type) (definition logical.TableColumn, ok bool) {
	if !a.canDelegate() || !a.StatementRules().StoresOpaqueTypes || a.source.isDump || column.Collation != "" {
		return definition, false
	}
	declared := a.formatTypeName(typeName)
	described, err := a.describeCall(newCastSyntax(declared, logical.NullLiteral(value.NullType)))
	if err != nil || described.ResultType.ContainsKind(value.Struct) {
		return definition, false
	}
	if !isOpaque(described.ResultType) { // a domain becomes its base type, so that no CHECK of the user's runs
		declared = a.TypeName(described.ResultType)
	}
	if described.ResultType.ContainsKind(value.Keyed) {
		a.session.engineTypes = append(a.session.engineTypes, described.ResultType)
	}
	return logical.TableColumn{Name: column.Name, Type: described.ResultType, Declared: declared}, true
}

// hasEngineType reports whether t has a column of a type that the engine has resolved. The statements of a history run without
// the user's schemas, where such a type and its operators are not visible.
func (a *analyzer) hasEngineType(t *logical.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c logical.TableColumn) bool {
		return isOpaque(c.Type) || slices.ContainsFunc(a.session.engineTypes, c.Type.Equal)
	})
}

func isOpaque(t value.Type) bool {
	return t.ContainsCustom(func(custom *value.CustomType) bool { return custom.Class == value.Opaque })
}

func newCastSyntax(typeText string, operand logical.Expr) callSyntax {
	return callSyntax{name: "cast to " + typeText, fragments: []string{"CAST(", " AS " + typeText + ")"}, args: []logical.Expr{operand}}
}

// isConvertedByEngine reports whether only the engine can convert a value of type from for column.
func (a *analyzer) isConvertedByEngine(from value.Type, column logical.TableColumn) bool {
	return column.Type.Kind >= value.Keyed && a.canDelegate() && isOpaque(column.Type) && from.Kind != value.Null
}

// openConversion returns the engine's cast from the type from to that of column, in round.
func (a *analyzer) openConversion(round *logical.Round, from value.Type, column logical.TableColumn) logical.MemoizedCall {
	syntax := newCastSyntax(cmp.Or(column.Declared, a.TypeName(column.Type)), nil)
	template := &logical.CallTemplate{Name: syntax.name, Fragments: syntax.fragments, ArgTypes: []value.Type{from}}
	return round.OpenCall(fn.NewDelegatedCall(logical.Traits{Template: template}, column.Type, nil).Fn, column.Type, false)
}

func (a *analyzer) convertOnEngine(v value.Value, from value.Type, column logical.TableColumn) (value.Value, error) {
	result := a.openConversion(a.newEnv().Round, from, column).Evaluate(value.Row{v})
	return result.Value, result.Err
}

// prefetchConversions has the engine convert values, of type from, for column in one batch, if it is the one to convert them.
func (a *analyzer) prefetchConversions(pos ast.Pos, from value.Type, column logical.TableColumn, values iter.Seq[value.Value]) {
	if !a.isConvertedByEngine(from, column) {
		return
	}
	round := a.newEnv().Round
	round.DeferMisses()
	conversion := a.openConversion(round, from, column)
	for v := range values {
		conversion.Evaluate(value.Row{v})
	}
	a.withPos(pos).unwrap(round.ResolveMisses())
}

func iterateColumn(rows []value.Row, ordinal int) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		for _, row := range rows {
			if !yield(row[ordinal]) {
				return
			}
		}
	}
}

// iterateTextLiterals yields the string literals that rows have at index.
func (a *analyzer) iterateTextLiterals(rows []*ast.Row, index int) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		for _, row := range rows {
			if index >= len(row.Items) {
				continue
			}
			if _, isLiteral := row.Items[index].(*ast.Literal); !isLiteral {
				continue
			}
			if v, _ := logical.LiteralValue(a.analyzeExpr(row.Items[index], &scope{})); v.Kind() == value.Text && !yield(v) {
				return
			}
		}
	}
}
