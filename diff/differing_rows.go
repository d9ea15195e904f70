package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/spool"
	"github.com/planlab/planlab/logical/value"
)

// DifferingRows holds all rows in which two sides differ, on disk past the memory limit.
//
// The first column, _change, is "missing" or "extra", or "before" and "after" for the two consecutive rows of a changed key.
// The second, _changed_columns, lists the columns that differ between those two. The compared columns follow.
type DifferingRows struct {
	Columns []value.Field
	Source  logical.Source
}

var labelColumns = []value.Field{{Name: "_change", Type: value.TextType}, {Name: "_changed_columns", Type: value.TextType}}

// differenceStream calls yield with each sorted part of a difference.
type differenceStream func(yield func(*compare.Difference)) error

// setDifference sets the columns, samples and changes of r from stream, whose rows have the columns of rules.
func (c *Comparer) setDifference(r *Report, rules compare.Rules, keys []int, stream differenceStream) error {
	total, changes := &compare.Difference{}, newChangeCollector(rules, keys)
	columns, widenRow := c.matcher.WidenTypes(rules.Columns)
	var streamErr error
	rows, err := spool.Write(&memory.Store{}, func(yield func(value.Row) bool) {
		isWriting := c.keepsRows
		streamErr = stream(func(part *compare.Difference) {
			pairs := changes.extractPairs(part)
			total.AddSample(part, SampleRows)
			isWriting = isWriting && yieldDifferingRows(rules.Columns, pairs, part, func(row value.Row) bool {
				widenRow(row[len(labelColumns):])
				return yield(row)
			})
		})
	})
	zone := c.matcher.GetZone(0)
	r.Columns, r.Changed = rules.Columns, changes.getChanges(zone)
	r.setSamples(total, zone)
	if c.keepsRows {
		r.DifferingRows = &DifferingRows{slices.Concat(labelColumns, columns), rows}
	}
	return cmp.Or(streamErr, err)
}

// yieldDifferingRows yields pairs and the rows of unpaired in the form of DifferingRows. It returns false if yield does.
func yieldDifferingRows(columns []value.Field, pairs []rowPair, unpaired *compare.Difference, yield func(value.Row) bool) bool {
	var buffer value.Row
	yieldRow := func(label string, changedColumns value.Value, row value.Row) bool {
		buffer = append(append(buffer[:0], value.NewText(label), changedColumns), row[:len(columns)]...)
		return yield(buffer)
	}
	for _, pair := range pairs {
		var names []string
		for _, column := range pair.changedColumns {
			names = append(names, columns[column].Name)
		}
		list := value.NewText(strings.Join(names, ","))
		if !yieldRow("before", list, pair.expected) || !yieldRow("after", list, pair.actual) {
			return false
		}
	}
	for side, rows := range [2][]value.Row{unpaired.Missing, unpaired.Extra} {
		for _, row := range rows {
			if !yieldRow([2]string{"missing", "extra"}[side], value.Value{}, row) {
				return false
			}
		}
	}
	return true
}
