package nondeterminism

import (
	"context"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// findCandidateRows returns a bag that contains every legal answer, in the columns of the returned projection.
//
// It runs the query without its nondeterministic cutoffs: a LIMIT keeps all ties, and a predicate on a nondeterministic column
// is dropped. That bounds the result only if every operator above is monotonic.
func (o *Oracle) findCandidateRows(ctx context.Context, includesRounding bool) ([]value.Row, projection, error) {
	others := slices.DeleteFunc(slices.Clone(o.FirstRun.Choices), func(c *naive.Choice) bool { return c.Kind == naive.RowChoice })
	w := widener{
		allChoices:   analyzeDeterminism(o.Query, o.FirstRun.Choices, includesRounding, false),
		valueChoices: analyzeDeterminism(o.Query, others, includesRounding, false),
		widened:      map[logical.Plan]logical.Plan{}, views: map[*logical.View]*logical.View{},
	}
	plan := w.widenPlan(o.Query.Plan)
	if plan == nil || plan == o.Query.Plan {
		return nil, projection{}, errUnbounded
	}
	q := o.Query.WithPlan(plan)
	q.Order = nil
	out, err := naive.Run(ctx, q, naive.Options{MaxWork: 20*o.FirstRun.Work + 10*MaxRunWork})
	return out.Rows, w.valueChoices.newProjection(o.Query, o.rules), err
}

type widener struct {
	// allChoices is the analysis under all free choices, and valueChoices under all except the choices of rows.
	allChoices, valueChoices *determinismAnalysis
	widened                  map[logical.Plan]logical.Plan
	views                    map[*logical.View]*logical.View
}

// widenPlan returns a plan for a superset of p's rows: p itself if it has no nondeterministic cutoff, or nil if none is known.
func (w *widener) widenPlan(p logical.Plan) logical.Plan {
	out, known := w.widened[p]
	if !known {
		out = w.widenOperator(p)
		w.widened[p] = out
	}
	return out
}

func (w *widener) widenOperator(p logical.Plan) logical.Plan {
	for _, sub := range logical.CollectSubqueries(p) {
		if _, isFilter := p.(*logical.Filter); w.allChoices.getExprLevel(sub) != deterministic && !isFilter {
			return nil
		}
	}
	bounded := true
	out := logical.MapPlan(p, func(in logical.Plan) logical.Plan {
		widenedInput := w.widenPlan(in)
		if widenedInput == nil {
			bounded = false
			return in
		}
		return widenedInput
	}, nil)
	if !bounded {
		return nil
	}
	switch p := p.(type) {
	case *logical.ViewRef:
		return w.widenViewRef(p)
	case *logical.Filter:
		retained, dropped := logical.Partition(logical.Conjuncts(p.Cond), func(e logical.Expr) bool {
			return w.valueChoices.getExprLevel(e) == deterministic && (!logical.HasSubquery(e) || w.allChoices.getExprLevel(e) == deterministic)
		})
		if dropped != nil {
			return logical.NewFilter(logical.Inputs(out)[0], p.Position, retained...)
		}
		return out
	case *logical.Limit:
		return w.widenLimit(p, out.(*logical.Limit))
	case *logical.Project, *logical.Sort:
		return out
	default:
		if !w.valueChoices.preservesDeterministicRows(p) || out != p && !isMonotonic(p, out) {
			return nil
		}
		return out
	}
}

// preservesDeterministicRows reports whether p's rows are deterministic, assuming that the rows of its inputs are.
func (c *determinismAnalysis) preservesDeterministicRows(p logical.Plan) bool {
	_, isAggregate := p.(*logical.Aggregate)
	return c.analyzeOperator(p, true) && (!isAggregate || c.deterministicRows[p])
}

func isMonotonic(p, widened logical.Plan) bool {
	switch p := p.(type) {
	case *logical.Distinct, *logical.Generate:
		return true
	case *logical.SetOp:
		return p.Kind != logical.Except || widened.(*logical.SetOp).Inputs[1] == p.Inputs[1]
	case *logical.Join:
		j := widened.(*logical.Join)
		return (j.Right == p.Right || !p.Kind.PreservesLeft()) && (j.Left == p.Left || !p.Kind.PreservesRight())
	default:
		return false
	}
}

func (w *widener) widenViewRef(p *logical.ViewRef) logical.Plan {
	switch body := w.widenPlan(p.View.Plan); body {
	case nil:
		return nil
	case p.View.Plan:
		return p
	default:
		if w.views[p.View] == nil {
			w.views[p.View] = &logical.View{Name: p.View.Name, Plan: body}
		}
		return &logical.ViewRef{View: w.views[p.View], Cols: p.Cols, Ordinals: p.Ordinals}
	}
}

func (w *widener) widenLimit(p, widened *logical.Limit) logical.Plan {
	switch {
	case widened != p || !w.valueChoices.hasStableComparisons(logical.OperatorExprs(p)...):
		return widened.Input
	case w.allChoices.getChoiceColumns(p, naive.RowChoice) == nil:
		return p
	case p.Count == logical.NoLimit || len(p.Order) == 0:
		return p.Input
	default:
		return &logical.Limit{Input: p.Input, Count: p.Offset + p.Count, Order: p.Order, PartitionBy: p.PartitionBy, WithTies: true}
	}
}
