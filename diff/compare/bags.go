package compare

import (
	"math"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Difference holds the rows that two bags do not share. The lists may be shorter than the counts.
type Difference struct {
	Missing, Extra           []value.Row
	MissingCount, ExtraCount int64
	// HasExactCounts is true if the rows that the lists omit were compared within the tolerance too.
	HasExactCounts bool
}

// IsEmpty reports whether the bags are equal.
func (d *Difference) IsEmpty() bool { return d.MissingCount == 0 && d.ExtraCount == 0 }

// Size returns the number of missing and extra rows.
func (d *Difference) Size() int64 { return d.MissingCount + d.ExtraCount }

// Reverse returns the difference with the two bags swapped.
func (d *Difference) Reverse() *Difference {
	return &Difference{d.Extra, d.Missing, d.ExtraCount, d.MissingCount, d.HasExactCounts}
}

// AddSample adds the counts of part, whose lists must be sorted, to d. It keeps the maxRows least rows of each list.
func (d *Difference) AddSample(part *Difference, maxRows int) {
	mergeRows := func(rows, added []value.Row) []value.Row {
		for _, row := range added[:min(len(added), maxRows)] {
			if len(rows) < maxRows || OrderRows(row, rows[maxRows-1]) < 0 {
				index, _ := slices.BinarySearchFunc(rows, row, OrderRows)
				rows = slices.Insert(rows, index, slices.Clone(row))
			}
		}
		return rows[:min(len(rows), maxRows)]
	}
	d.Missing, d.Extra = mergeRows(d.Missing, part.Missing), mergeRows(d.Extra, part.Extra)
	d.MissingCount += part.MissingCount
	d.ExtraCount += part.ExtraCount
}

// Sort sorts both lists.
func (d *Difference) Sort() {
	slices.SortFunc(d.Missing, OrderRows)
	slices.SortFunc(d.Extra, OrderRows)
}

// OrderRows orders rows as reports list them.
func OrderRows(a, b value.Row) int { return slices.CompareFunc(a, b, value.Bytewise.Compare) }

// CompareRows compares expected and actual as bags, by their first len(Columns) values.
func (b Rules) CompareRows(expected, actual []value.Row) *Difference {
	if slices.EqualFunc(expected, actual, b.AreRowsEqual) {
		return &Difference{}
	}
	sides, width := [2][]value.Row{expected, actual}, len(b.Columns)
	sums, hashes := newBucketSums(int64(len(expected))), make([]uint64, 0, len(expected)+len(actual))
	for side, rows := range sides {
		for _, row := range rows {
			hashes = append(hashes, b.Collation.HashRow(row[:width]))
			sums.addHash(side, hashes[len(hashes)-1])
		}
	}
	counter, needsAllRows := newRowCounter(), b.hasMargins()
	for side, rows := range sides {
		for i, row := range rows {
			if hash := hashes[side*len(expected)+i]; needsAllRows || sums.isMismatched(hash) {
				counter.addRow(side, hash, row[:width])
			}
		}
	}
	return b.computeDifference(counter, math.MaxInt)
}

// AreSameRows reports whether two results of q have the same rows, in any order. Only floats that q computes have a tolerance.
func AreSameRows(q *logical.Query, a, b []value.Row) bool {
	return len(a) == len(b) && NewRules(q, ExactFloats).CompareRows(a, b).IsEmpty()
}

// rowCounter counts the copies of each distinct row on the two sides.
type rowCounter struct {
	indexes map[uint64]int
	entries []countedRow
	slab    value.Slab
}

type countedRow struct {
	// rows has each side's first copy. They may differ in what the rules ignore.
	rows   [2]value.Row
	counts [2]int
}

func newRowCounter() *rowCounter { return &rowCounter{indexes: map[uint64]int{}} }

// addRow counts row, which it copies if necessary.
func (c *rowCounter) addRow(side int, hash uint64, row value.Row) {
	index, exists := c.indexes[hash]
	if !exists {
		index = len(c.entries)
		c.indexes[hash], c.entries = index, append(c.entries, countedRow{})
	}
	entry := &c.entries[index]
	if entry.counts[side] == 0 {
		entry.rows[side] = c.slab.Copy(row)
	}
	entry.counts[side]++
}

// listRows returns the rows of each side, with at most maxCopies of each. It omits the shared copies unless includesShared is true.
func (c *rowCounter) listRows(includesShared bool, maxCopies int) *Difference {
	var lists [2][]value.Row
	var counts [2]int64
	for _, entry := range c.entries {
		for side, count := range entry.counts {
			if !includesShared {
				count = max(count-entry.counts[1-side], 0)
			}
			counts[side] += int64(count)
			for range min(count, maxCopies) {
				lists[side] = append(lists[side], entry.rows[side])
			}
		}
	}
	return &Difference{Missing: lists[0], Extra: lists[1], MissingCount: counts[0], ExtraCount: counts[1]}
}

// computeDifference returns the rows of counter that have no equal on the other side.
func (b Rules) computeDifference(counter *rowCounter, maxCopies int) *Difference {
	d := counter.listRows(false, maxCopies)
	b.PairFloats(d)
	if d.MissingCount == 0 || d.ExtraCount == 0 || !b.hasMargins() {
		return d
	}
	// Equality within a margin is not transitive: {1, 2} matches {2, 3} within 1 only if the shared row takes part.
	all := counter.listRows(true, maxCopies)
	b.PairFloats(all)
	if all.Size() < d.Size() {
		return all
	}
	return d
}
