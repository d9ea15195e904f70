package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

// restrictToNearestRow turns join into an ASOF join if t is one. A left row then matches only
// the right row that satisfies the inequality while its successor among the rows with equal keys does not.
func (a *analyzer) restrictToNearestRow(t *ast.Join, join *logical.Join) {
	if !t.AsOf {
		return
	}
	window := &logical.Window{Input: join.Right, Position: join.Position}
	var conditions []logical.Expr
	var inequality *logical.Compare
	conjuncts := logical.Conjuncts(join.Cond)
	for i, conjunct := range conjuncts {
		comparison := a.orientAsOfComparison(t.Pos, conjunct, join)
		if t.Using != nil && i == len(conjuncts)-1 {
			comparison.Op = logical.Ge
		}
		switch {
		case comparison.Op == logical.Eq || comparison.Op == logical.NullSafeEq:
			window.Partition = append(window.Partition, comparison.Right)
		case comparison.Op == logical.Ne || inequality != nil:
			a.failf(t.Pos, "the condition of an ASOF join must have only equalities and one of <, <=, > and >=")
		default:
			inequality = comparison
		}
		conditions = append(conditions, comparison)
	}
	if inequality == nil {
		a.rejectf(t.Pos, "the condition of an ASOF join must have one of <, <=, > and >=")
	}
	window.Order = []logical.SortKey{{Expr: inequality.Right, Desc: inequality.Op == logical.Lt || inequality.Op == logical.Le}}
	window.Calls = []logical.Aggregation{a.withPos(t.Pos).unwrap(fn.BindAggregate(a.Dialect, "lead", inequality.Right))}
	successor := window.Calls[0].Col
	rejectsSuccessor := &logical.Compare{Op: inequality.Op.Negate(), Left: inequality.Left, Right: successor}
	isNearest := logical.Or(&logical.IsNull{Arg: successor}, rejectsSuccessor)
	join.Right, join.Cond = window, logical.And(append(conditions, isNearest)...)
}

// orientAsOfComparison returns a copy of conjunct whose left and right operands reference only those inputs of join.
func (a *analyzer) orientAsOfComparison(pos ast.Pos, conjunct logical.Expr, join *logical.Join) *logical.Compare {
	readsOnly := func(e logical.Expr, input logical.Plan) bool {
		columns := logical.CollectColumnRefs(e)
		return len(columns) > 0 && !slices.ContainsFunc(columns, func(c *logical.Column) bool { return !slices.Contains(input.Columns(), c) })
	}
	if comparison, ok := conjunct.(*logical.Compare); ok && !join.Lateral {
		if readsOnly(comparison.Left, join.Left) && readsOnly(comparison.Right, join.Right) {
			return new(*comparison)
		}
		if readsOnly(comparison.Left, join.Right) && readsOnly(comparison.Right, join.Left) {
			return &logical.Compare{Op: comparison.Op.Commute(), Left: comparison.Right, Right: comparison.Left}
		}
	}
	a.failf(pos, "each term of an ASOF join's condition must compare the two inputs, got %s", logical.ExprString(conjunct))
	return nil
}
