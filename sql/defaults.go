package sql

import (
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

// columnRule defines the values that a column takes when a statement supplies none.
type columnRule struct {
	defaultValue, onUpdate *columnDefault
	// sequence is set for a serial, identity or auto-increment column.
	sequence *sequence
	// autoIncrement is true if the sequence also replaces NULL, and skips past each explicit value.
	autoIncrement bool
	// isGenerated is true for a generated column, even if its expression is not supported.
	isGenerated bool
}

func (r columnRule) hasDefault() bool { return r.defaultValue != nil || r.sequence != nil }

// columnDefault is a default expression, which is analyzed when a row needs it.
type columnDefault struct {
	*ast.StoredExpr
	source *indexedSource
	// constant caches the value of a literal for a column of constantType.
	constant     *value.Value
	constantType value.Type
}

func (a *analyzer) newColumnDefault(e *ast.StoredExpr) *columnDefault {
	if e == nil {
		return nil
	}
	return &columnDefault{StoredExpr: e, source: a.source}
}

// sequence is the counter of a sequence or an auto-increment column.
type sequence struct{ start, next, increment int64 }

func (s *sequence) advance() value.Value {
	s.next += s.increment
	return value.NewInt(s.next - s.increment)
}

func (s *sequence) applyOptions(options ast.Sequence) {
	if options.Increment != nil {
		s.increment = *options.Increment
	}
	if options.Start != nil {
		s.next = *options.Start
	}
	if options.IsStartUsed {
		s.next += s.increment
	}
}

// createSequence returns a new sequence, and registers it if options has a name.
func (a *analyzer) createSequence(options ast.Sequence) *sequence {
	s := &sequence{next: 1, increment: 1}
	if options.Increment != nil && *options.Increment < 0 {
		s.next = -1
	}
	s.applyOptions(options)
	s.start = s.next
	if options.Name.Name != "" {
		a.session.sequences[a.NameKey(a.formatNewName(options.Name))] = s
	}
	return s
}

func (a *analyzer) lookupSequence(name ast.ObjectName) *sequence {
	for candidate := range a.listCandidateNames(name) {
		if s := a.session.sequences[a.NameKey(candidate)]; s != nil {
			return s
		}
	}
	return nil
}

func (a *analyzer) findSequence(name ast.ObjectName, pos ast.Pos) *sequence {
	s := a.lookupSequence(name)
	if s == nil {
		a.failf(pos, "%s is not a sequence that the script created", name)
	}
	return s
}

func (a *analyzer) defineSequence(stmt *ast.DefineSequence) {
	switch existing := a.lookupSequence(stmt.Name); {
	case stmt.IsNew && (existing == nil || !stmt.IfNotExists):
		a.createSequence(stmt.Sequence)
	case !stmt.IsNew && (stmt.Start != nil || stmt.Increment != nil) && (existing != nil || !a.source.isDump):
		a.findSequence(stmt.Name, stmt.Pos).applyOptions(stmt.Sequence)
	}
}

// matchNextValue returns the sequence's name if e is nextval('name').
func (a *analyzer) matchNextValue(e ast.Expr) (name ast.ObjectName, ok bool) {
	call, isCall := e.(*ast.Call)
	if !isCall || call.Name != "nextval" || len(call.Args) != 1 {
		return name, false
	}
	argument := call.Args[0]
	if cast, isCast := argument.(*ast.Cast); isCast {
		argument = cast.Operand
	}
	literal, isLiteral := argument.(*ast.Literal)
	if !isLiteral {
		return name, false
	}
	return parser.ParseSequenceName(a.Dialect, literal.Text), true
}

// newColumnRule returns the rule of column, which belongs to table.
func (a *analyzer) newColumnRule(table ast.ObjectName, column ast.ColumnDefinition) columnRule {
	rule := columnRule{defaultValue: a.newColumnDefault(column.Default), onUpdate: a.newColumnDefault(column.OnUpdate)}
	isSerial := column.Type != nil && a.StatementRules().SerialTypes[column.Type.Name] != ""
	if !isSerial && !column.AutoIncrement && column.Identity == nil {
		return rule
	}
	var options ast.Sequence
	if column.Identity != nil {
		options = *column.Identity
	}
	if options.Name.Name == "" {
		options.Name = ast.ObjectName{Schema: table.Schema, Name: table.Name + "_" + column.Name + "_seq"}
	}
	rule.sequence = a.createSequence(options)
	rule.autoIncrement = column.AutoIncrement || isSerial && a.StatementRules().ZeroAutoIncrements
	return rule
}

// evaluateDefault returns the default of the column at ordinal, for the row at pos.
func (a *analyzer) evaluateDefault(entry *catalogEntry, ordinal int, pos ast.Pos) value.Value {
	rule := entry.columnRules[ordinal]
	if rule.sequence != nil && !rule.autoIncrement {
		return a.convertForColumn(rule.sequence.advance(), value.BigIntType, entry.table.Columns[ordinal], pos)
	}
	return a.evaluateColumnDefault(entry, ordinal, rule.defaultValue)
}

// evaluateColumnDefault returns the value of e, which may be nil, for the column at ordinal.
// If that fails, the column becomes unsupported.
func (a *analyzer) evaluateColumnDefault(entry *catalogEntry, ordinal int, e *columnDefault) (v value.Value) {
	column := &entry.table.Columns[ordinal]
	if e == nil || column.UnsupportedReason != "" {
		return v
	}
	if e.constant != nil && e.constantType == column.Type {
		return *e.constant
	}
	err := e.Err
	if err == nil {
		err = abort.Try(func() { v = a.session.newAnalyzer(e.source).evaluateValue(entry, ordinal, e.Expr) })
	}
	if err != nil {
		a.markColumnUnsupported(entry, ordinal, "its default, "+e.Text+", could not be evaluated: "+formatCause(err))
	} else if _, isLiteral := e.Expr.(*ast.Literal); isLiteral {
		e.constant, e.constantType = &v, column.Type
	}
	return v
}

// applyAutoIncrement returns the value to store for v in the auto-increment column at ordinal.
func (a *analyzer) applyAutoIncrement(entry *catalogEntry, ordinal int, v value.Value, pos ast.Pos) value.Value {
	counter := entry.columnRules[ordinal].sequence
	if v.IsNull() || v.IsInt() && v.Int() == 0 && a.doesZeroAutoIncrement() {
		return a.convertForColumn(counter.advance(), value.BigIntType, entry.table.Columns[ordinal], pos)
	}
	if v.IsInt() {
		counter.next = max(counter.next, v.Int()+1)
	}
	return v
}

func (a *analyzer) doesZeroAutoIncrement() bool {
	modes, _ := a.Setting("sql_mode")
	return a.StatementRules().ZeroAutoIncrements && !strings.Contains(strings.ToUpper(modes), "NO_AUTO_VALUE_ON_ZERO")
}

// isDelegatedCall reports whether e is a call that only an engine evaluates.
func isDelegatedCall(e logical.Expr) bool {
	call, ok := e.(*logical.Call)
	return ok && call.Fn.Traits().Template != nil
}
