package why

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
)

// reportFreeChoices reports the choices that the run made and that can change the rows of the result.
func (w *analysis) reportFreeChoices(made []*naive.Choice) error {
	if !slices.ContainsFunc(made, func(c *naive.Choice) bool { return w.decidesRows(c.Operator) }) {
		return nil
	}
	choices, err := nondeterminism.FindFreeChoices(w.ctx, w.query)
	for _, c := range choices {
		if !w.decidesRows(c.Operator) {
			continue
		}
		f := Finding{Cause: FreeChoice, Operator: c.Operator, Description: c.Description, Advice: c.Advice}
		f.Rows, _ = w.getRowCount(c.Operator)
		if c.View != "" {
			f.Cause = Recomputation
		}
		if len(logical.OuterColumns(c.Operator)) == 0 {
			// The last columns are those that the operator computes.
			cols := logical.ColumnSet(c.Operator.Columns()).Intersect(w.required[c.Operator])
			if len(cols) > maxExampleColumns {
				cols = slices.Concat(cols[:maxExampleColumns/2], cols[len(cols)-maxExampleColumns/2:])
			}
			f.Columns, f.Examples = logical.ColumnFields(cols), w.takeRows(logical.SelectColumns(c.Operator, cols), maxExamples)
		}
		w.diagnoses = append(w.diagnoses, &diagnosis{Finding: f})
	}
	return err
}

// decidesRows reports whether a free choice of p can change which rows there are, and not only the values in them.
func (w *analysis) decidesRows(p logical.Plan) (decides bool) {
	var inputColumns logical.ColumnSet
	for _, input := range logical.Inputs(p) {
		inputColumns = append(inputColumns, input.Columns()...)
	}
	computed := logical.ColumnSet(p.Columns()).Without(inputColumns)
	switch p := p.(type) {
	case *logical.Aggregate:
		computed = computed.Without(p.Columns()[:len(p.Keys)])
		decides = slices.ContainsFunc(p.Aggs, func(call logical.Aggregation) bool { return selectsRow(&call) })
	case *logical.Project, *logical.Window:
	default:
		return true
	}
	w.visitConsumers(p, func(consumer, _ logical.Plan) bool {
		keys, _ := w.listMergeKeys(consumer)
		decides = decides || w.dependsOn(slices.Concat(keys, listTerms(consumer)), computed)
		return !decides
	})
	return decides || len(w.consumers[p]) == 0 && p != w.query.Plan // the root of a subquery
}

// selectsRow reports whether call returns the value of one row of its group, and so discards the others.
func selectsRow(call *logical.Aggregation) bool {
	return len(call.Args) > 0 && call.Col.DataType.Kind == call.Args[0].Type().Kind && !call.Fn.Traits().OrderInsensitive &&
		!strings.Contains(call.Fn.Traits().Name, "agg") && !strings.Contains(call.Fn.Traits().Name, "concat")
}
