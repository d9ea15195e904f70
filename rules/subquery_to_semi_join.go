package rules

import "github.com/planlab/planlab/logical"

// EXISTS and IN become a semi join, and NOT EXISTS an anti join. The predicate must be a top-level conjunct, where NULL is
// equivalent to FALSE. Its correlated predicates must be able to be pulled up, which one below a LIMIT is not.
var subqueryToSemiJoin = &Rule{
	Name: "SubqueryToSemiJoin", Summary: "Turns EXISTS, IN and NOT EXISTS in a filter into semi and anti joins.",
	OnPlan: On(func(f *logical.Filter, _ *Env) logical.Plan {
		return replaceConjunctWithJoin(f, func(input logical.Plan, sub *logical.Subquery, negated bool) *logical.Join {
			switch {
			case !negated:
				return convertSubqueryToJoin(logical.Semi, input, sub, func(operand, column logical.Expr) logical.Expr {
					return &logical.Compare{Op: sub.Op, Left: operand, Right: column}
				})
			case sub.Kind == logical.Exists:
				return convertSubqueryToJoin(logical.Anti, input, sub, nil)
			default:
				return nil
			}
		})
	}),
}
