// Package reference is a literal interpreter of logical plans, against which tests check both execution paths.
//
// Each operator is its definition in nested loops over in-memory rows. There is no hashing, caching, pruning,
// partitioning or early exit. It shares only values and package fn with the two paths. Where a query has a free
// choice, it takes the first candidate.
package reference

import (
	"errors"
	"fmt"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// ErrStepLimit reports that an evaluation exceeded its maxSteps.
var ErrStepLimit = errors.New("reference: evaluation exceeded maxSteps")

// Evaluate returns the rows of q in the order of q.Order, including its hidden columns.
// It returns ErrStepLimit after maxSteps rows and row comparisons.
func Evaluate(q *logical.Query, maxSteps int) (rows []value.Row, err error) {
	defer abort.Catch(&err)
	s := scope{env: &fn.Env{Dialect: q.Dialect, Now: q.Now}, remainingSteps: &maxSteps}
	return s.sortRows(s.evaluatePlan(q.Plan), q.Plan.Columns(), q.Order), nil
}

type row = value.Row

// scope is the environment of a plan: the columns of the enclosing queries and their current values.
type scope struct {
	env            *fn.Env
	outerColumns   []*logical.Column
	outerRow       row
	remainingSteps *int
}

// bindRow returns a nested scope in which columns have the values of r.
func (s scope) bindRow(columns []*logical.Column, r row) scope {
	s.outerColumns, s.outerRow = slices.Concat(columns, s.outerColumns), slices.Concat(r, s.outerRow)
	return s
}

func (s scope) countSteps(count int) {
	*s.remainingSteps -= count
	if *s.remainingSteps < 0 {
		abort.Throw(ErrStepLimit)
	}
}

// evaluatePlan returns the rows of p, in the layout p.Columns().
func (s scope) evaluatePlan(p logical.Plan) (rows []row) {
	switch p := p.(type) {
	case *logical.Scan:
		abort.ThrowIfError(p.Table.ForEachRow(func(r row) bool {
			rows = append(rows, selectOrdinals(r, p.Ordinals))
			return true
		}))
	case *logical.ViewRef:
		for _, r := range s.evaluatePlan(p.View.Plan) {
			rows = append(rows, selectOrdinals(r, p.Ordinals))
		}
	case *logical.Values:
		for _, exprs := range p.Rows {
			rows = append(rows, s.compileExprs(nil, exprs...)(nil))
		}
	case *logical.Filter:
		predicate := s.compileExprs(p.Input.Columns(), p.Cond)
		rows = slices.DeleteFunc(s.evaluatePlan(p.Input), func(r row) bool { return !predicate(r)[0].IsTrue() })
	case *logical.Project:
		project := s.compileExprs(p.Input.Columns(), logical.ItemExprs(p.Items)...)
		for _, r := range s.evaluatePlan(p.Input) {
			rows = append(rows, project(r))
		}
	case *logical.Distinct:
		rows = s.removeDuplicates(s.evaluatePlan(p.Input))
	case *logical.Sort:
		rows = s.sortRows(s.evaluatePlan(p.Input), p.Input.Columns(), p.Order)
	case *logical.Join:
		rows = s.evaluateJoin(p)
	case *logical.SetOp:
		rows = s.evaluateSetOp(p)
	case *logical.Limit:
		rows = s.evaluateLimit(p)
	case *logical.Generate:
		rows = s.evaluateGenerate(p)
	case *logical.Aggregate:
		rows = s.evaluateAggregate(p)
	case *logical.Window:
		rows = s.evaluateWindow(p)
	case *logical.Recursive:
		rows = s.evaluateRecursive(p)
	case *logical.WorkScan:
		for _, item := range s.compileExprs(nil, p.Work)(nil)[0].Items() {
			rows = append(rows, item.Items())
		}
	default:
		abort.Throw(fmt.Errorf("reference: unsupported operator %T", p))
	}
	s.countSteps(1 + len(rows))
	return rows
}

// newCompiler returns an expression compiler for rows of layout. Its subqueries run again for every row.
func (s scope) newCompiler(layout []*logical.Column) *fn.Compiler {
	compileSubquery := func(e *logical.Subquery, _ *fn.Compiler) fn.Eval {
		return func(r, _ row) value.Value { return s.bindRow(layout, r).evaluateSubquery(e) }
	}
	return &fn.Compiler{Env: s.env, Columns: layout, Outer: s.outerColumns, Subquery: compileSubquery}
}

// compileExprs returns a function that evaluates exprs on a row of layout.
func (s scope) compileExprs(layout []*logical.Column, exprs ...logical.Expr) func(row) row {
	evals := s.newCompiler(layout).CompileAll(exprs)
	return func(r row) row { return fn.EvaluateInto(make(row, len(evals)), evals, r, s.outerRow) }
}

func (s scope) evaluateSubquery(e *logical.Subquery) value.Value {
	rows := s.evaluatePlan(e.Plan)
	switch {
	case e.Kind == logical.Exists:
		return value.NewBool(len(rows) > 0)
	case e.Kind == logical.Any:
		return s.evaluateAny(e.Op, s.compileExprs(nil, e.Operands...)(nil), rows)
	case len(rows) == 0:
		return value.Value{}
	case len(rows) > 1:
		abort.Throw(&logical.DataError{Cause: "scalar subquery returned more than one row"})
	}
	return rows[0][0]
}

// evaluateAny returns the three-valued OR, over rows, of the AND of op on each column.
func (s scope) evaluateAny(op logical.CompareOp, operands row, rows []row) value.Value {
	anyTrue, anyUnknown := false, false
	for _, r := range rows {
		allTrue, anyFalse := true, false
		for i := range r {
			result := fn.CompareValues(s.env.Dialect.Collation, op, operands[i], r[i])
			allTrue = allTrue && result.IsTrue()
			anyFalse = anyFalse || result.IsFalse()
		}
		anyTrue = anyTrue || allTrue
		anyUnknown = anyUnknown || !allTrue && !anyFalse
	}
	if anyUnknown && !anyTrue {
		return value.Value{}
	}
	return value.NewBool(anyTrue)
}

func selectOrdinals(r row, ordinals []int) (selected row) {
	for _, ordinal := range ordinals {
		selected = append(selected, r[ordinal])
	}
	return selected
}

// findRow returns the index of the first of rows that equals target, or -1. NULL equals NULL.
func (s scope) findRow(rows []row, target row) int {
	s.countSteps(len(rows))
	return slices.IndexFunc(rows, func(r row) bool { return slices.EqualFunc(r, target, s.env.Dialect.Collation.Equal) })
}

func (s scope) removeDuplicates(rows []row) (distinct []row) {
	for _, r := range rows {
		if s.findRow(distinct, r) < 0 {
			distinct = append(distinct, r)
		}
	}
	return distinct
}

// groupRows returns each distinct result of computeKey, and the rows that have it.
func (s scope) groupRows(rows []row, computeKey func(row) row) (keys []row, groups [][]row) {
	for _, r := range rows {
		key := computeKey(r)
		if i := s.findRow(keys, key); i >= 0 {
			groups[i] = append(groups[i], r)
		} else {
			keys, groups = append(keys, key), append(groups, []row{r})
		}
	}
	return keys, groups
}

// compileOrder returns the comparison function of order on rows of layout.
func (s scope) compileOrder(layout []*logical.Column, order []logical.SortKey) func(a, b row) int {
	computeKeys := s.compileExprs(layout, logical.KeyExprs(order)...)
	return func(a, b row) int {
		aKeys, bKeys := computeKeys(a), computeKeys(b)
		for i := range order {
			if result := order[i].Compare(s.env.Dialect.Collation, aKeys[i], bKeys[i]); result != 0 {
				return result
			}
		}
		return 0
	}
}

func (s scope) sortRows(rows []row, layout []*logical.Column, order []logical.SortKey) []row {
	return slices.SortedStableFunc(slices.Values(rows), s.compileOrder(layout, order))
}
