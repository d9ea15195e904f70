package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// a NOT IN (subquery) keeps a row only if every comparison is FALSE, so the
// anti join matches on "is not FALSE". A plain equality suffices only when neither side can be NULL.
var notInToAntiJoin = &Rule{
	Name: "NotInToAntiJoin", Summary: "Turns NOT IN and ALL in a filter into a null-aware anti join.",
	OnPlan: On(func(f *logical.Filter, env *Env) logical.Plan {
		return replaceConjunctWithJoin(f, func(input logical.Plan, sub *logical.Subquery, negated bool) *logical.Join {
			if !negated || sub.Kind != logical.Any {
				return nil
			}
			known, inner, position := props.NotNullColumns(env.Dialect, input), props.NotNullColumns(env.Dialect, sub.Plan), -1
			return convertSubqueryToJoin(logical.Anti, input, sub, func(operand, column logical.Expr) logical.Expr {
				test := &logical.Compare{Op: sub.Op, Left: operand, Right: column}
				position++
				if props.IsNeverNull(env.Dialect, operand, known) && inner.Contains(sub.Plan.Columns()[position]) {
					return test
				}
				return &logical.Not{Arg: &logical.Compare{Op: logical.NullSafeEq, Left: test, Right: logical.False}}
			})
		})
	}),
}
