package sql

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

func (a *analyzer) evaluateQuery(q *logical.Query, pos ast.Pos) []value.Row {
	if a.session.Evaluate == nil {
		a.failf(pos, "the statement evaluates a query, but Session.Evaluate is nil")
	}
	a.checkColumnsSupported(q.Plan, pos)
	return a.withPos(pos).unwrap(a.session.Evaluate(q))
}

// needsPlan reports whether e can be evaluated only as part of a query.
func needsPlan(e logical.Expr) bool {
	_, isLiteral := e.(*logical.Literal)
	return !isLiteral && (logical.HasSubquery(e) || logical.ContainsExpr(e, isDelegatedCall))
}

// newRows is the rows of an INSERT, and the positions at which to report their errors.
type newRows struct {
	rows      []value.Row
	positions []ast.Pos
}

func (a *analyzer) insertRows(stmt *ast.Insert) {
	entry := a.beginChange(stmt.Table, stmt.Pos)
	if entry == nil {
		return
	}
	tree, targets := stmt.Query, a.resolveInsertTargets(entry, stmt.Pos, stmt.Columns)
	if tree == nil {
		tree, targets = &ast.Query{Body: &ast.Values{Rows: []*ast.Row{{Pos: stmt.Pos}}}}, nil
	}
	var query *logical.Query
	values, isValues := tree.Body.(*ast.Values)
	if !isValues || tree.With != nil || hasOrderOrLimit(tree) {
		query = a.analyzeTopLevelQuery(tree, stmt.QueryText)
	}
	if stmt.Overwrite {
		previous := *entry
		a.setTable(entry, entry.table.WithRows(nil), stmt.Pos)
		if err := abort.Try(func() { a.insertSource(entry, stmt, targets, query, values) }); err != nil {
			*entry = previous
			abort.Throw(err)
		}
		return
	}
	a.insertSource(entry, stmt, targets, query, values)
}

// insertSource inserts the rows of query, or of values if query is nil, into the columns at targets.
func (a *analyzer) insertSource(entry *catalogEntry, stmt *ast.Insert, targets []int, query *logical.Query, values *ast.Values) {
	var inserted newRows
	if query == nil {
		if stmt.Columns == nil && len(values.Rows[0].Items) == len(entry.table.Columns) { // DEFAULT for a generated column
			targets = logical.AllOrdinals(len(entry.table.Columns))
		}
		inserted = a.evaluateValues(entry, targets, values.Rows)
	} else {
		a.checkValueCount(stmt.Pos, len(query.Columns()), targets)
		if stmt.OnConflict == nil && a.session.DeferEvaluation && a.deferQuery(entry, targets, query) {
			a.session.affectedRowCount = -1
			return
		}
		inserted = a.convertQueryRows(entry, stmt.Pos, targets, query)
	}
	if stmt.OnConflict != nil {
		a.upsertRows(entry, stmt, targets, inserted)
	} else {
		a.appendRows(entry, inserted)
		a.session.affectedRowCount = int64(len(inserted.rows))
	}
}

// resolveInsertTargets returns the ordinals of the columns names, or of all that are not generated if names is nil.
func (a *analyzer) resolveInsertTargets(entry *catalogEntry, pos ast.Pos, names []string) []int {
	t := entry.table
	if names != nil {
		return a.findOrdinals(t, pos, names)
	}
	return slices.DeleteFunc(logical.AllOrdinals(len(t.Columns)), func(ordinal int) bool {
		return t.IsGenerated(ordinal) || ordinal < len(entry.columnRules) && entry.columnRules[ordinal].isGenerated
	})
}

// evaluateForColumn evaluates e and converts the result to the type of column.
func (a *analyzer) evaluateForColumn(e logical.Expr, column logical.TableColumn, pos ast.Pos) value.Value {
	return a.convertForColumn(a.evaluateScalar(e, pos), e.Type(), column, pos)
}

// evaluateScalar returns the value of e, which reads no column.
func (a *analyzer) evaluateScalar(e logical.Expr, pos ast.Pos) value.Value {
	if needsPlan(e) {
		project := &logical.Project{Input: logical.OneRow(), Items: []logical.Item{logical.NewItem("", e)}}
		return a.evaluateQuery(a.newQuery(project), pos)[0][0]
	}
	return a.withPos(pos).unwrap(fn.Evaluate(a.newEnv(), e))
}

func (a *analyzer) convertForColumn(v value.Value, from value.Type, column logical.TableColumn, pos ast.Pos) value.Value {
	if a.isConvertedByEngine(from, column) {
		converted, err := a.convertOnEngine(v, from, column)
		if err != nil {
			a.failf(pos, "column %s: %w", column.Name, err)
		}
		return converted
	}
	if v.Kind() == value.Text && column.Type.Kind == value.Array && a.UntypedLiterals {
		return a.convertArrayText(v.Text(), column, pos)
	}
	if a.source.isDump && v.Kind() == value.Text && column.Type.Kind == value.Text && !utf8.ValidString(v.Text()) {
		a.failf(pos, "column %s: the text is not UTF-8", column.Name)
	}
	v, err := fn.ConvertForAssignment(a.Dialect, v, from, column.Type)
	if err != nil {
		a.failf(pos, "column %s: %w", column.Name, err)
	}
	return v
}

func (a *analyzer) checkValueCount(pos ast.Pos, valueCount int, targets []int) {
	if valueCount != len(targets) {
		a.rejectf(pos, "expected %d values, one for each target column, got %d", len(targets), valueCount)
	}
}

func isDefaultKeyword(e ast.Expr) bool {
	name, ok := e.(*ast.Name)
	return ok && len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], "default")
}

// buildRows returns rowCount rows for entry's table. fillRow sets the columns at targets, and returns the row's position.
func (a *analyzer) buildRows(entry *catalogEntry, targets []int, rowCount int, fillRow func(rowIndex int, row value.Row) ast.Pos) newRows {
	var omitted, counted []int
	for ordinal, rule := range entry.columnRules {
		if rule.autoIncrement {
			counted = append(counted, ordinal)
		} else if rule.hasDefault() && !slices.Contains(targets, ordinal) {
			omitted = append(omitted, ordinal)
		}
	}
	var slab value.Slab
	result := newRows{make([]value.Row, rowCount), make([]ast.Pos, rowCount)}
	nullRow := make(value.Row, len(entry.table.Columns))
	for rowIndex := range rowCount {
		row := slab.Copy(nullRow)
		pos := fillRow(rowIndex, row)
		for _, ordinal := range omitted {
			row[ordinal] = a.evaluateDefault(entry, ordinal, pos)
		}
		for _, ordinal := range counted {
			row[ordinal] = a.applyAutoIncrement(entry, ordinal, row[ordinal], pos)
		}
		result.rows[rowIndex], result.positions[rowIndex] = row, pos
	}
	return result
}

func (a *analyzer) evaluateValues(entry *catalogEntry, targets []int, rows []*ast.Row) newRows {
	for i, ordinal := range targets {
		a.prefetchConversions(rows[0].Pos, value.TextType, entry.table.Columns[ordinal], a.iterateTextLiterals(rows, i))
	}
	return a.buildRows(entry, targets, len(rows), func(rowIndex int, row value.Row) ast.Pos {
		values := rows[rowIndex]
		a.checkValueCount(values.Pos, len(values.Items), targets)
		for i, e := range values.Items {
			ordinal := targets[i]
			switch {
			case isDefaultKeyword(e):
				row[ordinal] = a.evaluateDefault(entry, ordinal, e.Position())
			case entry.table.Columns[ordinal].UnsupportedReason != "":
			case entry.table.IsGenerated(ordinal):
				a.checkGeneratedValue(entry.table, ordinal, e.Position())
			case a.source.isDump:
				a.loadDumpValue(entry, ordinal, e.Position(), func() { row[ordinal] = a.evaluateValue(entry, ordinal, e) })
			default:
				row[ordinal] = a.evaluateValue(entry, ordinal, e)
			}
		}
		return values.Pos
	})
}

// checkGeneratedValue rejects a value for the generated column at ordinal, except in a dump, where MariaDB ignores it.
func (a *analyzer) checkGeneratedValue(t *logical.Table, ordinal int, pos ast.Pos) {
	if !a.source.isDump {
		a.failf(pos, "cannot assign to the generated column %s", t.Columns[ordinal].Name)
	}
}

// evaluateValue returns the value of e, which reads no column, for the column at ordinal.
func (a *analyzer) evaluateValue(entry *catalogEntry, ordinal int, e ast.Expr) value.Value {
	column := entry.table.Columns[ordinal]
	if name, ok := a.matchNextValue(e); ok {
		return a.convertForColumn(a.findSequence(name, e.Position()).advance(), value.BigIntType, column, e.Position())
	}
	return a.evaluateForColumn(a.analyzeExpr(e, &scope{}), column, e.Position())
}

func (a *analyzer) convertQueryRows(entry *catalogEntry, pos ast.Pos, targets []int, query *logical.Query) newRows {
	columns, rows := query.Columns(), a.evaluateQuery(query, pos)
	for i, ordinal := range targets {
		if entry.table.IsGenerated(ordinal) {
			a.checkGeneratedValue(entry.table, ordinal, pos)
		}
		a.prefetchConversions(pos, columns[i].DataType, entry.table.Columns[ordinal], iterateColumn(rows, i))
	}
	return a.buildRows(entry, targets, len(rows), func(rowIndex int, row value.Row) ast.Pos {
		for i, column := range columns {
			if target := &entry.table.Columns[targets[i]]; target.UnsupportedReason == "" {
				row[targets[i]] = a.convertForColumn(rows[rowIndex][i], column.DataType, *target, pos)
			}
		}
		return pos
	})
}

// deferQuery adds query to the table's DeferredSource, and reports whether it did.
// It requires an in-memory table that query does not read, and targets that are all its columns in order.
func (a *analyzer) deferQuery(entry *catalogEntry, targets []int, query *logical.Query) bool {
	var deferred logical.DeferredSource
	switch source := entry.table.Source.(type) {
	case logical.DeferredSource:
		deferred = source
	case logical.MemoryRows:
		deferred.MemoryRows = source
	default:
		return false
	}
	isTarget := func(t *logical.Table) bool { return a.SameName(t.Name, entry.table.Name) }
	hasAllColumns := slices.Equal(targets, logical.AllOrdinals(len(entry.table.Columns)))
	hasComputedValues := len(entry.table.WritableOrdinals()) < len(targets) || entry.isLinked() ||
		slices.ContainsFunc(entry.columnRules, func(rule columnRule) bool { return rule.autoIncrement })
	if !hasAllColumns || hasComputedValues || query.Text == "" || slices.ContainsFunc(logical.CollectTables(query.Plan), isTarget) {
		return false
	}
	deferred.Queries = append(slices.Clip(deferred.Queries), query)
	entry.table = entry.table.WithRows(nil)
	entry.table.Source = deferred
	return true
}

// appendRows appends the rows of inserted to entry's table, or none if one violates a constraint.
func (a *analyzer) appendRows(entry *catalogEntry, inserted newRows) {
	previous, constraints := entry.table, entry.constraints
	rows, inMemory := previous.Source.(logical.MemoryRows)
	deferred, isDeferred := previous.Source.(logical.DeferredSource)
	if isDeferred {
		rows = slices.Clip(deferred.MemoryRows)
	} else if !inMemory || !constraints.ownsRows {
		rows = a.withPos(0).unwrap(previous.Rows())
	}
	for i, row := range inserted.rows {
		if err := constraints.addRow(row); err != nil {
			a.setTable(entry, previous, 0) // discards the keys of the rows before the failing one
			a.checkError(inserted.positions[i], err)
		}
	}
	entry.table = previous.WithRows(append(rows, inserted.rows...))
	constraints.ownsRows = true
	a.session.catalogVersion++
	if isDeferred {
		entry.table.Source = logical.DeferredSource{MemoryRows: entry.table.Source.(logical.MemoryRows), Queries: deferred.Queries}
	} else if previous.History != nil {
		a.recordChange(entry, previous, a.formatInsertChange(previous, "INSERT INTO ", inserted.rows))
	}
	a.propagateInsert(entry, inserted)
}

func (a *analyzer) truncateTables(stmt *ast.Truncate) {
	for _, name := range stmt.Tables {
		if entry := a.beginChange(name, stmt.Pos); entry != nil {
			a.truncateTable(entry, stmt, map[*catalogEntry]bool{})
		}
	}
}

func (a *analyzer) truncateTable(entry *catalogEntry, stmt *ast.Truncate, visited map[*catalogEntry]bool) {
	visited[entry] = true
	previous := entry.table
	a.setTable(entry, previous.WithRows(nil), stmt.Pos)
	if hasStoredRows(previous) && a.StatementRules().HasTruncate {
		a.recordChange(entry, previous, &logical.Change{Prefix: "TRUNCATE TABLE "})
	}
	a.invalidatePartitions(entry)
	for _, rule := range entry.columnRules {
		if rule.sequence != nil && (stmt.RestartIdentity || a.StatementRules().TruncateRestartsIdentity) {
			rule.sequence.next = rule.sequence.start
		}
	}
	for child := range a.findReferencingTables(entry) {
		if stmt.Cascade && !visited[child] {
			a.truncateTable(child, stmt, visited)
		}
	}
}

// ConvertRowsForTable returns the rows of t.Source, which have the types of columns, converted as INSERT into t would.
func ConvertRowsForTable(d *dialect.Dialect, t *logical.Table, columns []*logical.Column) (logical.MemoryRows, error) {
	rows, err := logical.ReadColumns(t.Source, logical.AllOrdinals(len(columns)))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		for i := range row {
			row[i], err = fn.ConvertForAssignment(d, row[i], columns[i].DataType, t.Columns[i].Type)
			if err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}
