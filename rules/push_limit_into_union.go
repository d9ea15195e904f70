package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// Each input of UNION ALL needs at most Count + Offset rows. Under UNION, deduplication could leave too few.
var pushLimitIntoUnion = &Rule{
	Name: "PushLimitIntoUnion", Summary: "Copies a limit into the inputs of UNION ALL.",
	OnPlan: On(func(l *logical.Limit, _ *Env) logical.Plan {
		op, ok := l.Input.(*logical.SetOp)
		if !ok || !isGlobalLimit(l) || op.Kind != logical.Union || !op.All || !areAllDuplicable(logical.KeyExprs(l.Order)) {
			return nil
		}
		limited := logical.MapPlan(op, func(in logical.Plan) logical.Plan {
			return logical.MapPlan(newLocalLimit(l, in), nil, logical.NewColumnSubstitution(op.Cols, in.Columns()).Apply)
		}, nil)
		return replaceInput(l, limited)
	}),
}

func areAllDuplicable(exprs []logical.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e logical.Expr) bool { return !isDuplicable(e) })
}

// newLocalLimit returns input limited to the first l.Offset + l.Count rows.
func newLocalLimit(l *logical.Limit, input logical.Plan) logical.Plan {
	return &logical.Limit{Input: input, Count: l.Offset + l.Count, Order: l.Order, Position: l.Position}
}
