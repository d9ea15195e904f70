package sql

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// binding associates a qualified name with a column.
type binding struct {
	table, name string
	column      *logical.Column
	// qualifiedOnly is true for an input column of USING, which an unqualified name does not match.
	qualifiedOnly bool
	// isHidden is true for a column that * omits.
	isHidden bool
	// isFunctionResult is true for the first column of a table function.
	isFunctionResult bool
	// isNullExtended is true below an outer join that may add NULL rows for table. presence, if not nil, is NULL in only those rows.
	isNullExtended bool
	presence       *logical.Column
}

func (b *binding) formatName() string { return strings.TrimPrefix(b.table+"."+b.name, ".") }

func bindColumns(table string, columns []*logical.Column) []binding {
	bindings := make([]binding, len(columns))
	for i, column := range columns {
		bindings[i] = binding{table: table, name: column.Name, column: column}
	}
	return bindings
}

// aliasPrecedence ranks select-list aliases against input columns in the current clause.
type aliasPrecedence uint8

const (
	noAliases aliasPrecedence = iota
	afterColumns
	// afterGroupKeys prefers an alias to any column that is not a grouping key.
	afterGroupKeys
	beforeColumns
)

// scope holds the names that are visible to an expression.
type scope struct {
	parent   *scope
	bindings []binding

	aliases         []logical.Item
	aliasPrecedence aliasPrecedence
	// rowLevelClause is the name of the current clause if it prohibits aggregates, and otherwise empty.
	rowLevelClause string
	// block collects aggregate, window and generator calls. It is nil unless the scope is a query block's.
	block *queryBlock
	// isLambda is true for the scope of a lambda's parameters.
	isLambda bool
	// expansion is set while a select item is analyzed.
	expansion *columnExpansion
}

func (s *scope) hasColumn(column *logical.Column) bool {
	return slices.ContainsFunc(s.bindings, func(b binding) bool { return b.column == column })
}

// findColumn returns the column that table.name matches in s, or nil. table is empty for an unqualified name.
func (a *analyzer) findColumn(s *scope, pos ast.Pos, table, name string) logical.Expr {
	var match *binding
	for i := range s.bindings {
		b := &s.bindings[i]
		if !a.SameName(b.name, name) || table == "" && b.qualifiedOnly || table != "" && !a.SameName(b.table, table) {
			continue
		}
		if match != nil && match.column != b.column {
			a.rejectf(pos, "column %s is ambiguous: it matches %s and %s", name, match.formatName(), b.formatName())
		}
		match = b
	}
	if match == nil {
		return nil
	}
	return match.column
}

func (a *analyzer) findAlias(s *scope, name string) logical.Expr {
	for _, item := range s.aliases {
		if a.SameName(item.Col.Name, name) {
			return a.reuseExpr(item.Expr)
		}
	}
	return nil
}

// resolveUnqualifiedName returns the column or alias that name matches in s, or nil.
func (a *analyzer) resolveUnqualifiedName(s *scope, pos ast.Pos, name string) logical.Expr {
	if s.aliasPrecedence == afterGroupKeys {
		for _, b := range s.bindings { // a grouping key also disambiguates a name that two tables have
			if a.SameName(b.name, name) && slices.Contains(s.block.keys, logical.Expr(b.column)) {
				return b.column
			}
		}
	}
	if s.aliasPrecedence > afterColumns {
		if e := a.findAlias(s, name); e != nil {
			return e
		}
	}
	if e := a.findColumn(s, pos, "", name); e != nil || s.aliasPrecedence == noAliases {
		return e
	}
	return a.findAlias(s, name)
}

// analyzeWithAliases analyzes e in ORDER BY or HAVING, where a name may match both an alias and an input column.
func (a *analyzer) analyzeWithAliases(e ast.Expr, s *scope) (result logical.Expr) {
	if !a.RetriesNameResolution {
		return a.analyzeExpr(e, s)
	}
	err := abort.Try(func() { result = a.analyzeExpr(e, s) })
	if err == nil || abort.IsInternal(err) || a.isRetrying {
		abort.ThrowIfError(err)
		return result
	}
	a.isRetrying = true // nested retries would take exponential time
	defer func() { a.isRetrying = false }()
	if s.aliasPrecedence == beforeColumns {
		s.aliasPrecedence = afterColumns
	} else {
		s.aliasPrecedence = beforeColumns
	}
	if abort.Try(func() { result = a.analyzeExpr(e, s) }) != nil {
		abort.Throw(err)
	}
	return result
}

// resolveName resolves a dotted name: an optional catalog, schema and table, a column, and any struct fields.
func (a *analyzer) resolveName(e *ast.Name, innermost *scope) logical.Expr {
	const maxColumnParts = 4
	for s := innermost; s != nil; s = s.parent {
		maxPartCount := min(len(e.Parts), maxColumnParts)
		if maxPartCount > 2 && a.startsWithNestedColumn(e, s) {
			maxPartCount = 2
		}
		for partCount := maxPartCount; partCount >= 1; partCount-- {
			var result logical.Expr
			if partCount == 1 {
				result = a.resolveUnqualifiedName(s, e.Pos, e.Parts[0])
			} else {
				result = a.findColumn(s, e.Pos, e.Parts[partCount-2], e.Parts[partCount-1])
			}
			if result == nil {
				continue
			}
			for _, field := range e.Parts[partCount:] {
				result = a.withPos(e.Pos).unwrap(fn.BindField(a.Dialect, result, field))
			}
			return result
		}
	}
	if len(e.Parts) == 1 && a.WholeRows {
		if row := a.resolveWholeRow(e.Pos, e.Parts[0], innermost); row != nil {
			return row
		}
	}
	a.failUnknownColumn(e, innermost)
	return nil
}

// startsWithNestedColumn reports whether the first two parts of e are a table in s and its column of a nested type.
func (a *analyzer) startsWithNestedColumn(e *ast.Name, s *scope) bool {
	column := a.findColumn(s, e.Pos, e.Parts[0], e.Parts[1])
	return column != nil && column.Type().IsNested()
}

// expandStar returns the columns of * or table.*, or the fields of struct.*, without those in e.Except.
func (a *analyzer) expandStar(e *ast.Star, s *scope) []logical.Item {
	var items []logical.Item
	if len(e.Qualifier) > 0 {
		items = a.expandQualifiedStar(e, s)
	} else {
		for _, b := range s.bindings {
			if !b.qualifiedOnly && !b.isHidden {
				items = append(items, logical.NewItem(b.name, b.column))
			}
		}
	}
	for _, name := range e.Except {
		excluded, previousCount := a.analyzeExpr(name, s), len(items)
		items = slices.DeleteFunc(items, func(item logical.Item) bool { return item.Expr == excluded })
		if len(items) == previousCount {
			a.failf(name.Position(), "cannot exclude %s: it is not a column of *", logical.ExprString(excluded))
		}
	}
	a.applyStarModifiers(e, items, s)
	return items
}

// expandFieldStar returns the fields of (expression).*.
func (a *analyzer) expandFieldStar(e *ast.FieldAccess, s *scope) (items []logical.Item) {
	row := a.analyzeExpr(e.Operand, s)
	if row.Type().Kind != value.Struct {
		a.failf(e.Pos, ".* requires a row with known fields, got type %s", row.Type())
	}
	for i, field := range row.Type().Fields() {
		items = append(items, logical.NewItem(field.Name, fn.BindFieldAt(a.reuseExpr(row), i)))
	}
	return items
}

func (a *analyzer) expandQualifiedStar(e *ast.Star, innermost *scope) []logical.Item {
	var items []logical.Item
	for s := innermost; s != nil; s = s.parent {
		for _, b := range s.bindings {
			if a.SameName(b.table, e.Qualifier[len(e.Qualifier)-1]) && !b.isHidden {
				items = append(items, logical.NewItem(b.name, b.column))
			}
		}
		if items != nil {
			return items
		}
	}
	structValue := a.resolveName(&ast.Name{Pos: e.Pos, Parts: e.Qualifier}, innermost)
	for _, field := range structValue.Type().Fields() {
		items = append(items, logical.NewItem(field.Name, a.withPos(e.Pos).unwrap(fn.BindField(a.Dialect, structValue, field.Name))))
	}
	if items == nil {
		a.failf(e.Pos, "%s is neither a table nor a struct", strings.Join(e.Qualifier, "."))
	}
	return items
}
