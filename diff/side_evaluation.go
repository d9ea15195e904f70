package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
)

// evaluatedSide holds the rows of a Side.
type evaluatedSide struct {
	source logical.Source
	// oracle is set for a query that may have free choices, if its result is in memory. Otherwise source has a query's hidden
	// columns too.
	oracle     *nondeterminism.Oracle
	transport  compare.FloatTransport
	hasChoices bool
	// hiddenColumnCount is the number of hidden columns in source.
	hiddenColumnCount int
}

// forEachSide calls f with 0 and 1, and returns the first error.
func forEachSide(ctx context.Context, inParallel bool, f func(ctx context.Context, side int) error) error {
	if !inParallel {
		if err := f(ctx, 0); err != nil {
			return err
		}
		return f(ctx, 1)
	}
	group, ctx := errgroup.WithContext(ctx)
	for side := range 2 {
		group.Go(func() (err error) {
			defer abort.Catch(&err)
			return f(ctx, side)
		})
	}
	return group.Wait()
}

// beginSnapshots starts one snapshot in each engine whose tables a side reads. The caller must call end, even after an error.
func beginSnapshots(ctx context.Context, sides [2]selectedSide) (end func(), err error) {
	var engines []engine.Live
	end = func() {
		for _, live := range engines {
			_ = live.EndSnapshot(ctx) // the verdict does not depend on it
		}
	}
	// Each call loads one query's scratch tables. Sides that share an engine then read the snapshot of the last call.
	for _, s := range slices.Backward(sides[:]) {
		live, isLive := s.Engine.(engine.Live)
		readsEngine := func(other selectedSide) bool { return other.Engine == s.Engine && other.hasLiveTables() }
		if !isLive || s.Query == nil || !slices.ContainsFunc(sides[:], readsEngine) {
			continue
		}
		engines = append(engines, live)
		if err := live.Snapshot(ctx, s.Query); err != nil {
			return end, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	return end, nil
}

// isPlainRead reports whether the side only filters and projects one stored table, so that each evaluation has the same rows.
func (s Side) isPlainRead() bool {
	if s.Query == nil || s.Query.Order != nil {
		return false
	}
	for plan := s.Query.Plan; ; plan = logical.Inputs(plan)[0] {
		switch p := plan.(type) {
		case *logical.Scan:
			return p.Table.InEngine && p.Table.View == nil
		case *logical.Project, *logical.Filter:
			if slices.ContainsFunc(logical.OperatorExprs(p), mayVary) {
				return false
			}
		default:
			return false
		}
	}
}

// mayVary reports whether two evaluations of e on one row may have different results.
func mayVary(e logical.Expr) bool {
	return logical.HasSubquery(e) || logical.ContainsExpr(e, func(e logical.Expr) bool {
		call, isCall := e.(*logical.Call)
		return isCall && (call.Fn.Traits().Volatile || call.Fn.Traits().ReadsClock || call.Fn.Traits().Approximate)
	})
}

// evaluateSide runs a query on the naive path, which finds its free choices, and then on its engine, if it has one.
func (o SideOptions) evaluateSide(ctx context.Context, s selectedSide) (*evaluatedSide, error) {
	if s.Table != nil {
		return &evaluatedSide{source: s.projectSource(s.Table.Source)}, nil
	}
	if s.Engine != nil && s.isPlainRead() {
		return spoolSide(ctx, s)
	}
	e := &evaluatedSide{oracle: nondeterminism.NewOracle(ctx, s.Engine, s.selectedQuery, o.toNaiveOptions())}
	e.source = logical.MemoryRows(e.oracle.VisibleRows)
	err := e.oracle.Err
	if s.Engine != nil && (err == nil || plans.IsDataError(err)) {
		var result *logical.Result
		if result, err = s.Engine.Run(ctx, s.Query); err == nil {
			e.source, e.transport = s.projectSource(logical.MemoryRows(result.Rows)), compare.GetFloatTransport(s.Engine, result).WithExactReals()
		}
	}
	if !memory.IsExceeded(err, memory.Result) {
		return e, err
	}
	source, out, spoolErr := naive.RunToSource(ctx, s.selectedQuery, naive.Options{Checkpoints: o.Checkpoints})
	switch {
	case spoolErr != nil || len(out.Choices) > 0: // its other legal answers are too large to compare
		return nil, cmp.Or(spoolErr, err)
	case s.Engine != nil && !o.Ordered:
		return spoolSide(ctx, s)
	case s.Engine != nil:
		return nil, err
	default:
		return &evaluatedSide{source: source, hiddenColumnCount: s.selectedQuery.HiddenColumnCount}, nil
	}
}

func spoolSide(ctx context.Context, s selectedSide) (*evaluatedSide, error) {
	source, err := engine.Spool(ctx, s.Engine, s.Query)
	return newSpooledSide(s, source), err
}

func newSpooledSide(s selectedSide, source logical.Source) *evaluatedSide {
	return &evaluatedSide{source: s.projectSource(source), transport: compare.GetSpoolTransport(s.Engine, source).WithExactReals()}
}

func (s selectedSide) sendsRoundedReals() bool {
	return s.Engine != nil && s.Engine.Dialect() != nil && s.Engine.Dialect().SendsRoundedReals
}

// evaluateSides returns the rows of both sides, and sets the row counts of r. It omits rows that checksums show to be equal.
func (o SideOptions) evaluateSides(ctx context.Context, r *Report, selected [2]selectedSide) (sides [2]*evaluatedSide, err error) {
	if slices.ContainsFunc(selected[:], selectedSide.sendsRoundedReals) {
		ctx = engine.WithExactReals(ctx)
	}
	if sides, err = o.evaluateByChecksums(ctx, r, selected); err != nil || sides[0] != nil {
		return sides, err
	}
	areIndependent := selected[0].Engine != selected[1].Engine && selected[0].isPlainRead() && selected[1].isPlainRead()
	err = forEachSide(ctx, areIndependent, func(ctx context.Context, i int) (err error) {
		if sides[i], err = o.evaluateSide(ctx, selected[i]); err != nil {
			return fmt.Errorf("%s: %w", selected[i].Name, err)
		}
		return nil
	})
	if err == nil {
		r.ExpectedCount, r.ActualCount = sides[0].source.Len(), sides[1].source.Len()
	}
	return sides, err
}

// evaluateByChecksums returns no sides if checksums do not apply, or if an engine cannot compute them.
func (o SideOptions) evaluateByChecksums(ctx context.Context, r *Report, selected [2]selectedSide) (sides [2]*evaluatedSide, err error) {
	if o.SkipChecksums || o.Ordered || !selected[0].isPlainRead() || !selected[1].isPlainRead() {
		return sides, nil
	}
	c, err := newComparer(selected, o, [2]compare.FloatTransport{})
	if err != nil {
		return sides, err
	}
	comparison := c.newChecksumComparison(selected)
	if comparison == nil {
		return sides, nil
	}
	sources, err := comparison.fetchDifferingRanges(ctx)
	if err != nil {
		r.Notes = append(r.Notes, "all rows were transferred, since checksums failed: "+err.Error())
	}
	if err != nil || sources[0] == nil {
		return sides, ctx.Err()
	}
	r.ExpectedCount, r.ActualCount, r.Transfer = comparison.rowCounts[0], comparison.rowCounts[1], &comparison.transfer
	return [2]*evaluatedSide{newSpooledSide(selected[0], sources[0]), newSpooledSide(selected[1], sources[1])}, nil
}
