package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// A correlated EXISTS inside a larger expression becomes the marker of a join.
// IN does not: it has a third result, NULL.
var existsToMarkJoin = &Rule{
	Name: "ExistsToMarkJoin", Summary: "Turns a correlated EXISTS inside an expression into a mark join.",
	OnPlan: func(p logical.Plan, _ *Env) logical.Plan {
		return replaceSubqueryWithColumn(p, func(input logical.Plan, sub *logical.Subquery) (logical.Plan, logical.Expr) {
			if sub.Kind != logical.Exists || !logical.OuterColumns(sub.Plan).Intersects(input.Columns()) {
				return nil, nil
			}
			j := convertSubqueryToJoin(logical.Mark, input, sub, nil)
			if j == nil {
				return nil, nil
			}
			j.Marker = &logical.Column{Name: "exists", DataType: value.BoolType}
			return j, j.Marker
		})
	},
}
