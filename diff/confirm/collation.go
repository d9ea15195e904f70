package confirm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// collationName is the Function of a dispute about the equality or order of text.
const collationName = "collation"

// maxRankedTexts bounds the distinct texts whose order the engine confirms.
const maxRankedTexts = 200_000

// collationAudit compares a modelled default collation with the engine's ranking of the texts that a run compares.
// It covers joins, grouping and sorting, whose comparisons are not expressions.
type collationAudit struct {
	delegate logical.Delegate
	// model is the query's dialect, and recording a copy whose collation adds to texts.
	model, recording *dialect.Dialect
	// ranked is a copy whose collation uses the engine's ranks. It is set with dispute.
	ranked  *dialect.Dialect
	dispute *Dispute
	// err is the engine's error, if it failed to rank the texts.
	err error

	mutex sync.Mutex
	texts map[string]bool
	// rankedCount is the length that texts had when the engine last ranked it.
	rankedCount int
}

// newCollationAudit returns nil if d's default collation is bytewise, or is ranked by the engine already.
func newCollationAudit(d *dialect.Dialect, delegate logical.Delegate) *collationAudit {
	if d.Collation.SortKey == nil || d.Collation.IsRanked {
		return nil
	}
	a := &collationAudit{delegate: delegate, model: d, recording: new(*d), texts: map[string]bool{}}
	a.recording.Collation = new(*d.Collation)
	a.recording.Collation.SortKey = func(text string) string {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if len(a.texts) < maxRankedTexts && !a.texts[text] {
			a.texts[strings.Clone(text)] = true
		}
		return d.Collation.SortKey(text)
	}
	return a
}

// resolvePending has the engine rank the recorded texts, and reports whether that found the first dispute.
func (a *collationAudit) resolvePending(ctx context.Context) bool {
	if a.dispute != nil || len(a.texts) == a.rankedCount || len(a.texts) < 2 {
		return false
	}
	a.rankedCount = len(a.texts)
	var values []value.Value
	for _, text := range slices.Sorted(maps.Keys(a.texts)) {
		values = append(values, value.NewText(text))
	}
	slices.SortStableFunc(values, a.model.Collation.Compare)
	rankValues := func(t value.Type, values []value.Value) ([]int, error) {
		return a.delegate.RankValues(ctx, a.model, t, values)
	}
	ranks, err := rankValues(value.TextType, values)
	for i := 1; err == nil && i < len(values); i++ {
		order := a.model.Collation.Compare(values[i-1], values[i])
		if cmp.Compare(order, 0) != cmp.Compare(ranks[i-1], ranks[i]) {
			a.setDispute(values[i-1], values[i], order == 0)
			a.err = a.applyRanks(value.NewRankTable(rankValues), values)
			return true
		}
	}
	a.err = err
	return false
}

// setDispute records that x is equal to y in the model if isEqual is true, or else less than y, and that the engine disagrees.
func (a *collationAudit) setDispute(x, y value.Value, isEqual bool) {
	op := logical.Lt
	if isEqual {
		op = logical.Eq
	}
	a.dispute = &Dispute{
		Function:  collationName,
		SQL:       fmt.Sprint(sql.FormatLiteral(a.model, x, value.TextType), " ", op, " ", sql.FormatLiteral(a.model, y, value.TextType)),
		Arguments: value.Row{x, y}, ArgumentTypes: []value.Type{value.TextType, value.TextType}, ResultType: value.BoolType,
		Expected: logical.CallResult{Value: value.NewBool(true)}, Actual: logical.CallResult{Value: value.NewBool(false)},
	}
}

// applyRanks sets a.ranked to use table, and fills table with the ranks of values in one call.
func (a *collationAudit) applyRanks(table *value.RankTable, values []value.Value) error {
	a.ranked = new(*a.model)
	a.ranked.Collation = a.model.Collation.WithRanks(table)
	a.ranked.Collation.IsRanked = true
	table.Defer()
	for i := 1; i < len(values); i++ {
		a.ranked.Collation.Compare(values[i-1], values[i])
	}
	_, err := table.Resolve()
	return err
}

// getDialect returns the dialect of the next run, in which the collation stays modelled if isSuppressed is true.
func (a *collationAudit) getDialect(isSuppressed bool) *dialect.Dialect {
	if a.ranked == nil || isSuppressed {
		return a.recording
	}
	return a.ranked
}
