package naive

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// isDelegated reports whether the engine computes the aggregate.
func (a *aggregation) isDelegated() bool { return a.Fn.Traits().Template != nil }

// choosesFrameOrder reports whether a window call chooses the order of peers for each frame, as it would for a group.
// It then records a choice only if that order changes its result.
func (a *aggregation) choosesFrameOrder() bool {
	return a.isDelegated() && !a.Fn.Traits().OrderInsensitive && !dependsOnRowPosition(a.Aggregation) &&
		a.Frame.Exclude == logical.ExcludeNone && len(a.Order) == 0
}

// checkDelegatedFrameRows aborts if frameRowCount, the total size of the frames that a partition of rowCount rows sends to
// the engine, is quadratic in a large rowCount.
func checkDelegatedFrameRows(a *aggregation, frameRowCount, rowCount int) {
	const baseRows, rowsPerFrame = 2_000_000, 100
	if limit := baseRows + rowsPerFrame*rowCount; frameRowCount > limit {
		feature := fmt.Sprintf("window function %s over frames of more than %d rows in total", a.Fn.Traits().Template.Name, limit)
		abort.Throw(&logical.UnmodelledError{Feature: feature})
	}
}

// newOrderChooser returns a chooser over the order of argument rows. Any argument of a delegated aggregate may matter.
func (a *aggregation) newOrderChooser(kind ChoiceKind) *chooser {
	if !a.isDelegated() {
		return a.newArgumentChooser(kind)
	}
	return &chooser{a.run, a.operator, kind, slices.Repeat([]*logical.Column{a.Col}, len(a.Args)), logical.AllOrdinals(len(a.Args))}
}

// mayDependOnOrder reports whether the order of the rows in each range of ties is a free choice for a delegated aggregate
// of args. Sample orders prove neither that every order gives one result, nor that an array result is only permuted,
// so it also records an unverified choice.
func (a *aggregation) mayDependOnOrder(args []row, ties [][2]int) bool {
	hasDistinctRows := func(tie [2]int) bool {
		return slices.ContainsFunc(args[tie[0]:tie[1]], func(r row) bool { return !slices.EqualFunc(r, args[tie[0]], value.Value.Equal) })
	}
	if !slices.ContainsFunc(ties, hasDistinctRows) {
		return false
	}
	if a.AssumesOrderMatters {
		return true
	}
	a.unverified.recordChoice(a.operator, ValueChoice, logical.ColumnSet{a.Col}, false)
	return a.dependsOnOrder(args, ties)
}

// dependsOnOrder reports whether a delegated aggregate of args changes when the rows in each range of ties are sorted
// in ascending order, sorted in descending order or shuffled. An engine does not declare this property.
func (a *aggregation) dependsOnOrder(args []row, ties [][2]int) (depends bool) {
	compareRows := func(x, y row) int { return slices.CompareFunc(x, y, a.env.Dialect.Collation.Compare) }
	random := rand.New(rand.NewPCG(1, uint64(len(args))))
	expected, permuted := a.Reduce(slices.Clone(args)), args
	for _, permute := range []func([]row){
		func(rows []row) { slices.SortStableFunc(rows, compareRows) },
		slices.Reverse[[]row],
		func(rows []row) { random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] }) },
	} {
		permuted = slices.Clone(permuted)
		for _, tie := range ties {
			permute(permuted[tie[0]:tie[1]])
		}
		depends = !equalExceptRounding(a.Reduce(permuted), expected) || depends // every order is requested in the same round
	}
	return depends
}

func equalExceptRounding(a, b value.Value) bool {
	const relativeTolerance = 1e-11
	return a.Equal(b) || a.Kind() == value.Float && b.Kind() == value.Float &&
		math.Abs(a.Float()-b.Float()) <= relativeTolerance*math.Abs(b.Float())
}
