package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Given a.k = b.k, a predicate on a.k alone also holds for b.k. Both must have the same type, with indistinguishable equal
// values, and the join must not preserve b.
var inferTransitivePredicates = &Rule{
	Name: "InferTransitivePredicates", Summary: "Copies a filter on a join key to the other side.",
	OnPlan: On(func(j *logical.Join, env *Env) logical.Plan {
		var left, right []logical.Expr
		for _, e := range logical.Conjuncts(j.Cond) {
			l, r, ok := splitEquality(e, j.Left.Columns())
			keys := selectColumnRefs([]logical.Expr{l, r})
			if !ok || len(keys) != 2 || !l.Type().Equal(r.Type()) || env.hasDistinguishableEquals(l) || env.hasDistinguishableEquals(r) ||
				l.Type().ContainsKind(value.Float) || !slices.Contains(j.Right.Columns(), keys[1]) {
				continue
			}
			if canFilterRight(j) {
				right = append(right, transferPredicates(j.Left, j.Right, keys[0], keys[1])...)
			}
			if canFilterLeft(j) && !j.Lateral {
				left = append(left, transferPredicates(j.Right, j.Left, keys[1], keys[0])...)
			}
		}
		return filterJoinInputs(j, left, right)
	}),
}

// transferPredicates returns the conjuncts of source that reference only from, rewritten to reference to, that target does not
// already have.
func transferPredicates(source, target logical.Plan, from, to *logical.Column) (conjuncts []logical.Expr) {
	for _, e := range collectKnownConjuncts(source) {
		if uses := logical.CollectColumnRefs(e); len(uses) == 1 && uses[0] == from && isDuplicable(e) {
			e = logical.Substitution{from: to}.Apply(e)
			if logical.IndexExpr(collectKnownConjuncts(target), e) < 0 {
				conjuncts = append(conjuncts, e)
			}
		}
	}
	return conjuncts
}
