package sql

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// domain holds the constraints of a domain. Its type is in the dialect's definitions.
type domain struct {
	notNull      bool
	defaultValue *columnDefault
	checks       []ast.Check
	source       *indexedSource
	// isAltered is true if ALTER DOMAIN has added a constraint, which is not modelled.
	isAltered bool
}

func (a *analyzer) findDomain(t *ast.Type) *domain {
	if t == nil {
		return nil
	}
	return a.session.domains[t.Name]
}

func (a *analyzer) define(definition dialect.Definition) {
	a.session.dialect = a.Define(definition)
	a.Dialect = a.session.dialect
	a.session.catalogVersion++
}

func (a *analyzer) createType(stmt *ast.CreateType) {
	key := strings.ToLower(stmt.Name)
	_, exists := a.FindDefinedType(stmt.Name)
	switch {
	case stmt.Labels == nil && stmt.Domain == nil:
		if altered := a.session.domains[key]; altered != nil && stmt.Replace {
			altered.isAltered = true
		}
	case exists && stmt.IfNotExists:
	case exists && !stmt.Replace:
		// The definitions have one namespace, so a name that two schemas define is unsupported from here on.
		a.dropType(stmt.Name)
	case stmt.Labels != nil:
		a.defineEnum(stmt.Pos, stmt.Name, stmt.Labels)
	default:
		a.createDomain(stmt.Name, stmt.Domain)
	}
}

func (a *analyzer) defineEnum(pos ast.Pos, name string, labels []string) value.Type {
	if len(slices.Compact(slices.Sorted(slices.Values(labels)))) < len(labels) {
		a.rejectf(pos, "enum %s has a duplicate label", name)
	}
	enum := value.EnumType(a.QuoteName(name), labels)
	a.define(dialect.Definition{Keyword: "TYPE", Name: name, Type: enum, Body: "AS ENUM (" + joinFormatted(labels, ", ", a.QuoteText) + ")"})
	return enum
}

func (a *analyzer) createDomain(name string, definition *ast.CreateTable) {
	column := definition.Columns[0]
	resolved, unsupportedReason := a.resolveColumnType(column)
	if unsupportedReason != "" {
		return
	}
	created := &domain{notNull: column.NotNull, defaultValue: a.newColumnDefault(column.Default), checks: definition.Checks, source: a.source}
	if base := a.findDomain(column.Type); base != nil {
		created.notNull, created.isAltered = created.notNull || base.notNull, base.isAltered || len(base.checks) > 0
	}
	a.session.domains[strings.ToLower(name)] = created
	a.define(dialect.Definition{Keyword: a.StatementRules().TypeAliasKeyword, Name: name, Type: resolved.Type, Body: "AS " + resolved.Declared})
}

// addDomainChecks adds the checks of d to t, for the column at ordinal.
func (a *analyzer) addDomainChecks(t *logical.Table, ordinal int, d *domain) {
	if d.isAltered {
		t.UnmodelledConstraints = append(t.UnmodelledConstraints, "the constraints of the domain of column "+t.Columns[ordinal].Name)
	}
	inner := a.session.newAnalyzer(d.source)
	for _, check := range d.checks {
		columns := logical.NewScan(t, t.Name).Cols
		condition, err := inner.analyzeStoredExpr(t, columns, check.Condition, func(e ast.Expr, _ *scope) logical.Expr {
			return inner.analyzeCondition(e, &scope{bindings: []binding{{name: "value", column: columns[ordinal]}}})
		})
		if err != nil {
			t.UnmodelledConstraints = append(t.UnmodelledConstraints, "CHECK ("+check.Condition.Text+") on column "+t.Columns[ordinal].Name)
		} else {
			t.Checks = append(t.Checks, logical.Check{Cols: columns, Cond: condition})
		}
	}
}

// forEachColumnOfEnum calls callback for each column whose type contains enum.
func (a *analyzer) forEachColumnOfEnum(enum value.Type, callback func(entry *catalogEntry, ordinal int)) {
	if enum.Class() != value.Enum {
		return
	}
	for _, t := range a.session.Tables() {
		for ordinal, column := range t.Columns {
			if column.Type.ContainsCustom(func(custom *value.CustomType) bool { return custom == enum.Custom }) {
				callback(a.session.findEntry(t.Name), ordinal)
			}
		}
	}
}

func (a *analyzer) dropType(name string) {
	dropped, exists := a.FindDefinedType(name)
	if !exists {
		return
	}
	if a.session.domains[strings.ToLower(name)] == nil {
		a.forEachColumnOfEnum(dropped, func(entry *catalogEntry, ordinal int) {
			t := cloneTable(entry.table)
			a.disableColumn(t, ordinal, "its type, "+name+", was dropped or is defined in two schemas")
			t.Columns[ordinal].Type, t.Columns[ordinal].Declared = value.TextType, a.TypeName(value.TextType)
			a.setTable(entry, t, 0)
		})
	}
	delete(a.session.domains, strings.ToLower(name))
	a.define(dialect.Definition{Name: name})
}

func (a *analyzer) addEnumLabel(stmt *ast.AddEnumLabel) {
	previous, _ := a.FindDefinedType(stmt.Type.Name)
	if previous.Class() != value.Enum {
		a.failf(stmt.Pos, "%s is not an enum that the script created", stmt.Type)
	}
	labels := previous.Custom.Labels
	if slices.Contains(labels, stmt.Label) {
		return
	}
	index := len(labels)
	if stmt.Neighbor != nil {
		index = slices.Index(labels, *stmt.Neighbor)
		if index < 0 {
			a.rejectf(stmt.Pos, "enum %s has no label %q", stmt.Type, *stmt.Neighbor)
		}
		if stmt.After {
			index++
		}
	}
	enum := a.defineEnum(stmt.Pos, stmt.Type.Name, slices.Insert(slices.Clone(labels), index, stmt.Label))
	a.forEachColumnOfEnum(previous, func(entry *catalogEntry, ordinal int) {
		if entry.table.Columns[ordinal].Type.IsNested() {
			a.markUnusable(entry, "ALTER TYPE of an array's element type is not supported")
			return
		}
		column := entry.table.Columns[ordinal]
		column.Type = enum
		a.changeColumnType(entry, stmt.Pos, ordinal, column, func(row value.Row) value.Value {
			if row[ordinal].IsNull() {
				return row[ordinal]
			}
			return enum.NewValue(row[ordinal].Text())
		})
	})
}

var collationOptions = []string{"provider", "locale", "lc_collate", "lc_ctype", "deterministic", "rules"}

// createCollation defines a collation whose order comes from the engine.
func (a *analyzer) createCollation(stmt *ast.CreateCollation) {
	if a.FindDefinedCollation(stmt.Name) != nil && stmt.IfNotExists {
		return
	}
	body, isDeterministic := "FROM "+a.QuoteName(stmt.From), true
	if base := a.FindDefinedCollation(stmt.From); base != nil {
		isDeterministic = base.IsDeterministic
	}
	var options []string
	for _, option := range stmt.Options {
		if slices.Contains(collationOptions, option.Name) {
			options = append(options, option.Name+" = "+a.QuoteText(option.Value))
		}
		if option.Name == "deterministic" {
			isDeterministic = slices.Contains([]string{"true", "on", "1"}, strings.ToLower(option.Value))
		}
	}
	if stmt.From == "" {
		body = "(" + strings.Join(options, ", ") + ")"
	}
	collation := value.Intern(value.CustomType{
		Class: value.Collated, Name: a.QuoteName(stmt.Name), Variant: body, IsRanked: true, IsDeterministic: isDeterministic,
	})
	a.define(dialect.Definition{Keyword: "COLLATION", Name: stmt.Name, Body: body, Collation: collation})
}
