package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// CAST(i AS DOUBLE) > 2.5 becomes i > 2.5, compared exactly, and
// CAST(i AS BIGINT) = 5 becomes i = 5. The cast must be lossless: two BIGINTs
// above 2^53 can be the same DOUBLE.
var unwrapCast = &Rule{
	Name: "UnwrapCast", Summary: "Removes a widening cast from an integer that is compared with a constant.",
	OnExpr: On(func(e *logical.Compare, env *Env) logical.Expr {
		cast, isCast := e.Left.(*logical.Cast)
		bound, constant := logical.LiteralValue(e.Right)
		if !isCast || !constant || env.DynamicTyping || cast.Arg.Type().Kind != value.Int {
			return nil
		}
		from, to := cast.Arg.Type(), cast.To
		if to.Kind == value.Int && containsRange(to, from) && bound.IsInt() || to.Kind == value.Float && to.Bits >= 2*from.Bits {
			return &logical.Compare{Op: e.Op, Left: cast.Arg, Right: e.Right}
		}
		return nil
	}),
}

// containsRange reports whether every value of the Int type inner is a value of the Int type outer.
func containsRange(outer, inner value.Type) bool {
	outerMin, outerMax := outer.IntRange()
	innerMin, innerMax := inner.IntRange()
	return outerMin <= innerMin && innerMax <= outerMax
}
