package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// a IN (1) becomes a = 1, and adjacent duplicates are removed. A NULL item is retained: it makes a non-match NULL, not
// FALSE.
var simplifyIn = &Rule{
	Name: "SimplifyIn", Summary: "Removes duplicates from an IN list, and turns a single-item list into an equality.",
	OnExpr: On(func(e *logical.InList, _ *Env) logical.Expr {
		switch list := slices.CompactFunc(slices.Clone(e.List), logical.EqualExprs); len(list) {
		case 1:
			return &logical.Compare{Left: e.Arg, Right: list[0]}
		case len(e.List):
			return nil
		default:
			return &logical.InList{Arg: e.Arg, List: list}
		}
	}),
}
