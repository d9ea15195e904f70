package diff

import (
	"slices"
	"time"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical/value"
)

// Changes describes the rows whose key is in both sides but whose other values differ.
type Changes struct {
	Count int64
	// Columns summarizes each column that changed in any row.
	Columns []ColumnChanges
	// Sample has the rows with the least keys.
	Sample []Change
}

// ColumnChanges summarizes the changes of one column.
type ColumnChanges struct {
	// Column is an index in Report.Columns.
	Column int
	// Count is the number of rows in which the column changed. ToNullCount and FromNullCount are parts of it.
	Count, ToNullCount, FromNullCount int64
	// LargestDifference is a number, or an interval for dates and timestamps. It is NULL for other types.
	LargestDifference value.Value

	// largestCell is the cell whose values are furthest apart, by largestEstimate.
	largestCell     *Cell
	largestEstimate float64
}

// Change is one changed row.
type Change struct {
	Key   value.Row
	Cells []Cell
}

// Cell is one value that differs.
type Cell struct {
	Column           int
	Expected, Actual value.Value
	// Parts has the first differences inside a nested or JSON value.
	Parts []compare.PartChange
}

// rowPair is a missing and an extra row that have the same key.
type rowPair struct {
	key, expected, actual value.Row
	// changedColumns has the indexes of the cells that differ.
	changedColumns []int
}

// changeCollector pairs rows by key, and summarizes the pairs.
type changeCollector struct {
	rules   compare.Rules
	keys    []int
	count   int64
	columns []ColumnChanges
	sample  []rowPair
}

func newChangeCollector(rules compare.Rules, keys []int) *changeCollector {
	return &changeCollector{rules: rules, keys: keys, columns: make([]ColumnChanges, len(rules.Columns))}
}

// extractPairs removes each pair of a missing and an extra row with equal keys from d, and records and returns the pairs.
func (c *changeCollector) extractPairs(d *compare.Difference) (pairs []rowPair) {
	if c.keys == nil || len(d.Missing) == 0 || len(d.Extra) == 0 {
		return nil
	}
	var slab value.Slab
	extraByKey, paired := map[uint64][]int{}, make([]bool, len(d.Extra))
	for i, row := range d.Extra {
		hash := c.rules.Collation.HashRow(slab.Project(row, c.keys))
		extraByKey[hash] = append(extraByKey[hash], i)
	}
	d.Missing = slices.DeleteFunc(d.Missing, func(row value.Row) bool {
		key := slab.Project(row, c.keys)
		hash := c.rules.Collation.HashRow(key)
		candidates := extraByKey[hash]
		if len(candidates) > 0 {
			paired[candidates[0]], extraByKey[hash] = true, candidates[1:]
			pairs = append(pairs, c.addPair(rowPair{key: key, expected: row, actual: d.Extra[candidates[0]]}))
		}
		return len(candidates) > 0
	})
	d.Extra = compare.FilterUnpaired(d.Extra, paired)
	d.MissingCount -= int64(len(pairs))
	d.ExtraCount -= int64(len(pairs))
	return pairs
}

// addPair records pair, and returns it with its changedColumns.
func (c *changeCollector) addPair(pair rowPair) rowPair {
	for column := range c.columns {
		if !c.rules.AreCellsEqual(pair.expected, pair.actual, column) {
			pair.changedColumns = append(pair.changedColumns, column)
			c.columns[column].addChange(pair.expected[column], pair.actual[column])
		}
	}
	c.count++
	if len(c.sample) < SampleRows || compare.OrderRows(pair.key, c.sample[SampleRows-1].key) < 0 {
		c.sample = append(c.sample, pair)
		slices.SortStableFunc(c.sample, func(a, b rowPair) int { return compare.OrderRows(a.key, b.key) })
		c.sample = c.sample[:min(len(c.sample), SampleRows)]
	}
	return pair
}

func (c *ColumnChanges) addChange(expected, actual value.Value) {
	c.Count++
	switch estimate, ok := compare.EstimateDistance(expected, actual); {
	case actual.IsNull():
		c.ToNullCount++
	case expected.IsNull():
		c.FromNullCount++
	case ok && (c.largestCell == nil || estimate > c.largestEstimate):
		c.largestCell, c.largestEstimate = &Cell{Expected: expected, Actual: actual}, estimate
	}
}

// getChanges returns the summary. Its sample shows instants as local times in zone.
func (c *changeCollector) getChanges(zone *time.Location) Changes {
	changes := Changes{Count: c.count}
	for index, column := range c.columns {
		column.Column = index
		if cell := column.largestCell; cell != nil {
			column.LargestDifference = compare.GetDistance(cell.Expected, cell.Actual, c.rules.Columns[index].Type)
		}
		if column.Count > 0 {
			changes.Columns = append(changes.Columns, column)
		}
	}
	for _, pair := range c.sample {
		change := Change{Key: pair.key.ForDisplay(zone)}
		for _, column := range pair.changedColumns {
			expected, actual := pair.expected[column].ForDisplay(zone), pair.actual[column].ForDisplay(zone)
			change.Cells = append(change.Cells, Cell{column, expected, actual, c.rules.ListPartChanges(expected, actual, column)})
		}
		changes.Sample = append(changes.Sample, change)
	}
	return changes
}
