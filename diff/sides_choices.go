package diff

import (
	"context"
	"slices"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/logical/value"
)

// refutation is what differs between two sides whatever their free choices.
type refutation struct {
	// difference has columns, which may be only some of the matched ones.
	difference *compare.Difference
	columns    []value.Field
}

// applyFreeChoices sets the verdict to Undetermined if a query has several legal answers, unless none of them can match.
// It removes the differences that a free choice explains from r.
func (c *Comparer) applyFreeChoices(ctx context.Context, r *Report, sides [2]*evaluatedSide) error {
	for _, e := range sides {
		if e.oracle != nil && e.oracle.Err == nil {
			choices := e.oracle.FindFreeChoices(ctx, r.Verdict == Different)
			e.hasChoices = choices != nil
			r.Choices = append(r.Choices, choices...)
		}
	}
	if r.Choices == nil {
		return nil
	}
	var found *refutation
	if r.Verdict == Different {
		found = c.refuteAllChoices(ctx, sides)
	}
	r.Reason = "no legal answer of one is an answer of the other"
	switch {
	case found == nil:
		r.Verdict, r.Reason = Undetermined, "a query has more than one legal answer on this data"
		found = &refutation{&compare.Difference{}, r.Columns}
	case found.difference == nil:
		r.Reason += "; the rows are shown against one legal answer"
		return nil
	case len(found.columns) < len(r.Columns):
		r.Reason += "; the columns that depend on a free choice are not shown"
	}
	rules, keys := c.matcher.Rules, c.matcher.KeyIndexes
	if !slices.Equal(getColumnNames(found.columns), getColumnNames(rules.Columns)) {
		rules, keys = compare.Rules{Collation: rules.Collation, Columns: found.columns}, c.findKeyIndexes(found.columns)
		if indexes := findAllColumns(c.matcher.Rules.Columns, found.columns); indexes != nil {
			rules = c.matcher.Rules.SelectColumns(indexes)
		}
	}
	found.difference.Sort()
	return c.setDifference(r, rules, keys, func(yield func(*compare.Difference)) error {
		yield(found.difference)
		return nil
	})
}

// findKeyIndexes returns the index in columns of each key column, or nil unless all of them are there.
func (c *Comparer) findKeyIndexes(columns []value.Field) []int {
	return findAllColumns(columns, c.matcher.Rules.SelectColumns(c.matcher.KeyIndexes).Columns)
}

// findAllColumns returns the index in columns of each of targets, by name. It returns nil if one is absent or ambiguous.
func findAllColumns(columns, targets []value.Field) (indexes []int) {
	for _, target := range targets {
		matches := findColumns(columns, target.Name)
		if len(matches) != 1 {
			return nil
		}
		indexes = append(indexes, matches[0])
	}
	return indexes
}

// refuteAllChoices returns the smallest difference that it finds, or nil if a legal answer of one side may be an answer of the other.
func (c *Comparer) refuteAllChoices(ctx context.Context, sides [2]*evaluatedSide) (smallest *refutation) {
	keepSmallest := func(next *refutation) {
		if smallest == nil || smallest.difference != nil && (next.difference == nil || next.difference.Size() < smallest.difference.Size()) {
			smallest = next
		}
	}
	answers := [2][]compare.MatchedResult{c.listAnswers(ctx, 0, sides[0]), c.listAnswers(ctx, 1, sides[1])}
	if answers[0] != nil && answers[1] != nil {
		for _, a := range answers[0] {
			for _, b := range answers[1] {
				if c.matcher.AreEqual(a, b) {
					return nil
				}
				keepSmallest(&refutation{c.matcher.Rules.CompareRows(a.Rows, b.Rows), c.matcher.Rules.Columns})
			}
		}
		return smallest
	}
	for side, e := range sides {
		if !e.hasChoices {
			continue
		}
		for _, other := range answers[1-side] {
			found := c.refuteAnswer(ctx, side, e.oracle, other.Rows)
			if found == nil {
				return nil
			}
			keepSmallest(found)
		}
	}
	return smallest
}

// listAnswers returns all legal answers of side, or nil if they cannot be enumerated.
func (c *Comparer) listAnswers(ctx context.Context, side int, e *evaluatedSide) (answers []compare.MatchedResult) {
	if !e.hasChoices {
		result, err := c.readResult(side, e)
		if err != nil {
			return nil
		}
		return []compare.MatchedResult{result}
	}
	for _, rows := range e.oracle.ListAnswers(ctx) {
		answers = append(answers, c.matcher.NewResult(side, rows, rows))
	}
	return answers
}

// refuteAnswer returns nil if rows, in the matched columns, agree with what the free choices of side cannot change.
// The difference of its result is nil if only the row counts are known to differ.
func (c *Comparer) refuteAnswer(ctx context.Context, side int, o *nondeterminism.Oracle, rows []value.Row) *refutation {
	indexes, ok := c.matcher.GetMatchedIndexes(side)
	if !ok { // the oracle's rows are not in the common types, so only the row count is comparable
		if o.AllowsRowCount(ctx, len(rows)) {
			return nil
		}
		return &refutation{}
	}
	judgment := o.JudgeUnorderedRows(ctx, rows, c.matcher.Rules, indexes)
	switch {
	case ctx.Err() != nil || judgment.Conclusion != nondeterminism.Refuted:
		return nil
	case len(judgment.Columns) == 0:
		return &refutation{}
	case side == 1:
		return &refutation{judgment.Difference.Reverse(), judgment.Columns}
	default:
		return &refutation{judgment.Difference, judgment.Columns}
	}
}
