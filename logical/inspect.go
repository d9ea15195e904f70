package logical

import "slices"

// IndexExpr returns the index in list of an expression equal to e, or -1.
func IndexExpr(list []Expr, e Expr) int {
	return slices.IndexFunc(list, func(o Expr) bool { return EqualExprs(o, e) })
}

// ContainsExpr reports whether predicate is true for e or any subexpression, including those in subqueries.
func ContainsExpr(e Expr, predicate func(Expr) bool) bool {
	found := false
	Visitor{OnExpr: func(e Expr) { found = found || predicate(e) }}.VisitExpr(e)
	return found
}

// HasSubquery reports whether e contains a subquery.
func HasSubquery(e Expr) bool {
	return ContainsExpr(e, func(e Expr) bool {
		_, ok := e.(*Subquery)
		return ok
	})
}

// IsVolatile reports whether e calls a volatile function.
func IsVolatile(e Expr) bool {
	return ContainsExpr(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Fn.Traits().Volatile
	})
}

// CountExprNodes returns the number of nodes in e.
func CountExprNodes(e Expr) int {
	n := 0
	Visitor{OnExpr: func(Expr) { n++ }}.VisitExpr(e)
	return n
}

// CountOperators returns the number of operators in p's graph, with a shared view counted once.
func CountOperators(p Plan) int {
	n := 0
	Visitor{OnPlan: func(p Plan) {
		if _, isRef := p.(*ViewRef); !isRef {
			n++
		}
	}}.VisitGraph(p)
	return n
}

// StripImplicitCasts returns e without its enclosing implicit casts.
func StripImplicitCasts(e Expr) Expr {
	for {
		cast, ok := e.(*Cast)
		if !ok || !cast.IsImplicit() {
			return e
		}
		e = cast.Arg
	}
}

// CommonConjuncts returns the conjuncts that every branch of an OR has, which the OR therefore implies.
func CommonConjuncts(or Expr) []Expr {
	branches := Disjuncts(or)
	common := Conjuncts(branches[0])
	for _, branch := range branches[1:] {
		if len(common) == 0 {
			break
		}
		terms := Conjuncts(branch)
		common = slices.DeleteFunc(common, func(c Expr) bool { return IndexExpr(terms, c) < 0 })
	}
	return common
}

// MayBeInfinite reports whether v is a recursion that reads no table, which may terminate only through an enclosing
// LIMIT. Such a view is cheap to recompute and cannot be materialized.
func (v *View) MayBeInfinite() bool {
	_, recursive := v.Plan.(*Recursive)
	return recursive && !v.Cached && len(CollectTables(v.Plan)) == 0 && len(CollectViews(v.Plan)) == 0
}
