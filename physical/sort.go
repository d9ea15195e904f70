package physical

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/spool"
	"github.com/planlab/planlab/logical/value"
)

// comparer orders rows by sort keys that are columns.
type comparer struct {
	keys      []logical.SortKey
	indexes   []int
	collation *value.Collation
}

func (c *compiler) newComparer(layout []*logical.Column, keys []logical.SortKey) *comparer {
	index := make([]int, len(keys))
	for i, key := range keys {
		index[i] = slices.Index(layout, key.Expr.(*logical.Column))
	}
	return &comparer{keys, index, c.env.Dialect.Collation}
}

func (c *comparer) compareRows(a, b row) int {
	for i, index := range c.indexes {
		if order := c.keys[i].Compare(c.collation, a[index], b[index]); order != 0 {
			return order
		}
	}
	return 0
}

// sortRows returns rows in stable sorted order.
func (c *comparer) sortRows(rows []row) []row {
	order := logical.AllOrdinals(len(rows))
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(c.compareRows(rows[i], rows[j]), i-j) })
	sorted := make([]row, len(rows))
	for i, from := range order {
		sorted[i] = rows[from]
	}
	return sorted
}

// Sort sorts each partition. Unless Keep is NoLimit, it may drop the rows after the first Keep and their ties.
type Sort struct {
	Order []logical.SortKey
	TopK  int64
}

func (s *Sort) describe(_ *Node, formatter *logical.Formatter) string {
	if s.TopK != logical.NoLimit {
		return fmt.Sprintf("Sort %s, top %d", formatter.FormatOrder(s.Order), s.TopK)
	}
	return "Sort " + formatter.FormatOrder(s.Order)
}

func (s *Sort) compile(n *Node, c *compiler) runner {
	input, by := c.compile(n.Inputs[0]), c.newComparer(n.Cols, s.Order)
	return func(outer row) stream {
		in := input(outer)
		out := in
		out.forEach = func(from, to int, yield sink) {
			t := &sorter{comparer: by, topK: s.TopK, pruneLength: 2048}
			in.forEach(from, to, t.consumeRow)
			t.emitSorted(yield)
		}
		return out
	}
}

// sorter sorts one partition: in memory, or as an external merge sort of spillable runs.
type sorter struct {
	*comparer
	topK int64
	rows []row
	slab value.Slab
	// cutoff is the current top-k cutoff row. pruneLength is the buffer length that triggers the next pruning.
	cutoff      row
	pruneLength int
	runs        []*spool.Rows
	store       memory.Store
}

// runRows is the row count of a sorted run, chosen to fit the CPU cache.
const runRows = 1 << 15

func (s *sorter) consumeRow(r row) bool {
	if s.cutoff != nil && s.compareRows(r, s.cutoff) > 0 {
		return true
	}
	s.rows = append(s.rows, s.slab.Copy(r))
	if s.topK > 0 && len(s.rows) >= s.pruneLength && int64(len(s.rows)) > 2*s.topK {
		s.rows = s.sortRows(s.rows)
		s.cutoff = s.rows[s.topK-1]
		s.rows = slices.DeleteFunc(s.rows, func(r row) bool { return s.compareRows(r, s.cutoff) > 0 })
		s.pruneLength = max(s.pruneLength, 2*len(s.rows))
	}
	if len(s.rows) == runRows {
		s.flushRun()
	}
	return true
}

func (s *sorter) flushRun() {
	s.runs, s.rows = append(s.runs, abort.Must(spool.Write(&s.store, func(yield sink) { yieldRows(s.sortRows(s.rows), yield) }))), nil
}

// cursor is the next row of one run.
type cursor struct {
	row
	run  int
	next func() (row, bool)
}

func (s *sorter) emitSorted(yield sink) {
	if s.runs == nil {
		yieldRows(s.sortRows(s.rows), yield)
		return
	}
	s.flushRun()
	var cursors []cursor // in descending order
	advance := func(c cursor) {
		var more bool
		c.row, more = c.next()
		if more {
			index, _ := slices.BinarySearchFunc(cursors, c, func(other, c cursor) int {
				return cmp.Or(s.compareRows(c.row, other.row), c.run-other.run)
			})
			cursors = slices.Insert(cursors, index, c)
		}
	}
	for i, run := range s.runs {
		next, stop := iter.Pull(func(yield sink) { abort.Must(run.ForEach(yield)) })
		defer stop()
		advance(cursor{run: i, next: next})
	}
	for len(cursors) > 0 && yield(cursors[len(cursors)-1].row) {
		minimum := cursors[len(cursors)-1]
		cursors = cursors[:len(cursors)-1]
		advance(minimum)
	}
}
