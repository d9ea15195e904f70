// Package plans has the plan inspection functions that diff and its subpackages share.
package plans

import (
	"errors"
	"slices"

	"github.com/planlab/planlab/logical"
)

// ListAggregations returns the aggregate or window calls of the operator p.
func ListAggregations(p logical.Plan) []logical.Aggregation {
	switch p := p.(type) {
	case *logical.Aggregate:
		return p.Aggs
	case *logical.Window:
		return p.Calls
	default:
		return nil
	}
}

// ListLiveTables returns the tables of q that are stored in the engine.
func ListLiveTables(q *logical.Query) []*logical.Table {
	return slices.DeleteFunc(logical.CollectTables(q.Plan), func(t *logical.Table) bool { return !t.InEngine })
}

// ListSubplans returns the topmost plans below p that have no outer references, and so can run independently.
func ListSubplans(p logical.Plan) (subplans []logical.Plan) {
	if ref, ok := p.(*logical.ViewRef); ok {
		return []logical.Plan{ref.View.Plan}
	}
	children := logical.Inputs(p)
	for _, subquery := range logical.CollectSubqueries(p) {
		children = append(children, subquery.Plan)
	}
	for _, child := range children {
		if len(logical.OuterColumns(child)) == 0 {
			subplans = append(subplans, child)
		} else {
			subplans = append(subplans, ListSubplans(child)...)
		}
	}
	return subplans
}

// IsDataError reports whether err wraps a *logical.DataError: an error that specific rows caused.
func IsDataError(err error) bool {
	_, ok := errors.AsType[*logical.DataError](err)
	return ok
}
