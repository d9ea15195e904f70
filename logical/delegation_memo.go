package logical

import (
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// memoSet maps a memoKey to its *callMemo.
type memoSet struct{ memos sync.Map }

type memoKey struct {
	dialect  *dialect.Dialect
	function Function
	// site distinguishes the calls of a modelled volatile function.
	site *Call
}

func (s *memoSet) getMemo(key memoKey, resultType value.Type, isAggregate bool) *callMemo {
	memo, ok := s.memos.Load(key)
	if !ok {
		memo, _ = s.memos.LoadOrStore(key, &callMemo{traits: key.function.Traits(), resultType: resultType, isAggregate: isAggregate})
	}
	return memo.(*callMemo)
}

// callMemo maps a 128-bit hash of the arguments of one function to its results. It is sharded to reduce lock contention.
type callMemo struct {
	traits      *Traits
	resultType  value.Type
	isAggregate bool
	shards      [16]memoShard
	// addedBytes estimates the size of the entries that were created since the last check of the memory limit.
	addedBytes atomic.Int64
	store      memory.Store
}

// memoShard is a hash table with linear probing. Each row of a query reads one slot, at the cost of one cache miss
// where a Go map has two or three.
type memoShard struct {
	mutex sync.Mutex
	// slots has a length that is a power of two, and is at most half full.
	slots     []memoSlot
	usedCount int
	// pending holds the entries that the engine has not evaluated.
	pending []*memoEntry
}

// memoSlot holds either an entry or, once that has succeeded, its value. The key of an unused slot is zero.
type memoSlot struct {
	key   xxh3.Uint128
	value value.Value
	entry *memoEntry
}

type memoEntry struct {
	// result may be read once isResolved is true.
	result     CallResult
	isResolved atomic.Bool
	// spilled, if not nil, replaces result.Value.
	spilled *spilledValue
	// isSkipped is true if the entry is neither resolved nor pending, because of ErrNotEvaluated.
	isSkipped atomic.Bool
	// args holds the arguments of a pending scalar call, and group those of a pending aggregate call.
	args  value.Row
	group []value.Row
}

// findSlot returns the slot that holds key, or else the unused slot in which it belongs.
func (s *memoShard) findSlot(key xxh3.Uint128) *memoSlot {
	for index := key.Hi; ; index++ {
		if slot := &s.slots[index&uint64(len(s.slots)-1)]; slot.key == key || slot.key == (xxh3.Uint128{}) {
			return slot
		}
	}
}

func (s *memoShard) growSlots() {
	previous := s.slots
	s.slots = make([]memoSlot, max(2*len(previous), 2))
	for _, slot := range previous {
		if slot.key != (xxh3.Uint128{}) {
			*s.findSlot(slot.key) = slot
		}
	}
}

// getSlot returns the slot for key. It creates a missing one as pending, and has initialize store its arguments.
func (m *callMemo) getSlot(key xxh3.Uint128, initialize func(*memoEntry)) memoSlot {
	key.Hi |= 1 << 63
	shard := &m.shards[key.Lo%uint64(len(m.shards))]
	shard.mutex.Lock()
	defer shard.mutex.Unlock()
	if 2*shard.usedCount >= len(shard.slots) {
		shard.growSlots()
	}
	slot := shard.findSlot(key)
	switch entry := slot.entry; {
	case slot.key != key:
		slot.key, slot.entry = key, &memoEntry{}
		shard.usedCount++
		initialize(slot.entry)
		m.addedBytes.Add(slot.entry.estimateBytes())
		if !slot.entry.isResolved.Load() {
			shard.pending = append(shard.pending, slot.entry)
		}
	case entry != nil && entry.isResolved.Load() && entry.result.Err == nil && entry.spilled == nil:
		slot.value, slot.entry = entry.result.Value, nil
	}
	return *slot
}

// takePending removes and returns the pending entries.
func (m *callMemo) takePending() (entries []*memoEntry) {
	for i := range m.shards {
		shard := &m.shards[i]
		shard.mutex.Lock()
		entries, shard.pending = append(entries, shard.pending...), nil
		shard.mutex.Unlock()
	}
	return entries
}

// restorePending makes entries pending again.
func (m *callMemo) restorePending(entries []*memoEntry) {
	shard := &m.shards[0]
	shard.mutex.Lock()
	defer shard.mutex.Unlock()
	shard.pending = append(shard.pending, entries...)
}
