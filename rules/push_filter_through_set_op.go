package rules

import "github.com/planlab/planlab/logical"

// The filter is copied to each input. Unless the operation is UNION ALL, it must not distinguish equal rows.
var pushFilterThroughSetOp = &Rule{
	Name: "PushFilterThroughSetOp", Summary: "Copies a filter into the inputs of UNION, INTERSECT and EXCEPT.",
	OnPlan: On(func(f *logical.Filter, env *Env) logical.Plan {
		op, ok := f.Input.(*logical.SetOp)
		if !ok {
			return nil
		}
		var unsafe logical.ColumnSet
		if op.Kind != logical.Union || !op.All {
			unsafe = logical.ColumnSet(op.Cols).Without(env.selectIndistinguishable(op.Cols))
		}
		pushed, retained := logical.Partition(logical.Conjuncts(f.Cond), func(e logical.Expr) bool {
			return isDuplicable(e) && newIndependenceTest(unsafe)(e)
		})
		if pushed == nil {
			return nil
		}
		return logical.NewFilter(logical.MapPlan(op, func(in logical.Plan) logical.Plan {
			return logical.NewFilter(in, f.Position, logical.NewColumnSubstitution(op.Cols, in.Columns()).Apply(logical.And(pushed...)))
		}, nil), f.Position, retained...)
	}),
}
