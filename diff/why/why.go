// Package why finds where a query's rows were lost or multiplied, and the cause.
//
// It runs the naive path once and observes each operator's rows. A finding needs evidence in the data: an ordinary filter, or
// a join from a parent table to its children, is counted but not reported.
package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
)

// analysis is one instrumented run of a query, and the evidence that it collects.
type analysis struct {
	ctx   context.Context
	query *logical.Query
	*lineage
	*sourceMap
	counters map[logical.Plan]*naive.Counter
	// required holds the columns of each operator that the query reads.
	required map[logical.Plan]logical.ColumnSet
	// taps has, for each operator, the constructors of its observers. Their argument is the columns that identify a row in
	// examples.
	taps map[logical.Plan][]func(identifyingColumns []*logical.Column) naive.Tap
	// skipsProbes is true if probes are not attached, so that they find nothing.
	skipsProbes bool
	// joins lists inputs before their consumers. joinsByOperator indexes those whose operator is a Join.
	joins           []*joinStats
	joinsByOperator map[logical.Plan]*joinStats
	recorders       []*recorder
	declaredKeys    []*declaredKey
	// reporters each call report for an operator's findings, after the run.
	reporters []func()
	diagnoses []*diagnosis
	// fanOuts is the set of operators that have a FanOut diagnosis.
	fanOuts map[logical.Plan]bool
	// queryWork is the work of the run, and remainingWork the budget of the runs that measure the effect of rewrites.
	queryWork, remainingWork int64
}

// diagnosis is a finding, and what is needed to locate it and to measure its fix.
type diagnosis struct {
	Finding
	// term, if not nil, is the conjunct of Operator that decided the outcome.
	term logical.Expr
	// replacement, if not nil, is Operator with Advice applied.
	replacement logical.Plan
}

// Analyze runs q on the naive path and reports where its rows were lost or multiplied.
func Analyze(ctx context.Context, q *logical.Query) (*Report, error) {
	w := newAnalysis(ctx, q, convertExistsToJoins(naive.ReorderFiltersAndJoins(q.Plan)))
	out, err := w.observeQuery()
	if err != nil && ctx.Err() == nil {
		// A probe evaluates conjuncts on rows for which the query skips them, which may fail.
		w = newAnalysis(ctx, q, w.query.Plan)
		w.skipsProbes = true
		out, err = w.observeQuery()
	}
	if err != nil {
		return nil, err
	}
	for _, m := range w.joins {
		w.countMatches(m)
	}
	w.queryWork, w.remainingWork = out.Work, maxRewriteWork
	for _, reporter := range w.reporters {
		reporter()
	}
	w.reportDuplicateKeys()
	w.reportEmptyResult()
	for _, recorded := range w.recorders {
		if recorded.err != nil {
			return nil, recorded.err
		}
	}
	if err := w.reportFreeChoices(out.Choices); err != nil {
		return nil, err
	}
	w.sortDiagnoses()
	w.measureEffects(out)
	r := &Report{Rows: int64(len(out.Rows))}
	for _, d := range w.diagnoses {
		d.Location = w.locate(d.Operator, d.term)
		r.Findings = append(r.Findings, d.Finding)
	}
	w.addStages(r)
	r.Funnel = w.buildFunnel(r.Findings)
	return r, ctx.Err()
}

// newAnalysis returns an analysis of plan, which was derived from the plan of q.
func newAnalysis(ctx context.Context, q *logical.Query, plan logical.Plan) *analysis {
	return &analysis{
		ctx: ctx, query: q.WithPlan(plan), lineage: buildLineage(plan), sourceMap: newSourceMap(q),
		counters: map[logical.Plan]*naive.Counter{}, required: map[logical.Plan]logical.ColumnSet{},
		taps: map[logical.Plan][]func([]*logical.Column) naive.Tap{}, joinsByOperator: map[logical.Plan]*joinStats{},
		fanOuts: map[logical.Plan]bool{},
	}
}

// observeQuery attaches the observers of every operator, and runs the query.
func (w *analysis) observeQuery() (*naive.Outcome, error) {
	logical.Visitor{OnPlan: func(p logical.Plan) {
		switch p := p.(type) {
		case *logical.Join:
			w.observeJoin(p)
		case *logical.Filter:
			w.observeFilter(p)
		case *logical.Generate:
			w.observeGenerator(p, p.Input, p)
		case *logical.Aggregate:
			w.observeDistinctSums(p)
			w.observeGroupKeys(p, logical.ColumnSet(p.Columns()[:len(p.Keys)]))
		case *logical.Distinct:
			w.observeDeduplication(p)
			w.observeGroupKeys(p, p.Columns())
		case *logical.SetOp:
			w.observeDeduplication(p)
		case *logical.Limit:
			w.observeDistinctOn(p)
		case *logical.ViewRef:
			w.observeDeclaredKeys(p.View)
		default:
		}
	}}.VisitGraph(w.query.Plan)
	return w.runQuery()
}

func (w *analysis) runQuery() (*naive.Outcome, error) {
	return naive.Run(w.ctx, w.query, naive.Options{AsWritten: true, Tap: func(p logical.Plan, required logical.ColumnSet) []naive.Tap {
		w.counters[p], w.required[p] = &naive.Counter{}, required
		taps := []naive.Tap{w.counters[p].Tap()}
		if len(w.taps[p]) == 0 {
			return taps
		}
		// Columns that the query reads anyway add no cost.
		cols := logical.ColumnSet(p.Columns())
		identifyingColumns := cols.Intersect(required.With(cols[:min(len(cols), 1)]...))
		for _, tap := range w.taps[p] {
			taps = append(taps, tap(identifyingColumns[:min(len(identifyingColumns), 3)]))
		}
		return taps
	}})
}

func (w *analysis) getRowCount(p logical.Plan) (n int64, ran bool) {
	if counter := w.counters[p]; counter != nil {
		return counter.Rows()
	}
	return 0, false
}

// isComplete reports whether p ran, and its consumer read all of its rows.
func (w *analysis) isComplete(p logical.Plan) bool {
	_, ran := w.getRowCount(p)
	return ran && !w.counters[p].IsPartial()
}

// report records d with the rows of e, unless there are none. It reports whether there are any.
func (w *analysis) report(e evidence, d diagnosis) bool {
	if e.count == 0 {
		return false
	}
	d.Rows, d.Examples, d.Columns = e.count, e.rows, e.columns
	w.diagnoses = append(w.diagnoses, &d)
	w.fanOuts[d.Operator] = w.fanOuts[d.Operator] || d.Cause == FanOut
	return true
}

// sortDiagnoses puts weak diagnoses last, and those that only affect values before them. Ties are sorted by cause and size.
func (w *analysis) sortDiagnoses() {
	isMain := findMainOperators(w.query.Plan)
	getTier := func(d *diagnosis) int {
		switch {
		case d.IsWeak:
			return 2
		case isMain[d.Operator]:
			return 0
		default:
			return 1
		}
	}
	slices.SortStableFunc(w.diagnoses, func(a, b *diagnosis) int {
		return cmp.Or(cmp.Compare(getTier(a), getTier(b)), compareCauses(a.Cause, b.Cause), cmp.Compare(b.Rows, a.Rows))
	})
}

// formatUnmatchedCounts returns the part of a join's note about its unmatched rows, or "" if it has none.
func (m *joinStats) formatUnmatchedCounts() string {
	var counts []string
	total := int64(0)
	for _, s := range m.listSides() {
		if !s.isUncounted {
			counts, total = append(counts, fmt.Sprint(s.unmatchedRowCount, [...]string{" left", " right"}[s.index])), total+s.unmatchedRowCount
		}
	}
	if total == 0 {
		return ""
	}
	return "; no match for " + strings.Join(counts, " and ")
}

func (w *analysis) buildFunnel(findings []Finding) *logical.Outline {
	root := logical.NewOutline(w.query)
	causes := map[logical.Plan][]string{}
	for _, f := range findings {
		if !slices.Contains(causes[f.Operator], string(f.Cause)) {
			causes[f.Operator] = append(causes[f.Operator], string(f.Cause))
		}
	}
	root.Walk(func(o *logical.Outline) {
		o.Rows, o.Counted = w.getRowCount(o.Plan)
		if !o.Counted {
			return
		}
		var inputs []string
		for _, in := range logical.Inputs(o.Plan) {
			n, _ := w.getRowCount(in)
			inputs = append(inputs, strconv.FormatInt(n, 10))
		}
		o.Note = fmt.Sprint(o.Rows, " out")
		if inputs != nil {
			o.Note = strings.Join(inputs, " and ") + " in, " + o.Note
		}
		if m := w.joinsByOperator[o.Plan]; m != nil && m.hasRowCounts {
			o.Note += m.formatUnmatchedCounts()
		}
		o.Warning = strings.Join(causes[o.Plan], ", ")
	})
	return root
}
