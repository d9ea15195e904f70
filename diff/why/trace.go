package why

import (
	"context"
	"math/bits"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// traceRows runs plan, which was derived from the plan of q, and completes the trails of the rows that t has selected. It returns
// the keys that these rows lacked in a join. isReached is false if the rows cannot become rows of the result.
func (t *tracer) traceRows(ctx context.Context, q *logical.Query, plan logical.Plan, trails []Trail) (missing []missingKey, isReached bool, err error) {
	root := t.markPlan(plan)
	if t.markers[root] == nil {
		return nil, false, nil
	}
	w := newAnalysis(ctx, q.ForSubplan(q.Plan), root)
	var steps []*operatorTrace
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if t.markers[p] != nil {
			steps = append(steps, t.observeOperator(w, p))
		}
	}}.VisitGraph(root)
	if _, err := w.runQuery(); err != nil {
		return nil, true, err
	}
	builder := &eventBuilder{analysis: w, tracer: t, steps: map[logical.Plan]*operatorTrace{}}
	for _, step := range steps {
		builder.addEvents(step, trails)
	}
	for bit := range trails {
		trails[bit].Copies = steps[len(steps)-1].countCopies(bit)
	}
	return builder.missingKeys, true, ctx.Err()
}

// operatorTrace holds one operator's output counts of marked rows, and samples of its marked input rows.
type operatorTrace struct {
	plan         logical.Plan
	counts       shards[[MaxFollowed]int64]
	inputSamples []*inputSample
	// groupSample, for an aggregation, has the size and then the keys of a group.
	groupSample *inputSample
}

// inputSample keeps, for each marker bit, the values of predicates and then of cols for one row of input.
type inputSample struct {
	input      logical.Plan
	predicates []logical.Expr
	cols       []*logical.Column
	shards[[MaxFollowed]value.Row]
}

func (s *operatorTrace) countCopies(bit int) (n int64) {
	for _, counts := range s.counts.all {
		n += counts[bit]
	}
	return n
}

// observeMarkedRows calls the callback that open returns for each marker bit of each row of p, with the values of exprs. exprs
// are evaluated only on marked rows.
func (t *tracer) observeMarkedRows(w *analysis, p logical.Plan, exprs []logical.Expr, open func() func(bit int, values value.Row)) {
	guarded := []logical.Expr{t.markers[p]}
	for _, e := range exprs {
		guarded = append(guarded, &logical.Case{
			When: []logical.Expr{logical.NotNull(t.markers[p])}, Then: []logical.Expr{e},
			Else: logical.NullLiteral(e.Type()), DataType: e.Type(),
		})
	}
	w.taps[p] = append(w.taps[p], func([]*logical.Column) naive.Tap {
		return naive.Tap{Exprs: guarded, Open: func() func(value.Row) {
			callback := open()
			return func(row value.Row) {
				for mask := uint64(row[0].Int()); mask != 0; mask &= mask - 1 {
					callback(bits.TrailingZeros64(mask), row[1:])
				}
			}
		}}
	})
}

func (t *tracer) observeOperator(w *analysis, p logical.Plan) *operatorTrace {
	s := &operatorTrace{plan: p}
	t.observeMarkedRows(w, p, nil, func() func(int, value.Row) {
		counts := s.counts.addShard()
		return func(bit int, _ value.Row) { counts[bit]++ }
	})
	for _, in := range logical.Inputs(p) {
		if t.markers[in] == nil {
			continue
		}
		var predicates []logical.Expr
		referenced := logical.CollectColumnRefs(logical.OperatorExprs(p)...)
		if filter, ok := p.(*logical.Filter); ok {
			predicates = logical.Conjuncts(filter.Cond)
			for _, predicate := range predicates {
				referenced = referenced.With(w.listPartitionColumns(predicate, in)...)
			}
		}
		s.inputSamples = append(s.inputSamples, t.addSample(w, in, predicates, referenced.Intersect(in.Columns()).Without(logical.ColumnSet{t.markers[in]})))
	}
	if size := t.groupSizes[p]; size != nil {
		keys := p.Columns()[:min(len(p.(*logical.Aggregate).Keys), maxExampleColumns)]
		s.groupSample = t.addSample(w, p, nil, slices.Concat([]*logical.Column{size}, keys))
	}
	return s
}

// listPartitionColumns returns the columns of input by which the rank that predicate tests is partitioned, if it tests one.
func (l *lineage) listPartitionColumns(predicate logical.Expr, input logical.Plan) (cols logical.ColumnSet) {
	if _, window := l.matchFirstRowTest(predicate); window != nil {
		for _, c := range input.Columns() {
			if logical.ColumnSet(l.listAliases(c)).Intersects(logical.CollectColumnRefs(window.Partition...)) {
				cols = append(cols, c)
			}
		}
	}
	return cols
}

func (t *tracer) addSample(w *analysis, p logical.Plan, predicates []logical.Expr, cols []*logical.Column) *inputSample {
	sample := &inputSample{input: p, predicates: predicates, cols: cols}
	t.observeMarkedRows(w, p, slices.Concat(predicates, logical.ColumnExprs(cols)), func() func(int, value.Row) {
		rows := sample.addShard()
		return func(bit int, values value.Row) {
			if rows[bit] == nil || sample.findFailure(values) >= 0 {
				rows[bit] = slices.Clone(values)
			}
		}
	})
	return sample
}

// findFailure returns the index of the first predicate that is not true in row, or -1.
func (s *inputSample) findFailure(row value.Row) int {
	return slices.IndexFunc(row[:len(s.predicates)], func(v value.Value) bool { return !v.IsTrue() })
}

// getRow returns the sampled row for a marker bit, or nil. It prefers one that fails a predicate.
func (s *inputSample) getRow(bit int) (row value.Row) {
	for _, rows := range s.all {
		if rows[bit] != nil && (row == nil || s.findFailure(rows[bit]) >= 0) {
			row = rows[bit]
		}
	}
	return row
}
