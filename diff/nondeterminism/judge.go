package nondeterminism

import (
	"context"
	"fmt"
	"slices"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// Conclusion is the outcome of judging a result.
type Conclusion uint8

const (
	// Inconclusive means that the query may have several legal answers, and nothing refutes the result.
	Inconclusive Conclusion = iota
	// Accepted means that the result is the only legal answer.
	Accepted
	// Refuted means that no legal choice produces the result.
	Refuted
)

// Judgment is a Conclusion with its evidence.
type Judgment struct {
	Conclusion Conclusion
	// Reason explains a conclusion that Difference alone does not.
	Reason string
	// Difference holds the differing rows, whose schema is Columns.
	Difference *compare.Difference
	Columns    []value.Field
	// Choices are the free choices that can change the result.
	Choices []FreeChoice
	// Sampling is set if the conclusion is Inconclusive, but repeated runs never produced the result.
	Sampling *Sampling
}

// newJudgment returns the judgment of a deterministic query whose results differ by d.
func newJudgment(columns []value.Field, d *compare.Difference) Judgment {
	if d.IsEmpty() {
		return Judgment{Conclusion: Accepted, Difference: d, Columns: columns}
	}
	return Judgment{Conclusion: Refuted, Difference: d, Columns: columns}
}

func (r *Judgment) refute(reason string, columns []value.Field, d *compare.Difference) {
	*r = Judgment{Conclusion: Refuted, Reason: reason, Difference: d, Columns: columns, Choices: r.Choices}
}

// JudgeResult decides whether result, which the oracle's engine returned, is a legal answer. o.Err must be nil.
func (o *Oracle) JudgeResult(ctx context.Context, result *logical.Result) (Judgment, error) {
	if transport := compare.GetFloatTransport(o.engine, result); transport != compare.ExactFloats {
		o.rules = compare.NewRules(o.Query, transport)
	}
	rows := result.Rows
	if result.TextOnly {
		rows = resolveTextAmbiguities(o.VisibleRows, rows, o.rules)
	}
	if result.FractionDigits != nil {
		rows = restoreRoundedFloats(o.VisibleRows, rows, result.FractionDigits)
	}
	judgment := o.judgeRows(ctx, rows)
	o.judgeVolatileResult(ctx, &judgment, rows)
	return judgment, ctx.Err()
}

func (o *Oracle) judgeRows(ctx context.Context, actual []value.Row) Judgment {
	r := newJudgment(o.rules.Columns, o.rules.CompareRows(o.VisibleRows, actual))
	if r.Conclusion == Accepted {
		if index := o.findMisorderedRow(o.rules, len(o.sortKeyIndexes), o.FirstRun.Rows, o.VisibleRows, actual); index >= 0 {
			r.Conclusion, r.Reason = Refuted, fmt.Sprintf(OutOfOrderFormat, index+1)
		}
	}
	differs := r.Conclusion == Refuted
	r.Choices = o.FindFreeChoices(ctx, differs)
	switch includesRounding := differs && o.isRoundingSensitive(ctx); {
	case r.Choices == nil:
	case includesRounding || !o.enumerateAnswers(ctx):
		o.judgeDeterministicPart(ctx, &r, analyzeDeterminism(o.Query, o.FirstRun.Choices, includesRounding, false), actual)
	case slices.ContainsFunc(o.answers, func(answer []value.Row) bool { return o.matchesAnswer(answer, actual) }):
		r.Conclusion = Inconclusive
		r.Reason = fmt.Sprintf("the query has %d legal answers on this data, and the engine returned one of them", len(o.answers))
	default:
		r.Reason = fmt.Sprintf("the engine's rows are none of the query's %d legal answers; they are shown against the closest", len(o.answers))
		for _, answer := range o.answers {
			if d := o.rules.CompareRows(answer, actual); d.Size() < r.Difference.Size() {
				r.Difference = d
			}
		}
	}
	return r
}

// JudgeLargeResult judges a result of q whose legal answers are too large to enumerate. outcome is that of
// the naive path, and compareColumns returns the difference of the two results in the columns at ordinals.
func JudgeLargeResult(q *logical.Query, outcome *naive.Outcome, compareColumns func(ordinals []int) (*compare.Difference, error)) (Judgment, error) {
	rules := compare.NewRules(q, compare.ExactFloats)
	d, err := compareColumns(logical.AllOrdinals(len(rules.Columns)))
	if err != nil {
		return Judgment{}, err
	}
	r := newJudgment(rules.Columns, d)
	choices := outcome.Choices
	if !d.IsEmpty() {
		choices = outcome.ListAllChoices()
	}
	analysis := analyzeDeterminism(q, choices, !d.IsEmpty(), false)
	// Rows that were not fetched may differ only within the tolerance.
	hasUnfetchedRows := rules.HasTolerance() && !d.HasExactCounts && d.MissingCount == d.ExtraCount && d.MissingCount > int64(len(d.Missing))
	switch {
	case !analysis.isDeterministic(q):
		r.Reason = "the query may have more than one legal answer on this data, and nothing refutes the engine's"
		r.Choices = describeChoices(q, choices, analyzeDeterminism(q, choices, false, false).isDeterministic(q))
	case hasUnfetchedRows:
		r.Reason = "too many rows differ in computed floats to compare them within the tolerance; the other columns agree"
	default:
		return r, nil
	}
	r.Conclusion = Inconclusive
	if !analysis.hasDeterministicRows || d.IsEmpty() {
		return r, nil
	}
	var part projection
	for i, col := range q.Columns() {
		if analysis.levels[col] == deterministic && (!hasUnfetchedRows || !rules.IsColumnInexact(i)) {
			part.ordinals = append(part.ordinals, i)
		}
	}
	part.rules = rules.SelectColumns(part.ordinals)
	d, err = compareColumns(part.ordinals)
	if err == nil && !d.IsEmpty() {
		r.refute(deterministicPartDiffers+part.formatColumnNames(), part.rules.Columns, d)
	}
	return r, err
}

// judgeDeterministicPart sets r by what no choice can change: the row count, the deterministic columns, and each row being a
// candidate.
func (o *Oracle) judgeDeterministicPart(ctx context.Context, r *Judgment, analysis *determinismAnalysis, actual []value.Row) {
	refute := func(v projection, d *compare.Difference, reason string) {
		r.refute(reason, v.rules.Columns, d)
	}
	r.Conclusion, r.Reason = Inconclusive, "the query has more than one legal answer on this data, and nothing refutes the engine's"
	for _, analysis := range []*determinismAnalysis{analysis, analyzeDeterminism(o.Query, o.FirstRun.Choices, analysis.includesRounding, true)} {
		if !analysis.hasDeterministicRows {
			continue
		}
		v := analysis.newProjection(o.Query, o.rules)
		expected, actualRows := v.projectRows(o.VisibleRows), v.projectRows(actual)
		if d := v.rules.CompareRows(expected, actualRows); !d.IsEmpty() {
			refute(v, d, deterministicPartDiffers+v.formatColumnNames())
			return
		}
		keyCount := slices.IndexFunc(append(slices.Clip(o.Query.Order), logical.SortKey{}), func(k logical.SortKey) bool {
			return k.Expr == nil || analysis.getExprLevel(k.Expr) > equalValue
		})
		if index := o.findMisorderedRow(v.rules, keyCount, o.FirstRun.Rows, expected, actualRows); index >= 0 {
			refute(v, &compare.Difference{}, fmt.Sprintf("from row %d on, the rows are not in the order of ORDER BY", index+1))
			return
		}
	}
	if candidates, v, err := o.findCandidateRows(ctx, analysis.includesRounding); err == nil {
		if d := v.rules.CompareRows(v.projectRows(candidates), v.projectRows(actual)); d.ExtraCount > 0 {
			refute(v, &compare.Difference{Extra: d.Extra, ExtraCount: d.ExtraCount}, "the engine returned rows that no free choice can produce")
		}
	}
}
