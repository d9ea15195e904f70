package why

import (
	"slices"
	"sync"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// shards holds one T for each partition of a run.
type shards[T any] struct {
	mutex sync.Mutex
	all   []*T
}

func (s *shards[T]) addShard() *T {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.all = append(s.all, new(T))
	return s.all[len(s.all)-1]
}

// evidence counts rows, and keeps the maxExamples smallest distinct ones, which do not depend on the order of arrival.
type evidence struct {
	count   int64
	rows    []value.Row
	columns []value.Field
}

func newEvidence(exprs []logical.Expr, extraColumns ...value.Field) evidence {
	fields := make([]value.Field, len(exprs))
	for i, e := range exprs {
		fields[i] = value.Field{Name: formatExprs(e), Type: e.Type()}
	}
	return evidence{columns: append(fields, extraColumns...)}
}

func compareRows(a, b value.Row) int { return slices.CompareFunc(a, b, value.Bytewise.Compare) }

func (e *evidence) addRow(row value.Row) {
	e.count++
	if len(e.rows) == maxExamples && compareRows(row, e.rows[maxExamples-1]) >= 0 {
		return
	}
	if i, found := slices.BinarySearchFunc(e.rows, row, compareRows); !found {
		e.rows = slices.Insert(e.rows[:min(len(e.rows), maxExamples-1)], i, slices.Clone(row))
	}
}

// merge adds the rows of other, which may be nil.
func (e *evidence) merge(other *evidence) {
	if other == nil {
		return
	}
	count := e.count + other.count
	for _, row := range other.rows {
		e.addRow(row)
	}
	e.count = count
}

// probe samples the rows of an operator that satisfy a predicate.
type probe struct {
	shards[evidence]
	shown []logical.Expr
}

// addProbe samples the rows of p for which passes is true of the value of tested. Examples have the identifying columns and
// then shown.
func (w *analysis) addProbe(p logical.Plan, tested logical.Expr, passes func(value.Value) bool, shown logical.ColumnSet) *probe {
	pr := &probe{}
	if w.skipsProbes {
		return pr
	}
	w.taps[p] = append(w.taps[p], func(identifyingColumns []*logical.Column) naive.Tap {
		cols := logical.ColumnSet(identifyingColumns).With(shown.Intersect(p.Columns())...)
		pr.shown = logical.ColumnExprs(cols[:min(len(cols), maxExampleColumns)])
		return naive.Tap{Exprs: append(slices.Clip(pr.shown), tested), Open: func() func(value.Row) {
			s := pr.addShard()
			return func(row value.Row) {
				if passes(row[len(row)-1]) {
					s.addRow(row[:len(row)-1])
				}
			}
		}}
	})
	return pr
}

// getEvidence returns the sampled rows of all partitions. Call it after the run.
func (pr *probe) getEvidence() evidence {
	merged := newEvidence(pr.shown)
	for _, s := range pr.all {
		merged.merge(s)
	}
	return merged
}

// observeValues passes the value of e for each row of p to the callback that open returns for the row's partition.
func (w *analysis) observeValues(p logical.Plan, e logical.Expr, open func() func(value.Value)) {
	if w.skipsProbes {
		return
	}
	w.taps[p] = append(w.taps[p], func([]*logical.Column) naive.Tap {
		return naive.Tap{Exprs: []logical.Expr{e}, Open: func() func(value.Row) {
			visit := open()
			return func(row value.Row) { visit(row[0]) }
		}}
	})
}

// reportWhere reports the diagnosis that describe returns, with the rows of p that satisfy predicate, if there are any.
func (w *analysis) reportWhere(p logical.Plan, predicate logical.Expr, shown logical.ColumnSet, describe func() diagnosis) {
	pr := w.addProbe(p, predicate, value.Value.IsTrue, shown)
	w.reporters = append(w.reporters, func() {
		if e := pr.getEvidence(); e.count > 0 {
			w.report(e, describe())
		}
	})
}

// takeRows returns up to limit rows of p, or none if p fails. It may, since it can evaluate what the query itself does not.
func (w *analysis) takeRows(p logical.Plan, limit int) []value.Row {
	dataset, err := naive.NewDataset(w.ctx, w.query.ForSubplan(p))
	if err != nil {
		return nil
	}
	rows, err := dataset.Take(limit)
	if err != nil {
		return nil
	}
	return rows
}

// forEachRow passes the rows of p to visit, and reports whether p ran without an error.
func (w *analysis) forEachRow(p logical.Plan, visit func(value.Row)) bool {
	dataset, err := naive.NewDataset(w.ctx, w.query.ForSubplan(p))
	return err == nil && dataset.Each(func(row value.Row) bool {
		visit(row)
		return true
	}) == nil
}
