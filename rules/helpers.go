package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// isDuplicable reports whether e can be duplicated: it is not volatile and has no subquery.
func isDuplicable(e logical.Expr) bool { return !logical.IsVolatile(e) && !logical.HasSubquery(e) }

// newIndependenceTest returns a function that reports whether an expression is non-volatile and references none of cols.
func newIndependenceTest(cols logical.ColumnSet) func(logical.Expr) bool {
	return func(e logical.Expr) bool {
		return !cols.Intersects(logical.CollectColumnRefs(e)) && !logical.IsVolatile(e)
	}
}

func (env *Env) hasDistinguishableEquals(e logical.Expr) bool {
	return props.HasDistinguishableEquals(env.Dialect, e.Type())
}

// selectIndistinguishable returns the elements of cols whose equal values are indistinguishable.
func (env *Env) selectIndistinguishable(cols []*logical.Column) logical.ColumnSet {
	return slices.DeleteFunc(slices.Clone(cols), func(c *logical.Column) bool { return env.hasDistinguishableEquals(c) })
}

// selectColumnRefs returns the elements of exprs that are column references.
func selectColumnRefs(exprs []logical.Expr) (cols logical.ColumnSet) {
	for _, e := range exprs {
		if c, ok := e.(*logical.Column); ok {
			cols = append(cols, c)
		}
	}
	return cols
}

// replaceInput returns a copy of the unary operator p with its input replaced.
func replaceInput(p, input logical.Plan) logical.Plan {
	return logical.MapPlan(p, func(logical.Plan) logical.Plan { return input }, nil)
}

// pushFilterBelow pushes the conjuncts of f that reference only columns in safe below f.Input. translate, if not nil, rewrites
// them.
func pushFilterBelow(f *logical.Filter, safe logical.ColumnSet, translate func(logical.Expr) logical.Expr) logical.Plan {
	pushed, retained := logical.Partition(logical.Conjuncts(f.Cond), newIndependenceTest(logical.ColumnSet(f.Columns()).Without(safe)))
	if pushed == nil {
		return nil
	}
	cond := logical.And(pushed...)
	if translate != nil {
		cond = translate(cond)
	}
	return logical.NewFilter(replaceInput(f.Input, logical.NewFilter(logical.Inputs(f.Input)[0], f.Position, cond)), f.Position, retained...)
}

func newEmptyRelation(p logical.Plan) logical.Plan {
	return &logical.Values{Cols: p.Columns(), Position: p.Pos()}
}

// renameColumns returns a projection that renames the columns of input to those in to.
func renameColumns(input logical.Plan, to []*logical.Column) logical.Plan {
	return &logical.Project{Input: input, Items: logical.RenameItems(to, input.Columns())}
}

// replaceJoinInputs returns a copy of j with the inputs left and right.
func replaceJoinInputs(j *logical.Join, left, right logical.Plan) *logical.Join {
	out := *j
	out.Left, out.Right = left, right
	return &out
}

// mapCondition rewrites the conjuncts of a filter or a join. It returns nil if rewrite does.
func mapCondition(p logical.Plan, rewrite func([]logical.Expr) []logical.Expr) logical.Plan {
	var cond logical.Expr
	switch p := p.(type) {
	case *logical.Filter:
		cond = p.Cond
	case *logical.Join:
		cond = p.Cond
	default:
		return nil
	}
	conjuncts := rewrite(logical.Conjuncts(cond))
	if conjuncts == nil {
		return nil
	}
	return logical.MapPlan(p, nil, func(logical.Expr) logical.Expr { return logical.And(conjuncts...) })
}

// splitEquality returns the operands of the equality e: l references only columns in left, and r references none of them.
func splitEquality(e logical.Expr, left logical.ColumnSet) (l, r logical.Expr, ok bool) {
	c, ok := e.(*logical.Compare)
	if !ok || c.Op != logical.Eq || !isDuplicable(c) {
		return nil, nil, false
	}
	for _, sides := range [][2]logical.Expr{{c.Left, c.Right}, {c.Right, c.Left}} {
		own, other := logical.CollectColumnRefs(sides[0]), logical.CollectColumnRefs(sides[1])
		if len(own) > 0 && left.ContainsAll(own) && !left.Intersects(other) {
			return sides[0], sides[1], true
		}
	}
	return nil, nil, false
}

// buildRowEquality returns the null-safe equality of each pair of columns in left and right.
func buildRowEquality(left, right []*logical.Column) logical.Expr {
	tests := make([]logical.Expr, len(left))
	for i := range left {
		tests[i] = &logical.Compare{Op: logical.NullSafeEq, Left: left[i], Right: right[i]}
	}
	return logical.And(tests...)
}

// collectKnownConjuncts returns conjuncts that are true for every row of p.
func collectKnownConjuncts(p logical.Plan) []logical.Expr {
	switch p := p.(type) {
	case *logical.Filter:
		return append(collectKnownConjuncts(p.Input), logical.Conjuncts(p.Cond)...)
	case *logical.Join:
		if p.Kind == logical.Inner {
			return slices.Concat(collectKnownConjuncts(p.Left), collectKnownConjuncts(p.Right))
		}
	default: // no conjunct is known
	}
	return nil
}

// canFilterLeft and canFilterRight report whether removing that input's unmatched rows preserves the result of j.
func canFilterLeft(j *logical.Join) bool  { return !j.Kind.PreservesLeft() }
func canFilterRight(j *logical.Join) bool { return !j.Kind.PreservesRight() }

// filterJoinInputs returns j with the predicates left and right applied to its inputs, or nil if both are nil.
func filterJoinInputs(j *logical.Join, left, right []logical.Expr) logical.Plan {
	if left == nil && right == nil {
		return nil
	}
	return replaceJoinInputs(j, logical.NewFilter(j.Left, j.Position, left...), logical.NewFilter(j.Right, j.Position, right...))
}

func isLeaf(e logical.Expr) bool {
	switch e.(type) {
	case *logical.Column, *logical.Literal:
		return true
	default:
		return false
	}
}
