package faults

import (
	"math"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rules"
)

// newExprRule returns a rule that applies rewrite to expressions of type Node.
func newExprRule[Node any](name, summary string, rewrite func(Node, *rules.Env) logical.Expr) *rules.Rule {
	return &rules.Rule{Name: name, Summary: summary, OnExpr: rules.On(rewrite)}
}

var exprRules = []*rules.Rule{
	newExprRule("self-equality-is-true", "Folds x = x to TRUE, though x may be NULL.",
		func(c *logical.Compare, _ *rules.Env) logical.Expr {
			if c.Op != logical.Eq || !logical.EqualExprs(c.Left, c.Right) {
				return nil
			}
			return logical.True
		}),
	newExprRule("in-list-drops-null", "Drops NULL from an IN list, which turns a NULL result into FALSE.",
		func(in *logical.InList, _ *rules.Env) logical.Expr {
			list := slices.DeleteFunc(slices.Clone(in.List), func(e logical.Expr) bool {
				v, constant := logical.LiteralValue(e)
				return constant && v.IsNull()
			})
			if len(list) == len(in.List) || len(list) == 0 {
				return nil
			}
			return &logical.InList{Arg: in.Arg, List: list}
		}),
	newExprRule("null-safe-under-not", "Rewrites an expanded null-safe equality to <=> even under NOT, where NULL and FALSE differ.",
		func(or *logical.Logic, _ *rules.Env) logical.Expr { return rules.MatchNullSafeEquality(or) }),
	newExprRule("constant-rounded-to-column", "Rounds a constant to the type of the integer column that it is compared with.",
		func(c *logical.Compare, _ *rules.Env) logical.Expr {
			v, _ := logical.LiteralValue(c.Right)
			column := logical.StripImplicitCasts(c.Left)
			if column.Type().Kind != value.Int || v.Kind() != value.Decimal && v.Kind() != value.Float || math.Abs(v.Float()) > 1e9 {
				return nil
			}
			return &logical.Compare{Op: c.Op, Left: column, Right: logical.IntLiteral(int64(math.Round(v.Float())))}
		}),
}
