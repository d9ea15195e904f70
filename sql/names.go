package sql

import (
	"iter"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// The catalog has one namespace. An object in the default schema has its own name there, and any other has its schema as a prefix.

// formatCatalogName returns the name that the object name of schema has in the catalog.
func (a *analyzer) formatCatalogName(schema, name string) string {
	rules := a.StatementRules()
	isSchema := func(other string) bool { return a.SameName(schema, other) }
	if schema == "" || isSchema(a.session.defaultSchema) || slices.ContainsFunc(rules.DefaultSchemas, isSchema) {
		return name
	}
	return schema + rules.SchemaSeparator + name
}

// qualifyNewName returns name with the schema in which an object of that name is created.
func (a *analyzer) qualifyNewName(name ast.ObjectName) ast.ObjectName {
	if name.Schema == "" && len(a.session.searchPath) > 0 {
		name.Schema = a.session.searchPath[0]
	}
	return name
}

// formatNewName returns the catalog name of a new object.
func (a *analyzer) formatNewName(name ast.ObjectName) string {
	name = a.qualifyNewName(name)
	return a.formatCatalogName(name.Schema, name.Name)
}

// listCandidateNames yields the catalog names that name may denote, in the order of the search path.
func (a *analyzer) listCandidateNames(name ast.ObjectName) iter.Seq[string] {
	return func(yield func(string) bool) {
		if name.Schema == "" {
			for _, schema := range a.session.searchPath {
				if !yield(a.formatCatalogName(schema, name.Name)) {
					return
				}
			}
		}
		yield(a.formatCatalogName(name.Schema, name.Name))
	}
}

// findObject returns the table or view of the script that name denotes, or nil.
// For a qualified name, an engine's table has priority over one that the script created without a schema.
func (a *analyzer) findObject(name ast.ObjectName) *catalogEntry {
	for candidate := range a.listCandidateNames(name) {
		entry := a.session.findEntry(candidate)
		if entry != nil && (name.Schema == "" || entry.hasSchema || entry.isDeclared && !a.hasEngineTable(name)) {
			return entry
		}
	}
	return nil
}

// hasEngineTable reports whether the engine has a table with the qualified name.
func (a *analyzer) hasEngineTable(name ast.ObjectName) bool {
	return a.session.Lookup != nil && a.withPos(0).unwrap(a.session.Lookup([]string{name.Schema, name.Name})) != nil
}

// lookupEngineTable returns the engine's table that name denotes under the search path, or nil.
func (a *analyzer) lookupEngineTable(pos ast.Pos, name []string) *logical.Table {
	if len(name) > 1 || len(a.session.searchPath) == 0 {
		return a.withPos(pos).unwrap(a.session.Lookup(name))
	}
	for _, schema := range a.session.searchPath {
		if t := a.withPos(pos).unwrap(a.session.Lookup([]string{schema, name[0]})); t != nil {
			a.needsPrinting = true
			return t
		}
	}
	return nil
}

func (a *analyzer) setSearchPath(stmt *ast.SetSearchPath) {
	s := a.session
	if len(a.StatementRules().DefaultSchemas) == 0 && s.defaultSchema == "" && len(s.catalog) == 0 {
		s.defaultSchema = stmt.Schemas[0]
	}
	s.searchPath = stmt.Schemas
}

// findReferencingTables yields each foreign key that references the table of parent, with the entry of its own table.
func (a *analyzer) findReferencingTables(parent *catalogEntry) iter.Seq2[*catalogEntry, logical.ForeignKey] {
	return func(yield func(*catalogEntry, logical.ForeignKey) bool) {
		for _, entry := range a.session.catalog {
			if entry.table == nil {
				continue
			}
			for _, key := range entry.table.ForeignKeys {
				if a.SameName(key.Table, parent.name) && !yield(entry, key) {
					return
				}
			}
		}
	}
}
