package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// p AND TRUE becomes p, p AND FALSE becomes FALSE, p AND p becomes p, and
// likewise for OR. p OR NOT p is not TRUE: p may be NULL.
var simplifyBooleans = &Rule{
	Name: "SimplifyBooleans", Summary: "Removes constants and duplicates from AND and OR.",
	OnExpr: On(func(e *logical.Logic, _ *Env) logical.Expr {
		const maxDeduplicatedArgs = 64 // the duplicate search is quadratic
		var retained []logical.Expr
		for _, arg := range e.Args {
			v, constant := logical.LiteralValue(arg)
			switch {
			case constant && !v.IsNull() && v.IsTrue() == e.Or:
				return arg
			case constant && !v.IsNull():
			case len(e.Args) > maxDeduplicatedArgs || logical.IndexExpr(retained, arg) < 0:
				retained = append(retained, arg)
			}
		}
		nested := slices.ContainsFunc(retained, func(arg logical.Expr) bool {
			inner, ok := arg.(*logical.Logic)
			return ok && inner.Or == e.Or
		})
		switch {
		case len(retained) == len(e.Args) && !nested:
			return nil
		case e.Or:
			return logical.Or(retained...)
		default:
			return logical.And(retained...)
		}
	}),
}
