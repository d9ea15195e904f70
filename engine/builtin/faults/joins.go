package faults

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/rules"
)

// newPlanRule returns a rule that applies rewrite to operators of type Node.
func newPlanRule[Node any](name, summary string, rewrite func(Node, *rules.Env) logical.Plan) *rules.Rule {
	return &rules.Rule{Name: name, Summary: summary, OnPlan: rules.On(rewrite)}
}

func referencesOnly(e logical.Expr, p logical.Plan) bool {
	uses := logical.CollectColumnRefs(e)
	return len(uses) > 0 && logical.ColumnSet(p.Columns()).ContainsAll(uses)
}

func matchLeftJoin(p logical.Plan) (logical.Join, bool) {
	j, ok := p.(*logical.Join)
	if !ok || j.Kind != logical.Left || j.Lateral {
		return logical.Join{}, false
	}
	return *j, true
}

var joinRules = []*rules.Rule{
	newPlanRule("filter-below-outer-join", "Pushes a WHERE predicate into the NULL-extended side of a left join.",
		func(f *logical.Filter, _ *rules.Env) logical.Plan {
			j, ok := matchLeftJoin(f.Input)
			if !ok || !referencesOnly(f.Cond, j.Right) {
				return nil
			}
			j.Right = logical.NewFilter(j.Right, f.Position, f.Cond)
			return &j
		}),
	newPlanRule("on-filters-kept-side", "Pushes an ON predicate into the preserved side of a left join.",
		func(p logical.Plan, _ *rules.Env) logical.Plan {
			j, ok := matchLeftJoin(p)
			if !ok {
				return nil
			}
			pushed, retained := logical.Partition(logical.Conjuncts(j.Cond), func(e logical.Expr) bool { return referencesOnly(e, j.Left) })
			if pushed == nil {
				return nil
			}
			j.Left, j.Cond = logical.NewFilter(j.Left, j.Position, pushed...), logical.And(retained...)
			return &j
		}),
	newPlanRule("outer-join-made-inner", "Converts a left join to an inner join under a filter that may not be null-rejecting.",
		func(f *logical.Filter, _ *rules.Env) logical.Plan {
			j, ok := matchLeftJoin(f.Input)
			if !ok || !logical.CollectColumnRefs(f.Cond).Intersects(j.Right.Columns()) {
				return nil
			}
			j.Kind = logical.Inner
			return logical.NewFilter(&j, f.Position, f.Cond)
		}),
	newPlanRule("constant-not-nulled", "Pulls a constant above a left join, so unmatched rows have it instead of NULL.",
		func(p logical.Plan, _ *rules.Env) logical.Plan {
			j, _ := matchLeftJoin(p)
			right, ok := j.Right.(*logical.Project)
			if !ok {
				return nil
			}
			constants, others := logical.Partition(right.Items, func(item logical.Item) bool {
				_, constant := logical.LiteralValue(item.Expr)
				return constant
			})
			if constants == nil {
				return nil
			}
			items, inlined := logical.PassThroughItems(j.Columns()), logical.NewItemSubstitution(constants)
			for i := range items {
				items[i].Expr = inlined.Apply(items[i].Expr)
			}
			j.Right, j.Cond = &logical.Project{Input: right.Input, Items: others}, inlined.Apply(j.Cond)
			return &logical.Project{Input: &j, Items: items}
		}),
	newPlanRule("join-dropped-without-key", "Eliminates a left join with unused right columns without checking for a unique key.",
		func(p *logical.Project, _ *rules.Env) logical.Plan {
			j, ok := matchLeftJoin(p.Input)
			if !ok || logical.CollectColumnRefs(logical.ItemExprs(p.Items)...).Intersects(j.Right.Columns()) {
				return nil
			}
			return &logical.Project{Input: j.Left, Items: p.Items}
		}),
	newPlanRule("full-join-made-left", "Converts a full join to a left join if its right input has a unique key.",
		func(j *logical.Join, _ *rules.Env) logical.Plan {
			if j.Kind != logical.Full || !props.IsJoinKey(j.Right, j.Right.Columns()) {
				return nil
			}
			return &logical.Join{Kind: logical.Left, Left: j.Left, Right: j.Right, Cond: j.Cond}
		}),
	newPlanRule("semi-join-made-inner", "Executes a semi join as an inner join, which duplicates a row for each match.",
		func(j *logical.Join, _ *rules.Env) logical.Plan {
			if j.Kind != logical.Semi {
				return nil
			}
			return logical.SelectColumns(&logical.Join{Left: j.Left, Right: j.Right, Cond: j.Cond, Lateral: j.Lateral}, j.Columns())
		}),
	newPlanRule("intersect-by-equality", "Turns INTERSECT into a join on =, under which NULL matches nothing.",
		func(s *logical.SetOp, _ *rules.Env) logical.Plan {
			if s.Kind != logical.Intersect || s.All {
				return nil
			}
			return &logical.Distinct{Input: convertSetOpToJoin(s, logical.Semi, logical.Eq)}
		}),
	newPlanRule("except-all-as-anti-join", "Turns EXCEPT ALL into an anti join, so one right row removes all equal left rows.",
		func(s *logical.SetOp, _ *rules.Env) logical.Plan {
			if s.Kind != logical.Except || !s.All {
				return nil
			}
			return convertSetOpToJoin(s, logical.Anti, logical.NullSafeEq)
		}),
}

func convertSetOpToJoin(s *logical.SetOp, kind logical.JoinKind, op logical.CompareOp) logical.Plan {
	left, right := s.Inputs[0], s.Inputs[1]
	cond := buildPairwiseComparison(op, logical.ColumnExprs(left.Columns()), right.Columns())
	j := &logical.Join{Kind: kind, Left: left, Right: right, Cond: cond}
	return &logical.Project{Input: j, Items: logical.RenameItems(s.Cols, left.Columns())}
}

func buildPairwiseComparison(op logical.CompareOp, left []logical.Expr, right []*logical.Column) logical.Expr {
	tests := make([]logical.Expr, len(left))
	for i := range left {
		tests[i] = &logical.Compare{Op: op, Left: left[i], Right: right[i]}
	}
	return logical.And(tests...)
}
