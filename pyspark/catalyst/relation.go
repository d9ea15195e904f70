package catalyst

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// relation is an imported node. The columns of plan are the node's output, followed by hidden columns that only order references.
type relation struct {
	plan              logical.Plan
	hiddenColumnCount int
	// order is the order that Spark preserves from a Sort below. Each key is a column of plan.
	order []logical.SortKey
	// sortPosition is that of the Sort while plan has no operator for it, and otherwise nil.
	sortPosition *logical.Position
	// hint is the name of the join algorithm that is requested for this input, or empty.
	hint string
}

func (r relation) getOutput() []*logical.Column {
	columns := r.plan.Columns()
	return slices.Clip(columns[:len(columns)-r.hiddenColumnCount])
}

// dropOrder returns a plan with exactly the node's output, for a parent that does not preserve order.
func (r relation) dropOrder() logical.Plan {
	plan := r.plan
	if r.sortPosition != nil {
		plan = &logical.Sort{Input: plan, Order: r.order, Position: *r.sortPosition}
	}
	return logical.SelectColumns(plan, r.getOutput())
}

// dropOrderUnlessPreserved returns r as the input of an operator with exprs. Spark may shuffle the rows to evaluate a subquery,
// and it does not merge a limit with a sort across a UDF or a nondeterministic expression.
func (r relation) dropOrderUnlessPreserved(exprs []logical.Expr, hasUDF bool) relation {
	if r.order == nil || !hasUDF && !slices.ContainsFunc(exprs, func(e logical.Expr) bool { return logical.HasSubquery(e) || logical.IsVolatile(e) }) {
		return r
	}
	return relation{plan: r.dropOrder(), hint: r.hint}
}

// project returns r with items as its output.
func (r relation) project(items []logical.Item, position logical.Position) relation {
	visibleCount := len(items)
	for _, key := range r.order {
		column := key.Expr.(*logical.Column)
		if !slices.ContainsFunc(items, func(item logical.Item) bool { return item.Col == column }) {
			items = append(items, logical.Item{Col: column, Expr: column})
		}
	}
	r.plan, r.hiddenColumnCount = &logical.Project{Input: r.plan, Items: items, Position: position}, len(items)-visibleCount
	return r
}

// sharedRelation is a relation that several operators read.
type sharedRelation struct {
	relation
	view *logical.View
}

// newReference returns the relation with new columns.
func (s *sharedRelation) newReference() relation {
	r, reference := s.relation, logical.NewViewRef(s.view, "")
	r.plan, r.order = reference, slices.Clone(s.order)
	substitution := logical.NewColumnSubstitution(s.plan.Columns(), reference.Cols)
	for i := range r.order {
		r.order[i].Expr = substitution.Apply(r.order[i].Expr)
	}
	return r
}
