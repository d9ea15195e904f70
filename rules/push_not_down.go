package rules

import "github.com/planlab/planlab/logical"

// NOT (a < b) becomes a >= b, and NOT (p AND q) becomes NOT p OR NOT q. Both preserve NULL. This requires a total order
// that includes NaN, which every supported dialect has.
var pushNotDown = &Rule{
	Name: "PushNotDown", Summary: "Moves NOT into comparisons, AND and OR.",
	OnExpr: On(func(e *logical.Not, _ *Env) logical.Expr { return negateExpr(e.Arg) }),
}

// negateExpr returns an equivalent of NOT e whose root is not a NOT, or nil if there is none.
func negateExpr(e logical.Expr) logical.Expr {
	switch e := e.(type) {
	case *logical.Not:
		return e.Arg
	case *logical.Compare:
		if e.Op != logical.NullSafeEq {
			return &logical.Compare{Op: e.Op.Negate(), Left: e.Left, Right: e.Right}
		}
	case *logical.Logic:
		args := make([]logical.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = negateExpr(arg)
			if args[i] == nil {
				args[i] = &logical.Not{Arg: arg}
			}
		}
		return &logical.Logic{Or: !e.Or, Args: args}
	default: // the rule does not apply
	}
	return nil
}
