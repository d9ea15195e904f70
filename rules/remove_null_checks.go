package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// id IS NULL becomes FALSE if id is non-nullable. Nullability is derived from the operator's input, because an outer join
// can NULL-extend a NOT NULL column.
var removeNullChecks = &Rule{
	Name: "RemoveNullChecks", Summary: "Replaces IS NULL on a value that is never NULL by FALSE.",
	OnPlan: On(func(f *logical.Filter, env *Env) logical.Plan {
		var rewrite func(logical.Expr) logical.Expr
		rewrite = func(e logical.Expr) logical.Expr {
			if test, ok := e.(*logical.IsNull); ok && props.IsNeverNull(env.Dialect, test.Arg, props.NotNullColumns(env.Dialect, f.Input)) {
				return logical.False
			}
			return logical.MapExpr(e, nil, rewrite)
		}
		if cond := rewrite(f.Cond); cond != f.Cond {
			return logical.NewFilter(f.Input, f.Position, cond)
		}
		return nil
	}),
}
