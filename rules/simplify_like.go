package rules

import (
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
)

// a LIKE 'abc' becomes a = 'abc'. The pattern must have no wildcard, and LIKE
// and = must both compare bytes: in SQLite 'A' LIKE 'a' is true.
var simplifyLike = &Rule{
	Name: "SimplifyLike", Summary: "Turns LIKE with no wildcard into an equality.",
	OnExpr: func(e logical.Expr, env *Env) logical.Expr {
		args, ok := fn.MatchCall(e, fn.Like)
		if !ok || len(args) != 2 || env.LikeFold != nil || env.Collation.IsNondeterministic() || args[0].Type().Collation() != nil {
			return nil
		}
		if pattern, _ := logical.LiteralValue(args[1]); pattern.IsNull() || strings.ContainsAny(pattern.Text(), `%_\`) {
			return nil
		}
		return &logical.Compare{Left: args[0], Right: args[1]}
	},
}
