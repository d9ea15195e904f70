package rules

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// EXISTS (SELECT DISTINCT a FROM t LIMIT 3) becomes EXISTS over t. An OFFSET or
// a LIMIT 0 affects whether the result is empty, so it is retained.
var simplifyExists = &Rule{
	Name: "SimplifyExists", Summary: "Removes operators under EXISTS that do not affect whether the result is empty.",
	OnExpr: On(func(e *logical.Subquery, _ *Env) logical.Expr {
		if e.Kind != logical.Exists {
			return nil
		}
		if props.IsNeverEmpty(e.Plan) {
			return logical.True
		}
		switch p := e.Plan.(type) {
		case *logical.Project, *logical.Sort, *logical.Distinct, *logical.Window, *logical.Aggregate:
		case *logical.Limit:
			if p.Count == 0 || p.Offset > 0 {
				return nil
			}
		default:
			return nil
		}
		return &logical.Subquery{Kind: logical.Exists, Plan: logical.Inputs(e.Plan)[0], Position: e.Position}
	}),
}
