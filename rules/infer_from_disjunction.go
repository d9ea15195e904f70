package rules

import "github.com/planlab/planlab/logical"

// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) implies a.x = 1 OR a.x = 3,
// which can be evaluated before the join. Every branch must constrain that side.
var inferFromDisjunction = &Rule{
	Name: "InferFromDisjunction", Summary: "Derives a filter for one side of a join from an OR over both.",
	OnPlan: On(func(j *logical.Join, _ *Env) logical.Plan {
		var left, right []logical.Expr
		for _, e := range logical.Conjuncts(j.Cond) {
			if or, ok := e.(*logical.Logic); ok && isDuplicable(or) {
				if canFilterLeft(j) {
					left = append(left, deriveImpliedPredicate(or, j.Right.Columns())...)
				}
				if canFilterRight(j) {
					right = append(right, deriveImpliedPredicate(or, j.Left.Columns())...)
				}
			}
		}
		return filterJoinInputs(j, left, right)
	}),
}

// deriveImpliedPredicate returns the predicate implied by or that references none of cols, or nil if there is none.
func deriveImpliedPredicate(or *logical.Logic, cols logical.ColumnSet) []logical.Expr {
	branches := logical.Disjuncts(or)
	for i, branch := range branches {
		terms, _ := logical.Partition(logical.Conjuncts(branch), newIndependenceTest(cols))
		if terms == nil {
			return nil
		}
		branches[i] = logical.And(terms...)
	}
	return []logical.Expr{logical.Or(branches...)}
}
