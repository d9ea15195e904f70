package physical

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// PlanGroupingInput returns the input of an Aggregate or a Distinct with its keys as columns, and nil for any other operator.
func (p *Planner) PlanGroupingInput(op logical.Plan) (*Node, *Aggregate) {
	switch op := op.(type) {
	case *logical.Distinct:
		in, keys := p.PlanOperator(op.Input), op.Columns()
		if len(keys) == 0 { // without keys, an empty input would produce one group
			in, keys = p.materializeExprs(in, []logical.Expr{logical.True})
		}
		return in, &Aggregate{Keys: keys, Outputs: keys}
	case *logical.Aggregate:
		in, keys := p.materializeExprs(p.PlanOperator(op.Input), logical.ItemExprs(op.Keys))
		agg := &Aggregate{Keys: keys, Calls: op.Aggs, Outputs: op.Columns()}
		if op.Sets == nil {
			return in, agg
		}
		// An extra key holds the set's index, because two grouping sets may be identical.
		expand := &Expand{keys, op}
		agg.Keys = append(logical.CopyColumns(agg.Outputs[:len(keys)+1]), &logical.Column{Name: "set", DataType: value.IntType})
		agg.Outputs, agg.Totals = slices.Insert(agg.Outputs, len(keys)+1, agg.Keys[len(keys)+1].Copy()), expand.listTotalKeys()
		n := NewUnaryNode(in, expand, float64(len(op.Sets)))
		n.Cols, n.Rows = slices.Concat(in.Cols, agg.Keys), in.Rows*float64(len(op.Sets))
		n.Keys = nil
		return n, agg
	default:
		return nil, nil
	}
}

// NewAggregate returns one phase of an aggregate.
func (p *Planner) NewAggregate(in *Node, agg *Aggregate, phase Phase) *Node {
	op := *agg
	op.Phase = phase
	n := NewUnaryNode(in, &op, 2+0.3*float64(len(agg.Calls)))
	n.Rows = p.estimator.EstimateGroups(logical.ColumnExprs(agg.Keys), in.Rows)
	if phase == Partial {
		n.Rows, n.Cols = min(in.Rows, n.Rows*float64(p.Parallelism)), slices.Clone(agg.Keys)
		for i := range agg.Calls {
			for range fn.StateWidth(agg.Calls[i].Fn) {
				n.Cols = append(n.Cols, agg.Calls[i].Col.Copy())
			}
		}
		return n
	}
	n.Cols, n.Partitioning = agg.Outputs, in.projectKeys(logical.RenameItems(agg.Outputs[:len(agg.Keys)], agg.Keys))
	if agg.Totals != nil {
		n = NewUnaryNode(p.EnsureSinglePartition(n), &TotalRows{agg}, 0.1)
	}
	return n
}

var twoPhaseAggregate = &Strategy{
	Name: "TwoPhaseAggregate", Summary: "Aggregates each partition before the exchange, and merges the partial states after it.",
	Candidates: func(p *Planner, op logical.Plan) []*Node {
		in, agg := p.PlanGroupingInput(op)
		if in == nil || in.IsClusteredBy(agg.Keys) || slices.ContainsFunc(agg.Calls, needsAllRows) {
			return nil
		}
		partial := p.NewAggregate(in, agg, Partial)
		// The partial phase switches to pass-through if it does not reduce the rows, so its cost is low. Group count estimates are
		// also often too high.
		partial.Cost, partial.Rows = in.Cost+0.3*in.Rows, partial.Rows*0.5
		return []*Node{p.NewAggregate(p.EnsureClustered(partial, agg.Keys), agg, Final)}
	},
}

func needsAllRows(call logical.Aggregation) bool { return call.Distinct || fn.StateWidth(call.Fn) == 0 }

// PlanLimitInput returns the input of a Limit with its keys as columns.
func (p *Planner) PlanLimitInput(op *logical.Limit) (*Node, *Limit) {
	in, per, order := p.materializeKeys(p.PlanOperator(op.Input), op.PartitionBy, op.Order)
	return in, &Limit{Count: op.Count, Offset: op.Offset, PartitionBy: per, Order: order, WithTies: op.WithTies}
}

// NewLimit applies a limit to each partition.
func (p *Planner) NewLimit(in *Node, l *Limit) *Node {
	topK := int64(logical.NoLimit)
	if len(l.PartitionBy) == 0 && l.Count != logical.NoLimit {
		topK = l.Offset + l.Count
	}
	n := NewUnaryNode(p.NewSort(in, append(newAscendingKeys(l.PartitionBy), l.Order...), topK), l, 0.1)
	if topK != logical.NoLimit {
		n.Rows, n.Cost = min(in.Rows, float64(topK)*float64(p.Parallelism)), in.Cost+in.Rows/2
	}
	return n
}

var twoPhaseLimit = &Strategy{
	Name: "TwoPhaseLimit", Summary: "Applies a local limit to each partition before the global limit.",
	Candidates: func(p *Planner, op logical.Plan) []*Node {
		limit, ok := op.(*logical.Limit)
		if !ok || limit.Count == logical.NoLimit {
			return nil
		}
		in, final := p.PlanLimitInput(limit)
		if in.IsClusteredBy(final.PartitionBy) {
			return nil
		}
		local := *final
		local.Count, local.Offset = final.Offset+final.Count, 0
		return []*Node{p.NewLimit(p.EnsureClustered(p.NewLimit(in, &local), final.PartitionBy), final)}
	},
}
