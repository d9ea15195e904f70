package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
)

// 1 + 2 becomes 3. An expression that raises an error is not folded, because it might never be evaluated: CASE WHEN a > 0
// THEN 1 / 0 END. Nor is arithmetic with hidden digits, which a literal would lose.
var foldConstants = &Rule{
	Name: "FoldConstants", Summary: "Evaluates an expression whose arguments are all constants.",
	OnExpr: func(e logical.Expr, env *Env) logical.Expr {
		switch e := e.(type) {
		case *logical.Logic, *logical.Not, *logical.IsNull, *logical.Compare, *logical.InList, *logical.Case, *logical.Cast:
		case *logical.Call:
			if e.Fn.Traits().Volatile || e.DataType.IsNested() || fn.HasHiddenDigits(env.Dialect, e.Fn, e.DataType) {
				return nil
			}
		default:
			return nil
		}
		constant := true
		logical.MapExpr(e, nil, func(arg logical.Expr) logical.Expr {
			_, isLiteral := arg.(*logical.Literal)
			constant = constant && isLiteral
			return arg
		})
		if !constant {
			return nil
		}
		v, err := fn.Evaluate(env.Eval, e)
		if err != nil {
			return nil
		}
		return &logical.Literal{Value: v, DataType: e.Type()}
	},
}
