package why

import (
	"math"
	"slices"
	"sync"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// joinStats holds the statistics of two inputs that are matched by a condition: in a join, an IN or an EXISTS.
//
// The keys are the equalities between the inputs. Each side records, for each row, a tuple of its keys and the columns that the
// other terms read. Whether two rows match depends only on their tuples.
type joinStats struct {
	operator    logical.Plan
	kind        logical.JoinKind
	left, right *joinSide
	collation   *value.Collation
	keys        []joinKey
	// residual holds the terms that are not keys.
	residual []logical.Expr
	// hasRowCounts is true if the sides' unmatchedRowCount and multipliedRowCount are known.
	hasRowCounts bool
	// keyCounts maps the hash of each key of the smaller side to its row count on each side.
	keyCounts [bucketCount]map[uint64][2]int32
	// manyToManyKeyCount is the number of keys that repeat on both sides.
	manyToManyKeyCount int64
}

// joinKey is an equality whose Left operand reads the left input. term is the conjunct that implies it.
type joinKey struct {
	*logical.Compare
	term logical.Expr
}

// joinSide is one input of a joinStats.
type joinSide struct {
	plan logical.Plan
	// index is 0 for the left side and 1 for the right.
	index  int
	keys   []logical.Expr
	tuples *recorder
	// tupleColumns represent the values of a tuple in a scan of tuples.
	tupleColumns []*logical.Column
	// matches is nil if the keys are the whole condition.
	matches *matchCounter
	// isUncounted is true if the row counts consider only the keys, although the condition has other terms.
	isUncounted bool
	// tuplesByClass caches selectTuples.
	tuplesByClass [2]*recorder
	nullKeys      *probe
	keyStats
	// Row counts under the whole condition: in total, with no match, and with several matches.
	rowCount, unmatchedRowCount, multipliedRowCount int64
}

// keyStats describes one side of a join by its keys alone.
type keyStats struct {
	// Row counts: with a NULL key; with a key that the other side has; and with a key that it has several times.
	nullKeyRowCount, sharedKeyRowCount, repeatedKeyRowCount int64
	// sharedKeyCount is the number of keys that both sides have, and duplicateKeyCount of those that repeat on this side.
	sharedKeyCount, duplicateKeyCount int64
}

// countMissingKeyRows returns the number of rows with a non-NULL key that the other side lacks.
func (s *joinSide) countMissingKeyRows() int64 {
	return s.rowCount - s.nullKeyRowCount - s.sharedKeyRowCount
}

func (m *joinStats) listSides() []*joinSide { return []*joinSide{m.left, m.right} }

func (m *joinStats) getOtherSide(s *joinSide) *joinSide {
	return [...]*joinSide{m.right, m.left}[s.index]
}

// dropsUnmatchedRows reports whether the operator drops the rows of s that have no match.
func (m *joinStats) dropsUnmatchedRows(s *joinSide) bool {
	if s == m.left {
		return !m.kind.PreservesLeft() && m.kind != logical.Right
	}
	return m.kind == logical.Inner
}

// preservesRows reports whether the operator outputs the rows of s that have no match.
func (m *joinStats) preservesRows(s *joinSide) bool {
	return s == m.left && m.kind.PreservesLeft() || s == m.right && m.kind.PreservesRight()
}

func (w *analysis) observeJoin(j *logical.Join) {
	if j.Lateral {
		w.observeLateralGenerator(j)
		return
	}
	isScalarJoin := logical.IsTrue(j.Cond) && (props.HasAtMostOneRow(j.Left) || props.HasAtMostOneRow(j.Right))
	if isScalarJoin || logical.IsVolatile(j.Cond) || len(logical.OuterColumns(j)) > 0 {
		return
	}
	m := &joinStats{operator: j, kind: j.Kind}
	m.addTerms(j.Cond, j.Left, j.Right)
	w.observeSides(m, j.Left, j.Right)
	if len(m.residual) > 0 {
		w.observeMatches(m, j)
	}
	for _, term := range m.residual {
		for _, s := range m.listSides() {
			if logical.ColumnSet(s.tupleColumns).ContainsAll(logical.CollectColumnRefs(term)) {
				w.observeTextMismatches(j, s.plan, term)
			}
		}
	}
	w.joinsByOperator[j] = m
}

// addTerms adds the conjuncts of cond to the keys or the residual terms.
func (m *joinStats) addTerms(cond logical.Expr, left, right logical.Plan) {
	for _, term := range logical.Conjuncts(cond) {
		equalities := naive.FindImpliedEqualities(term, left.Columns(), right.Columns())
		for _, equality := range equalities {
			m.keys = append(m.keys, joinKey{equality, term})
		}
		if _, isComparison := term.(*logical.Compare); !isComparison || len(equalities) == 0 {
			m.residual = append(m.residual, term)
		}
	}
}

// observeSubquery observes term as a semi or anti join, if it is an IN or an EXISTS correlated by equalities.
func (w *analysis) observeSubquery(f *logical.Filter, term logical.Expr) {
	m, tested := &joinStats{operator: f, kind: logical.Semi}, term
	if not, ok := term.(*logical.Not); ok {
		m.kind, tested = logical.Anti, not.Arg
	}
	sub, ok := tested.(*logical.Subquery)
	if !ok || sub.Kind == logical.Scalar || sub.Op != logical.Eq {
		return
	}
	right := sub.Plan
	for i, operand := range sub.Operands {
		m.keys = append(m.keys, joinKey{&logical.Compare{Left: operand, Right: right.Columns()[i]}, term})
	}
	if where := matchExistsFilter(sub); where != nil {
		right = where.Input
		for _, equality := range naive.FindImpliedEqualities(where.Cond, f.Columns(), right.Columns()) {
			m.keys = append(m.keys, joinKey{equality, term})
		}
	}
	if len(m.keys) > 0 && len(logical.OuterColumns(right)) == 0 {
		w.observeSides(m, f.Input, right)
	}
}

func (w *analysis) observeSides(m *joinStats, left, right logical.Plan) {
	m.collation = w.query.Dialect.Collation
	m.left, m.right = w.newJoinSide(m, left, 0), w.newJoinSide(m, right, 1)
	w.joins = append(w.joins, m)
	casts := slices.Concat(w.observeCasts(m, m.left), w.observeCasts(m, m.right))
	w.reporters = append(w.reporters, func() {
		if !w.isComplete(right) {
			return
		}
		// A lossy cast or a text mismatch explains unmatched and multiplied rows, so those are not reported too.
		diagnosisCount := len(w.diagnoses)
		for _, reportCast := range casts {
			reportCast()
		}
		if len(w.diagnoses) == diagnosisCount {
			w.reportFanOut(m)
			diagnosisCount = len(w.diagnoses)
		}
		w.reportKeyMismatches(m)
		w.reportNearMisses(m)
		if len(w.diagnoses) == diagnosisCount {
			w.reportMissingKeys(m, m.left)
			w.reportMissingKeys(m, m.right)
		}
		w.reportNullKeys(m)
	})
}

func (w *analysis) newJoinSide(m *joinStats, p logical.Plan, index int) *joinSide {
	s := &joinSide{plan: p, index: index}
	var nullTests []logical.Expr
	for _, key := range m.keys {
		operand := [...]logical.Expr{key.Left, key.Right}[index]
		s.keys, s.tupleColumns = append(s.keys, operand), append(s.tupleColumns, &logical.Column{DataType: operand.Type()})
		if key.Op == logical.Eq {
			nullTests = append(nullTests, &logical.IsNull{Arg: operand})
		}
	}
	residualColumns := logical.CollectColumnRefs(m.residual...).Intersect(p.Columns())
	exprs := slices.Concat(s.keys, logical.ColumnExprs(residualColumns))
	s.tupleColumns = append(s.tupleColumns, residualColumns...)
	if len(exprs) == 0 { // a recorder needs at least one value
		exprs, s.tupleColumns = []logical.Expr{logical.True}, []*logical.Column{{DataType: value.BoolType}}
	}
	s.tuples = w.addRecorder(p, exprs)
	if len(m.keys) > 0 { // equal keys of both sides are then in the same bucket
		s.tuples.keyWidth = len(m.keys)
	}
	s.nullKeys = w.addProbe(p, logical.Or(nullTests...), value.Value.IsTrue, logical.CollectColumnRefs(s.keys...))
	return s
}

// hashKey returns the hash of the keys in tuple, and false if a NULL prevents them from matching.
func (m *joinStats) hashKey(tuple value.Row) (uint64, bool) {
	for i, key := range m.keys {
		if tuple[i].IsNull() && key.Op == logical.Eq {
			return 0, false
		}
	}
	return m.collation.HashRow(tuple[:len(m.keys)]), true
}

// countMatches computes the statistics of m from the recorded tuples.
func (w *analysis) countMatches(m *joinStats) {
	m.hasRowCounts = w.isComplete(m.left.plan) && w.isComplete(m.right.plan) && w.isComplete(m.operator)
	m.left.rowCount, m.right.rowCount = m.left.tuples.countRows(), m.right.tuples.countRows()
	small, large := m.left, m.right
	if large.rowCount < small.rowCount {
		small, large = large, small
	}
	var mutex sync.Mutex
	large.tuples.forEachBucket(func(bucket int) {
		counts := make(map[uint64][2]int32, min(small.tuples.countBucketRows(bucket), maxPresizedKeys))
		var nullCounts [2]int64
		for _, s := range []*joinSide{small, large} {
			nullCounts[s.index] = m.countBucket(s, bucket, counts, s == small)
		}
		mutex.Lock()
		defer mutex.Unlock()
		m.keyCounts[bucket] = counts
		m.left.nullKeyRowCount += nullCounts[0]
		m.right.nullKeyRowCount += nullCounts[1]
		for _, n := range counts {
			m.left.addKeyCounts(n[0], n[1])
			m.right.addKeyCounts(n[1], n[0])
			if min(n[0], n[1]) > 1 {
				m.manyToManyKeyCount++
			}
		}
	})
	for _, s := range m.listSides() {
		if len(m.keys) == 0 && m.getOtherSide(s).rowCount > 0 { // all rows share the empty key
			s.addKeyCounts(int32(min(s.rowCount, math.MaxInt32)), int32(min(m.getOtherSide(s).rowCount, math.MaxInt32)))
		}
		s.unmatchedRowCount, s.multipliedRowCount = s.rowCount-s.sharedKeyRowCount, s.repeatedKeyRowCount
		if s.matches != nil {
			s.unmatchedRowCount, s.multipliedRowCount = s.matches.getRowCounts(s.rowCount)
		}
	}
}

// maxPresizedKeys bounds the initial capacity of a bucket's key counts, since a side may have few distinct keys.
const maxPresizedKeys = 1 << 12

// countBucket adds the keys in one bucket of s to counts, and its tuples to s.matches. It returns the number of rows with a NULL
// key. A key that counts lacks is added only if addsKeys is true.
func (m *joinStats) countBucket(s *joinSide, bucket int, counts map[uint64][2]int32, addsKeys bool) (nullCount int64) {
	addTuple := s.matches.openBucket(bucket)
	s.tuples.readBucket(bucket, func(tuple value.Row) bool {
		hash, usable := m.hashKey(tuple)
		if !usable {
			nullCount++
		} else if n, known := counts[hash]; len(m.keys) > 0 && (known || addsKeys) {
			n[s.index]++
			counts[hash] = n
		}
		if addTuple != nil {
			addTuple(tuple)
		}
		return true
	})
	return nullCount
}

// addKeyCounts updates s with the row counts of one key on its own side and on the other.
func (s *keyStats) addKeyCounts(own, other int32) {
	if own > 0 && other > 0 {
		s.sharedKeyCount, s.sharedKeyRowCount = s.sharedKeyCount+1, s.sharedKeyRowCount+int64(own)
		s.duplicateKeyCount += int64(min(own-1, 1))
		s.repeatedKeyRowCount += int64(own) * int64(min(other-1, 1))
	}
}

// countKeyMatches returns the number of rows of the other side that have the keys of tuple, a tuple of s. usable is false if a
// key is NULL.
func (m *joinStats) countKeyMatches(s *joinSide, tuple value.Row) (n int64, usable bool) {
	hash, usable := m.hashKey(tuple)
	switch {
	case !usable:
		return 0, false
	case len(m.keys) == 0:
		return m.getOtherSide(s).rowCount, true
	}
	return int64(m.keyCounts[hash%bucketCount][hash][1-s.index]), true
}

// countRowMatches returns the number of rows of the other side that match tuple, a tuple of s, under the whole condition.
func (m *joinStats) countRowMatches(s *joinSide, tuple value.Row) int64 {
	if s.matches != nil {
		return s.matches.getMatchCount(tuple)
	}
	n, _ := m.countKeyMatches(s, tuple)
	return n
}
