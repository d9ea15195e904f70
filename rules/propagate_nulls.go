package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
)

// a + NULL becomes NULL, and coalesce(NULL, a) becomes coalesce(a). It holds
// for strict operators only: NULL <=> a and NULL IN (subquery) may be false.
var propagateNulls = &Rule{
	Name: "PropagateNulls", Summary: "Replaces a strict operator on a NULL constant by NULL.",
	OnExpr: func(e logical.Expr, _ *Env) logical.Expr {
		var strict []logical.Expr
		switch e := e.(type) {
		case *logical.Compare:
			if e.Op != logical.NullSafeEq && (isNullLiteral(e.Left) || isNullLiteral(e.Right)) {
				return logical.Unknown
			}
		case *logical.InList:
			strict = []logical.Expr{e.Arg}
		case *logical.Call:
			if e.Fn.Traits().Strict {
				strict = e.Args
			} else if e.Fn == fn.Coalesce && len(e.Args) > 1 && isNullLiteral(e.Args[0]) {
				return &logical.Call{Fn: e.Fn, Args: e.Args[1:], DataType: e.DataType}
			}
		default: // the rule does not apply
		}
		if !slices.ContainsFunc(strict, isNullLiteral) {
			return nil
		}
		return logical.NullLiteral(e.Type())
	},
}

func isNullLiteral(e logical.Expr) bool {
	v, ok := logical.LiteralValue(e)
	return ok && v.IsNull()
}
