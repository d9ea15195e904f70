package sql

import (
	"errors"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

func (a *analyzer) createView(stmt *ast.CreateView) {
	if stmt.Query == nil && stmt.Err == nil {
		a.refreshView(stmt)
		return
	}
	if !a.shouldCreate(&stmt.CreateHeader) {
		return
	}
	name := a.qualifyNewName(stmt.ObjectName())
	a.session.catalogVersion++
	entry := &catalogEntry{
		name: a.formatNewName(name), definition: stmt, source: a.source, isDeclared: true, hasSchema: name.Schema != "",
		searchPath: a.session.searchPath, refreshedAt: a.session.catalogVersion,
	}
	if stmt.Err != nil && !a.source.isDump && IsMalformed(a.Dialect, stmt.QueryText) {
		a.checkError(stmt.Pos, stmt.Err)
	}
	previous := a.session.findEntry(entry.name)
	a.session.putEntry(entry)
	if a.source.isDump {
		return
	}
	// A view that is only unsupported is an error when a query uses it.
	err := abort.Try(func() { a.analyzeView(entry, stmt.Pos) })
	if isInvalidError(err) || abort.IsInternal(err) || errors.Is(err, errCircularView) {
		a.removeEntry(entry)
		if previous != nil {
			a.session.putEntry(previous)
		}
		abort.Throw(err)
	}
}

var errCircularView = errors.New("has a circular definition")

// refreshView executes CACHE TABLE or REFRESH MATERIALIZED VIEW on an existing relation.
func (a *analyzer) refreshView(stmt *ast.CreateView) {
	entry := a.findObject(stmt.ObjectName())
	if stmt.Materialized {
		if entry == nil || entry.definition == nil {
			a.failf(stmt.Pos, "%s is read-only: it is not a view that the script created", stmt.ObjectName())
		}
		a.session.catalogVersion++
		entry.refreshedAt = a.session.catalogVersion
		return
	}
	a.resolveRelation(stmt.Pos, slices.DeleteFunc([]string{stmt.Schema, stmt.Name}, func(part string) bool { return part == "" }), "")
	if entry != nil && entry.definition != nil { // a table has no lineage to truncate
		cached := *entry.definition
		cached.Cached = true
		entry.definition = &cached
		a.session.catalogVersion++
	}
}

// checkViewIsCurrent aborts if a table of the materialized view of entry has changed since the view was refreshed.
func (a *analyzer) checkViewIsCurrent(entry *catalogEntry, plan logical.Plan, pos ast.Pos) {
	for _, t := range logical.CollectTables(plan) {
		if input := a.session.findEntry(t.Name); input != nil && input.rowsChangedAt >= entry.refreshedAt {
			a.failf(pos, "table %s has changed since the materialized view %s was refreshed, which is not supported", t.Name, entry.name)
		}
	}
}

// analyzeView returns the view of entry, analyzed against the current catalog version.
func (a *analyzer) analyzeView(entry *catalogEntry, pos ast.Pos) *logical.View {
	definition := entry.definition
	if definition == nil {
		return entry.view
	}
	a.checkError(pos, entry.source.wrapError(definition.Pos, definition.Err))
	if entry.view != nil && entry.catalogVersion == a.session.catalogVersion {
		a.needsPrinting = a.needsPrinting || entry.view.Query == ""
		return entry.view
	}
	if entry.analyzing {
		a.failf(pos, "view %s %w", entry.name, errCircularView)
	}
	searchPath := a.session.searchPath
	entry.analyzing, a.session.searchPath = true, entry.searchPath
	defer func() { entry.analyzing, a.session.searchPath = false, searchPath }()
	inner := a.session.newAnalyzer(entry.source)
	plan := inner.analyzeNestedQuery(definition.Query, nil)
	inner.renameColumns(plan, definition.Pos, entry.name, definition.Columns)
	entry.view = &logical.View{
		Name: entry.name, Plan: plan, Cached: definition.Cached, ColumnNames: definition.Columns,
		Query: a.replaceFileReferences(definition.Query, definition.QueryText), Definition: inner.resolvePos(definition.Pos),
	}
	if inner.needsPrinting || entry.source.isDump {
		entry.view.Query, a.needsPrinting = "", true
	}
	if definition.Materialized {
		a.checkViewIsCurrent(entry, plan, pos)
	}
	entry.catalogVersion = a.session.catalogVersion
	return entry.view
}
