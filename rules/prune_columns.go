package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// Each operator computes only the columns that its consumers reference. DISTINCT, INTERSECT and EXCEPT require all their
// columns, and unreferenced grouping keys are retained.
var pruneColumns = &Rule{
	Name: "PruneColumns", Summary: "Removes unreferenced columns and aggregate calls.",
	OnView: func(root logical.Plan, _ *Env) logical.Plan {
		return logical.SelectColumns(pruneOperator(root, root.Columns()), root.Columns())
	},
}

// pruneOperator returns p with unreferenced columns removed. Its output is a superset of required.
func pruneOperator(p logical.Plan, required logical.ColumnSet) logical.Plan {
	p = removeUnusedOutputs(p, required)
	read := logical.CollectColumnRefs(logical.OperatorExprs(p)...)
	var onInput func(logical.Plan) logical.Plan
	switch p := p.(type) {
	case *logical.Project, *logical.Aggregate:
		onInput = func(in logical.Plan) logical.Plan { return pruneOperator(in, read) }
	case *logical.Filter:
		onInput = func(in logical.Plan) logical.Plan { return pruneOperator(in, read.With(required...)) }
	case *logical.Join:
		if p.Lateral {
			read = read.With(logical.OuterColumns(p.Right)...)
		}
		onInput = func(in logical.Plan) logical.Plan { return pruneToColumns(in, read.With(required...)) }
	case *logical.Window, *logical.Sort, *logical.Limit, *logical.Generate:
		onInput = func(in logical.Plan) logical.Plan { return pruneToColumns(in, read.With(required...)) }
	default:
		onInput = func(in logical.Plan) logical.Plan { return pruneToColumns(in, in.Columns()) }
	}
	return logical.MapPlan(p, onInput, pruneSubqueries)
}

// pruneToColumns is pruneOperator with exactly the columns in required, for an input that is shuffled or materialized.
func pruneToColumns(p logical.Plan, required logical.ColumnSet) logical.Plan {
	return logical.SelectColumns(pruneOperator(p, required), logical.ColumnSet(p.Columns()).Intersect(required))
}

func pruneSubqueries(e logical.Expr) logical.Expr {
	return logical.MapExpr(e, func(p logical.Plan) logical.Plan {
		if e.(*logical.Subquery).Kind == logical.Exists {
			return pruneOperator(p, nil)
		}
		return pruneToColumns(p, p.Columns())
	}, pruneSubqueries)
}

// removeUnusedOutputs removes the columns that p defines and that are not in required.
func removeUnusedOutputs(p logical.Plan, required logical.ColumnSet) logical.Plan {
	if required.ContainsAll(p.Columns()) {
		return p
	}
	isUnused := func(a logical.Aggregation) bool { return !required.Contains(a.Col) }
	switch p := p.(type) {
	case *logical.Scan:
		cols := logical.ColumnSet(p.Cols).Intersect(required)
		return &logical.Scan{Table: p.Table, Cols: cols, Ordinals: selectRequired(p.Cols, p.Ordinals, required), Position: p.Position}
	case *logical.ViewRef:
		cols := logical.ColumnSet(p.Cols).Intersect(required)
		return &logical.ViewRef{View: p.View, Cols: cols, Ordinals: selectRequired(p.Cols, p.Ordinals, required), Position: p.Position}
	case *logical.Project:
		return &logical.Project{Input: p.Input, Items: selectRequired(p.Columns(), p.Items, required), Position: p.Position}
	case *logical.Aggregate:
		if slices.ContainsFunc(p.Aggs, isUnused) {
			calls := slices.DeleteFunc(slices.Clone(p.Aggs), isUnused)
			return &logical.Aggregate{Input: p.Input, Keys: p.Keys, Aggs: calls, Sets: p.Sets, SetID: p.SetID, Position: p.Position}
		}
	case *logical.Window:
		if calls := slices.DeleteFunc(slices.Clone(p.Calls), isUnused); len(calls) == 0 {
			return removeUnusedOutputs(p.Input, required)
		} else if len(calls) < len(p.Calls) {
			return &logical.Window{Input: p.Input, Partition: p.Partition, Order: p.Order, Calls: calls, Position: p.Position}
		}
	case *logical.SetOp:
		if p.Kind == logical.Union && p.All {
			out := &logical.SetOp{All: true, Cols: logical.ColumnSet(p.Cols).Intersect(required), Position: p.Position}
			for _, in := range p.Inputs {
				out.Inputs = append(out.Inputs, logical.SelectColumns(in, selectRequired(p.Cols, in.Columns(), required)))
			}
			return out
		}
	default: // the rule does not apply
	}
	return p
}

// selectRequired returns list[i] for each cols[i] in required.
func selectRequired[T any](cols []*logical.Column, list []T, required logical.ColumnSet) (retained []T) {
	for i, c := range cols {
		if required.Contains(c) {
			retained = append(retained, list[i])
		}
	}
	return retained
}
