package faults

import (
	"math/rand/v2"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/physical"
)

// Each incorrect strategy has the lowest cost, because it omits required work.
var strategies = []*physical.Strategy{
	{
		Name:    "misaligned-shuffle",
		Summary: "Joins hash-partitioned inputs without a new exchange, though each was coalesced independently.",
		Candidates: func(p *physical.Planner, op logical.Plan) []*physical.Node {
			j := p.PlanEquiJoin(op)
			if j == nil || !j.Left.IsHashedBy(j.LeftKeys) && !j.Right.IsHashedBy(j.RightKeys) {
				return nil
			}
			left, right := p.EnsureCopartitioned(j.Left, j.Right, j.LeftKeys, j.RightKeys)
			const costDelta = -0.5 // per row, from running fewer tasks
			left = physical.NewUnaryNode(left, &physical.Coalesce{}, costDelta)
			right = physical.NewUnaryNode(right, &physical.Coalesce{}, costDelta)
			candidates := []*physical.Node{p.NewMergeJoin(j, left, right)}
			if !p.PrefersSortMerge {
				candidates = append(candidates, j.NewHashJoin(left, right, false), j.NewHashJoin(left, right, true))
			}
			for _, n := range candidates {
				n.Keys = nil // the output has no reusable partitioning
			}
			return candidates
		},
	},
	{
		Name:    "partition-local-dedup",
		Summary: "Deduplicates each partition independently, without an exchange.",
		Candidates: func(p *physical.Planner, op logical.Plan) []*physical.Node {
			if limit, ok := op.(*logical.Limit); ok && len(limit.PartitionBy) > 0 && !limit.WithTies {
				return []*physical.Node{p.NewLimit(p.PlanLimitInput(limit))}
			}
			if in, agg := p.PlanGroupingInput(op); in != nil && len(agg.Calls) == 0 && len(agg.Keys) > 0 && !in.IsClusteredBy(agg.Keys) {
				n := p.NewAggregate(in, agg, physical.Complete)
				n.Cost = in.Cost
				return []*physical.Node{n}
			}
			return nil
		},
	},
	{
		Name:    "null-keys-match",
		Summary: "Hashes NULL join keys like any other value, so that they match each other.",
		Candidates: func(p *physical.Planner, op logical.Plan) []*physical.Node {
			j := p.PlanEquiJoin(op)
			if j == nil {
				return nil
			}
			j.NullSafe = slices.Repeat([]bool{true}, len(j.NullSafe))
			left, right := p.EnsureCopartitioned(j.Left, j.Right, j.LeftKeys, j.RightKeys)
			return forceSelection(j.NewHashJoin(left, right, false))
		},
	},
	{
		Name:    "join-forgets-residual",
		Summary: "Joins on the equality keys, and ignores the residual predicate.",
		Candidates: func(p *physical.Planner, op logical.Plan) []*physical.Node {
			j := p.PlanEquiJoin(op)
			if j == nil || logical.IsTrue(j.Residual) {
				return nil
			}
			j.Residual = logical.True
			left, right := p.EnsureCopartitioned(j.Left, j.Right, j.LeftKeys, j.RightKeys)
			return forceSelection(p.NewMergeJoin(j, left, right))
		},
	},
	{
		Name:    "partition-local-limit",
		Summary: "Applies a limit to each partition, and omits the global limit.",
		Candidates: func(p *physical.Planner, op logical.Plan) []*physical.Node {
			if limit, ok := op.(*logical.Limit); ok && len(limit.PartitionBy) == 0 {
				return forceSelection(p.NewLimit(p.PlanLimitInput(limit)))
			}
			return nil
		},
	},
	{
		Name:    "racy-replanning",
		Summary: "Omits the exchange below an aggregate on about one run in three.",
		Candidates: func(p *physical.Planner, op logical.Plan) []*physical.Node {
			if in, agg := p.PlanGroupingInput(op); in != nil && len(agg.Calls) > 0 && len(agg.Keys) > 0 && rand.IntN(3) == 0 {
				return forceSelection(p.NewAggregate(in, agg, physical.Complete))
			}
			return nil
		},
	},
}

func forceSelection(n *physical.Node) []*physical.Node {
	n.Cost = -1
	return []*physical.Node{n}
}
