package why

import (
	"slices"

	"github.com/planlab/planlab/logical"
)

// exposure describes where the copies of the rows of one side of a join go.
type exposure struct {
	// reachesResult is true if the copies remain separate rows up to the result.
	reachesResult bool
	// splitsGroups is true if they are grouped or deduplicated by a column in which they differ.
	splitsGroups bool
	// aggregates are the nearest ones whose groups contain all copies of a row.
	aggregates []*logical.Aggregate
	// windowCalls are those whose partitions contain all copies of a row.
	windowCalls []*logical.Aggregation
	// isFiltered is true if a later filter removes rows by the other side's columns, and isRestricted if a later join relates the sides.
	isFiltered, isRestricted bool
}

// listNonKeyColumns returns the columns of s in which two of its rows with equal keys may differ.
func (s *joinSide) listNonKeyColumns() logical.ColumnSet {
	keys := slices.DeleteFunc(slices.Clone(s.keys), func(key logical.Expr) bool {
		_, isColumn := stripCasts(key).(*logical.Column)
		return !isColumn
	})
	return logical.ColumnSet(s.plan.Columns()).Without(logical.CollectColumnRefs(keys...))
}

// findExposure follows the rows of s, which the join m multiplies, to the result.
func (w *analysis) findExposure(m *joinStats, s *joinSide) (x exposure) {
	varying := m.getOtherSide(s).listNonKeyColumns()
	x.reachesResult = m.operator == w.query.Plan
	w.visitConsumers(m.operator, func(p, input logical.Plan) bool {
		if keys, merges := w.listMergeKeys(p); merges {
			splitsGroups := w.dependsOn(keys, varying)
			x.splitsGroups = x.splitsGroups || splitsGroups
			if aggregate, ok := p.(*logical.Aggregate); ok && !splitsGroups {
				x.aggregates = append(x.aggregates, aggregate)
			}
			return false
		}
		switch p := p.(type) {
		case *logical.Filter:
			rowsIn, _ := w.getRowCount(p.Input)
			if rowsOut, _ := w.getRowCount(p); rowsOut < rowsIn && w.dependsOn([]logical.Expr{p.Cond}, varying) {
				x.isFiltered = true
			}
		case *logical.Window:
			if !w.dependsOn(p.Partition, varying) {
				for i := range p.Calls {
					x.windowCalls = append(x.windowCalls, &p.Calls[i])
				}
			}
		case *logical.Join:
			if p.Kind.OutputsLeftOnly() && input == p.Right {
				return false
			}
			uses := logical.CollectColumnRefs(p.Cond)
			x.isRestricted = x.isRestricted || !p.Kind.PreservesLeft() && uses.Intersects(s.plan.Columns()) && uses.Intersects(varying)
		default:
		}
		x.reachesResult = x.reachesResult || p == w.query.Plan
		return true
	})
	return x
}

// listMergeKeys returns the expressions by which p groups or deduplicates its input, if it does.
func (w *analysis) listMergeKeys(p logical.Plan) (keys []logical.Expr, merges bool) {
	switch p := p.(type) {
	case *logical.Aggregate:
		return logical.ItemExprs(p.Keys), true
	case *logical.Distinct:
		return logical.ColumnExprs(p.Columns()), true
	case *logical.SetOp:
		return logical.ColumnExprs(p.Cols), !p.All
	case *logical.Limit:
		return p.PartitionBy, len(p.PartitionBy) > 0
	case *logical.Filter:
		for _, term := range logical.Conjuncts(p.Cond) {
			if _, window := w.matchFirstRowTest(term); window != nil {
				return window.Partition, true
			}
		}
	default:
	}
	return nil, false
}

// isHarmful reports whether the copies can change the result.
func (x exposure) isHarmful() bool {
	return x.reachesResult || x.splitsGroups || x.hasSensitiveAggregate()
}

// hasSensitiveAggregate reports whether the copies change the value of some aggregate function.
func (x exposure) hasSensitiveAggregate() bool {
	return slices.ContainsFunc(x.aggregates, func(p *logical.Aggregate) bool { return slices.ContainsFunc(p.Aggs, isDuplicateSensitive) })
}

func isDuplicateSensitive(call logical.Aggregation) bool {
	return !call.Distinct && !call.Fn.Traits().DuplicateInsensitive
}

func isTotal(call *logical.Aggregation) bool {
	return slices.Contains([]string{"sum", "total", "try_sum", "avg", "mean"}, call.Fn.Traits().Name)
}

func formatCall(call *logical.Aggregation) string {
	stripped := *call
	stripped.Args = nil
	for _, arg := range call.Args {
		stripped.Args = append(stripped.Args, stripImplicitCasts(arg))
	}
	return truncateText((&logical.Formatter{Plain: true}).FormatAggregation(&stripped))
}

// findTotal returns the nearest sum or average above p whose argument is computed from cols, or nil. The search stops at
// operators that merge rows.
func (w *analysis) findTotal(p logical.Plan, cols logical.ColumnSet, isExcluded func(*logical.Aggregate, *logical.Aggregation) bool) (found *logical.Aggregation) {
	w.visitConsumers(p, func(consumer, _ logical.Plan) bool {
		if aggregate, ok := consumer.(*logical.Aggregate); ok {
			for i := range aggregate.Aggs {
				call := &aggregate.Aggs[i]
				if found != nil || !isTotal(call) || call.Distinct || isExcluded != nil && isExcluded(aggregate, call) {
					continue
				}
				if sources := w.findSourceColumns(call.Args[0], cols, false); len(sources) > 0 && cols.ContainsAll(sources) {
					found = call
				}
			}
		}
		_, merges := w.listMergeKeys(consumer)
		return !merges
	})
	return found
}

// findMainOperators returns the operators whose rows can become rows of the result. The others only supply values, through
// the padded input of an outer join or a scalar subquery.
func findMainOperators(root logical.Plan) map[logical.Plan]bool {
	isMain := map[logical.Plan]bool{}
	var visit func(logical.Plan)
	visit = func(p logical.Plan) {
		if isMain[p] {
			return
		}
		isMain[p] = true
		inputs := logical.Inputs(p)
		switch p := p.(type) {
		case *logical.ViewRef:
			inputs = []logical.Plan{p.View.Plan}
		case *logical.Join:
			switch p.Kind {
			case logical.Left:
				inputs = inputs[:1]
			case logical.Right:
				inputs = inputs[1:]
			}
		case *logical.Filter:
			for _, sub := range logical.CollectSubqueries(p) {
				inputs = append(inputs, sub.Plan)
			}
		default:
		}
		for _, input := range inputs {
			visit(input)
		}
	}
	visit(root)
	return isMain
}
