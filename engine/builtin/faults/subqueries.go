package faults

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rules"
)

var subqueryRules = []*rules.Rule{
	newExprRule("not-in-as-not-exists", "Turns NOT IN into NOT EXISTS, which ignores the NULL semantics of NOT IN.",
		func(not *logical.Not, _ *rules.Env) logical.Expr {
			in, ok := not.Arg.(*logical.Subquery)
			if !ok || in.Kind != logical.Any || in.Op != logical.Eq {
				return nil
			}
			matches := &logical.Filter{Input: in.Plan, Cond: buildPairwiseComparison(logical.Eq, in.Operands, in.Plan.Columns())}
			return &logical.Not{Arg: &logical.Subquery{Kind: logical.Exists, Plan: matches}}
		}),
	newExprRule("count-bug", "Groups a correlated aggregate, so that an outer row with no match gets NULL for a count of 0.",
		func(s *logical.Subquery, _ *rules.Env) logical.Expr {
			total := findGlobalAggregate(s.Plan)
			if s.Kind != logical.Scalar || total == nil || len(logical.OuterColumns(s.Plan)) == 0 {
				return nil
			}
			grouped := &logical.Aggregate{Input: total.Input, Keys: []logical.Item{logical.NewItem("key", logical.True)}, Aggs: total.Aggs}
			return &logical.Subquery{Plan: logical.Rewriter{OnPlan: func(p logical.Plan) logical.Plan {
				if p == logical.Plan(total) {
					return logical.SelectColumns(grouped, total.Columns())
				}
				return p
			}}.RewritePlan(s.Plan)}
		}),
	newExprRule("exists-drops-aggregate", "Drops the aggregate at the top of an EXISTS, though without GROUP BY it always returns a row.",
		func(s *logical.Subquery, _ *rules.Env) logical.Expr {
			if total := findGlobalAggregate(s.Plan); s.Kind == logical.Exists && total != nil {
				return &logical.Subquery{Kind: logical.Exists, Plan: total.Input}
			}
			return nil
		}),
	newExprRule("subquery-loses-order", "Drops the ORDER BY under the LIMIT of a correlated subquery.",
		func(s *logical.Subquery, _ *rules.Env) logical.Expr {
			limit, ok := s.Plan.(*logical.Limit)
			if !ok || len(limit.Order) == 0 || len(logical.OuterColumns(limit)) == 0 {
				return nil
			}
			unordered := &logical.Limit{Input: limit.Input, Count: limit.Count, Offset: limit.Offset, PartitionBy: limit.PartitionBy}
			return &logical.Subquery{Kind: s.Kind, Op: s.Op, Operands: s.Operands, Plan: unordered}
		}),
}

// findGlobalAggregate returns p, or the input of the projection p, if it is an Aggregate with no keys. Otherwise it returns
// nil.
func findGlobalAggregate(p logical.Plan) *logical.Aggregate {
	if project, ok := p.(*logical.Project); ok {
		p = project.Input
	}
	if a, ok := p.(*logical.Aggregate); ok && len(a.Keys) == 0 && a.Sets == nil {
		return a
	}
	return nil
}
