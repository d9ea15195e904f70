package equiv

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// maxWork is the maximum number of rows that one trial may scan and join.
const maxWork = 50_000

// instrumentedQuery runs a query and records coverage: the outcomes of its predicates and the cardinality cases of its operators.
type instrumentedQuery struct {
	query *logical.Query
	// probeByPlan maps each operator to the probe on its output.
	probeByPlan map[logical.Plan]*probe
	probes      []*probe
}

// probe records the output of one operator.
type probe struct {
	id uint64
	// predicates are the conditions that the parent operator evaluates on each row.
	predicates []logical.Expr
	inputs     []*probe
	taps       []naive.Tap
	rowCount   int
	// outcomes holds each distinct combination of predicate results in the current run.
	outcomes []uint64
}

// emptyProbe is the probe for operators that the naive path synthesizes.
var emptyProbe = &probe{}

func instrumentQuery(q *logical.Query, number uint64) *instrumentedQuery {
	w := &instrumentedQuery{query: q.WithPlan(naive.ReorderFiltersAndJoins(q.Plan)), probeByPlan: map[logical.Plan]*probe{}}
	logical.Visitor{OnPlan: func(p logical.Plan) {
		s := &probe{id: number<<63 | uint64(len(w.probes))<<40}
		for _, in := range logical.Inputs(p) {
			s.inputs = append(s.inputs, w.probeByPlan[in])
			w.probeByPlan[in].predicates = collectPredicates(p, in.Columns())
		}
		w.probeByPlan[p], w.probes = s, append(w.probes, s)
	}}.VisitGraph(w.query.Plan)
	for p, s := range w.probeByPlan {
		if project, ok := p.(*logical.Project); ok && len(s.predicates) == 0 && len(collectPredicates(p, project.Input.Columns())) == 0 {
			continue // its row count equals that of its input
		}
		s.taps = []naive.Tap{{Exprs: s.predicates, Open: func() func(value.Row) { return s.recordRow }}}
	}
	return w
}

// maxPredicates is the maximum number of predicates per probe.
const maxPredicates = 6

// collectPredicates returns the predicates in p's expressions that reference only cols.
func collectPredicates(p logical.Plan, cols logical.ColumnSet) (predicates []logical.Expr) {
	var visit func(logical.Expr) logical.Expr
	visit = func(e logical.Expr) logical.Expr {
		switch e.(type) {
		case *logical.Compare, *logical.InList, *logical.IsNull, *logical.Call:
			if e.Type().Kind == value.Bool && len(predicates) < maxPredicates && cols.ContainsAll(logical.CollectColumnRefs(e)) &&
				!logical.HasSubquery(e) && logical.IndexExpr(predicates, e) < 0 {
				predicates = append(predicates, e)
			}
		default: // only its operands can be predicates
		}
		return logical.MapExpr(e, nil, visit)
	}
	logical.MapPlan(p, nil, visit)
	return predicates
}

func (s *probe) recordRow(results value.Row) {
	outcome := uint64(1)
	for _, v := range results {
		outcome <<= 2
		if v.IsNull() {
			outcome |= 2
		} else if v.IsTrue() {
			outcome |= 1
		}
	}
	s.rowCount++
	if !slices.Contains(s.outcomes, outcome) {
		s.outcomes = append(s.outcomes, outcome)
	}
}

// runWithCoverage returns the query's rows, including hidden columns, and adds the features that the run covered to coverage.
func (w *instrumentedQuery) runWithCoverage(ctx context.Context, coverage map[uint64]bool) ([]value.Row, error) {
	for _, s := range w.probes {
		s.rowCount, s.outcomes = 0, s.outcomes[:0]
	}
	// Setting Choose forces single-goroutine execution; index 0 is the default result of each nondeterministic choice.
	out, err := naive.Run(ctx, w.query, naive.Options{
		AsWritten: true, MaxWork: maxWork, Choose: func(int) int { return 0 },
		Tap: func(p logical.Plan, _ logical.ColumnSet) []naive.Tap {
			return cmp.Or(w.probeByPlan[p], emptyProbe).taps
		},
	})
	for _, s := range w.probes {
		if s.taps == nil {
			s.rowCount = s.inputs[0].rowCount
		}
		// The cardinality case encodes the bucketed output row count, and its comparison with each input's row count.
		cardinalityCase := uint64(min(bits.Len(uint(s.rowCount)), 3))
		for _, in := range s.inputs[:min(len(s.inputs), 4)] {
			cardinalityCase = cardinalityCase<<3 | uint64(1+cmp.Compare(s.rowCount, in.rowCount))<<1
			if in.rowCount == 0 {
				cardinalityCase |= 1
			}
		}
		coverage[s.id|1<<39|cardinalityCase] = true
		for _, outcome := range s.outcomes {
			coverage[s.id|outcome] = true
		}
	}
	return out.Rows, err
}
