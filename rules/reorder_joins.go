package rules

import (
	"cmp"
	"slices"

	"github.com/planlab/planlab/logical"
)

// Inner joins are reordered greedily: start with the input of lowest estimated cardinality, then add the connected input
// that minimizes the result. Outer, lateral and hinted joins are not reordered.
var reorderJoins = &Rule{
	Name: "ReorderJoins", Summary: "Orders a list of inner joins by estimated size.",
	OnView: func(root logical.Plan, env *Env) logical.Plan { return (&joinOrder{Env: env}).reorderPlan(root) },
}

type joinOrder struct {
	*Env
	inputs    []logical.Plan
	conjuncts []logical.Expr
	uses      []logical.ColumnSet
}

func matchReorderableJoin(p logical.Plan) (*logical.Join, bool) {
	j, ok := p.(*logical.Join)
	return j, ok && j.Kind == logical.Inner && !j.Lateral && j.Hint.Name == "" && !logical.IsVolatile(j.Cond)
}

func (o *joinOrder) reorderSubqueries(e logical.Expr) logical.Expr {
	return logical.MapExpr(e, o.reorderPlan, o.reorderSubqueries)
}

func (o *joinOrder) reorderPlan(p logical.Plan) logical.Plan {
	list := &joinOrder{Env: o.Env}
	list.addPlan(p)
	if len(list.inputs) < 3 {
		return logical.MapPlan(p, o.reorderPlan, o.reorderSubqueries)
	}
	all := logical.ColumnSet(p.Columns())
	for i, in := range list.inputs {
		list.inputs[i] = o.reorderPlan(in)
	}
	for _, e := range list.conjuncts {
		list.uses = append(list.uses, logical.CollectColumnRefs(e).Intersect(all))
	}
	first := slices.MinFunc(list.inputs, func(a, b logical.Plan) int {
		return cmp.Compare(o.Estimator.EstimateRows(a), o.Estimator.EstimateRows(b))
	})
	joined := list.takeInput(slices.Index(list.inputs, first))
	for len(list.inputs) > 0 {
		joined = list.joinCheapestInput(joined, p.Pos())
	}
	return logical.SelectColumns(joined, all)
}

func (o *joinOrder) addPlan(p logical.Plan) {
	j, ok := matchReorderableJoin(p)
	if !ok {
		o.inputs = append(o.inputs, p)
		return
	}
	o.addPlan(j.Left)
	o.addPlan(j.Right)
	o.conjuncts = append(o.conjuncts, logical.Conjuncts(j.Cond)...)
}

func (o *joinOrder) takeInput(i int) logical.Plan {
	input := o.inputs[i]
	o.inputs = slices.Delete(o.inputs, i, i+1)
	return input
}

func (o *joinOrder) joinCheapestInput(left logical.Plan, position logical.Position) logical.Plan {
	present := map[*logical.Column]bool{}
	for _, c := range left.Columns() {
		present[c] = true
	}
	var bestTerms []int
	best, bestRows := -1, 0.0
	for i, input := range o.inputs {
		var terms []int
		var conds []logical.Expr
		cols := logical.ColumnSet(input.Columns())
		for t, uses := range o.uses {
			if o.conjuncts[t] != nil && !slices.ContainsFunc(uses, func(c *logical.Column) bool { return !cols.Contains(c) && !present[c] }) {
				terms, conds = append(terms, t), append(conds, o.conjuncts[t])
			}
		}
		leftRows, rightRows := o.Estimator.EstimateRows(left), o.Estimator.EstimateRows(input)
		rows := o.Estimator.EstimateJoinRows(logical.Inner, leftRows, rightRows, logical.And(conds...))
		connected, wasConnected := terms != nil, bestTerms != nil
		if best < 0 || connected && !wasConnected || connected == wasConnected && rows < bestRows {
			best, bestRows, bestTerms = i, rows, terms
		}
	}
	conds := make([]logical.Expr, len(bestTerms))
	for i, t := range bestTerms {
		conds[i], o.conjuncts[t] = o.conjuncts[t], nil
	}
	return &logical.Join{Left: left, Right: o.takeInput(best), Cond: logical.And(conds...), Position: position}
}
