package sql

import (
	"fmt"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// constraintChecker enforces one table's keys, NOT NULL and CHECK constraints, on which optimizers rely.
type constraintChecker struct {
	env               *fn.Env
	table             *logical.Table
	keys              []*uniqueKey
	checks, generated []fn.Eval
	// rowCount is the index of the next row to be added.
	rowCount int
	// rowIDOrdinal is the ordinal of SQLite's rowid column, or -1. maxRowID is its maximum value.
	rowIDOrdinal int
	maxRowID     int64
	// ownsRows is true if the table's row slice is not shared with another appender.
	ownsRows bool
}

// uniqueKey maps the values of a unique index or an ExpressionKey to the index of the row that has them.
type uniqueKey struct {
	// index is nil for an ExpressionKey, which has evals and where instead.
	index            *logical.Index
	evals            []fn.Eval
	where            fn.Eval
	nullsNotDistinct bool
	rowIndexes       map[string]int
}

func newConstraintChecker(env *fn.Env, t *logical.Table) *constraintChecker {
	c := &constraintChecker{env: env, table: t, rowIDOrdinal: -1}
	for _, check := range t.Checks {
		c.checks = append(c.checks, (&fn.Compiler{Env: env, Columns: check.Cols}).Compile(check.Cond))
	}
	for _, generated := range t.Generated {
		c.generated = append(c.generated, (&fn.Compiler{Env: env, Columns: generated.Cols}).Compile(generated.Expr))
	}
	for i := range t.Indexes {
		index := &t.Indexes[i]
		if index.Unique {
			c.keys = append(c.keys, &uniqueKey{index: index})
		}
		if isRowID(env.Dialect, t, index) {
			c.rowIDOrdinal = index.Ordinals[0]
		}
	}
	for _, key := range t.ExpressionKeys {
		compiler := &fn.Compiler{Env: env, Columns: key.Cols}
		c.keys = append(c.keys, &uniqueKey{
			evals: compiler.CompileAll(key.Exprs), where: compiler.Compile(key.Where), nullsNotDistinct: key.NullsNotDistinct,
		})
	}
	return c
}

// NewConstraintChecker returns a function that validates successive rows for an initially empty table t, and sets their
// generated columns. Its error names the key, NOT NULL or CHECK constraint that a row violates. It does not check foreign keys.
func NewConstraintChecker(d *dialect.Dialect, t *logical.Table) func(value.Row) error {
	return newConstraintChecker(&fn.Env{Dialect: d}, t).addRow
}

// checkRows returns a checker that holds the rows of t. It aborts if one of them violates a unique key or a CHECK constraint.
func (a *analyzer) checkRows(t *logical.Table, pos ast.Pos) *constraintChecker {
	checker := newConstraintChecker(a.newEnv(), t)
	if len(checker.checks)+len(checker.keys) > 0 {
		var violation error
		a.checkError(pos, t.ForEachRow(func(row value.Row) bool {
			violation = checker.addRow(row)
			return violation == nil
		}))
		a.checkError(pos, violation)
	}
	return checker
}

// addRow completes and validates row, and records its keys.
func (c *constraintChecker) addRow(row value.Row) (err error) {
	defer abort.Catch(&err)
	c.completeRow(row)
	if err := c.validateRow(row); err != nil {
		return err
	}
	if err := c.addKeys(row, c.rowCount); err != nil {
		return err
	}
	c.rowCount++
	return nil
}

// completeRow sets the values of row that no statement supplies: a missing rowid, and the generated and unsupported columns.
func (c *constraintChecker) completeRow(row value.Row) {
	t := c.table
	for i := range t.Columns {
		if t.Columns[i].UnsupportedReason != "" {
			row[i] = value.Value{}
		}
	}
	if c.rowIDOrdinal >= 0 && row[c.rowIDOrdinal].IsNull() {
		row[c.rowIDOrdinal] = value.NewInt(c.maxRowID + 1)
	}
	for i, generated := range t.Generated {
		v, to := c.generated[i](row, nil), t.Columns[generated.Ordinal].Type
		row[generated.Ordinal] = abort.Must(fn.ConvertForAssignment(c.env.Dialect, v, generated.Expr.Type(), to))
	}
}

// validateRow returns an error if row violates a NOT NULL or CHECK constraint.
func (c *constraintChecker) validateRow(row value.Row) error {
	t := c.table
	if c.rowIDOrdinal >= 0 && !row[c.rowIDOrdinal].IsInt() {
		return newInvalidError("the primary key of table %s must be an integer, got %s", t.Name, row[c.rowIDOrdinal].Quoted())
	}
	for i := range t.Columns {
		if t.Columns[i].NotNull && row[i].IsNull() {
			return newInvalidError("NULL in column %s of table %s violates NOT NULL", t.Columns[i].Name, t.Name)
		}
	}
	for i, check := range c.checks {
		if check(row, nil).IsFalse() {
			return newInvalidError("row %s of table %s violates CHECK (%s)", row, t.Name, logical.ExprString(t.Checks[i].Cond))
		}
	}
	return nil
}

// encodeKey returns the values of key in row and their encoding. values is nil if row cannot conflict with another.
func (c *constraintChecker) encodeKey(key *uniqueKey, row value.Row) (values value.Row, encoded string) {
	if key.index != nil {
		values = make(value.Row, len(key.index.Ordinals))
		for i, ordinal := range key.index.Ordinals {
			values[i] = row[ordinal]
		}
	} else if key.where(row, nil).IsTrue() {
		values = fn.EvaluateInto(make(value.Row, len(key.evals)), key.evals, row, nil)
	}
	if !key.nullsNotDistinct && slices.ContainsFunc(values, value.Value.IsNull) {
		return nil, ""
	}
	return values, string(c.env.Dialect.Collation.AppendRowKey(nil, values))
}

// addKeys records the keys of the row at rowIndex. It returns an error if another row has one of them.
func (c *constraintChecker) addKeys(row value.Row, rowIndex int) error {
	for _, key := range c.keys {
		values, encoded := c.encodeKey(key, row)
		if values == nil {
			continue
		}
		if _, exists := key.rowIndexes[encoded]; exists {
			return newInvalidError("duplicate key %s in table %s", values, c.table.Name)
		}
		if key.rowIndexes == nil {
			key.rowIndexes = map[string]int{}
		}
		key.rowIndexes[encoded] = rowIndex
	}
	if c.rowIDOrdinal >= 0 && (c.rowCount == 0 || row[c.rowIDOrdinal].Int() > c.maxRowID) {
		c.maxRowID = row[c.rowIDOrdinal].Int()
	}
	return nil
}

func (c *constraintChecker) removeKeys(row value.Row) {
	for _, key := range c.keys {
		if values, encoded := c.encodeKey(key, row); values != nil {
			delete(key.rowIndexes, encoded)
		}
	}
}

// findConflicts returns the distinct indexes of the rows that have the same value as row in one of keys.
func (c *constraintChecker) findConflicts(keys []*uniqueKey, row value.Row) (rowIndexes []int) {
	for _, key := range keys {
		values, encoded := c.encodeKey(key, row)
		if rowIndex, exists := key.rowIndexes[encoded]; values != nil && exists && !slices.Contains(rowIndexes, rowIndex) {
			rowIndexes = append(rowIndexes, rowIndex)
		}
	}
	return rowIndexes
}

// notNullSource enforces the NOT NULL constraints of table on a file's rows during each scan.
type notNullSource struct {
	logical.Source
	table *logical.Table
}

func (s notNullSource) Scan(split int, ordinals []int, yield func(value.Row) bool) error {
	var violation error
	err := s.Source.Scan(split, ordinals, func(row value.Row) bool {
		for i, v := range row {
			if column := &s.table.Columns[ordinals[i]]; v.IsNull() && column.NotNull {
				violation = fmt.Errorf("table %s: column %s is declared NOT NULL, but its file contains a NULL", s.table.Name, column.Name)
				return false
			}
		}
		return yield(row)
	})
	if violation != nil {
		return violation
	}
	return err
}
