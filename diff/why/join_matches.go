package why

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// matchCounter counts the matches of the rows of one side of a join without evaluating the condition again. Rows with equal
// tuples have equal match counts, so each has the tuple's output row count divided by its input row count.
type matchCounter struct {
	tuples *recorder
	// isInverted is true for an anti join, which outputs the rows that have no match.
	isInverted bool
	batches    shards[hashBatches]
	buckets    [bucketCount]struct {
		mutex sync.Mutex
		// pending holds batches that are not in counts yet. Adding many at once keeps hash table accesses local.
		pending [][]hashRun
		counts  tupleTable
	}
}

// tupleCounts holds the numbers of input and output rows that have the tuple with one hash. output saturates.
type tupleCounts struct {
	hash          uint64
	input, output uint32
}

// tupleTable is a hash table with linear probing. Unlike a map, it updates an entry with one lookup. An entry without output
// rows is free.
type tupleTable struct {
	entries    []tupleCounts
	entryCount int
}

// findEntry returns the entry for hash, or the free entry in which it belongs.
func (t *tupleTable) findEntry(hash uint64) *tupleCounts {
	size := uint64(len(t.entries))
	i, _ := bits.Mul64(hash*0x9e3779b97f4a7c15, size)
	for t.entries[i].hash != hash && t.entries[i].output > 0 {
		i++
		if i == size {
			i = 0
		}
	}
	return &t.entries[i]
}

// addBatches counts the output rows of batches.
func (t *tupleTable) addBatches(batches [][]hashRun) {
	maxEntryCount := t.entryCount
	for _, batch := range batches {
		maxEntryCount += len(batch)
	}
	if size := maxEntryCount*3/2 + 1; size > len(t.entries) {
		previous := t.entries
		t.entries = make([]tupleCounts, max(size, 2*len(previous)))
		for _, entry := range previous {
			if entry.output > 0 {
				*t.findEntry(entry.hash) = entry
			}
		}
	}
	for _, batch := range batches {
		for _, run := range batch {
			entry := t.findEntry(run.hash)
			if entry.output == 0 {
				t.entryCount++
			}
			entry.hash, entry.output = run.hash, uint32(min(int64(entry.output)+run.length, math.MaxUint32))
		}
	}
}

// hashRun is a run of consecutive output rows whose tuples have one hash.
type hashRun struct {
	hash   uint64
	length int64
}

// hashBatches holds the runs of one partition that have not been added to their buckets yet.
type hashBatches [bucketCount][]hashRun

// A partition passes its runs to a bucket in batches of hashBatchSize, and the bucket counts them from maxPendingBatches on.
const (
	hashBatchSize     = 256
	maxPendingBatches = 64
)

// observeMatches counts the output rows of j, the operator of m, by the tuple of each side that the output has.
func (w *analysis) observeMatches(m *joinStats, j *logical.Join) {
	for _, s := range m.listSides() {
		// A range is meant to match many points, which matters only if a total adds up its values.
		isRangeSide := len(m.listLookupIntervals(m.getOtherSide(s))) > 0 && !m.preservesRows(s) && w.findTotal(j, s.plan.Columns(), nil) == nil
		if s == m.right && j.Kind.OutputsLeftOnly() || isRangeSide && !j.Kind.OutputsLeftOnly() {
			s.isUncounted = true
			continue
		}
		counter := &matchCounter{tuples: s.tuples, isInverted: j.Kind == logical.Anti}
		s.matches = counter
		exprs := append(slices.Clip(s.tuples.exprs), newMatchTest(j))
		w.taps[j] = append(w.taps[j], func([]*logical.Column) naive.Tap { return naive.Tap{Exprs: exprs, Open: counter.openPartition} })
	}
}

// newMatchTest returns a predicate on the output of j that is false for a padded row.
func newMatchTest(j *logical.Join) logical.Expr {
	switch {
	case j.Kind == logical.Mark:
		return j.Marker
	case j.Kind == logical.Inner || j.Kind.OutputsLeftOnly():
		return logical.True
	}
	var tests []logical.Expr
	for _, padded := range listPaddedInputs(j) {
		cols := props.NullRejectedColumns(j.Cond).Intersect(padded.Columns())
		if len(cols) == 0 {
			return j.Cond
		}
		tests = append(tests, logical.NotNull(cols[0]))
	}
	return logical.And(tests...)
}

// openPartition returns the callback for the output rows of one partition. A row is a tuple and then the match test.
func (c *matchCounter) openPartition() func(value.Row) {
	batches := c.batches.addShard()
	return func(row value.Row) {
		if !row[len(row)-1].IsTrue() {
			return
		}
		hash := c.tuples.hashRow(row[:len(row)-1])
		batch := &batches[hash%bucketCount]
		if n := len(*batch); n > 0 && (*batch)[n-1].hash == hash {
			(*batch)[n-1].length++
			return
		}
		if len(*batch) == hashBatchSize {
			c.addBatch(int(hash%bucketCount), *batch)
			*batch = make([]hashRun, 0, hashBatchSize)
		}
		*batch = append(*batch, hashRun{hash, 1})
	}
}

func (c *matchCounter) addBatch(index int, batch []hashRun) {
	bucket := &c.buckets[index]
	bucket.mutex.Lock()
	defer bucket.mutex.Unlock()
	if len(bucket.pending) == maxPendingBatches {
		bucket.counts.addBatches(bucket.pending)
		bucket.pending = nil
	}
	bucket.pending = append(bucket.pending, batch)
}

// openBucket returns the callback for the input tuples of one bucket, or nil if c is nil. Call it after the run.
func (c *matchCounter) openBucket(index int) func(value.Row) {
	if c == nil {
		return nil
	}
	bucket := &c.buckets[index]
	for _, batches := range c.batches.all {
		bucket.pending = append(bucket.pending, batches[index])
	}
	bucket.counts.addBatches(bucket.pending)
	bucket.pending = nil
	return func(tuple value.Row) {
		if entry := bucket.counts.findEntry(c.tuples.hashRow(tuple)); entry.output > 0 {
			entry.input++
		}
	}
}

// getRowCounts returns how many of the rowCount input rows have no match, and how many have several.
func (c *matchCounter) getRowCounts(rowCount int64) (unmatched, multiplied int64) {
	unmatched = rowCount
	for i := range c.buckets {
		for _, entry := range c.buckets[i].counts.entries {
			unmatched -= int64(entry.input)
			if entry.output > entry.input {
				multiplied += int64(entry.input)
			}
		}
	}
	if c.isInverted {
		return rowCount - unmatched, 0
	}
	return unmatched, multiplied
}

// getMatchCount returns the number of matches of a row with tuple. In a semi or anti join it is at most 1.
func (c *matchCounter) getMatchCount(tuple value.Row) int64 {
	hash := c.tuples.hashRow(tuple)
	entry := c.buckets[hash%bucketCount].counts.findEntry(hash)
	matchCount := int64(entry.output / max(entry.input, 1))
	if c.isInverted {
		return 1 - min(matchCount, 1)
	}
	return matchCount
}

// listRecordedTerms returns the condition of m over the tupleColumns of its sides: the keys, and then the residual terms.
func (m *joinStats) listRecordedTerms() []logical.Expr {
	var terms []logical.Expr
	for i, key := range m.keys {
		terms = append(terms, &logical.Compare{Op: key.Op, Left: m.left.tupleColumns[i], Right: m.right.tupleColumns[i]})
	}
	return append(terms, m.residual...)
}

// rowClass is a set of rows of one side of a join.
type rowClass int

const (
	unmatchedRows rowClass = iota
	multipliedRows
)

// selectTuples returns the tuples of the rows of s in class.
func (w *analysis) selectTuples(m *joinStats, s *joinSide, class rowClass) *recorder {
	if s.tuplesByClass[class] == nil {
		s.tuplesByClass[class] = s.tuples.filterRows(func(tuple value.Row) bool {
			matchCount := m.countRowMatches(s, tuple)
			return class == unmatchedRows && matchCount == 0 || class == multipliedRows && matchCount > 1
		})
		w.recorders = append(w.recorders, s.tuplesByClass[class])
	}
	return s.tuplesByClass[class]
}

// findRowsMatching returns the rows of s in class that match a row of the other side under terms, which read the tupleColumns.
// The result is empty if the terms fail on some pair.
func (w *analysis) findRowsMatching(m *joinStats, s *joinSide, class rowClass, terms []logical.Expr) evidence {
	other, selected := m.getOtherSide(s), w.selectTuples(m, s, class).newScan(s.tupleColumns)
	// Filtering the candidates first keeps a join without keys cheap.
	own, rest := logical.Partition(terms, func(term logical.Expr) bool {
		return logical.ColumnSet(other.tupleColumns).ContainsAll(logical.CollectColumnRefs(term))
	})
	candidates := logical.NewFilter(other.tuples.newScan(other.tupleColumns), logical.Position{}, own...)
	found := newEvidence(s.tuples.exprs)
	if !w.forEachRow(&logical.Join{Kind: logical.Semi, Left: selected, Right: candidates, Cond: logical.And(rest...)}, found.addRow) {
		return evidence{}
	}
	return dropRepeatedColumns(found)
}

// dropRepeatedColumns returns e without the columns that have the name of an earlier one.
func dropRepeatedColumns(e evidence) evidence {
	for i := len(e.columns) - 1; i > 0; i-- {
		if slices.ContainsFunc(e.columns[:i], func(f value.Field) bool { return f.Name == e.columns[i].Name }) {
			e.columns = slices.Delete(e.columns, i, i+1)
			for j, row := range e.rows {
				e.rows[j] = slices.Delete(row, i, i+1)
			}
		}
	}
	return e
}
