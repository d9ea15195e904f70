package sql

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// upsert is the state of an INSERT with a conflict action. Its source columns are those of the proposed row.
type upsert struct {
	*rowChange
	clause      *ast.OnConflict
	action      ast.ConflictAction
	keys        []*uniqueKey
	assignments []assignment
	predicate   logical.Expr
	// rows has nil for a deleted row. ownsRows is false while earlier versions of the table share its elements.
	rows     []value.Row
	ownsRows bool
	// isAffected holds the indexes of the rows that the statement has inserted or updated.
	isAffected map[int]bool
}

// upsertRows inserts the rows of proposed, whose columns at targets stmt has supplied, and resolves each conflict as stmt specifies.
func (a *analyzer) upsertRows(entry *catalogEntry, stmt *ast.Insert, targets []int, proposed newRows) {
	if entry.table.HasUnmodelledKey {
		a.markUnusable(entry, "an upsert depends on a unique key that is not supported")
		return
	}
	u := &upsert{
		rowChange: a.newRowChange(entry, stmt.Pos, ast.Selection{Table: stmt.Table, Alias: stmt.Alias}),
		clause:    stmt.OnConflict, action: stmt.OnConflict.Action, predicate: logical.True, isAffected: map[int]bool{},
	}
	u.analyzeAction(targets)
	u.keys, u.rows = u.selectKeys(), a.withPos(stmt.Pos).unwrap(entry.table.Rows())
	entry.constraints.rowCount = len(u.rows)
	var attempted []value.Row
	err := abort.Try(func() {
		for i, row := range proposed.rows {
			a.checkError(proposed.positions[i], abort.Try(func() {
				if u.applyRow(row) {
					attempted = append(attempted, row)
				}
			}))
		}
	})
	if err != nil {
		a.setTable(entry, u.previous, 0)
		abort.Throw(err)
	}
	if slices.ContainsFunc(u.rows, func(row value.Row) bool { return row == nil }) {
		u.commitRows(u.rows, nil)
	} else {
		entry.table, entry.constraints.ownsRows = entry.table.WithRows(u.rows), false
		a.session.catalogVersion++
		a.invalidatePartitions(entry)
		if u.ownsRows {
			a.applyForeignKeyActions(entry, false, getAssignedOrdinals(u.assignments))
		}
	}
	u.recordUpsert(attempted)
	a.session.affectedRowCount = int64(len(u.isAffected))
}

func (u *upsert) analyzeAction(targets []int) {
	excluded := logical.NewScan(u.previous, u.clause.RowAlias).Cols
	u.sourceColumns = excluded
	if u.action == ast.Replace && u.StatementRules().ReplaceIsUpdate {
		u.action = ast.DoUpdate
		for _, ordinal := range targets {
			isKey := func(index logical.Index) bool { return index.Unique && slices.Contains(index.Ordinals, ordinal) }
			if !slices.ContainsFunc(u.previous.Indexes, isKey) {
				u.assignments = append(u.assignments, assignment{u.pos, ordinal, excluded[ordinal]})
			}
		}
		if len(u.entry.constraints.keys) != 1 {
			u.failf(u.pos, "INSERT OR REPLACE requires a table with exactly one unique key")
		}
		return
	}
	for _, b := range bindColumns(u.clause.RowAlias, excluded) {
		b.qualifiedOnly = true
		u.scope.bindings = append(u.scope.bindings, b)
	}
	u.proposedRowAlias = u.clause.RowAlias
	u.assignments = u.analyzeAssignments(u.clause.Assignments, u.scope)
	u.predicate = u.analyzePredicate(u.clause.Where, u.scope)
	references := logical.CollectColumnRefs(u.predicate)
	for _, item := range u.assignments {
		if item.expr != nil {
			references = references.With(logical.CollectColumnRefs(item.expr)...)
		}
	}
	for ordinal, column := range excluded {
		if references.Contains(column) {
			u.checkColumnSupported(u.previous, ordinal, u.pos)
		}
	}
}

// resolveProposedValue returns the column of the proposed row if e is VALUES(column) in an upsert, and otherwise nil.
func (a *analyzer) resolveProposedValue(e *ast.Call, s *scope) logical.Expr {
	if a.proposedRowAlias == "" || e.Name != "values" && e.Name != "value" || len(e.Args) != 1 {
		return nil
	}
	name, ok := e.Args[0].(*ast.Name)
	if !ok {
		return nil
	}
	return a.resolveName(&ast.Name{Pos: e.Pos, Parts: []string{a.proposedRowAlias, name.Parts[len(name.Parts)-1]}}, s)
}

// selectKeys returns the keys to which the conflict action applies, with the primary key first.
func (u *upsert) selectKeys() (keys []*uniqueKey) {
	ordinals := slices.Sorted(slices.Values(u.findOrdinals(u.previous, u.clause.Pos, u.clause.Columns)))
	for _, key := range u.entry.constraints.keys {
		switch {
		case u.clause.Constraint != "" && (key.index == nil || !u.SameName(key.index.DeclaredName, u.clause.Constraint)):
		case ordinals != nil && (key.index == nil || !slices.Equal(ordinals, slices.Sorted(slices.Values(key.index.Ordinals)))):
		case key.index != nil && key.index.Primary:
			keys = slices.Insert(keys, 0, key)
		default:
			keys = append(keys, key)
		}
	}
	if keys == nil && (u.clause.Constraint != "" || ordinals != nil) {
		u.failf(u.clause.Pos, "table %s has no primary key or UNIQUE constraint that matches the conflict target", u.previous.Name)
	}
	return keys
}

// applyRow inserts row or resolves its conflict. It returns false if it skips row as invalid, which an engine then must not see.
func (u *upsert) applyRow(row value.Row) bool {
	checker, rules := u.entry.constraints, u.StatementRules()
	checker.completeRow(row)
	if err := checker.validateRow(row); err != nil {
		if u.action == ast.Ignore && rules.IgnoreSkipsInvalidRows {
			return false
		}
		if u.action == ast.Ignore || u.action == ast.Replace { // an engine may store another value
			u.failf(u.pos, "%s", err.Error())
		}
		abort.Throw(err)
	}
	conflicts := checker.findConflicts(u.keys, row)
	if len(conflicts) > 0 && u.isAffected[conflicts[0]] && rules.UpsertAffectsRowOnce {
		if u.action == ast.DoUpdate {
			u.failf(u.pos, "the upsert affects a row of table %s twice", u.previous.Name)
		}
		u.isReplayable = false // an engine may keep either row
	}
	switch {
	case len(conflicts) > 0 && u.action == ast.DoUpdate:
		u.isReplayable = u.isReplayable && len(conflicts) == 1
		u.updateRow(conflicts[0], row)
	case len(conflicts) == 0 || u.action == ast.Replace:
		for _, rowIndex := range conflicts {
			u.setRow(rowIndex, nil)
		}
		abort.ThrowIfError(checker.addRow(row))
		u.isAffected[len(u.rows)] = true
		u.rows = append(u.rows, row)
	}
	return true
}

func (u *upsert) setRow(rowIndex int, row value.Row) {
	if !u.ownsRows {
		u.rows, u.ownsRows = slices.Clone(u.rows), true
	}
	u.entry.constraints.removeKeys(u.rows[rowIndex])
	u.rows[rowIndex] = row
}

func (u *upsert) updateRow(rowIndex int, proposed value.Row) {
	pair := []value.Row{slices.Concat(u.rows[rowIndex], proposed)}
	if !u.evaluateOverRows(u.pos, slices.Concat(u.columns, u.sourceColumns), pair, u.predicate)[0][0].IsTrue() {
		return
	}
	u.evaluateAssignments(pair, u.assignments)
	row := u.completeUpdate(u.rows[rowIndex], pair[0], u.assignments)
	abort.ThrowIfError(u.entry.constraints.validateRow(row))
	u.setRow(rowIndex, row)
	abort.ThrowIfError(u.entry.constraints.addKeys(row, rowIndex))
	u.isAffected[rowIndex] = true
}

// recordUpsert adds the statement, with rows as its VALUES, to the table's history.
func (u *upsert) recordUpsert(rows []value.Row) {
	prefix, isOnDuplicateKey := "INSERT INTO ", u.StatementRules().OnDuplicateKey
	switch {
	case u.action == ast.Replace:
		prefix = "REPLACE INTO "
	case u.action == ast.Ignore && isOnDuplicateKey:
		prefix = "INSERT IGNORE INTO "
	case u.action == ast.Ignore:
		prefix = "INSERT OR IGNORE INTO "
	}
	insert := u.formatInsertChange(u.previous, prefix, rows)
	u.isReplayable = u.isReplayable && insert != nil && len(u.previous.ExpressionKeys) == 0
	u.recordStatement(prefix, func(p *changePrinter) string {
		for ordinal, column := range u.sourceColumns {
			name := u.QuoteName(u.previous.Columns[ordinal].Name)
			p.columnTexts[column] = columnText{text: "excluded." + name}
			if isOnDuplicateKey {
				p.columnTexts[column] = columnText{text: "VALUES(" + name + ")"}
			}
		}
		target := ""
		if u.clause.Columns != nil || u.clause.Constraint != "" {
			target = " " + formatIndexColumns(u.Dialect, u.previous, &logical.Index{Ordinals: u.keys[0].index.Ordinals})
		}
		switch {
		case u.action == ast.DoNothing:
			return insert.Suffix + " ON CONFLICT" + target + " DO NOTHING"
		case u.action != ast.DoUpdate:
			return insert.Suffix
		case isOnDuplicateKey:
			return insert.Suffix + " ON DUPLICATE KEY UPDATE " + p.formatAssignments(u.assignments)
		default:
			return insert.Suffix + " ON CONFLICT" + target + " DO UPDATE SET " + p.formatAssignments(u.assignments) + p.formatWhere(u.predicate)
		}
	})
}
