package why

import (
	"fmt"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/logical/value"
)

// observeLateralGenerator observes j, a lateral join, if it is an inner join to the elements of an array of its left input.
func (w *analysis) observeLateralGenerator(j *logical.Join) {
	right := j.Right
	for project, ok := right.(*logical.Project); ok; project, ok = right.(*logical.Project) {
		right = project.Input
	}
	if g, ok := right.(*logical.Generate); ok && j.Kind == logical.Inner && logical.IsTrue(j.Cond) && len(g.Input.Columns()) == 0 {
		w.observeGenerator(j, j.Left, g)
	}
}

// observeGenerator observes the rows of input that operator drops, because the array of g has no elements, or repeats below a sum.
func (w *analysis) observeGenerator(operator, input logical.Plan, g *logical.Generate) {
	arrayColumns := logical.CollectColumnRefs(g.Array)
	if len(arrayColumns) == 0 || logical.IsVolatile(g.Array) || len(logical.OuterColumns(operator)) > 0 {
		return
	}
	generated := logical.ColumnSet(operator.Columns()).Without(input.Columns())
	array, isEmpty := g.Array, func(array value.Value) bool { return len(array.Items()) == 0 }
	if bounds, isSeries := fn.MatchCall(g.Array, fn.Series); isSeries { // only its bounds are cheap to evaluate
		array, isEmpty = logical.Or(&logical.IsNull{Arg: bounds[0]}, &logical.IsNull{Arg: bounds[1]}), value.Value.IsTrue
	} else {
		w.observeRepeatedSum(operator, input, g, generated)
	}
	if g.Outer {
		return
	}
	dropped := w.addProbe(input, array, isEmpty, arrayColumns)
	w.reporters = append(w.reporters, func() {
		e := dropped.getEvidence()
		if e.count == 0 || !w.required[operator].Intersects(input.Columns()) || w.selectsByElement(operator, generated) {
			return
		}
		d := diagnosis{Finding: Finding{
			Cause: EmptyExplode, Operator: operator, Advice: "to keep them, expand the array in a LEFT JOIN LATERAL (...) ON TRUE",
			Description: "the array " + w.formatSQL(g.Array) + " is NULL or empty in these rows, so they produce no row",
		}}
		if slices.Contains(w.dialect.Generators, "explode") {
			d.Advice = "to keep them, use explode_outer, or LATERAL VIEW OUTER"
		}
		if j, isJoin := operator.(*logical.Join); isJoin {
			outer := *j
			outer.Kind, d.replacement = logical.Left, &outer
		} else {
			outer := *g
			outer.Outer, d.replacement = true, &outer
		}
		w.report(e, d)
	})
}

// selectsByElement reports whether an operator above p filters or groups by the columns generated, so that a row without
// elements is not meant to be kept.
func (w *analysis) selectsByElement(p logical.Plan, generated logical.ColumnSet) (selects bool) {
	w.visitConsumers(p, func(consumer, _ logical.Plan) bool {
		keys, merges := w.listMergeKeys(consumer)
		if j, isJoin := consumer.(*logical.Join); !isJoin || j.Kind == logical.Inner {
			keys = append(slices.Clip(keys), listTerms(consumer)...)
		}
		_, isDistinct := consumer.(*logical.Distinct)
		selects = selects || !isDistinct && w.dependsOn(keys, generated)
		return !merges
	})
	return selects
}

// observeRepeatedSum observes the rows of input that operator repeats for several elements, if a sum adds up their values.
func (w *analysis) observeRepeatedSum(operator, input logical.Plan, g *logical.Generate, generated logical.ColumnSet) {
	total := w.findTotal(operator, input.Columns(), func(_ *logical.Aggregate, call *logical.Aggregation) bool {
		return w.dependsOn(call.Exprs(), generated)
	})
	if total == nil || w.selectsByElement(operator, generated) {
		return
	}
	repeated := w.addProbe(input, g.Array, func(array value.Value) bool { return len(array.Items()) > 1 }, logical.CollectColumnRefs(g.Array))
	w.reporters = append(w.reporters, func() {
		w.report(repeated.getEvidence(), diagnosis{Finding: Finding{
			Cause: FanOut, Operator: operator, Advice: "compute that total before the array is expanded",
			Description: "these rows are repeated for each element of " + w.formatSQL(g.Array) + ", so " + formatCall(total) + " counts them more than once",
		}})
	})
}

// findEmptyOperator returns the operator that makes p empty: one that has input rows, or an empty table. It returns nil if p
// has rows. An aggregation without GROUP BY counts as empty if its input is.
func (w *analysis) findEmptyOperator(p logical.Plan) logical.Plan {
	for {
		inputs := logical.Inputs(p)
		switch p := p.(type) {
		case *logical.ViewRef:
			inputs = []logical.Plan{p.View.Plan}
		case *logical.Join:
			if p.Kind == logical.Right {
				inputs = inputs[1:]
			} else if p.Kind.PreservesLeft() || p.Lateral {
				inputs = inputs[:1]
			}
		case *logical.SetOp:
			if p.Kind == logical.Except {
				inputs = inputs[:1]
			}
		default:
		}
		rowCount, ran := w.getRowCount(p)
		i := slices.IndexFunc(inputs, func(input logical.Plan) bool {
			n, ran := w.getRowCount(input)
			return ran && n == 0
		})
		switch aggregate, isAggregate := p.(*logical.Aggregate); {
		case rowCount == 0 && i >= 0:
			p = inputs[i]
		case rowCount == 0 && ran:
			return p
		case len(inputs) == 1 && (isAggregate && props.HasGrandTotal(aggregate) || preservesRowCount(p)):
			p = inputs[0]
		default:
			return nil
		}
	}
}

func preservesRowCount(p logical.Plan) bool {
	switch p.(type) {
	case *logical.Project, *logical.ViewRef, *logical.Sort:
		return true
	default:
		return false
	}
}

// reportEmptyResult reports the operator that leaves the result without rows, unless another diagnosis is about it.
func (w *analysis) reportEmptyResult() {
	p := w.findEmptyOperator(w.query.Plan)
	if p == nil || slices.ContainsFunc(w.diagnoses, func(d *diagnosis) bool { return d.Operator == p && !d.IsWeak }) {
		return
	}
	d := diagnosis{Finding: Finding{Cause: EmptyResult, Operator: p}}
	var shown logical.ColumnSet
	switch p := p.(type) {
	case *logical.Scan:
		d.Description, d.Advice = "table "+p.Table.Name+" has no rows", "check that it was loaded, and that it is the intended table"
		w.diagnoses = append(w.diagnoses, &d)
		return
	case *logical.Filter:
		d.term = w.findEmptyingTerm(p)
		if d.term == nil || w.isAbsenceTest(p, d.term) {
			return
		}
		shown = logical.CollectColumnRefs(d.term)
		d.Description = "no row satisfies " + w.formatTerm(d.term)
		if d.term != logical.Conjuncts(p.Cond)[0] {
			d.Description += " together with the conditions before it"
		}
		d.Advice, d.replacement = "correct that condition for these values, or remove it", replaceTerm(p, d.term, logical.True)
	case *logical.Join:
		if p.Kind == logical.Anti {
			return
		}
		shown, d.term = logical.CollectColumnRefs(p.Cond), w.findUnsatisfiedTerm(p)
		d.Description, d.Advice = "no pair of rows satisfies the join's condition", "check that it compares the intended columns"
		if d.term != nil {
			d.Description = fmt.Sprintf("no pair of rows satisfies the join's condition, from %s on", w.formatTerm(d.term))
		}
	default:
		return
	}
	input := logical.Inputs(p)[0]
	shown = shown.Intersect(input.Columns())
	values := newEvidence(logical.ColumnExprs(shown))
	for _, row := range w.takeRows(logical.SelectColumns(input, shown), maxSearchSize) {
		values.addRow(row)
	}
	if len(shown) == 0 {
		values.rows = nil
	}
	values.count, _ = w.getRowCount(input)
	w.report(values, d)
}

// findEmptyingTerm returns the first conjunct of f that no row satisfies together with those before it, or nil on an error.
func (w *analysis) findEmptyingTerm(f *logical.Filter) logical.Expr {
	terms := logical.Conjuncts(f.Cond)
	if len(terms) <= 1 {
		return logical.And(terms...)
	}
	firstFailure := &logical.Case{Else: logical.IntLiteral(0), DataType: value.IntType}
	for i, term := range terms {
		firstFailure.When = append(firstFailure.When, &logical.Not{Arg: newIsTrueTest(term)})
		firstFailure.Then = append(firstFailure.Then, logical.IntLiteral(int64(i)))
	}
	last := int64(0)
	if !w.forEachRow(&logical.Project{Input: f.Input, Items: []logical.Item{logical.NewItem("index", firstFailure)}}, func(row value.Row) {
		last = max(last, row[0].Int())
	}) {
		return nil
	}
	return terms[last]
}

// findUnsatisfiedTerm returns the first term of j that no pair of rows satisfies together with those before it, or nil.
func (w *analysis) findUnsatisfiedTerm(j *logical.Join) logical.Expr {
	m := w.joinsByOperator[j]
	if m == nil || len(m.keys) == 0 {
		return nil
	}
	if m.left.sharedKeyCount == 0 {
		return m.keys[0].term
	}
	terms := m.listRecordedTerms()
	for i := len(m.keys); i < len(terms)-1; i++ {
		if w.findRowsMatching(m, m.left, unmatchedRows, terms[:i+1]).count == 0 {
			return terms[i]
		}
	}
	return terms[len(terms)-1]
}

// isAbsenceTest reports whether term searches for missing or duplicated rows, of which finding none is the normal outcome.
func (w *analysis) isAbsenceTest(f *logical.Filter, term logical.Expr) bool {
	switch term := term.(type) {
	case *logical.Not:
		return logical.HasSubquery(term)
	case *logical.IsNull:
		return slices.ContainsFunc(logical.CollectColumnRefs(term), func(c *logical.Column) bool {
			return len(w.listPaddings(f.Input, c)) > 0
		})
	default:
		return slices.ContainsFunc(listBounds(term), func(b bound) bool {
			call, _ := w.findCall(b.point)
			limit, _ := logical.LiteralValue(stripCasts(b.limit))
			return call != nil && b.op == logical.Gt && limit.String() == "1"
		})
	}
}
