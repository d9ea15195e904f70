package rules

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// An operator with an empty input is empty, except an aggregate with a grand total, a union with other inputs, and a join
// that preserves the other side.
var propagateEmpty = &Rule{
	Name: "PropagateEmpty", Summary: "Simplifies operators that have an empty input.",
	OnPlan: func(p logical.Plan, _ *Env) logical.Plan {
		switch p := p.(type) {
		case *logical.Join:
			return simplifyEmptyJoin(p)
		case *logical.SetOp:
			return simplifyEmptySetOp(p)
		case *logical.Aggregate:
			if props.IsEmpty(p.Input) && !props.HasGrandTotal(p) {
				return newEmptyRelation(p)
			}
		case *logical.Limit:
			if p.Count == 0 || props.IsEmpty(p.Input) {
				return newEmptyRelation(p)
			}
		case *logical.Filter, *logical.Project, *logical.Window, *logical.Distinct, *logical.Sort, *logical.Generate:
			if props.IsEmpty(logical.Inputs(p)[0]) {
				return newEmptyRelation(p)
			}
		default: // the rule does not apply
		}
		return nil
	},
}

func simplifyEmptyJoin(j *logical.Join) logical.Plan {
	isLeftEmpty, isRightEmpty := props.IsEmpty(j.Left), props.IsEmpty(j.Right)
	if !isLeftEmpty && !isRightEmpty && !isNeverTrue(j.Cond) {
		return nil
	}
	preservesLeft, preservesRight := j.Kind.PreservesLeft() && !isLeftEmpty, j.Kind.PreservesRight() && !isRightEmpty
	retained := j.Left
	switch {
	case preservesLeft && preservesRight:
		return nil
	case preservesRight:
		retained = j.Right
	case !preservesLeft:
		return newEmptyRelation(j)
	}
	items, present := logical.PassThroughItems(j.Columns()), logical.ColumnSet(retained.Columns())
	for i, item := range items {
		if item.Col == j.Marker {
			items[i].Expr = logical.False
		} else if !present.Contains(item.Col) {
			items[i].Expr = logical.NullLiteral(item.Col.DataType)
		}
	}
	return &logical.Project{Input: retained, Items: items}
}

func simplifyEmptySetOp(op *logical.SetOp) logical.Plan {
	if !slices.ContainsFunc(op.Inputs, props.IsEmpty) {
		return nil
	}
	rest := slices.DeleteFunc(slices.Clone(op.Inputs), props.IsEmpty)
	switch {
	case len(rest) == 0 || op.Kind == logical.Intersect || op.Kind == logical.Except && props.IsEmpty(op.Inputs[0]):
		return newEmptyRelation(op)
	case len(rest) > 1:
		return &logical.SetOp{Kind: op.Kind, All: op.All, Inputs: rest, Cols: op.Cols, Position: op.Position}
	case op.All:
		return renameColumns(rest[0], op.Cols)
	default:
		return &logical.Distinct{Input: renameColumns(rest[0], op.Cols), Position: op.Position}
	}
}
