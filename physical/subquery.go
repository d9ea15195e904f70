package physical

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// memoizeSubplan returns a function that runs plan and summarize once for each distinct value of references.
func memoizeSubplan[T any](
	c *compiler, plan *Node, references []*logical.Column, enclosing *fn.Compiler, summarize func(stream) T,
) func(r, outer row) T {
	run, arguments := (&compiler{c.execution, references, c.iteration}).compile(plan), enclosing.CompileAll(logical.ColumnExprs(references))
	var results sync.Map
	return func(r, outer row) T {
		values := fn.EvaluateInto(make(row, len(arguments)), arguments, r, outer)
		key := string(values.AppendEncoded(nil))
		compute, known := results.Load(key)
		if !known {
			compute, _ = results.LoadOrStore(key, sync.OnceValues(func() (result T, err error) {
				defer abort.Catch(&err)
				return summarize(run(values)), nil
			}))
		}
		result, err := compute.(func() (T, error))()
		abort.ThrowIfError(err)
		return result
	}
}

// takeRows returns the first n rows of s, or all if there are fewer.
func (x *execution) takeRows(s stream, n int) (rows []row) {
	bounds := slices.Compact(x.computeTaskBounds(s))
	for i := 1; i < len(bounds) && len(rows) < n; i++ {
		s.forEach(bounds[i-1], bounds[i], func(r row) bool {
			rows = append(rows, slices.Clone(r))
			return len(rows) < n
		})
	}
	return rows
}

// compileSubquery compiles a subquery that no rule has turned into a join.
func (c *compiler) compileSubquery(e *logical.Subquery, enclosing *fn.Compiler) fn.Eval {
	plan, references := c.subplans[e], logical.OuterColumns(e.Plan)
	if e.Kind == logical.Any {
		operands, sets := enclosing.CompileAll(e.Operands), memoizeSubplan(c, plan, references, enclosing, c.buildValueSet)
		return func(r, outer row) value.Value {
			return sets(r, outer).evaluateAny(e.Op, fn.EvaluateInto(make(row, len(operands)), operands, r, outer))
		}
	}
	return memoizeSubplan(c, plan, references, enclosing, func(s stream) value.Value {
		if e.Kind == logical.Exists {
			return value.NewBool(c.takeRows(s, 1) != nil)
		}
		switch rows := c.takeRows(s, 2); len(rows) {
		case 0:
			return value.Value{}
		case 1:
			return rows[0][0]
		default:
			abort.Throw(&logical.DataError{Cause: "scalar subquery returned more than one row"})
			return value.Value{}
		}
	})
}

// valueSet holds the distinct rows of a subquery, and separately those that contain a NULL.
type valueSet struct {
	hashTable
	rowsWithNull []row
}

func (x *execution) buildValueSet(s stream) *valueSet {
	set := &valueSet{hashTable: hashTable{collation: x.env.Dialect.Collation}}
	for _, r := range x.collectRows("a subquery", s) {
		if set.keys == nil {
			set.keys = logical.AllOrdinals(len(r))
		}
		if hash := hashKeys(set.collation, r, set.keys); set.findNext(-1, hash, r, set.keys) < 0 {
			set.insertRow(r, hash)
			if slices.ContainsFunc(r, value.Value.IsNull) {
				set.rowsWithNull = append(set.rowsWithNull, r)
			}
		}
	}
	return set
}

func (s *valueSet) evaluateAny(op logical.CompareOp, operands row) value.Value {
	// mayMatch reports whether no column comparison is FALSE, and matches whether all are TRUE.
	test := func(accept func(value.Value) bool) func(row) bool {
		return func(r row) bool {
			for i, v := range r {
				if !accept(fn.CompareValues(s.collation, op, operands[i], v)) {
					return false
				}
			}
			return true
		}
	}
	matches, mayMatch := test(value.Value.IsTrue), test(func(v value.Value) bool { return !v.IsFalse() })
	unknownCandidates := s.rowsWithNull
	switch {
	case len(s.rows) == 0:
	case slices.ContainsFunc(operands, value.Value.IsNull):
		unknownCandidates = s.rows
	case op == logical.Eq && s.findNext(-1, hashKeys(s.collation, operands, s.keys), operands, s.keys) >= 0,
		op != logical.Eq && slices.ContainsFunc(s.rows, matches):
		return value.NewBool(true)
	}
	if slices.ContainsFunc(unknownCandidates, mayMatch) {
		return value.Value{}
	}
	return value.NewBool(false)
}

// Recursive runs its second input on the previous iteration's rows until an iteration returns none.
type Recursive struct{ *logical.Recursive }

func (r *Recursive) describe(_ *Node, formatter *logical.Formatter) string {
	return formatter.FormatOperator(r.Recursive)
}

func (r *Recursive) compile(n *Node, c *compiler) runner {
	anchor := c.compile(n.Inputs[0])
	iteration := new(atomic.Int64)
	step := (&compiler{c.execution, append([]*logical.Column{r.Work}, c.outer...), iteration}).compile(n.Inputs[1])
	monitor := c.newGrowthMonitor(n)
	return func(outer row) stream {
		return newSequentialStream(1, true, func(_ int, yield sink) bool {
			seen, outputCount := &hashTable{collation: c.env.Dialect.Collation, keys: logical.AllOrdinals(len(n.Cols))}, 0
			for steps, rows := 0, c.collectRows("recursive CTE "+r.Name, anchor(outer)); len(rows) > 0; steps++ {
				abort.ThrowIfError(c.ctx.Err())
				if steps == logical.MaxRecursion {
					abort.Throw(fmt.Errorf("recursive CTE %s exceeded the limit of %d iterations", r.Name, logical.MaxRecursion))
				}
				var workTable []value.Value
				for _, next := range rows {
					if hash := hashKeys(seen.collation, next, seen.keys); !r.All {
						if seen.findNext(-1, hash, next, seen.keys) >= 0 {
							continue
						}
						seen.insertRow(next, hash)
					}
					outputCount++
					abort.ThrowIfError(monitor.CheckRowCount(outputCount))
					workTable = append(workTable, value.NewList(value.Struct, next))
					if !yield(next) {
						return false
					}
				}
				rows = nil
				if workTable != nil {
					iteration.Store(int64(steps))
					rows = c.collectRows("recursive CTE "+r.Name, step(append(row{value.NewList(value.Array, workTable)}, outer...)))
				}
			}
			return true
		})
	}
}

// WorkScan reads the rows of the previous iteration of a Recursive.
type WorkScan struct{ *logical.WorkScan }

func (w *WorkScan) describe(_ *Node, formatter *logical.Formatter) string {
	return formatter.FormatOperator(w.WorkScan)
}

func (w *WorkScan) compile(_ *Node, c *compiler) runner {
	work := c.newExprCompiler(nil).Compile(w.Work)
	return func(outer row) stream {
		return newSequentialStream(1, true, func(_ int, yield sink) bool {
			return !slices.ContainsFunc(work(nil, outer).Items(), func(v value.Value) bool { return !yield(v.Items()) })
		})
	}
}
