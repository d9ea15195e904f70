package rules

import "github.com/planlab/planlab/logical"

// A conjunct on one input is pushed to it, unless the join NULL-extends that input: below a LEFT JOIN, b.x IS NULL would
// not see the unmatched rows. An inner join adds the remaining conjuncts to its condition.
var pushFilterIntoJoin = &Rule{
	Name: "PushFilterIntoJoin", Summary: "Moves a filter above a join to the join's inputs or condition.",
	OnPlan: On(func(f *logical.Filter, _ *Env) logical.Plan {
		j, ok := f.Input.(*logical.Join)
		if !ok || j.Kind == logical.Full {
			return nil
		}
		var left, right, on []logical.Expr
		// A correlated subquery stays above the joins, where there are usually fewer rows and it can be decorrelated.
		isDeferred := func(e logical.Expr) bool { return logical.ContainsExpr(e, isCorrelated) }
		deferred, retained := logical.Partition(logical.Conjuncts(f.Cond), isDeferred)
		if !j.Kind.PreservesRight() {
			left, retained = logical.Partition(retained, newIndependenceTest(logical.ColumnSet(j.Columns()).Without(j.Left.Columns())))
		}
		if j.Kind == logical.Inner || j.Kind == logical.Right {
			right, retained = logical.Partition(retained, newIndependenceTest(j.Left.Columns()))
		}
		if j.Kind == logical.Inner {
			on, retained = logical.Partition(retained, isDuplicable)
		}
		if left == nil && right == nil && on == nil {
			return nil
		}
		out := replaceJoinInputs(j, logical.NewFilter(j.Left, f.Position, left...), logical.NewFilter(j.Right, f.Position, right...))
		out.Cond = logical.And(append([]logical.Expr{j.Cond}, on...)...)
		return logical.NewFilter(out, f.Position, append(retained, deferred...)...)
	}),
}

func isCorrelated(e logical.Expr) bool {
	sub, ok := e.(*logical.Subquery)
	return ok && len(logical.OuterColumns(sub.Plan)) > 0
}
