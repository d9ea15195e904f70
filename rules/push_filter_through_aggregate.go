package rules

import "github.com/planlab/planlab/logical"

// A conjunct on grouping keys can be evaluated before grouping. It must not distinguish equal keys, as a cast to text
// distinguishes 5 and 5.0, and the aggregate must have no grand total row, as ROLLUP has.
var pushFilterThroughAggregate = &Rule{
	Name: "PushFilterThroughAggregate", Summary: "Moves a filter on group keys below the aggregate.",
	OnPlan: On(func(f *logical.Filter, env *Env) logical.Plan {
		agg, ok := f.Input.(*logical.Aggregate)
		if !ok || agg.Sets != nil || len(agg.Keys) == 0 {
			return nil
		}
		var safe logical.ColumnSet
		for _, key := range agg.Keys {
			if !env.hasDistinguishableEquals(key.Col) && canInline(key.Expr, f.Cond) {
				safe = append(safe, key.Col)
			}
		}
		return pushFilterBelow(f, safe, func(cond logical.Expr) logical.Expr { return logical.NewItemSubstitution(agg.Keys).Apply(cond) })
	}),
}
