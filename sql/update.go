package sql

import (
	"cmp"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// rowChange is the state of one UPDATE, DELETE, MERGE or upsert.
type rowChange struct {
	*analyzer
	pos   ast.Pos
	entry *catalogEntry
	// previous is the table before the statement, and columns are its columns in expressions.
	previous *logical.Table
	columns  []*logical.Column
	// source is the plan of the FROM clause, or nil. sourceColumns are those of its columns that the statement reads.
	source        logical.Plan
	sourceColumns []*logical.Column
	scope         *scope
	// isReplayable is false if an engine that runs the statement may correctly produce other rows.
	isReplayable bool
}

// assignment sets the column at ordinal to expr, or to its default if expr is nil.
type assignment struct {
	pos     ast.Pos
	ordinal int
	expr    logical.Expr
}

func (a *analyzer) newRowChange(entry *catalogEntry, pos ast.Pos, selection ast.Selection) *rowChange {
	alias := cmp.Or(selection.Alias, selection.Table.Name)
	c := &rowChange{analyzer: a, pos: pos, entry: entry, previous: entry.table, isReplayable: true}
	c.columns = logical.NewScan(entry.table, alias).Cols
	c.scope = &scope{bindings: bindColumns(alias, c.columns), rowLevelClause: "a statement that changes a table"}
	if selection.From != nil {
		var bindings []binding
		c.source, bindings = a.analyzeFrom(&ast.Select{From: selection.From}, nil)
		c.scope.bindings = append(c.scope.bindings, bindings...)
	}
	return c
}

// trackColumns adds the source columns that e reads to c.sourceColumns, and returns e.
func (c *rowChange) trackColumns(e logical.Expr) logical.Expr {
	references := logical.CollectColumnRefs(e)
	for ordinal, column := range c.columns {
		if references.Contains(column) {
			c.checkColumnSupported(c.previous, ordinal, c.pos)
		}
	}
	c.sourceColumns = logical.ColumnSet(c.sourceColumns).With(references.Without(c.columns)...)
	return e
}

// analyzePredicate returns the condition e, or TRUE if e is nil.
func (c *rowChange) analyzePredicate(e ast.Expr, s *scope) logical.Expr {
	if e == nil {
		return logical.True
	}
	return c.trackColumns(c.analyzeCondition(e, s))
}

// analyzeAssignments analyzes list in s. It omits the assignments to unsupported columns.
func (c *rowChange) analyzeAssignments(list []ast.Assignment, s *scope) (assignments []assignment) {
	for _, item := range list {
		next := assignment{pos: item.Pos, ordinal: c.findOrdinal(c.previous, item.Pos, item.Column)}
		switch {
		case c.previous.Columns[next.ordinal].UnsupportedReason != "":
			continue
		case item.Value != nil && c.previous.IsGenerated(next.ordinal):
			c.failf(item.Pos, "cannot assign to the generated column %s", item.Column)
		case item.Value != nil:
			next.expr = c.trackColumns(c.analyzeExpr(item.Value, s))
		}
		assignments = append(assignments, next)
	}
	return assignments
}

// newNumberedScan returns a scan of rows, whose layout is columns, and an additional column that has the index of each row.
func newNumberedScan(columns []*logical.Column, rows []value.Row) (scan *logical.Scan, rowIndex *logical.Column) {
	rowIndex = &logical.Column{Name: "row_index", DataType: value.BigIntType}
	scan = &logical.Scan{Cols: append(slices.Clip(columns), rowIndex), Ordinals: logical.AllOrdinals(len(columns) + 1)}
	numbered := make(logical.MemoryRows, len(rows))
	for i, row := range rows {
		numbered[i] = append(row[:len(columns):len(columns)], value.NewInt(int64(i)))
	}
	scan.Table = &logical.Table{Name: "rows", Source: numbered}
	for _, column := range scan.Cols {
		scan.Table.Columns = append(scan.Table.Columns, logical.TableColumn{Name: column.Name, Type: column.DataType})
	}
	return scan, rowIndex
}

// evaluateProjection returns the values of exprs over the rows of input.
func (a *analyzer) evaluateProjection(pos ast.Pos, input logical.Plan, exprs ...logical.Expr) []value.Row {
	project := &logical.Project{Input: input}
	for _, e := range exprs {
		project.Items = append(project.Items, logical.NewItem("", e))
	}
	return a.evaluateQuery(a.newQuery(project), pos)
}

// evaluateOverRows returns the values of exprs for each of rows, whose layout is columns.
func (a *analyzer) evaluateOverRows(pos ast.Pos, columns []*logical.Column, rows []value.Row, exprs ...logical.Expr) []value.Row {
	results := make([]value.Row, len(rows))
	if len(rows) == 0 {
		return results
	}
	if !slices.ContainsFunc(exprs, needsPlan) {
		err := abort.Try(func() {
			evals := (&fn.Compiler{Env: a.newEnv(), Columns: columns}).CompileAll(exprs)
			for i, row := range rows {
				results[i] = fn.EvaluateInto(make(value.Row, len(evals)), evals, row, nil)
			}
		})
		if err == nil {
			return results
		} // a query reports the error, or delegates the call that caused it
	}
	scan, rowIndex := newNumberedScan(columns, rows)
	for _, result := range a.evaluateProjection(pos, scan, append(slices.Clip(exprs), rowIndex)...) {
		results[result[len(exprs)].Int()] = result[:len(exprs)]
	}
	return results
}

// findMatches returns the indexes in rows of the target rows that satisfy predicate, in ascending order, and for each
// a row of the target's columns followed by c.sourceColumns. An index is repeated for each matching source row.
func (c *rowChange) findMatches(rows []value.Row, source logical.Plan, predicate logical.Expr) (rowIndexes []int, matches []value.Row) {
	if source == nil {
		for rowIndex, result := range c.evaluateOverRows(c.pos, c.columns, rows, predicate) {
			if result[0].IsTrue() {
				rowIndexes, matches = append(rowIndexes, rowIndex), append(matches, slices.Clone(rows[rowIndex]))
			}
		}
		return rowIndexes, matches
	}
	scan, rowIndex := newNumberedScan(c.columns, rows)
	join := &logical.Filter{Input: &logical.Join{Kind: logical.Inner, Left: scan, Right: source, Cond: logical.True}, Cond: predicate}
	pairs := c.evaluateProjection(c.pos, join, append([]logical.Expr{rowIndex}, logical.ColumnExprs(c.sourceColumns)...)...)
	slices.SortStableFunc(pairs, func(a, b value.Row) int { return cmp.Compare(a[0].Int(), b[0].Int()) })
	for _, pair := range pairs {
		rowIndexes, matches = append(rowIndexes, int(pair[0].Int())), append(matches, slices.Concat(rows[pair[0].Int()], pair[1:]))
	}
	return rowIndexes, matches
}

// evaluateAssignments applies assignments in place to rows, whose layout is the target's columns and c.sourceColumns.
func (c *rowChange) evaluateAssignments(rows []value.Row, assignments []assignment) {
	layout, inputs := slices.Concat(c.columns, c.sourceColumns), rows
	if !c.StatementRules().SequentialAssignments {
		inputs = make([]value.Row, len(rows))
		for i, row := range rows {
			inputs[i] = slices.Clone(row)
		}
	}
	for _, item := range assignments {
		if item.expr == nil {
			c.isReplayable = false // the engine's table has no defaults
			for _, row := range rows {
				row[item.ordinal] = c.evaluateDefault(c.entry, item.ordinal, item.pos)
			}
			continue
		}
		results := c.evaluateOverRows(item.pos, layout, inputs, item.expr)
		c.prefetchConversions(item.pos, item.expr.Type(), c.previous.Columns[item.ordinal], iterateColumn(results, 0))
		for i, result := range results {
			rows[i][item.ordinal] = c.convertForColumn(result[0], item.expr.Type(), c.previous.Columns[item.ordinal], item.pos)
		}
	}
}

// completeUpdate returns the target's columns of updated, with the columns that depend on the change from original recomputed.
func (c *rowChange) completeUpdate(original, updated value.Row, assignments []assignment) value.Row {
	row := updated[:len(c.columns):len(c.columns)]
	for ordinal, rule := range c.entry.columnRules {
		isAssigned := slices.ContainsFunc(assignments, func(item assignment) bool { return item.ordinal == ordinal })
		if rule.onUpdate != nil && !isAssigned && !slices.EqualFunc(original, row, value.Value.Equal) {
			row[ordinal], c.isReplayable = c.evaluateColumnDefault(c.entry, ordinal, rule.onUpdate), false
		}
		if rule.autoIncrement && row[ordinal].IsInt() {
			rule.sequence.next = max(rule.sequence.next, row[ordinal].Int()+1)
		}
	}
	if rowID := c.entry.constraints.rowIDOrdinal; rowID >= 0 && row[rowID].IsNull() {
		c.rejectf(c.pos, "the primary key of table %s must be an integer, got NULL", c.previous.Name)
	}
	c.checkError(c.pos, abort.Try(func() { c.entry.constraints.completeRow(row) }))
	return row
}

func getAssignedOrdinals(assignments []assignment) (ordinals []int) {
	for _, item := range assignments {
		ordinals = append(ordinals, item.ordinal)
	}
	return ordinals
}

// commitRows replaces the target's rows with those of rows that are not nil.
func (c *rowChange) commitRows(rows []value.Row, updatedOrdinals []int) {
	remaining := slices.DeleteFunc(rows, func(row value.Row) bool { return row == nil })
	c.replaceRows(c.entry, c.entry.table, c.pos, remaining)
	c.invalidatePartitions(c.entry)
	c.applyForeignKeyActions(c.entry, len(remaining) < len(rows), updatedOrdinals)
}

func (c *rowChange) copyRows() []value.Row {
	return slices.Clone(c.withPos(c.pos).unwrap(c.previous.Rows()))
}

func (a *analyzer) deleteRows(stmt *ast.Delete) {
	entry := a.beginChange(stmt.Table, stmt.Pos)
	if entry == nil {
		return
	}
	if _, inMemory := entry.table.Source.(logical.MemoryRows); !inMemory && stmt.Where == nil && stmt.From == nil {
		a.session.affectedRowCount = entry.table.Source.Len()
		a.setTable(entry, entry.table.WithRows(nil), stmt.Pos) // the rows need not be readable
		return
	}
	c := a.newRowChange(entry, stmt.Pos, stmt.Selection)
	predicate, rows := c.analyzePredicate(stmt.Where, c.scope), c.copyRows()
	rowIndexes, _ := c.findMatches(rows, c.source, predicate)
	for _, rowIndex := range rowIndexes {
		rows[rowIndex] = nil
	}
	c.commitRows(rows, nil)
	a.session.affectedRowCount = int64(len(slices.Compact(rowIndexes)))
	c.recordStatement("DELETE FROM ", func(p *changePrinter) string { return p.formatSource(" USING ") + p.formatWhere(predicate) })
}

func (a *analyzer) updateRows(stmt *ast.Update) {
	entry := a.beginChange(stmt.Table, stmt.Pos)
	if entry == nil {
		return
	}
	c := a.newRowChange(entry, stmt.Pos, stmt.Selection)
	predicate, assignments := c.analyzePredicate(stmt.Where, c.scope), c.analyzeAssignments(stmt.Assignments, c.scope)
	rows := c.copyRows()
	rowIndexes, matches := c.findMatches(rows, c.source, predicate)
	c.evaluateAssignments(matches, assignments)
	for i, rowIndex := range rowIndexes {
		if i > 0 && rowIndexes[i-1] == rowIndex { // an engine may use any of the matching source rows
			c.isReplayable = false
			continue
		}
		rows[rowIndex] = c.completeUpdate(rows[rowIndex], matches[i], assignments)
	}
	var updatedOrdinals []int
	if len(matches) > 0 {
		updatedOrdinals = getAssignedOrdinals(assignments)
	}
	c.commitRows(rows, updatedOrdinals)
	a.session.affectedRowCount = int64(len(slices.Compact(rowIndexes)))
	c.recordStatement("UPDATE ", func(p *changePrinter) string {
		from := p.formatSource(" FROM ")
		return " SET " + p.formatAssignments(assignments) + from + p.formatWhere(predicate)
	})
}
