package sql

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// mergeClause is an analyzed WHEN clause of MERGE.
type mergeClause struct {
	ast.MergeClause
	predicate   logical.Expr
	assignments []assignment
}

// mergeCandidates are the rows to which WHEN clauses may apply. Each has the target's columns and the source's.
// rowIndexes holds the index of its target row, or -1.
type mergeCandidates struct {
	rows       []value.Row
	rowIndexes []int
}

func (m *mergeCandidates) add(rowIndex int, row value.Row) {
	m.rowIndexes, m.rows = append(m.rowIndexes, rowIndex), append(m.rows, row)
}

func (a *analyzer) mergeRows(stmt *ast.Merge) {
	entry := a.beginChange(stmt.Table, stmt.Pos)
	if entry == nil {
		return
	}
	c := a.newRowChange(entry, stmt.Pos, stmt.Selection)
	predicate := c.analyzePredicate(stmt.Where, c.scope)
	var clauses []mergeClause
	for _, clause := range stmt.Clauses {
		clauses = append(clauses, c.analyzeMergeClause(clause))
	}
	rows := c.copyRows()
	candidates := c.findMergeCandidates(rows, predicate)
	isChanged := make([]bool, len(rows))
	var updatedOrdinals []int
	for _, clause := range clauses {
		selected := c.takeCandidates(&candidates[clause.Match], clause.predicate)
		if clause.Action != ast.MergeNothing {
			a.session.affectedRowCount += int64(len(selected.rows))
		}
		if clause.Action == ast.MergeInsert {
			rows = append(rows, c.buildMergedRows(selected.rows, clause.assignments)...)
			continue
		}
		c.evaluateAssignments(selected.rows, clause.assignments)
		for i, rowIndex := range selected.rowIndexes {
			if clause.Action == ast.MergeNothing {
				break
			}
			if isChanged[rowIndex] {
				a.failf(clause.Pos, "MERGE affects a row of table %s twice", entry.name)
			}
			isChanged[rowIndex] = true
			if clause.Action == ast.MergeDelete {
				rows[rowIndex] = nil
			} else {
				rows[rowIndex] = c.completeUpdate(rows[rowIndex], selected.rows[i], clause.assignments)
			}
		}
		updatedOrdinals = append(updatedOrdinals, getAssignedOrdinals(clause.assignments)...)
	}
	c.commitRows(rows, updatedOrdinals)
	c.isReplayable = c.isReplayable && a.StatementRules().HasMerge
	c.recordStatement("MERGE INTO ", func(p *changePrinter) string {
		return p.formatSource(" USING ") + " ON " + p.formatChangeExpr(predicate) + joinFormatted(clauses, "", p.formatMergeClause)
	})
}

func (c *rowChange) analyzeMergeClause(clause ast.MergeClause) mergeClause {
	s := *c.scope
	sourceBindings := s.bindings[len(c.columns):]
	switch clause.Match {
	case ast.NotMatchedByTarget:
		s.bindings = sourceBindings
	case ast.NotMatchedBySource:
		s.bindings = s.bindings[:len(c.columns)]
	default:
	}
	list, targets := slices.Clone(clause.Assignments), c.resolveInsertTargets(c.entry, clause.Pos, nil)
	if len(list) > 0 && list[0].Column == "" {
		c.checkValueCount(clause.Pos, len(list), targets)
		for i, ordinal := range targets {
			list[i].Column = c.previous.Columns[ordinal].Name
		}
	}
	for i := 0; clause.AllColumns && i < len(targets); i++ {
		name := c.previous.Columns[targets[i]].Name
		source := &ast.Name{Pos: clause.Pos, Parts: []string{sourceBindings[0].table, name}}
		list = append(list, ast.Assignment{Pos: clause.Pos, Column: name, Value: source})
	}
	return mergeClause{clause, c.analyzePredicate(clause.Condition, &s), c.analyzeAssignments(list, &s)}
}

// findMergeCandidates returns the candidates of each ast.MergeMatch, for the target's rows and the join predicate.
func (c *rowChange) findMergeCandidates(rows []value.Row, predicate logical.Expr) (candidates [3]mergeCandidates) {
	sourceColumns := c.sourceColumns
	sourceRows := c.evaluateProjection(c.pos, c.source, append(logical.ColumnExprs(sourceColumns), logical.True)...)
	source, sourceIndex := newNumberedScan(sourceColumns, sourceRows)
	c.sourceColumns = append(slices.Clip(sourceColumns), sourceIndex)
	rowIndexes, matches := c.findMatches(rows, source, predicate)
	c.sourceColumns = sourceColumns
	isSourceMatched, isTargetMatched := make([]bool, len(sourceRows)), make([]bool, len(rows))
	for i, match := range matches {
		isSourceMatched[match[len(match)-1].Int()], isTargetMatched[rowIndexes[i]] = true, true
		candidates[ast.Matched].add(rowIndexes[i], match)
	}
	for i, row := range sourceRows {
		if !isSourceMatched[i] {
			candidates[ast.NotMatchedByTarget].add(-1, append(make(value.Row, len(c.columns)), row...))
		}
	}
	for i, row := range rows {
		if !isTargetMatched[i] {
			candidates[ast.NotMatchedBySource].add(i, slices.Concat(row, make(value.Row, len(sourceColumns))))
		}
	}
	return candidates
}

// takeCandidates removes the rows that satisfy predicate from candidates, and returns them.
func (c *rowChange) takeCandidates(candidates *mergeCandidates, predicate logical.Expr) (selected mergeCandidates) {
	var remaining mergeCandidates
	for i, result := range c.evaluateOverRows(c.pos, slices.Concat(c.columns, c.sourceColumns), candidates.rows, predicate) {
		if result[0].IsTrue() {
			selected.add(candidates.rowIndexes[i], candidates.rows[i])
		} else {
			remaining.add(candidates.rowIndexes[i], candidates.rows[i])
		}
	}
	*candidates = remaining
	return selected
}

// buildMergedRows returns the rows that assignments insert for candidates.
func (c *rowChange) buildMergedRows(candidates []value.Row, assignments []assignment) []value.Row {
	c.evaluateAssignments(candidates, assignments)
	targets := getAssignedOrdinals(assignments)
	for ordinal, rule := range c.entry.columnRules {
		if rule.hasDefault() && !slices.Contains(targets, ordinal) {
			c.isReplayable = false // the engine's table has no defaults
		}
	}
	rows := c.buildRows(c.entry, targets, len(candidates), func(rowIndex int, row value.Row) ast.Pos {
		copy(row, candidates[rowIndex])
		return c.pos
	}).rows
	for _, row := range rows {
		c.entry.constraints.completeRow(row)
	}
	return rows
}

func (p *changePrinter) formatMergeClause(clause mergeClause) string {
	text := [...]string{" WHEN MATCHED", " WHEN NOT MATCHED", " WHEN NOT MATCHED BY SOURCE"}[clause.Match]
	if clause.Condition != nil {
		text += " AND " + p.formatChangeExpr(clause.predicate)
	}
	switch clause.Action {
	case ast.MergeUpdate:
		return text + " THEN UPDATE SET " + p.formatAssignments(clause.assignments)
	case ast.MergeDelete:
		return text + " THEN DELETE"
	case ast.MergeInsert:
		var names, values []string
		for _, item := range clause.assignments {
			names, values = append(names, p.QuoteName(p.previous.Columns[item.ordinal].Name)), append(values, p.formatChangeExpr(item.expr))
		}
		p.isReplayable = p.isReplayable && names != nil
		return text + " THEN INSERT (" + strings.Join(names, ", ") + ") VALUES (" + strings.Join(values, ", ") + ")"
	default:
		return text + " THEN DO NOTHING"
	}
}
