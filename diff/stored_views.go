package diff

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/diff/shrink"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql"
)

// checkWithStoredViews checks the query, and keeps the engine's own views from causing a needless error or a false mismatch.
func (c *Checker) checkWithStoredViews(ctx context.Context) *Report {
	r := c.runCheck(ctx)
	live, isLive := c.engine.(engine.Live)
	if !isLive || abort.IsInternal(r.Err) {
		return r
	}
	if _, isUnmodelled := errors.AsType[*logical.UnmodelledError](r.NaiveError); isUnmodelled {
		if collapsed := plans.CollapseStoredViews(c.query, "", r.NaiveError.Error()); collapsed != c.query {
			*c = *NewChecker(c.engine, collapsed, c.options)
			r = c.runCheck(ctx)
		}
	}
	if views := listUncheckedViews(r.Query, isRecomputed); r.Verdict == Different && views != nil && !c.differsOnCopy(ctx, live) {
		r.Verdict, r.Reason = Undetermined, formatUncheckedViewReason(views)
	}
	if r.Verdict == Different {
		r.applyRedefinedViews(ctx, c.query)
	}
	r.addLiveTableNotes()
	return r
}

// applyRedefinedViews makes the verdict Undetermined if a view that q expands has been redefined since q was analyzed.
func (r *Report) applyRedefinedViews(ctx context.Context, q *logical.Query) {
	for _, view := range logical.CollectViews(q.Plan) {
		if view.Stored != nil && !view.Stored.View.IsCurrent(ctx) {
			r.Verdict, r.Reason = Undetermined, "view "+view.Stored.View.Name+" was redefined after the query was analyzed"
			return
		}
	}
}

// listUncheckedViews returns the names of the engine's views that q reads without expanding them, and that satisfy predicate.
func listUncheckedViews(q *logical.Query, predicate func(*logical.StoredView) bool) (names []string) {
	for _, t := range plans.ListLiveTables(q) {
		if t.View != nil && predicate(t.View) {
			names = append(names, t.View.Name)
		}
	}
	return names
}

func isRecomputed(view *logical.StoredView) bool { return !view.IsMaterialized }

// nondeterministicSyntax matches the clauses and functions that commonly let a query have several legal answers.
var nondeterministicSyntax = regexp.MustCompile(`(?i)\b(limit|offset|fetch|distinct\s+on|(table)?sample|current_time\w*|localtime\w*)\b|'now'|` +
	`\b(rand\w*|\w*uuid\w*|now|sysdate|\w+_timestamp|row_number|ntile|lag|lead|(first|last|nth|any)(_value)?|\w+_agg|group_concat|collect_\w+)\s*\(`)

// seemsNondeterministic reports whether the definition of view is unknown or matches nondeterministicSyntax.
func seemsNondeterministic(view *logical.StoredView) bool {
	return isRecomputed(view) && (view.Definition == "" || nondeterministicSyntax.MatchString(view.Definition))
}

func formatUncheckedViewReason(views []string) string {
	return "the rows differ, but the engine may return other rows on each read of a view whose logic is unchecked: " + strings.Join(views, ", ")
}

// differsOnCopy reports whether the check also fails on a copy of the rows of the engine's tables and views, which rules out
// nondeterminism inside a view.
func (c *Checker) differsOnCopy(ctx context.Context, live engine.Live) bool {
	if c.isLarge || c.options.OnEngine || live.Snapshot(ctx, c.query) != nil {
		return false
	}
	copied := shrink.CopyLiveTables(c.query)
	if live.EndSnapshot(ctx) != nil || len(plans.ListLiveTables(copied)) > 0 {
		return false
	}
	reparsed, err := sql.PrintAndReparse(copied)
	return err == nil && NewChecker(c.engine, reparsed, c.options).runCheck(ctx).Verdict == Different
}

// applyUncheckedViews makes the Different verdict of two sides Undetermined if one reads a view that seems nondeterministic.
func (r *Report) applyUncheckedViews(sides ...Side) {
	for _, side := range sides {
		if side.Query == nil || r.Verdict != Different {
			continue
		}
		if views := listUncheckedViews(side.Query, seemsNondeterministic); views != nil {
			r.Verdict, r.Reason = Undetermined, formatUncheckedViewReason(views)
		}
	}
}

// addLiveTableNotes adds notes on what a check of the engine's own tables and views does not cover.
func (r *Report) addLiveTableNotes() {
	var tables []string
	for _, t := range plans.ListLiveTables(r.Query) {
		switch {
		case t.View == nil:
			tables = append(tables, strings.Join(append(slices.Clip(t.Schema), t.Name), "."))
		case !slices.Contains(r.UncheckedViews, t.View.Name):
			r.UncheckedViews = append(r.UncheckedViews, t.View.Name)
			r.Notes = append(r.Notes, "the logic of view "+t.View.Name+" was not checked, and both paths take its rows from the engine: "+
				t.View.UncheckedReason)
		}
	}
	if tables != nil {
		r.Notes = append(r.Notes, "both paths read these tables through the engine, so a fault in reading them is not detected: "+
			strings.Join(tables, ", "))
	}
}
