package faults

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/rules"
)

// pushFilterBelowInput returns f pushed below its input, or nil if f references a column that the input defines.
func pushFilterBelowInput(f *logical.Filter) logical.Plan {
	below := logical.Inputs(f.Input)[0]
	if !referencesOnly(f.Cond, below) {
		return nil
	}
	return logical.MapPlan(f.Input, func(logical.Plan) logical.Plan { return logical.NewFilter(below, f.Position, f.Cond) }, nil)
}

// countGroupingDepth counts the Aggregate and Distinct operators on the leftmost path from p, including inside views.
func countGroupingDepth(p logical.Plan) (depth int) {
	for {
		switch n := p.(type) {
		case *logical.ViewRef:
			p = n.View.Plan
			continue
		case *logical.Aggregate, *logical.Distinct:
			depth++
		default: // not a grouping operator
		}
		inputs := logical.Inputs(p)
		if inputs == nil {
			return depth
		}
		p = inputs[0]
	}
}

var operatorRules = []*rules.Rule{
	newPlanRule("filter-below-limit", "Pushes a filter below a LIMIT, which then selects different rows.",
		func(f *logical.Filter, _ *rules.Env) logical.Plan {
			if _, ok := f.Input.(*logical.Limit); !ok {
				return nil
			}
			return pushFilterBelowInput(f)
		}),
	newPlanRule("filter-below-window", "Pushes a filter below a window, though it removes rows within partitions.",
		func(f *logical.Filter, _ *rules.Env) logical.Plan {
			if _, ok := f.Input.(*logical.Window); !ok {
				return nil
			}
			return pushFilterBelowInput(f)
		}),
	newPlanRule("filter-below-rollup", "Pushes a filter on keys below grouping sets, where the keys are not yet NULL.",
		func(f *logical.Filter, _ *rules.Env) logical.Plan {
			a, ok := f.Input.(*logical.Aggregate)
			if !ok || a.Sets == nil || !referencesOnly(f.Cond, &logical.Project{Items: a.Keys}) {
				return nil
			}
			out := *a
			out.Input = logical.NewFilter(a.Input, f.Position, logical.NewItemSubstitution(a.Keys).Apply(f.Cond))
			return &out
		}),
	newPlanRule("deep-lineage-drops-filter", "Removes a filter as redundant if its lineage has six or more groupings.",
		func(f *logical.Filter, _ *rules.Env) logical.Plan {
			if countGroupingDepth(f) < 6 {
				return nil
			}
			return f.Input
		}),
	newPlanRule("empty-input-empty-total", "Returns no rows for an aggregate of an empty input, even without GROUP BY.",
		func(a *logical.Aggregate, _ *rules.Env) logical.Plan {
			if !props.IsEmpty(a.Input) {
				return nil
			}
			return &logical.Values{Cols: a.Columns()}
		}),
	newPlanRule("distinct-trusts-unique", "Drops DISTINCT over a UNIQUE column, which may hold many NULLs.",
		func(d *logical.Distinct, _ *rules.Env) logical.Plan {
			if !props.IsJoinKey(d.Input, d.Columns()) {
				return nil
			}
			return d.Input
		}),
	newPlanRule("limit-into-union-keeps-offset", "Copies a LIMIT into the branches of UNION ALL without adding its OFFSET.",
		func(l *logical.Limit, _ *rules.Env) logical.Plan {
			union, ok := l.Input.(*logical.SetOp)
			if !ok || union.Kind != logical.Union || !union.All || l.Offset == 0 ||
				len(l.PartitionBy) > 0 || l.Count == logical.NoLimit || props.MaxRows(union) != props.Unbounded {
				return nil
			}
			out := *l
			out.Input = logical.MapPlan(union, func(in logical.Plan) logical.Plan {
				order := slices.Clone(l.Order)
				for i := range order {
					order[i].Expr = logical.NewColumnSubstitution(union.Cols, in.Columns()).Apply(order[i].Expr)
				}
				return &logical.Limit{Input: in, Count: l.Count, Order: order}
			}, nil)
			return &out
		}),
	newPlanRule("top-n-starves-window", "Applies a per-partition limit for a rank filter, though another window call needs all rows.",
		func(f *logical.Filter, _ *rules.Env) logical.Plan {
			w, isWindow := f.Input.(*logical.Window)
			c, isCompare := f.Cond.(*logical.Compare)
			if !isWindow || !isCompare || c.Op != logical.Le || c.Left != logical.Expr(w.Calls[0].Col) || w.Calls[0].Fn != fn.RowNumber {
				return nil
			}
			n, constant := logical.LiteralValue(c.Right)
			if !constant || !n.IsInt() || n.Int() < 0 {
				return nil
			}
			out := *w
			out.Input = &logical.Limit{Input: w.Input, Count: n.Int(), Order: w.Order, PartitionBy: w.Partition}
			return &out
		}),
	newCallRule("rows-frame-as-range", "Replaces a cumulative ROWS frame with the default RANGE frame, which includes peers.",
		func(call *logical.Aggregation) {
			if call.Frame.Unit == logical.Rows && call.Frame.End.Kind == logical.CurrentRow && call.Frame.Start.Kind == logical.Unbounded {
				call.Frame = logical.DefaultFrame
			}
		}),
	newCallRule("count-ignores-nulls", "Turns count(x) into count(*), though x may be NULL.",
		func(call *logical.Aggregation) {
			if call.Fn == fn.Count && !call.Distinct {
				call.Args = nil
			}
		}),
	newCallRule("sum-drops-distinct", "Drops DISTINCT from sum, which is valid only for functions such as min and max.",
		func(call *logical.Aggregation) { call.Distinct = call.Distinct && call.Fn != fn.Sum }),
}

// newCallRule returns a rule that applies edit to each aggregate and window call.
func newCallRule(name, summary string, edit func(*logical.Aggregation)) *rules.Rule {
	editCalls := func(calls []logical.Aggregation) []logical.Aggregation {
		out := slices.Clone(calls)
		for i := range out {
			edit(&out[i])
		}
		if slices.EqualFunc(calls, out, func(a, b logical.Aggregation) bool { return a.EqualCall(&b) }) {
			return nil
		}
		return out
	}
	return newPlanRule(name, summary, func(p logical.Plan, _ *rules.Env) logical.Plan {
		switch p := p.(type) {
		case *logical.Aggregate:
			if calls := editCalls(p.Aggs); calls != nil {
				out := *p
				out.Aggs = calls
				return &out
			}
		case *logical.Window:
			if calls := editCalls(p.Calls); calls != nil {
				return &logical.Window{Input: p.Input, Partition: p.Partition, Order: p.Order, Calls: calls}
			}
		default: // has no calls
		}
		return nil
	})
}
