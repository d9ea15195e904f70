package sql

import (
	"maps"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
)

// Opener opens a table file. declared holds the columns of the script's CREATE TABLE for it, or nil to infer them.
type Opener func(d *dialect.Dialect, declared []logical.TableColumn) (*logical.Table, error)

// catalogEntry is a table, an unopened table file, or a view.
type catalogEntry struct {
	name  string
	table *logical.Table
	open  Opener
	// fromEarlierScript is true if the current script may redefine the entry.
	fromEarlierScript bool
	// constraints is nil until a statement creates or modifies the table.
	constraints *constraintChecker
	tableState
	// isDeclared is true if a statement created the entry, and hasSchema if that statement or the search path named its schema.
	isDeclared, hasSchema bool
	// unusableReason, if not empty, is the reason that the rows of the table or view are unknown.
	unusableReason string

	// definition and source are set for a view that a script created.
	definition *ast.CreateView
	source     *indexedSource
	// view is the plan of a view. One with a definition is valid only at catalogVersion.
	view           *logical.View
	catalogVersion int
	analyzing      bool
	// searchPath is the search path of the definition. refreshedAt is the catalogVersion of a materialized view's rows.
	searchPath  []string
	refreshedAt int
}

func (e *catalogEntry) isView() bool { return e.definition != nil || e.view != nil }

func (s *Session) findEntry(name string) *catalogEntry { return s.catalog[s.dialect.NameKey(name)] }

func (s *Session) putEntry(entry *catalogEntry) {
	if s.findEntry(entry.name) != nil {
		s.catalogVersion++
	}
	s.catalog[s.dialect.NameKey(entry.name)] = entry
}

// Attach registers a table file under name. open is called when a statement first references it.
func (s *Session) Attach(name string, open Opener) {
	if s.dialect.FoldsNames {
		name = strings.ToLower(name)
	}
	s.putEntry(&catalogEntry{name: name, open: open})
}

// AddTable registers t under t.Name.
func (s *Session) AddTable(t *logical.Table) { s.putEntry(&catalogEntry{name: t.Name, table: t}) }

// AddView registers v under v.Name.
func (s *Session) AddView(v *logical.View) { s.putEntry(&catalogEntry{name: v.Name, view: v}) }

// Tables returns the catalog's tables sorted by name, excluding unopened files.
func (s *Session) Tables() []*logical.Table {
	var tables []*logical.Table
	for _, key := range slices.Sorted(maps.Keys(s.catalog)) {
		if t := s.catalog[key].table; t != nil {
			tables = append(tables, t)
		}
	}
	return tables
}

// resolveRelation returns a plan that reads the table or view with the qualified name.
func (a *analyzer) resolveRelation(pos ast.Pos, name []string, alias string) logical.Plan {
	if a.source.view != nil && a.source.view.Model == nil {
		return a.resolveViewInput(pos, name, alias)
	}
	if entry := a.findObject(ast.NewObjectName(name)); entry != nil {
		if entry.unusableReason != "" {
			a.failf(pos, "cannot read %s: %s", entry.name, entry.unusableReason)
		}
		a.needsPrinting = a.needsPrinting || len(name) > 1 || !a.SameName(entry.name, name[0])
		if entry.isView() {
			return a.newViewRef(a.analyzeView(entry, pos), pos, alias)
		}
		return a.newScan(a.openTable(entry, pos), pos, alias)
	}
	if a.session.Lookup != nil {
		if t := a.lookupEngineTable(pos, name); t != nil {
			return a.readEngineTable(t, pos, alias)
		}
	}
	a.failUnknownTable(pos, name)
	return nil
}

func (a *analyzer) newScan(t *logical.Table, pos ast.Pos, alias string) logical.Plan {
	scan := logical.NewScan(t, alias)
	scan.Position = a.resolvePos(pos)
	return scan
}

func (a *analyzer) newViewRef(view *logical.View, pos ast.Pos, alias string) logical.Plan {
	ref := logical.NewViewRef(view, alias)
	ref.Position = a.resolvePos(pos)
	return ref
}

// openTable returns the table of entry, and opens its file on first use.
func (a *analyzer) openTable(entry *catalogEntry, pos ast.Pos) *logical.Table {
	if entry.table == nil {
		entry.table = a.withPos(pos).unwrap(entry.open(a.Dialect, nil))
		entry.table.Name = entry.name
	}
	return entry.table
}

// getWritableTable returns the entry of a table that the script may modify, with its constraints initialized.
func (a *analyzer) getWritableTable(name ast.ObjectName, pos ast.Pos) *catalogEntry {
	entry := a.findObject(name)
	if entry == nil {
		parts := slices.DeleteFunc([]string{name.Schema, name.Name}, func(part string) bool { return part == "" })
		a.resolveRelation(pos, parts, "") // aborts unless the engine has the table
	}
	if entry == nil || entry.isView() {
		a.failf(pos, "%s is read-only: it is not a table that the script created", name)
	}
	if entry.constraints == nil {
		t := a.openTable(entry, pos)
		entry.constraints, entry.columnRules = a.checkRows(t, pos), make([]columnRule, len(t.Columns))
	}
	return entry
}

// setTable makes t the new version of entry's table, after validating its rows.
func (a *analyzer) setTable(entry *catalogEntry, t *logical.Table, pos ast.Pos) {
	entry.constraints = a.checkRows(t, pos)
	entry.table = t
	a.session.catalogVersion++
}
