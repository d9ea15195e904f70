package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
)

// (SELECT count(*) FROM u WHERE u.k = t.k) becomes a left join with u grouped by k. An unmatched row of t must get the
// aggregate of an empty input, which for count is 0, not NULL. The correlated predicates must be equalities.
var decorrelateAggregate = &Rule{
	Name: "DecorrelateAggregate", Summary: "Turns a correlated aggregate subquery into a left join with a grouped aggregate.",
	OnPlan: func(p logical.Plan, env *Env) logical.Plan {
		return replaceSubqueryWithColumn(p, func(input logical.Plan, sub *logical.Subquery) (logical.Plan, logical.Expr) {
			outer := logical.ColumnSet(input.Columns())
			if sub.Kind != logical.Scalar || !logical.OuterColumns(sub.Plan).Intersects(outer) || logical.IsVolatile(sub) {
				return nil, nil
			}
			plan := logical.CloneWithNewColumns(sub.Plan)
			var result logical.Expr = plan.Columns()[0]
			for project, ok := plan.(*logical.Project); ok; project, ok = plan.(*logical.Project) {
				result, plan = logical.NewItemSubstitution(project.Items).Apply(result), project.Input
			}
			agg, ok := plan.(*logical.Aggregate)
			if !ok || len(agg.Keys) > 0 || agg.Sets != nil || logical.CollectColumnRefs(logical.OperatorExprs(agg)...).Intersects(outer) {
				return nil, nil
			}
			join, marker := buildGroupedJoin(input, agg)
			if join == nil {
				return nil, nil
			}
			return join, buildEmptyGroupDefaults(agg, marker, env).Apply(result)
		})
	},
}

// buildGroupedJoin left-joins input with agg grouped by its correlation keys. marker is NULL for unmatched rows.
func buildGroupedJoin(input logical.Plan, agg *logical.Aggregate) (join *logical.Join, marker *logical.Column) {
	rows, conjuncts, ok := pullUpCorrelation(agg.Input, input.Columns())
	if !ok {
		return nil, nil
	}
	grouped := &logical.Aggregate{Input: rows, Aggs: agg.Aggs, Position: agg.Position}
	for i, e := range conjuncts {
		if inner, outer, ok := splitEquality(e, rows.Columns()); ok {
			key := logical.NewItem(logical.ExprString(inner), inner)
			grouped.Keys, marker = append(grouped.Keys, key), key.Col
			conjuncts[i] = &logical.Compare{Left: outer, Right: key.Col}
		} else if logical.CollectColumnRefs(e).Intersects(rows.Columns()) {
			return nil, nil
		}
	}
	if marker == nil {
		return nil, nil
	}
	return &logical.Join{Kind: logical.Left, Left: input, Right: grouped, Cond: logical.And(conjuncts...), Position: agg.Position}, marker
}

// buildEmptyGroupDefaults maps each aggregate whose result on an empty input is not NULL to a CASE that returns that result if marker is
// NULL.
func buildEmptyGroupDefaults(agg *logical.Aggregate, marker *logical.Column, env *Env) logical.Substitution {
	defaults := logical.Substitution{}
	for i := range agg.Aggs {
		a := &agg.Aggs[i]
		if v := fn.NewReducer(env.Eval, a).Reduce(nil); !v.IsNull() {
			defaults[a.Col] = &logical.Case{
				When: []logical.Expr{&logical.IsNull{Arg: marker}},
				Then: []logical.Expr{&logical.Literal{Value: v, DataType: a.Col.DataType}},
				Else: a.Col, DataType: a.Col.DataType,
			}
		}
	}
	return defaults
}
