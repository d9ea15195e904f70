package why

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
)

// convertExistsToJoins returns p with a semi or anti join in place of each EXISTS conjunct that is correlated by more than
// equalities, so that its matches are counted under the whole condition.
func convertExistsToJoins(p logical.Plan) logical.Plan {
	return logical.Rewriter{OnPlan: func(p logical.Plan) logical.Plan {
		f, isFilter := p.(*logical.Filter)
		if !isFilter || !logical.HasSubquery(f.Cond) || logical.IsVolatile(f.Cond) || len(logical.OuterColumns(f)) > 0 {
			return p
		}
		var joins []*logical.Join
		rest := slices.DeleteFunc(logical.Conjuncts(f.Cond), func(term logical.Expr) bool {
			j := matchRangeExists(term, f.Columns())
			if j != nil {
				joins = append(joins, j)
			}
			return j != nil
		})
		if joins == nil {
			return p
		}
		p = logical.NewFilter(f.Input, f.Position, rest...)
		for _, j := range joins {
			j.Left, p = p, j
		}
		return p
	}}.RewriteGraph(p)
}

// matchRangeExists returns the join, without its left input, that is equivalent to term, or nil. outer are that input's columns.
func matchRangeExists(term logical.Expr, outer logical.ColumnSet) *logical.Join {
	kind := logical.Semi
	if not, ok := term.(*logical.Not); ok {
		kind, term = logical.Anti, not.Arg
	}
	where := matchExistsFilter(term)
	if where == nil || logical.HasSubquery(where.Cond) || len(logical.OuterColumns(where.Input)) > 0 {
		return nil
	}
	correlated, own := logical.Partition(logical.Conjuncts(where.Cond), func(e logical.Expr) bool { return logical.CollectColumnRefs(e).Intersects(outer) })
	cond := logical.And(correlated...)
	if len(naive.FindImpliedEqualities(cond, outer, where.Input.Columns())) >= len(correlated) {
		return nil
	}
	return &logical.Join{Kind: kind, Right: logical.NewFilter(where.Input, where.Position, own...), Cond: cond, Position: where.Position}
}

// matchExistsFilter returns the WHERE clause of e if it is EXISTS (SELECT ... WHERE ...), and otherwise nil.
func matchExistsFilter(e logical.Expr) *logical.Filter {
	sub, isSubquery := e.(*logical.Subquery)
	if !isSubquery || sub.Kind != logical.Exists {
		return nil
	}
	project, isProject := sub.Plan.(*logical.Project)
	if !isProject {
		return nil
	}
	where, _ := project.Input.(*logical.Filter)
	return where
}
