package compare

import (
	"cmp"
	"slices"
	"sort"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// noPartner is the partner index of a row that has none.
const noPartner = -1

// PairFloats removes the pairs of a missing and an extra row that are equal although their hashes
// differ: values within the tolerance, or a float and its decimal digits.
func (b Rules) PairFloats(d *Difference) {
	if len(d.Missing) == 0 || len(d.Extra) == 0 {
		return
	}
	var missing []value.Row
	paired := make([]bool, len(d.Extra))
	for i, partner := range b.matchFloatRows(d.Missing, d.Extra) {
		if partner == noPartner {
			missing = append(missing, d.Missing[i])
		} else {
			paired[partner] = true
			d.MissingCount--
			d.ExtraCount--
		}
	}
	d.Missing, d.Extra = missing, FilterUnpaired(d.Extra, paired)
}

// FilterUnpaired returns each rows[i] for which paired[i] is false.
func FilterUnpaired(rows []value.Row, paired []bool) (left []value.Row) {
	for i, row := range rows {
		if !paired[i] {
			left = append(left, row)
		}
	}
	return left
}

func hasFloat(v value.Value) bool {
	return v.Kind() == value.Float || slices.ContainsFunc(v.Items(), hasFloat)
}

// matchFloatRows returns, for each left row, the index of an equal right row or noPartner.
// The matching is maximum, so its size does not depend on the order of sides, rows or columns.
func (b Rules) matchFloatRows(left, right []value.Row) []int {
	partners := slices.Repeat([]int{noPartner}, len(left))
	rowHasFloat := func(row value.Row) bool { return slices.ContainsFunc(row, hasFloat) }
	if !b.hasMargins() && !slices.ContainsFunc(left, rowHasFloat) && !slices.ContainsFunc(right, rowHasFloat) {
		return partners
	}
	groups := map[string]*floatGroup{}
	splitter := rowSplitter{rules: b}
	for side, rows := range [2][]value.Row{left, right} {
		for index, row := range rows {
			splitter.splitRow(row)
			group := groups[string(splitter.key)]
			if group == nil && side == 0 {
				group = &floatGroup{rules: b, ranges: slices.Clone(splitter.ranges)}
				groups[string(splitter.key)] = group
			}
			if group != nil {
				group.sides[side] = append(group.sides[side], floatRow{row, index, slices.Clone(splitter.numbers)})
			}
		}
	}
	for _, group := range groups {
		for i, owner := range group.matchRows() {
			if owner != noPartner {
				partners[group.sides[0][owner].index] = group.sides[1][i].index
			}
		}
	}
	return partners
}

// rowSplitter splits a row into a key, which equal rows share, and the numbers that have a tolerance.
type rowSplitter struct {
	rules   Rules
	key     []byte
	numbers []float64
	ranges  []numberRange
}

// numberRange is the tolerance of one number. bound may be nil.
type numberRange struct {
	relative float64
	bound    *bound
}

// mayContain reports whether values that round to x and y can be equal. For a given x, the values of y that pass form an interval.
func (r numberRange) mayContain(x, y float64) bool {
	return isWithin(x, y, r.relative) || r.bound != nil && r.bound.mayContain(x, y)
}

func (s *rowSplitter) splitRow(row value.Row) {
	s.key, s.numbers, s.ranges = s.key[:0], s.numbers[:0], s.ranges[:0]
	for i := range s.rules.Columns {
		s.splitValue(row[i], s.rules.getTolerance(i))
	}
}

// splitColumns sets s.key to that of the columns at indexes, which must be exact.
func (s *rowSplitter) splitColumns(row value.Row, indexes []int) {
	s.key = s.key[:0]
	for _, i := range indexes {
		s.splitValue(row[i], tolerance{})
	}
}

func (s *rowSplitter) splitValue(v value.Value, t tolerance) {
	switch kind := v.Kind(); {
	case kind >= value.Array:
		s.key = s.rules.Collation.AppendKey(append(s.key, '('), value.NewInt(int64(len(v.Items()))))
		for i, item := range s.rules.getOrderedItems(v) {
			s.splitValue(item, t.getPart(i))
		}
	case kind.IsTime() && t.margin.times != nil:
		s.key = append(s.key, '@')
		s.numbers, s.ranges = append(s.numbers, toFloat(v)), append(s.ranges, numberRange{bound: t.margin.times})
	case kind.IsNumber() && (t.relative > 0 || t.margin.getBound(v) != nil):
		s.key = append(s.key, '~')
		s.numbers, s.ranges = append(s.numbers, v.Float()), append(s.ranges, numberRange{t.relative, t.margin.numbers})
	case kind.IsNumber():
		s.key = s.rules.Collation.AppendKey(append(s.key, '='), value.NewFloat(v.Float()))
	default:
		s.key = s.rules.Collation.AppendKey(append(s.key, '='), v)
	}
}

type floatRow struct {
	row     value.Row
	index   int
	numbers []float64
}

// floatGroup is the left and right rows that share a key.
type floatGroup struct {
	rules  Rules
	sides  [2][]floatRow
	ranges []numberRange
	// sortIndex is the index of the number by which the rows are sorted.
	sortIndex int
	// owners has the left partner of each right row.
	owners []int
}

// matchRows computes a maximum bipartite matching, greedily and then by augmenting paths. It returns owners.
func (g *floatGroup) matchRows() []int {
	left, right := g.sides[0], g.sides[1]
	g.owners = slices.Repeat([]int{noPartner}, len(right))
	if len(right) == 0 {
		return nil
	}
	g.sortRows()
	var unmatched []int
	free := newIndexSet(len(right))
	for i := range left {
		if !g.claimPartner(i, free, func(int) bool { return true }) {
			unmatched = append(unmatched, i)
		}
	}
	// Each phase visits each right row once. A phase that finds no augmenting path is the last.
	for previousCount := 0; len(unmatched) != previousCount && len(left)-len(unmatched) < len(right); {
		previousCount = len(unmatched)
		unvisited := newIndexSet(len(right))
		var augment func(owner int) bool
		augment = func(owner int) bool { return owner == noPartner || g.claimPartner(owner, unvisited, augment) }
		unmatched = slices.DeleteFunc(unmatched, augment)
	}
	return g.owners
}

// sortRows sorts both sides by the number that has the most distinct values, which leaves each row few candidates.
func (g *floatGroup) sortRows() {
	if len(g.ranges) == 0 {
		return
	}
	for index, mostDistinct := 0, 0; index < len(g.ranges) && len(g.sides[1]) > 1; index++ {
		numbers := make([]float64, len(g.sides[1]))
		for i, r := range g.sides[1] {
			numbers[i] = r.numbers[index]
		}
		slices.Sort(numbers)
		distinct := slices.CompactFunc(numbers, g.ranges[index].mayContain)
		if len(distinct) > mostDistinct {
			g.sortIndex, mostDistinct = index, len(distinct)
		}
	}
	for _, rows := range g.sides {
		slices.SortFunc(rows, func(x, y floatRow) int {
			return cmp.Or(cmp.Compare(x.numbers[g.sortIndex], y.numbers[g.sortIndex]), slices.Compare(x.numbers, y.numbers))
		})
	}
}

// claimPartner matches the left row at leftIndex with the first equal right row in candidates whose owner release can rematch.
// It removes the equal rows that it tries from candidates.
func (g *floatGroup) claimPartner(leftIndex int, candidates indexSet, release func(owner int) bool) bool {
	left, right := g.sides[0][leftIndex], g.sides[1]
	compareToRange := func(i int) int {
		if len(g.ranges) == 0 || g.ranges[g.sortIndex].mayContain(right[i].numbers[g.sortIndex], left.numbers[g.sortIndex]) {
			return 0
		}
		return cmp.Compare(right[i].numbers[g.sortIndex], left.numbers[g.sortIndex])
	}
	start := sort.Search(len(right), func(i int) bool { return compareToRange(i) >= 0 })
	for i := candidates.findNext(start); i < len(right) && compareToRange(i) == 0; i = candidates.findNext(i + 1) {
		if !g.rules.AreRowsEqual(left.row, right[i].row) {
			continue
		}
		candidates.remove(i)
		if release(g.owners[i]) {
			g.owners[i] = leftIndex
			return true
		}
	}
	return false
}

// indexSet is a shrinking subset of 0..n-1. Each entry points at itself, or at a later index if it was removed.
type indexSet []int

func newIndexSet(n int) indexSet { return logical.AllOrdinals(n + 1) }

func (s indexSet) remove(i int) { s[i] = i + 1 }

// findNext returns the least member that is at least i, or n.
func (s indexSet) findNext(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}
