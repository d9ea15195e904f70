package logical

import (
	"context"

	"github.com/planlab/planlab/logical/dialect"
)

// StoredView is a definition outside the script: a view in the engine's catalog, or a project's model.
type StoredView struct {
	// Name is the view's name as the query spells it, for reports.
	Name string
	// Definition is the view's query or its CREATE VIEW statement. It is empty if the user may not read it.
	Definition string
	// Model is not nil if Definition is the generated SQL of a model. Only Name and Definition are then set.
	Model *Model
	// Syntax, if not nil, is the dialect in which Definition is parsed, regardless of the session's settings.
	Syntax *dialect.Dialect
	// Semantics, if not nil, is the dialect with the settings that the engine stored with the view.
	Semantics *dialect.Dialect
	// ResolveTable returns the table or view that a name in Definition denotes, with its Schema set.
	ResolveTable func(name []string) (*Table, error)
	// IsCurrent reports whether the engine's catalog still has Definition.
	IsCurrent func(context.Context) bool
	// IsMaterialized is true if the engine stores the view's rows.
	IsMaterialized bool
	// UncheckedReason, if not empty, is the reason that the view is read like a table and not expanded.
	UncheckedReason string
}

// WithUncheckedReason returns a copy of the stored view t that is not expanded, for the given reason.
func (t *Table) WithUncheckedReason(reason string) *Table {
	table, view := *t, *t.View
	table.View, view.UncheckedReason = &view, reason
	return &table
}

// AliasedSource is the Source of a table in the engine that a query and a view may name differently.
type AliasedSource interface {
	// IsSameRelation reports whether other is the Source of the same table.
	IsSameRelation(other Source) bool
}

// IsSameRelation reports whether t and other are one table, possibly under two spellings of its name.
func (t *Table) IsSameRelation(other *Table) bool {
	source, isAliased := t.Source.(AliasedSource)
	return t == other || isAliased && t.Only == other.Only && source.IsSameRelation(other.Source)
}
