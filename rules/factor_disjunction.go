package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// (p AND q) OR (p AND r) becomes p AND (q OR r), which can expose a join key.
// p must be in every branch.
var factorDisjunction = &Rule{
	Name: "FactorDisjunction", Summary: "Factors out the conjuncts common to all branches of an OR.",
	OnExpr: On(func(e *logical.Logic, _ *Env) logical.Expr {
		if !e.Or {
			return nil
		}
		common := logical.CommonConjuncts(e)
		if len(common) == 0 {
			return nil
		}
		branches := logical.Disjuncts(e)
		for i, branch := range branches {
			branches[i] = logical.And(slices.DeleteFunc(logical.Conjuncts(branch), func(term logical.Expr) bool {
				return logical.IndexExpr(common, term) >= 0
			})...)
		}
		return logical.And(append(common, logical.Or(branches...))...)
	}),
}
