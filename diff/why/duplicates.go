package why

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

func acceptRow(value.Row) bool { return true }

// observeDeduplication observes p, a DISTINCT or a set operation, if it merges rows below a sum. Rows that include an
// identifier are copies of one entity, which p is meant to merge.
func (w *analysis) observeDeduplication(p logical.Plan) {
	union, isSetOp := p.(*logical.SetOp)
	if isSetOp && (union.All || union.Kind != logical.Union) || len(logical.OuterColumns(p)) > 0 {
		return
	}
	total, inputs := w.findTotal(p, p.Columns(), nil), logical.Inputs(p)
	if total == nil || slices.ContainsFunc(w.listKeyRelations(inputs[0], logical.ColumnExprs(inputs[0].Columns())), (*relation).hasIdentifier) {
		return
	}
	rows := w.addRecorder(inputs[0], logical.ColumnExprs(inputs[0].Columns()))
	for _, input := range inputs[1:] {
		w.attachRecorder(rows, input, logical.ColumnExprs(input.Columns()))
	}
	w.reporters = append(w.reporters, func() {
		d := diagnosis{Finding: Finding{
			Cause: MergedDuplicates, Operator: p, Advice: "remove DISTINCT, or also select a column that identifies each row",
			Description: "DISTINCT merges rows that agree in the selected columns, so " + formatCall(total) + " counts them once",
		}, replacement: inputs[0]}
		if isSetOp {
			all := *union
			all.All = true
			d.Description, d.Advice, d.replacement = strings.Replace(d.Description, "DISTINCT", "UNION", 1), "use UNION ALL", &all
		}
		w.report(rows.findRepeatedRows(acceptRow), d)
	})
}

// observeDistinctSums observes the equal values that a sum(DISTINCT) or avg(DISTINCT) of p counts once.
func (w *analysis) observeDistinctSums(p *logical.Aggregate) {
	for i := range p.Aggs {
		call := &p.Aggs[i]
		if !call.Distinct || !isTotal(call) || len(logical.OuterColumns(p)) > 0 {
			continue
		}
		argument := call.Args[0]
		if call.Filter != nil {
			argument = &logical.Case{When: []logical.Expr{call.Filter}, Then: call.Args[:1], Else: logical.NullLiteral(argument.Type()), DataType: argument.Type()}
		}
		exprs := append(logical.ItemExprs(p.Keys), argument)
		hasValue := func(row value.Row) bool { return !row[len(p.Keys)].IsNull() && row[len(p.Keys)].String() != "0" }
		values, copies := w.addRecorder(p.Input, exprs), (*recorder)(nil)
		// After a join, DISTINCT also removes the copies of one row, as it is meant to.
		if sourceRow := w.listJoinedRowColumns(p.Input, argument); sourceRow != nil {
			copies = w.addRecorder(p.Input, slices.Concat(exprs, logical.ColumnExprs(sourceRow)))
		}
		w.reporters = append(w.reporters, func() {
			merged := values.findRepeatedRows(hasValue)
			d := diagnosis{Finding: Finding{
				Cause: MergedDuplicates, Operator: p, Advice: "aggregate before the join, without DISTINCT",
				Description: formatCall(call) + " counts the equal values of different rows once",
			}}
			copyCount := int64(0)
			if copies != nil {
				copyCount = copies.findRepeatedRows(hasValue).count
			}
			if copyCount == 0 {
				plain := *p
				plain.Aggs = slices.Clone(p.Aggs)
				plain.Aggs[i].Distinct = false
				d.Advice, d.replacement = "write "+formatCall(&plain.Aggs[i]), &plain
			}
			merged.count -= copyCount
			w.report(merged, d)
		})
	}
}

// listJoinedRowColumns returns the columns of p from the relation that e reads, if that relation reaches p through a join.
func (w *analysis) listJoinedRowColumns(p logical.Plan, e logical.Expr) (cols logical.ColumnSet) {
	for _, c := range logical.CollectColumnRefs(e) {
		var input logical.Plan
		for operator, alias := range w.walkColumn(p, c) {
			if _, isJoin := operator.(*logical.Join); isJoin {
				input = findInputWithColumn(operator, alias)
			} else if input != nil {
				break
			}
		}
		for _, candidate := range p.Columns() {
			if input != nil && logical.ColumnSet(w.listAliases(candidate)).Intersects(input.Columns()) {
				cols = cols.With(candidate)
			}
		}
	}
	return cols
}
