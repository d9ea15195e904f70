package nondeterminism

import (
	"context"
	"errors"
	"slices"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// Oracle knows the legal answers to one query. It computes them lazily.
type Oracle struct {
	// engine supplies the clock. It may be nil.
	engine engine.Engine
	Query  *logical.Query
	// FirstRun is the default run of the naive path, VisibleRows its rows without the hidden columns, and Err its error.
	FirstRun    *naive.Outcome
	VisibleRows []value.Row
	Err         error
	rules       compare.Rules
	// sortKeyIndexes has the index of each of the query's sort keys in a row.
	sortKeyIndexes []int

	// answers are the distinct legal results. The list is complete if isEnumerated is true.
	answers                            [][]value.Row
	enumerationAttempted, isEnumerated bool
	// assumesOrderMatters is true once FirstRun.Choices includes the unverified choices.
	assumesOrderMatters bool
	// roundingSensitivity caches the result of isRoundingSensitive.
	roundingSensitivity *bool
}

// findMisorderedRow returns the start index of the first run of ties whose rows differ between expected and actual, or -1.
// Ties are judged by the first keyCount sort keys of sorted. expected and actual must be equal as bags.
func (o *Oracle) findMisorderedRow(rules compare.Rules, keyCount int, sorted, expected, actual []value.Row) int {
	for start, end := 0, 1; start < len(sorted) && keyCount > 0; start, end = end, end+1 {
		for end < len(sorted) && compare.IsTied(o.Query, o.sortKeyIndexes[:keyCount], sorted[start], sorted[end]) {
			end++
		}
		if !rules.CompareRows(expected[start:end], actual[start:end]).IsEmpty() {
			return start
		}
	}
	return -1
}

// matchesAnswer reports whether actual has the rows of answer, in an order that answer allows.
func (o *Oracle) matchesAnswer(answer, actual []value.Row) bool {
	return len(answer) == len(actual) && o.rules.CompareRows(answer, actual).IsEmpty() && o.findMisorderedRow(o.rules, len(o.sortKeyIndexes), answer, answer, actual) < 0
}

// Reasons for refuting a result. OutOfOrderFormat takes a 1-based row number.
const (
	OutOfOrderFormat         = "the rows are the same, but from row %d on they are not in the order of ORDER BY"
	deterministicPartDiffers = "the rows differ in what no free choice can change: the row count"
)

// includeUnverifiedChoices makes the unverified choices count from now on. It must precede the refutation of a result.
func (o *Oracle) includeUnverifiedChoices() {
	if o.assumesOrderMatters || o.FirstRun.UnverifiedChoices == nil {
		return
	}
	run := *o.FirstRun
	run.Choices = run.ListAllChoices()
	o.FirstRun, o.assumesOrderMatters = &run, true
	o.answers, o.enumerationAttempted, o.isEnumerated = nil, false, false
}

// FindFreeChoices returns the free choices that can change the result. If hasMismatch is true, they include sensitivity to
// rounding and the unverified choices.
func (o *Oracle) FindFreeChoices(ctx context.Context, hasMismatch bool) []FreeChoice {
	if hasMismatch {
		o.includeUnverifiedChoices()
	}
	includesRounding := hasMismatch && o.isRoundingSensitive(ctx)
	if len(o.FirstRun.Choices) == 0 && !includesRounding || analyzeDeterminism(o.Query, o.FirstRun.Choices, includesRounding, false).isDeterministic(o.Query) ||
		!includesRounding && o.enumerateAnswers(ctx) && len(o.answers) == 1 {
		return nil
	}
	return describeChoices(o.Query, o.FirstRun.Choices, includesRounding)
}

// resolveTextAmbiguities handles a text-only driver, whose "NULL" and "(empty)" are read as NULL and the empty string. It
// returns actual with each row that matches a row of expected as text replaced by that row.
func resolveTextAmbiguities(expected, actual []value.Row, rules compare.Rules) []value.Row {
	asText := make([]value.Row, len(expected))
	byKey := map[string][]value.Row{}
	for i, row := range expected {
		asText[i] = slices.Clone(row)
		for c, v := range row {
			if v.Text() == "NULL" {
				asText[i][c] = value.Value{}
			} else if v.Text() == "(empty)" {
				asText[i][c] = value.NewText("")
			}
		}
		key := string(rules.Collation.AppendRowKey(nil, asText[i]))
		byKey[key] = append(byKey[key], row)
	}
	actual = slices.Clone(actual)
	for i, row := range actual {
		if key := string(rules.Collation.AppendRowKey(nil, row)); len(byKey[key]) > 0 {
			actual[i], byKey[key] = byKey[key][0], byKey[key][1:]
		}
	}
	return actual
}

// Limits on enumerating the legal answers. Beyond them, only the deterministic part of a result is compared.
const (
	maxRuns    = 1000
	MaxRunWork = 2_000_000
)

var errUnbounded = errors.New("no superset of the legal answers is known")

// NewOracle runs q on the naive path with options. If e is not nil, it supplies the current time. An error is stored in Err.
func NewOracle(ctx context.Context, e engine.Engine, q *logical.Query, options naive.Options) *Oracle {
	o := &Oracle{engine: e, FirstRun: &naive.Outcome{}, rules: compare.NewRules(q, compare.ExactFloats)}
	o.Query, o.Err = applyEngineClock(ctx, e, q)
	if o.Err != nil {
		return o
	}
	o.FirstRun, o.Err = naive.Run(ctx, o.Query, options)
	o.VisibleRows = naive.DropHiddenColumns(q, o.FirstRun.Rows)
	o.sortKeyIndexes = compare.GetSortKeyIndexes(q)
	return o
}

// ListAnswers returns all legal answers with their hidden columns, or nil if they cannot be enumerated.
func (o *Oracle) ListAnswers(ctx context.Context) [][]value.Row {
	o.includeUnverifiedChoices()
	if o.isRoundingSensitive(ctx) || !o.enumerateAnswers(ctx) {
		return nil
	}
	return o.answers
}

// AllowsRowCount reports whether a legal answer may have rowCount rows.
func (o *Oracle) AllowsRowCount(ctx context.Context, rowCount int) bool {
	if rowCount == len(o.VisibleRows) {
		return true
	}
	o.includeUnverifiedChoices()
	return !analyzeDeterminism(o.Query, o.FirstRun.Choices, o.isRoundingSensitive(ctx), false).hasDeterministicRows
}

// JudgeUnorderedRows decides whether rows, in any order, may be a legal answer under rules. ordinals has the index in rows and in
// rules of each of the query's columns.
func (o *Oracle) JudgeUnorderedRows(ctx context.Context, rows []value.Row, rules compare.Rules, ordinals []int) Judgment {
	unordered := *o
	unordered.Query = o.Query.WithPlan(o.Query.Plan)
	unordered.Query.Order, unordered.sortKeyIndexes = nil, nil
	unordered.rules = rules.SelectColumns(ordinals)
	return unordered.judgeRows(ctx, projection{ordinals: ordinals}.projectRows(rows))
}
