// Package props derives the data-independent properties of a plan: non-null columns, keys and cardinality bounds. It
// also estimates cardinalities.
//
// Every property is conservative. None is derived through a view, so each takes time linear in one view's plan.
package props

import (
	"math"
	"slices"

	"github.com/planlab/planlab/logical"
)

// Unbounded is the MaxRows of a plan that has no bound.
const Unbounded = math.MaxInt64

// MaxRows returns an upper bound on the cardinality of p.
func MaxRows(p logical.Plan) int64 {
	switch p := p.(type) {
	case *logical.Values:
		return int64(len(p.Rows))
	case *logical.Filter, *logical.Project, *logical.Sort, *logical.Distinct, *logical.Window:
		return MaxRows(logical.Inputs(p)[0])
	case *logical.Aggregate:
		switch {
		case p.Sets != nil:
		case len(p.Keys) == 0:
			return 1
		default:
			return MaxRows(p.Input)
		}
	case *logical.Limit:
		if p.Count != logical.NoLimit && len(p.PartitionBy) == 0 && !p.WithTies {
			return min(p.Count, MaxRows(p.Input))
		}
		return MaxRows(p.Input)
	case *logical.Join:
		if p.Kind.OutputsLeftOnly() || !p.Kind.PreservesRight() && MaxRows(p.Right) <= 1 {
			return MaxRows(p.Left)
		}
	default: // no known bound
	}
	return Unbounded
}

// HasAtMostOneRow reports whether the cardinality of p is at most 1.
func HasAtMostOneRow(p logical.Plan) bool { return MaxRows(p) <= 1 }

// IsEmpty reports whether p is a Values with no rows.
func IsEmpty(p logical.Plan) bool {
	values, ok := p.(*logical.Values)
	return ok && len(values.Rows) == 0
}

// IsNeverEmpty reports whether p always outputs at least one row.
func IsNeverEmpty(p logical.Plan) bool {
	switch p := p.(type) {
	case *logical.Values:
		return len(p.Rows) > 0
	case *logical.Project, *logical.Sort, *logical.Distinct, *logical.Window:
		return IsNeverEmpty(logical.Inputs(p)[0])
	case *logical.Aggregate:
		return HasGrandTotal(p) || IsNeverEmpty(p.Input)
	default:
		return false
	}
}

// HasGrandTotal reports whether p outputs a row even if its input is empty.
func HasGrandTotal(p *logical.Aggregate) bool {
	return len(p.Keys) == 0 || slices.ContainsFunc(p.Sets, func(set []int) bool { return len(set) == 0 })
}

// IsKey reports whether cols are unique in the output of p, with NULLs treated as equal.
func IsKey(p logical.Plan, cols logical.ColumnSet) bool { return isKey(p, cols, false) }

// IsJoinKey is IsKey for the rows that have no NULL in cols, which are all that an equality can match.
func IsJoinKey(p logical.Plan, cols logical.ColumnSet) bool { return isKey(p, cols, true) }

func isKey(p logical.Plan, cols logical.ColumnSet, ignoreNulls bool) bool {
	switch p := p.(type) {
	case *logical.Scan:
		return slices.ContainsFunc(p.Table.Indexes, func(ix logical.Index) bool {
			return ix.IsKey() && !slices.ContainsFunc(ix.Ordinals, func(ordinal int) bool {
				i := slices.Index(p.Ordinals, ordinal)
				return i < 0 || !cols.Contains(p.Cols[i]) || !ignoreNulls && !p.Table.Columns[ordinal].NotNull
			})
		})
	case *logical.Filter, *logical.Sort, *logical.Window:
		return isKey(logical.Inputs(p)[0], cols, ignoreNulls)
	case *logical.Limit:
		return p.Count == 1 && !p.WithTies && areColumnsInSet(p.PartitionBy, cols) || isKey(p.Input, cols, ignoreNulls)
	case *logical.Distinct:
		return cols.ContainsAll(p.Columns()) || isKey(p.Input, cols, ignoreNulls)
	case *logical.SetOp:
		return !p.All && cols.ContainsAll(p.Cols)
	case *logical.Aggregate:
		return p.Sets == nil && cols.ContainsAll(p.Columns()[:len(p.Keys)])
	case *logical.Project:
		var sources logical.ColumnSet
		for _, item := range p.Items {
			if source, ok := item.Expr.(*logical.Column); ok && cols.Contains(item.Col) {
				sources = append(sources, source)
			}
		}
		return isKey(p.Input, sources, ignoreNulls)
	case *logical.Join:
		return p.Kind.OutputsLeftOnly() && isKey(p.Left, cols, ignoreNulls)
	default:
		return HasAtMostOneRow(p)
	}
}

func areColumnsInSet(exprs []logical.Expr, cols logical.ColumnSet) bool {
	return !slices.ContainsFunc(exprs, func(e logical.Expr) bool {
		c, ok := e.(*logical.Column)
		return !ok || !cols.Contains(c)
	})
}
