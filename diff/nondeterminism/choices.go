package nondeterminism

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/rdd/naive"
)

// FreeChoice is a decision that the query leaves to the engine, on this data.
type FreeChoice struct {
	// Operator is nil for rounding.
	Operator logical.Plan
	// Description states description is nondeterministic, and Advice how to make it deterministic.
	Description, Advice string
	// View names a view that contains Operator and is computed more than once, or is empty.
	View string
}

func describeChoices(q *logical.Query, choice []*naive.Choice, includesRounding bool) (choices []FreeChoice) {
	recomputed := props.FindRecomputedOperators(q.Dialect, q.Plan)
	for _, c := range choice {
		choice := FreeChoice{Operator: c.Operator, View: recomputed[c.Operator]}
		choice.Description, choice.Advice = explainChoice(c)
		if choice.View != "" {
			choice.Description += ", and each use of view " + choice.View + " may choose differently"
			choice.Advice = formatCheckpointAdvice(q, choice.View) + ", so that it is computed once; or " + choice.Advice
		}
		choices = append(choices, choice)
	}
	// A parallel run records the choices in any order.
	slices.SortStableFunc(choices, func(a, b FreeChoice) int {
		return cmp.Or(cmp.Compare(a.Operator.Pos().Line, b.Operator.Pos().Line), strings.Compare(a.Description, b.Description))
	})
	if includesRounding {
		choices = append(choices, FreeChoice{
			Description: "the result depends on the rounding of floats or quotients, or on the current time",
			Advice:      "cast to DECIMAL before aggregating, round before comparing, and replace the current time by a constant",
		})
	}
	return choices
}

// formatCheckpointAdvice returns how to store the rows of the view of q that is called name.
func formatCheckpointAdvice(q *logical.Query, name string) string {
	isCTE := slices.ContainsFunc(logical.CollectViews(q.Plan), func(v *logical.View) bool { return v.Name == name && v.IsCTE })
	switch {
	case !q.Dialect.HasCacheTable:
		return "store its rows first (CREATE TEMPORARY TABLE ... AS SELECT ...)"
	case isCTE:
		return "checkpoint it in place of the CTE (CACHE TABLE " + name + " AS SELECT ...)"
	default:
		return "checkpoint the view (CACHE TABLE " + name + ")"
	}
}

func explainChoice(c *naive.Choice) (description, advice string) {
	var names []string
	for _, col := range c.Columns {
		names = append(names, col.Name)
	}
	slices.Sort(names)
	cols := strings.Join(slices.Compact(names), ", ")
	if _, isScan := c.Operator.(*logical.Scan); isScan {
		return "the input may have other rows each time that it is computed", "store its rows first, in a table or a checkpoint"
	}
	switch limit, _ := c.Operator.(*logical.Limit); {
	case c.Kind == naive.RowChoice && len(limit.PartitionBy) > 0:
		return "any row of a key may be the one kept, and they differ in " + cols, "add an ORDER BY that ends in " + cols
	case c.Kind == naive.RowChoice && len(limit.Order) == 0:
		return "with no ORDER BY, any rows may be kept", "add ORDER BY " + cols
	case c.Kind == naive.RowChoice:
		return "the limit cuts through a tie", "add " + cols + " to its ORDER BY"
	case c.Kind == naive.PeerOrder:
		return "rows that tie in the window's order may come in any order", "add " + cols + " to the ORDER BY inside OVER"
	case c.Kind == naive.ValueChoice:
		return cols + " may take its value from any of several rows", "use min or max, or give the aggregate an order with no ties"
	case c.Kind == naive.ElementOrder:
		return "the elements of " + cols + " may come in any order", "sort the array"
	case c.Kind == naive.RepresentativeChoice:
		return "values of " + cols + " compare equal but differ in representation, and any may be returned",
			"normalize them first, with a cast or lower()"
	default:
		return "it calls a nondeterministic function", "compute the value from the row's own columns, or store it in a table first"
	}
}

// FindFreeChoices returns the free choices that can change the result of q on its data.
func FindFreeChoices(ctx context.Context, q *logical.Query) ([]FreeChoice, error) {
	o := NewOracle(ctx, nil, q, naive.Options{})
	if o.Err != nil {
		return nil, o.Err
	}
	return o.FindFreeChoices(ctx, false), ctx.Err()
}
