package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// a = 5 AND a < b becomes a = 5 AND 5 < b. The constant must have the column's type, and equal values must be
// indistinguishable: a = 5 also holds for 5.0, whose text differs.
var propagateConstants = &Rule{
	Name: "PropagateConstants", Summary: "Replaces a column by the constant that another conjunct equates it with.",
	OnPlan: On(func(f *logical.Filter, env *Env) logical.Plan {
		return mapCondition(f, func(conjuncts []logical.Expr) []logical.Expr {
			for i, e := range conjuncts {
				eq, ok := e.(*logical.Compare)
				if !ok || eq.Op != logical.Eq {
					continue
				}
				col, isColumn := eq.Left.(*logical.Column)
				constant, isLiteral := eq.Right.(*logical.Literal)
				if !isColumn || !isLiteral || !col.DataType.Equal(constant.DataType) ||
					env.hasDistinguishableEquals(col) || col.DataType.ContainsKind(value.Float) || !slices.Contains(f.Columns(), col) {
					continue
				}
				for j, other := range conjuncts {
					if j != i && isDuplicable(other) && logical.CollectColumnRefs(other).Contains(col) && !isColumnEquality(other) {
						conjuncts[j] = logical.Substitution{col: constant}.Apply(other)
						return conjuncts
					}
				}
			}
			return nil
		})
	}),
}

// isColumnEquality reports whether e equates two columns. It is preserved as a potential join key.
func isColumnEquality(e logical.Expr) bool {
	eq, ok := e.(*logical.Compare)
	return ok && eq.Op == logical.Eq && len(selectColumnRefs([]logical.Expr{eq.Left, eq.Right})) == 2
}
