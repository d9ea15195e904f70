package sql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

// expansionKey identifies a view of the engine under one set of settings.
type expansionKey struct {
	table   *logical.Table
	dialect *dialect.Dialect
}

// expansion holds the plan of a stored view, or else the table that is scanned in its place. Both are nil during analysis.
type expansion struct {
	view      *logical.View
	unchecked *logical.Table
}

// readEngineTable returns a plan that reads the engine's table t. A view is expanded from its definition if possible.
func (a *analyzer) readEngineTable(t *logical.Table, pos ast.Pos, alias string) logical.Plan {
	if t.View == nil || t.View.UncheckedReason != "" {
		return a.newScan(t, pos, alias)
	}
	if a.session.expansions == nil {
		a.session.expansions = map[expansionKey]*expansion{}
	}
	key := expansionKey{t, a.Dialect}
	result := a.session.expansions[key]
	if result == nil {
		result = &expansion{}
		a.session.expansions[key] = result
		if err := abort.Try(func() { result.view = a.expandStoredView(t) }); err != nil {
			result.unchecked = t.WithUncheckedReason(formatExpansionError(err))
		}
	}
	switch {
	case result.unchecked != nil:
		return a.newScan(result.unchecked, pos, alias)
	case result.view == nil:
		a.failf(pos, "view %s has a circular definition", t.View.Name)
	}
	return a.newViewRef(result.view, pos, alias)
}

// formatExpansionError returns the cause of err on one line.
func formatExpansionError(err error) string {
	if located, ok := errors.AsType[*Error](err); ok {
		return fmt.Sprintf("%v (line %d of its definition)", located.Cause, located.Line)
	}
	return err.Error()
}

// expandStoredView analyzes the definition of the stored view t. No CTE or table of the script is in its scope.
func (a *analyzer) expandStoredView(t *logical.Table) *logical.View {
	stored := t.View
	if stored.Semantics != nil && !stored.Semantics.HasSameSemantics(a.Dialect) {
		abort.Throw(errors.New("it runs under the settings that it was created with, which differ from the session's"))
	}
	inner := a.session.newAnalyzer(&indexedSource{Source: Source{File: stored.Name, Text: stored.Definition}, view: stored})
	statement, _, err := parser.NewReader(stored.Definition).Next(cmp.Or(stored.Syntax, a.Dialect))
	inner.checkError(0, err)
	query, _ := statement.(*ast.Query)
	hasColumnList := false
	if create, ok := statement.(*ast.CreateView); ok {
		query, hasColumnList = create.Query, create.Columns != nil
	}
	if query == nil {
		abort.Throw(errors.New("its definition is not a query"))
	}
	plan := inner.analyzeNestedQuery(query, nil)
	if err := a.checkViewColumns(t, plan.Columns(), hasColumnList); err != nil {
		abort.Throw(err)
	}
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	inner.renameColumns(plan, 0, t.Name, names)
	return &logical.View{Name: t.Name, Plan: plan, Stored: t, Definition: inner.resolvePos(0)}
}

// checkViewColumns returns an error unless the analyzed columns match the catalog's columns of the view t. They differ if a
// table was altered after the view was created, or if the engine did not print the definition faithfully.
func (a *analyzer) checkViewColumns(t *logical.Table, analyzed []*logical.Column, hasColumnList bool) error {
	if len(analyzed) != len(t.Columns) {
		return fmt.Errorf("its definition has %d columns, but the catalog lists %d", len(analyzed), len(t.Columns))
	}
	for i, column := range analyzed {
		stored := t.Columns[i]
		hasName := func(c logical.TableColumn) bool { return a.SameName(c.Name, column.Name) }
		if !hasColumnList && !hasName(stored) && slices.ContainsFunc(t.Columns, hasName) && !a.DynamicTyping {
			return fmt.Errorf("column %d is %s in its definition, but %s in the catalog", i+1, column.Name, stored.Name)
		}
		if !a.DynamicTyping && stored.UnsupportedReason == "" && !isCompatibleViewType(column.DataType, stored.Type) {
			return fmt.Errorf("column %s has type %s in its definition, but %s in the catalog", stored.Name, column.DataType, stored.Declared)
		}
	}
	return nil
}

// isCompatibleViewType reports whether a column that the catalog lists with the type stored can hold the values of the type
// analyzed unchanged. The catalog's numeric types are often not those that planlab computes with.
func isCompatibleViewType(analyzed, stored value.Type) bool {
	if analyzed.Kind.IsNumber() && stored.Kind.IsNumber() {
		return analyzed.Kind == value.Float || stored.Kind != value.Float
	}
	if stored.Class() == value.Opaque {
		return analyzed.Kind != value.Float // MySQL rounds to DOUBLE(M, D) only if it materializes the view
	}
	return analyzed.Kind == stored.Kind || analyzed.Kind == value.Null || analyzed.Class() == value.Opaque
}

// resolveViewInput returns a plan that reads the table or view that name denotes in the definition of a stored view.
func (a *analyzer) resolveViewInput(pos ast.Pos, name []string, alias string) logical.Plan {
	return a.readEngineTable(a.withPos(pos).unwrap(a.source.view.ResolveTable(name)), pos, alias)
}
