package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// Limits on the runs that measure the effect of rewrites, for one query: the rows that they scan and join, and their number.
const (
	maxRewriteWork  = 200_000
	maxRewriteCount = 8
)

// replaceTerm returns operator, a filter or a join, with replacement in place of the conjunct term.
func replaceTerm(operator logical.Plan, term, replacement logical.Expr) logical.Plan {
	return logical.MapPlan(operator, nil, func(cond logical.Expr) logical.Expr {
		terms := logical.Conjuncts(cond)
		if i := slices.Index(terms, term); i >= 0 {
			terms[i] = replacement
		}
		return logical.And(terms...)
	})
}

// replaceInput returns operator with replacement in place of its input.
func replaceInput(operator, input, replacement logical.Plan) logical.Plan {
	return logical.MapPlan(operator, func(p logical.Plan) logical.Plan {
		if p == input {
			return replacement
		}
		return p
	}, nil)
}

// replacePlan returns root with replacement in place of the operator p.
func (w *analysis) replacePlan(root, p, replacement logical.Plan) logical.Plan {
	return logical.ReplacePlans(w.query.ForSubplan(root), map[logical.Plan]logical.Plan{p: replacement}).Plan
}

// runWithinBudget returns the rows of p. ok is false if p fails, or if the budget does not allow another run of the query.
func (w *analysis) runWithinBudget(p logical.Plan) (rows []value.Row, ok bool) {
	if w.remainingWork <= w.queryWork {
		return nil, false
	}
	out, err := naive.Run(w.ctx, w.query.ForSubplan(p), naive.Options{MaxWork: w.remainingWork})
	w.remainingWork -= out.Work
	return out.Rows, err == nil
}

// measureEffects runs the query with the fix of each of the first diagnoses, and compares the result with original.
func (w *analysis) measureEffects(original *naive.Outcome) {
	// With a free choice, two runs may differ without any rewrite.
	isRepeatable := !slices.ContainsFunc(w.diagnoses, func(d *diagnosis) bool { return d.Cause == FreeChoice || d.Cause == Recomputation })
	runCount, isMain, isHarmless := 0, findMainOperators(w.query.Plan), map[*diagnosis]bool{}
	for _, d := range w.diagnoses {
		if d.replacement == nil || runCount == maxRewriteCount {
			continue
		}
		runCount++
		rows, ok := w.runWithinBudget(w.replacePlan(w.query.Plan, d.Operator, d.replacement))
		switch {
		case !ok:
		case len(rows) != len(original.Rows):
			d.Effect = formatRowCountChange(len(original.Rows), len(rows))
		case !isRepeatable:
			d.Effect = "this fix alone does not change the number of rows"
		default:
			d.Effect = formatValueChanges(w.query.Columns(), original.Rows, rows)
			if d.Effect == "" {
				// A later operator may drop the same rows again, so a loss on the way to the result is still reported.
				j, isJoin := d.Operator.(*logical.Join)
				isLoss := isMain[d.Operator] && d.Cause != FanOut && (!isJoin || j.Kind == logical.Inner)
				rowsOut, _ := w.getRowCount(d.Operator)
				d.Effect, d.IsWeak, isHarmless[d] = "this fix alone does not change the result", d.IsWeak || d.Rows < rowsOut, !isLoss
			}
		}
	}
	w.diagnoses = slices.DeleteFunc(w.diagnoses, func(d *diagnosis) bool { return isHarmless[d] })
	w.sortDiagnoses()
}

func formatRowCountChange(before, after int) string {
	difference, direction, noun := after-before, "more", "rows"
	if difference < 0 {
		difference, direction = -difference, "fewer"
	}
	if difference == 1 {
		noun = "row"
	}
	return fmt.Sprintf("the result has %d %s %s (%d, not %d)", difference, direction, noun, after, before)
}

// formatValueChanges describes how after differs from before, which has as many rows. It returns "" if cols hold the same values.
func formatValueChanges(cols []*logical.Column, before, after []value.Row) string {
	var names []string
	firstChange := ""
	for i, c := range cols {
		if hashColumn(before, i) == hashColumn(after, i) {
			continue
		}
		names = append(names, c.Name)
		if firstChange == "" {
			firstChange = formatTotalChange(c.Name, before, after, i)
		}
	}
	switch {
	case names == nil:
		return ""
	case len(names) == 1 && firstChange != "":
		return firstChange
	default:
		return "the result has as many rows, with other values of " + truncateText(strings.Join(names, ", "))
	}
}

// hashColumn returns a hash of one column of rows that depends neither on their order nor on the last digits of floats.
func hashColumn(rows []value.Row, index int) (hash uint64) {
	for _, row := range rows {
		v := row[index]
		if v.Kind() == value.Float {
			v = value.NewFloat(float64(float32(v.Float())))
		}
		hash += value.Bytewise.Hash(0, v)
	}
	return hash
}

// formatTotalChange describes the change in the sum of the column at index, which is called name. It returns "" if the column
// is not numeric or its sum is the same.
func formatTotalChange(name string, before, after []value.Row, index int) string {
	var totals [2]string
	for i, rows := range [][]value.Row{before, after} {
		total := value.NewDecimal(0, 0)
		for _, row := range rows {
			number, isNumber := value.ParseDecimal(row[index].String())
			if isNumber && row[index].Kind().IsNumber() {
				total = value.AddDecimals(total, number)
			} else if !row[index].IsNull() {
				return ""
			}
		}
		totals[i] = total.String()
	}
	switch {
	case totals[0] == totals[1]:
		return ""
	case len(before) == 1 && len(after) == 1:
		return fmt.Sprintf("%s is %s, not %s", name, after[0][index].Quoted(), before[0][index].Quoted())
	default:
		return fmt.Sprintf("%s adds up to %s, not %s", name, totals[1], totals[0])
	}
}

// findChangedCall returns the first of calls, which belong to aggregate, whose values change if the operator p is replaced, and a
// description of that change. It returns nil if none does, and the first call if the budget does not allow the runs.
func (w *analysis) findChangedCall(aggregate *logical.Aggregate, calls []logical.Aggregation, p, replacement logical.Plan) (*logical.Aggregation, string) {
	reduced := *aggregate
	reduced.Aggs = calls
	before, ranOriginal := w.runWithinBudget(&reduced)
	after, ranRewrite := w.runWithinBudget(w.replacePlan(&reduced, p, replacement))
	if !ranOriginal || !ranRewrite {
		return &calls[0], ""
	}
	for i := range calls {
		if index := slices.Index(reduced.Columns(), calls[i].Col); hashColumn(before, index) != hashColumn(after, index) {
			return &calls[i], formatTotalChange(formatCall(&calls[i]), before, after, index)
		}
	}
	return nil, ""
}
