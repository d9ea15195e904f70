package value

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/planlab/planlab/internal/abort"
)

// RankFunc returns the dense rank of each value of type t in an engine's order.
type RankFunc func(t Type, values []Value) ([]int, error)

// RankTable caches an engine's equality and order for the values of ranked types and collations. Values never
// hold ranks, so none is spilled or checkpointed. It is safe for concurrent use.
//
// Comparing a value that has no rank is a miss. Between Defer and Resolve a miss is recorded and gets a provisional
// answer. At other times it calls the RankFunc at once, and aborts if that fails.
type RankTable struct {
	rankValues RankFunc
	mutex      sync.RWMutex
	isDeferred bool
	// The nil key is text under the default collation.
	ranks  map[*CustomType]map[string]rankEntry
	misses map[*CustomType]map[string]bool
}

type rankEntry struct {
	rank int
	// representative is the first ranked text that equals this one. Unlike rank, it never changes.
	representative string
}

// NewRankTable returns an empty table that rankValues fills.
func NewRankTable(rankValues RankFunc) *RankTable {
	return &RankTable{rankValues: rankValues, ranks: map[*CustomType]map[string]rankEntry{}, misses: map[*CustomType]map[string]bool{}}
}

// Defer makes misses provisional until Resolve is called.
func (r *RankTable) Defer() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.isDeferred = true
}

// HasMisses reports whether a provisional answer was given since Defer.
func (r *RankTable) HasMisses() bool {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return len(r.misses) > 0
}

// Resolve ends Defer and ranks the missed values, with one call for each type. If hadMisses is true, everything
// that was computed since Defer must be discarded.
func (r *RankTable) Resolve() (hadMisses bool, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.isDeferred, hadMisses = false, len(r.misses) > 0
	return hadMisses, r.rankMisses()
}

// RankedTypes returns the sorted names of the types and collations whose values the engine has ranked.
func (r *RankTable) RankedTypes() []string {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	var names []string
	for t := range r.ranks {
		names = append(names, getRankedType(t).String())
	}
	slices.Sort(names)
	return names
}

func getRankedType(t *CustomType) Type {
	if t == nil {
		return TextType
	}
	return t.toType()
}

func (r *RankTable) rankMisses() error {
	defer clear(r.misses)
	for t, missed := range r.misses {
		if err := r.rankTexts(t, slices.Sorted(maps.Keys(missed))); err != nil {
			return err
		}
	}
	return nil
}

// rankTexts ranks the texts in missed together with those of t that already have a rank.
func (r *RankTable) rankTexts(t *CustomType, missed []string) error {
	known, valueType := r.ranks[t], getRankedType(t)
	texts := append(slices.Collect(maps.Keys(known)), missed...)
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = valueType.NewValue(text)
	}
	ranks, err := r.rankValues(valueType, values)
	if err != nil {
		return fmt.Errorf("ranking values of type %s: %w", valueType, err)
	}
	if len(ranks) != len(texts) {
		return fmt.Errorf("ranking values of type %s: got %d ranks for %d values", valueType, len(ranks), len(texts))
	}
	entries, representatives := make(map[string]rankEntry, len(texts)), make(map[int]string, len(texts))
	for i, text := range texts {
		if entry, ok := known[text]; ok {
			representatives[ranks[i]] = entry.representative
		} else if _, ok := representatives[ranks[i]]; !ok {
			representatives[ranks[i]] = text
		}
		entries[text] = rankEntry{ranks[i], representatives[ranks[i]]}
	}
	r.ranks[t] = entries
	return nil
}

// lookupPair returns the entries of a and b from one ranking. ok is false after a deferred miss.
func (r *RankTable) lookupPair(t *CustomType, a, b string) (x, y rankEntry, ok bool) {
	r.mutex.RLock()
	x, hasA := r.ranks[t][a]
	y, hasB := r.ranks[t][b]
	isRecorded := r.isDeferred && (hasA || r.misses[t][a]) && (hasB || r.misses[t][b])
	r.mutex.RUnlock()
	if hasA && hasB || isRecorded {
		return x, y, hasA && hasB
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recordMiss(t, a)
	r.recordMiss(t, b)
	if r.isDeferred {
		return x, y, false
	}
	if err := r.rankMisses(); err != nil {
		abort.Throw(err)
	}
	return r.ranks[t][a], r.ranks[t][b], true
}

func (r *RankTable) recordMiss(t *CustomType, text string) {
	if _, ok := r.ranks[t][text]; ok {
		return
	}
	if r.misses[t] == nil {
		r.misses[t] = map[string]bool{}
	}
	r.misses[t][strings.Clone(text)] = true
}

func (r *RankTable) compareTexts(t *CustomType, a, b string) int {
	if a == b {
		return 0
	}
	if x, y, ok := r.lookupPair(t, a, b); ok {
		return cmp.Compare(x.rank, y.rank)
	}
	return strings.Compare(a, b)
}

func (r *RankTable) getRepresentative(t *CustomType, text string) string {
	if entry, _, ok := r.lookupPair(t, text, text); ok {
		return entry.representative
	}
	return text
}
