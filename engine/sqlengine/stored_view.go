package sqlengine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql"
)

// viewCatalog holds an engine's access to the views and table names in its catalog.
type viewCatalog struct {
	// describeView returns the metadata of t, or nil if t is not a view.
	describeView func(ctx context.Context, e *Engine, t *logical.Table) (*viewMetadata, error)
	// hasPrivileges is true if a user who may read a view may be unable to read its tables.
	hasPrivileges bool
	// listTablesQuery selects the schema and the name of each user table and view. The schema is empty if the name needs none.
	// {home} is the schema to list, if the engine lists only one, as a string, and {quoted home} as an identifier.
	listTablesQuery string
	// relationIDQuery selects the identifier of the table whose name is given as a string. It is empty if there is no search path.
	relationIDQuery string
}

// viewMetadata is a view in the engine's catalog.
type viewMetadata struct {
	logical.StoredView
	// searchPath lists the qualifiers with which the engine resolves an unqualified name in the definition, in order.
	searchPath [][]string
	// catalog, if not empty, is the catalog in which the engine first resolves a two-part name in the definition.
	catalog string
	// version, if not empty, changes only when the view is redefined. The text of its definition may change at other times too.
	version string
}

// The reasons that a view is not expanded, where several engines share them.
const (
	systemViewReason       = "it is a system view"
	hiddenDefinitionReason = "the engine does not show its definition to this user"
	materializedReason     = "it is materialized, so its rows are those of its last refresh"
)

// describeStoredView returns the stored view that the user table t denotes, or nil if t is not a view.
func (e *Engine) describeStoredView(ctx context.Context, t *logical.Table) (*logical.StoredView, error) {
	view, err := e.flavor.describeView(ctx, e, e.resolveTable(t))
	if view == nil || err != nil {
		return nil, err
	}
	view.Name = strings.Join(append(slices.Clip(t.Schema), t.Name), ".")
	switch {
	case view.IsMaterialized:
		view.UncheckedReason = materializedReason
	case view.Definition == "":
		view.UncheckedReason = cmp.Or(view.UncheckedReason, hiddenDefinitionReason)
	}
	view.ResolveTable = func(name []string) (*logical.Table, error) { return e.resolveViewInput(view, name) }
	view.IsCurrent = func(ctx context.Context) bool { return e.isViewCurrent(ctx, t, view) }
	return &view.StoredView, nil
}

// isViewCurrent reports whether view still describes the user table t. If not, it clears the cache of tables.
func (e *Engine) isViewCurrent(ctx context.Context, t *logical.Table, view *viewMetadata) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	current, err := e.flavor.describeView(ctx, e, e.resolveTable(t))
	if err == nil && current != nil && cmp.Or(current.version, current.Definition) == cmp.Or(view.version, view.Definition) {
		return true
	}
	clear(e.userTables)
	return false
}

// resolveViewInput returns the table that name denotes in the definition of view. It looks up only qualified names, which no
// table of the script can shadow.
func (e *Engine) resolveViewInput(view *viewMetadata, name []string) (*logical.Table, error) {
	e.mutex.Lock()
	ctx := e.lookupCtx
	e.mutex.Unlock()
	candidates := [][]string{name}
	if len(name) == 2 && view.catalog != "" {
		candidates = [][]string{{view.catalog, name[0], name[1]}, name}
	}
	if len(name) == 1 {
		candidates = nil
		for _, schema := range view.searchPath {
			candidates = append(candidates, slices.Concat(schema, name))
		}
	}
	for _, candidate := range candidates {
		t, err := e.Table(ctx, candidate)
		if err != nil {
			return nil, err
		}
		if t != nil {
			return t, e.checkReadable(ctx, t)
		}
	}
	return nil, fmt.Errorf("its table %s is not visible to this user", strings.Join(name, "."))
}

// checkReadable returns an error unless the user may read every column of t.
func (e *Engine) checkReadable(ctx context.Context, t *logical.Table) error {
	if !e.flavor.hasPrivileges {
		return nil
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	defer e.endTransaction(ctx) //nolint:errcheck // the privileges have been checked
	_, err := e.readInTransaction(ctx, "SELECT 1 FROM (SELECT * FROM "+sql.FormatTableName(e.dialect, t)+") probe LIMIT 0", nil)
	if err != nil {
		return fmt.Errorf("this user cannot read its table %s: %w", t.Name, err)
	}
	return nil
}

// IsSameRelation implements logical.AliasedSource.
func (s *liveSource) IsSameRelation(other logical.Source) bool {
	o, isLive := other.(*liveSource)
	if !isLive || !s.dialect.SameName(s.table.Name, o.table.Name) {
		return false
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	id := s.getRelationID(s.table)
	return id != "" && s.dialect.SameName(id, s.getRelationID(o.table))
}

// getRelationID returns a string that distinguishes t from the tables of the same name in other schemas, or "" on error.
func (e *Engine) getRelationID(t *logical.Table) string {
	if e.flavor.relationIDQuery != "" {
		id, _ := e.queryScalar(e.lookupCtx, fmt.Sprintf(e.flavor.relationIDQuery, e.dialect.QuoteText(sql.FormatTableName(e.dialect, t))))
		return id
	}
	schema := append([]string{"main"}, e.resolveTable(t).Schema...)
	return schema[len(schema)-1]
}

// ListTables implements engine.TableLister.
func (e *Engine) ListTables(ctx context.Context, qualifier string) (names []string, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := e.endSnapshot(ctx); err != nil {
		return nil, err
	}
	home := cmp.Or(qualifier, e.defaultSchema)
	rows, err := e.queryStrings(ctx, strings.NewReplacer(
		"{home}", e.dialect.QuoteText(home), "{quoted home}", e.dialect.QuoteName(home),
	).Replace(e.flavor.listTablesQuery))
	for _, row := range rows {
		schema, name := row[0], row[1]
		switch {
		case strings.HasPrefix(schema, ScratchPrefix), strings.HasPrefix(name, ScratchPrefix):
		case schema == "" || schema == e.defaultSchema:
			names = append(names, name)
		default:
			names = append(names, schema+"."+name)
		}
	}
	return names, err
}
