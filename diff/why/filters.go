package why

import (
	"fmt"
	"slices"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/logical/value"
)

// maxObservedTerms bounds the conjuncts of a filter that are probed, since each probe refers to all the others.
const maxObservedTerms = 64

func (w *analysis) observeFilter(f *logical.Filter) {
	if len(logical.OuterColumns(f)) > 0 {
		return
	}
	terms := logical.Conjuncts(f.Cond)
	for i, term := range terms[:min(len(terms), maxObservedTerms)] {
		w.observeSubquery(f, term)
		if logical.IsVolatile(f.Cond) {
			continue
		}
		// A dropped row is attributed to a term only if it passes the others.
		var others []logical.Expr
		for _, other := range slices.Concat(terms[:i], terms[i+1:]) {
			others = append(others, toTwoValuedLogic(other))
		}
		w.observeNullComparison(f, term, append(slices.Clip(others), w.observeOuterJoinFilter(f, term)))
		w.observeDayBoundary(f, term, others)
		w.observeTextMismatches(f, f.Input, term)
		w.observeFailedConversions(f, term)
		w.observeRankFilter(f, term)
	}
}

// getNotInOperands returns the left operands of e if it is a NOT IN, and otherwise nil.
func getNotInOperands(e logical.Expr) []logical.Expr {
	if not, ok := e.(*logical.Not); ok {
		switch in := not.Arg.(type) {
		case *logical.InList:
			return []logical.Expr{in.Arg}
		case *logical.Subquery:
			return in.Operands
		default:
		}
	}
	return nil
}

// observeNullComparison observes the rows that satisfy others, and that f drops because term has a NULL operand.
func (w *analysis) observeNullComparison(f *logical.Filter, term logical.Expr, others []logical.Expr) {
	terms, shown := logical.Conjuncts(f.Cond), logical.CollectColumnRefs(term)
	r := w.relaxNulls(term, terms)
	if r == nil {
		return
	}
	// The terms on the same columns drop the same rows, so only the first is reported, and the fix covers all of them.
	relaxed := replaceTerm(f, term, r.relaxed)
	for i, other := range terms {
		if other != term && isNullSensitive(other) && !logical.HasSubquery(other) && slices.Equal(logical.CollectColumnRefs(other), shown) {
			if i < slices.Index(terms, term) && !logical.HasSubquery(term) {
				return
			}
			relaxed = replaceTerm(relaxed, other, toTwoValuedLogic(other))
		}
	}
	if operands := getNotInOperands(term); operands != nil {
		var present []logical.Expr
		for _, operand := range operands {
			present = append(present, logical.NotNull(operand))
		}
		w.reportWhere(f.Input, newGuardedCondition(r.witness, append(present, others...)...), shown, func() diagnosis {
			advice := "remove the NULL from the list"
			if logical.HasSubquery(term) {
				advice = "use NOT EXISTS"
			}
			return diagnosis{Finding{
				Cause: NotInNull, Operator: f, Advice: advice,
				Description: "the list of " + w.formatTerm(term) + " contains a NULL, so the test is unknown for each row that is not in it, and the row is dropped",
			}, term, relaxed}
		})
		others = append(others, &logical.Not{Arg: logical.And(present...)})
	}
	w.reportWhere(f.Input, newGuardedCondition(r.witness, others...), shown, func() diagnosis {
		d := w.describeNullComparison(f, term, r)
		d.replacement = relaxed
		return d
	})
}

// observeOuterJoinFilter observes term if it rejects the NULL padding of an outer join. It returns a predicate that is false
// for the rows that it observes.
func (w *analysis) observeOuterJoinFilter(f *logical.Filter, term logical.Expr) logical.Expr {
	for _, c := range w.listRejectedColumns(f, term) {
		var nearerTests []logical.Expr
		for _, padded := range w.listPaddings(f.Input, c) {
			// A NULL in the join's key distinguishes padding from a NULL in the data.
			tests := []logical.Expr{&logical.IsNull{Arg: c}}
			for _, key := range props.NullRejectedColumns(padded.join.Cond).Intersect(padded.input.Columns()).Intersect(f.Columns()) {
				tests = append(tests, &logical.IsNull{Arg: key})
			}
			// The other terms on the padded input belong to the same mistake.
			related, rest := logical.Partition(logical.Conjuncts(f.Cond), func(other logical.Expr) bool {
				return slices.ContainsFunc(w.listRejectedColumns(f, other), func(c *logical.Column) bool {
					return slices.Contains(w.listPaddings(f.Input, c), padded)
				})
			})
			if related[0] == term && !slices.ContainsFunc(related, isNotNullTest) {
				rest = append(rest, &logical.Not{Arg: newIsTrueTest(term)})
				w.observePaddedRows(f, padded, c, newGuardedCondition(logical.And(slices.Concat(tests, nearerTests)...), rest...), related)
			}
			nearerTests = append(nearerTests, &logical.Not{Arg: logical.And(tests...)})
		}
		if nearerTests != nil {
			return nearerTests[0]
		}
	}
	return logical.True
}

// listRejectedColumns returns the columns whose padding makes term, a conjunct of f, not true. For an OR whose alternatives all
// reject the padding of one input, these are the columns of the first.
func (w *analysis) listRejectedColumns(f *logical.Filter, term logical.Expr) logical.ColumnSet {
	cols, alternatives := props.NullRejectedColumns(term), logical.Disjuncts(term)
	if len(cols) > 0 || len(alternatives) == 1 {
		return cols
	}
	return slices.DeleteFunc(props.NullRejectedColumns(alternatives[0]), func(first *logical.Column) bool {
		paddings := w.listPaddings(f.Input, first)
		return len(paddings) == 0 || slices.ContainsFunc(alternatives, func(alternative logical.Expr) bool {
			return isNotNullTest(alternative) || !slices.ContainsFunc(props.NullRejectedColumns(alternative), func(c *logical.Column) bool {
				return slices.Contains(w.listPaddings(f.Input, c), paddings[0])
			})
		})
	})
}

func isNotNullTest(e logical.Expr) bool {
	not, isNegation := e.(*logical.Not)
	if !isNegation {
		return false
	}
	_, isNullTest := not.Arg.(*logical.IsNull)
	return isNullTest
}

// observePaddedRows observes the rows that satisfy isDropped, in which column c is padding, and which terms of f reject.
func (w *analysis) observePaddedRows(f *logical.Filter, padding paddedInput, c *logical.Column, isDropped logical.Expr, terms []logical.Expr) {
	join, padded := padding.join, padding.input
	dropped := w.addProbe(f.Input, isDropped, value.Value.IsTrue, logical.ColumnSet{c})
	w.reporters = append(w.reporters, func() {
		e := dropped.getEvidence()
		if e.count == 0 || !w.hasPaddedRows(padding) {
			return
		}
		var texts []string
		for _, term := range terms {
			texts = append(texts, w.formatTerm(term))
		}
		text, cols := joinTerms(texts), logical.CollectColumnRefs(terms...)
		d := diagnosis{term: terms[0]}
		d.Cause, d.Operator = OuterJoinFilter, f
		d.Description = fmt.Sprintf("the %s join at %s keeps rows with no match, and %s then drops them, since their %s is NULL",
			join.Kind, join.Position, text, w.formatSQL(c))
		rest := slices.DeleteFunc(logical.Conjuncts(f.Cond), func(term logical.Expr) bool { return slices.Contains(terms, term) })
		rewritten, isInScope := *join, w.isInSameStage(f.Input, join, c)
		switch {
		case isInScope && join.Kind != logical.Full && logical.ColumnSet(join.Columns()).ContainsAll(cols):
			d.Advice, rewritten.Cond = "move "+text+" into that join's ON clause", logical.And(join.Cond, logical.And(terms...))
		case isInScope && logical.ColumnSet(padded.Columns()).ContainsAll(cols):
			// In the ON clause of a full join, the terms would no longer remove any row.
			d.Advice = "apply " + text + " in a subquery, before that join"
			rewritten = *replaceInput(join, padded, logical.NewFilter(padded, f.Position, terms...)).(*logical.Join)
		default:
			d.Advice = "keep them with (" + text + " OR " + w.formatSQL(&logical.IsNull{Arg: c}) + ")"
			rest = append(rest, logical.Or(logical.And(terms...), &logical.IsNull{Arg: c}))
		}
		d.replacement = logical.NewFilter(w.replacePlan(f.Input, join, &rewritten), f.Position, rest...)
		w.report(e, d)
	})
}

// isInSameStage reports whether column c reaches p from join without passing through a view or a projection.
func (w *analysis) isInSameStage(p logical.Plan, join *logical.Join, c *logical.Column) bool {
	for operator := range w.walkColumn(p, c) {
		switch operator.(type) {
		case *logical.Join, *logical.Filter:
			if operator == logical.Plan(join) {
				return true
			}
		default:
			return false
		}
	}
	return false
}

// hasPaddedRows reports whether the join may have padded the input in some row.
func (w *analysis) hasPaddedRows(padded paddedInput) bool {
	m := w.joinsByOperator[padded.join]
	return m == nil || padded.input == padded.join.Right && m.left.unmatchedRowCount > 0 ||
		padded.input == padded.join.Left && m.right.unmatchedRowCount > 0
}

// observeDayBoundary observes the rows that satisfy others, and that term drops although they are on the day of its limit.
func (w *analysis) observeDayBoundary(f *logical.Filter, term logical.Expr, others []logical.Expr) {
	for _, b := range listBounds(term) {
		limit, isLiteral := parseLiteralTime(w.dialect, b.limit)
		isDay := isLiteral && (isMidnight(limit) || b.op == logical.Le && isMidnight(limit.Add(time.Second))) || hasDateType(b.limit)
		isFalse, shown := &logical.Not{Arg: term}, logical.CollectColumnRefs(term)
		if isDay && (b.op == logical.Le || b.op == logical.Eq) {
			if isSameDay := b.compareDays(w.dialect, logical.Eq); isSameDay != nil {
				dropped := newGuardedCondition(isFalse, newGuardedCondition(isSameDay, others...))
				w.reportWhere(f.Input, dropped, shown, func() diagnosis { return w.describeDayBoundary(f, b) })
			}
		}
		if isLiteral && b.op == logical.Gt && isMonthStart(limit) && w.endsBeforeMonthStart(f, b) {
			w.reportWhere(f.Input, newGuardedCondition(b.withOperator(logical.Eq), others...), shown, func() diagnosis {
				return w.describeExcludedStart(f, b)
			})
		}
	}
}

func isMonthStart(t time.Time) bool { return isMidnight(t) && t.Day() == 1 }

// endsBeforeMonthStart reports whether f has an exclusive upper bound for lower that is the start of a month.
func (w *analysis) endsBeforeMonthStart(f *logical.Filter, lower bound) bool {
	return slices.ContainsFunc(listIntervals(logical.Conjuncts(f.Cond)), func(v interval) bool {
		end, isLiteral := parseLiteralTime(w.dialect, v.upper.limit)
		return v.lower == lower && v.upper.op == logical.Lt && isLiteral && isMonthStart(end)
	})
}

// describeExcludedStart returns the diagnosis of lower, the exclusive lower bound of an interval whose upper bound is exclusive too.
func (w *analysis) describeExcludedStart(operator logical.Plan, lower bound) diagnosis {
	inclusive := lower.withOperator(logical.Ge)
	return diagnosis{Finding{
		Cause: DateBoundary, Operator: operator, Advice: "write " + w.formatSQL(inclusive),
		Description: "the range excludes both of its ends, so a row with " + w.formatSQL(lower.withOperator(logical.Eq)) + " is in neither it nor the one before",
	}, lower.term, replaceTerm(operator, lower.term, lower.replaceComparison(inclusive))}
}
