package rules

import "github.com/planlab/planlab/logical"

// a = b OR (a IS NULL AND b IS NULL) becomes a <=> b, which is a join key. With
// one side NULL the first is NULL and the second FALSE, so it holds only where
// those are equivalent: as a conjunct of a condition, and not under NOT.
var useNullSafeEquality = &Rule{
	Name: "UseNullSafeEquality", Summary: "Rewrites an expanded null-safe equality to <=>.",
	OnPlan: func(p logical.Plan, _ *Env) logical.Plan {
		return mapCondition(p, func(conjuncts []logical.Expr) []logical.Expr {
			for i, e := range conjuncts {
				if same := MatchNullSafeEquality(e); same != nil {
					conjuncts[i] = same
					return conjuncts
				}
			}
			return nil
		})
	},
}

// MatchNullSafeEquality returns a <=> b if e is a = b OR (a IS NULL AND b IS NULL), and otherwise nil.
func MatchNullSafeEquality(e logical.Expr) logical.Expr {
	or, ok := e.(*logical.Logic)
	if !ok || !or.Or || len(or.Args) != 2 {
		return nil
	}
	eq, ok := or.Args[0].(*logical.Compare)
	if !ok || eq.Op != logical.Eq ||
		!logical.EqualExprs(or.Args[1], logical.And(&logical.IsNull{Arg: eq.Left}, &logical.IsNull{Arg: eq.Right})) {
		return nil
	}
	return &logical.Compare{Op: logical.NullSafeEq, Left: eq.Left, Right: eq.Right}
}
