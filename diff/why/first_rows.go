package why

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// matchFirstRowTest returns the ranking call and its window if term keeps only the rows of rank 1, or nil.
func (l *lineage) matchFirstRowTest(term logical.Expr) (*logical.Aggregation, *logical.Window) {
	for _, b := range listBounds(term) {
		limit, _ := logical.LiteralValue(stripCasts(b.limit))
		text := limit.String()
		keepsFirstRow := text == "1" && (b.op == logical.Eq || b.op == logical.Le) || text == "2" && b.op == logical.Lt
		if !keepsFirstRow {
			continue
		}
		call, operator := l.findCall(b.point)
		if window, ok := operator.(*logical.Window); ok && slices.Contains([]string{"row_number", "rank", "dense_rank"}, call.Fn.Traits().Name) {
			return call, window
		}
	}
	return nil, nil
}

// isDeduplication reports whether f does nothing but keep the first row of each key.
func (l *lineage) isDeduplication(f *logical.Filter) bool {
	_, window := l.matchFirstRowTest(f.Cond)
	return window != nil
}

// newNullKeyTest returns the predicate that keys do not identify a row: all are NULL, or one that is named like an identifier is.
func (l *lineage) newNullKeyTest(keys []logical.Expr) logical.Expr {
	var all, alternatives []logical.Expr
	for _, key := range keys {
		all = append(all, &logical.IsNull{Arg: key})
		if c, ok := stripCasts(key).(*logical.Column); ok && l.hasName(c, referenceName) {
			alternatives = append(alternatives, &logical.IsNull{Arg: key})
		}
	}
	return logical.Or(append(alternatives, logical.And(all...))...)
}

func describeNullDeduplication(operator logical.Plan, keys []logical.Expr, isNullKey logical.Expr) diagnosis {
	return diagnosis{Finding: Finding{
		Cause: MergedDuplicates, Operator: operator,
		Description: "deduplication by " + formatExprs(keys...) + " takes all NULLs for one key, and keeps only one of their rows",
		Advice:      "also keep the rows where " + formatExprs(logical.Disjuncts(isNullKey)[0]) + ", or deduplicate them by another key",
	}}
}

// observeRankFilter observes term if it keeps the first row of each partition: for rows that it drops because their key is
// NULL, and for ties that it keeps.
func (w *analysis) observeRankFilter(f *logical.Filter, term logical.Expr) {
	call, window := w.matchFirstRowTest(term)
	if window == nil || len(window.Partition) == 0 || len(logical.OuterColumns(window)) > 0 {
		return
	}
	isFirst, isNullKey := &logical.Compare{Left: call.Col, Right: logical.IntLiteral(1)}, w.newNullKeyTest(window.Partition)
	w.reportWhere(window, logical.And(isNullKey, &logical.Not{Arg: isFirst}), logical.CollectColumnRefs(window.Partition...), func() diagnosis {
		d := describeNullDeduplication(f, window.Partition, isNullKey)
		d.term, d.replacement = term, w.replacePlan(f, window, rankNullKeysFirst(window, call, isNullKey))
		return d
	})
	if call.Fn.Traits().Name == "row_number" {
		return
	}
	ranks := w.addRecorder(window, append(slices.Clip(window.Partition), call.Col))
	w.reporters = append(w.reporters, func() {
		w.report(ranks.findRepeatedRows(func(row value.Row) bool { return row[len(row)-1].Int() == 1 }), diagnosis{Finding{
			Cause: FanOut, Operator: f, IsWeak: true, Advice: "use row_number(), with an order that has no ties",
			Description: call.Fn.Traits().Name + "() gives 1 to all rows that tie, so " + w.formatTerm(term) + " keeps several rows of one key",
		}, term, w.replacePlan(f, window, useRowNumber(w.dialect, window, call))})
	})
}

// observeDistinctOn observes the rows that p drops because their key is NULL, if it keeps one row of each key.
func (w *analysis) observeDistinctOn(p *logical.Limit) {
	if len(p.PartitionBy) == 0 || p.Count != 1 || len(logical.OuterColumns(p)) > 0 {
		return
	}
	isNullKey, shown := w.newNullKeyTest(p.PartitionBy), logical.CollectColumnRefs(p.PartitionBy...)
	input, output := w.addProbe(p.Input, isNullKey, value.Value.IsTrue, shown), w.addProbe(p, isNullKey, value.Value.IsTrue, nil)
	w.reporters = append(w.reporters, func() {
		dropped, d := input.getEvidence(), describeNullDeduplication(p, p.PartitionBy, isNullKey)
		dropped.count -= output.getEvidence().count
		if dropped.count == 0 || !w.isComplete(p) {
			return
		}
		keyed := replaceInput(p, p.Input, &logical.Filter{Input: p.Input, Cond: &logical.Not{Arg: isNullKey}})
		inputs := []logical.Plan{logical.CloneWithNewColumns(keyed), logical.CloneWithNewColumns(&logical.Filter{Input: p.Input, Cond: isNullKey})}
		d.replacement = &logical.SetOp{All: true, Inputs: inputs, Cols: p.Columns()}
		w.report(dropped, d)
	})
}

// replaceCall returns window with replacement in place of call.
func replaceCall(window *logical.Window, call *logical.Aggregation, replacement logical.Aggregation) *logical.Window {
	out := *window
	out.Calls = slices.Clone(window.Calls)
	out.Calls[slices.IndexFunc(out.Calls, func(c logical.Aggregation) bool { return c.Col == call.Col })] = replacement
	return &out
}

// rankNullKeysFirst returns window with the value 1 for its ranking call in the rows that satisfy isNullKey.
func rankNullKeysFirst(window *logical.Window, call *logical.Aggregation, isNullKey logical.Expr) logical.Plan {
	renamed := *call
	renamed.Col = call.Col.Copy()
	items := logical.PassThroughItems(window.Columns())
	items[slices.Index(window.Columns(), call.Col)].Expr = &logical.Case{
		When: []logical.Expr{isNullKey}, Then: []logical.Expr{logical.IntLiteral(1)}, Else: renamed.Col, DataType: call.Col.DataType,
	}
	return &logical.Project{Input: replaceCall(window, call, renamed), Items: items}
}

// useRowNumber returns window with row_number() in place of its ranking call.
func useRowNumber(d *dialect.Dialect, window *logical.Window, call *logical.Aggregation) logical.Plan {
	rowNumber, _ := fn.BindAggregate(d, "row_number") // every dialect has it
	rowNumber.Col = call.Col
	return replaceCall(window, call, rowNumber)
}
