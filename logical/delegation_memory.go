package logical

import (
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical/value"
)

// This file keeps the memos within the memory limit. Once memory is short, pending calls are evaluated before their round
// ends, which releases their arguments, and large results are spilled. The hash table itself cannot spill.

const (
	// memoCheckBytes is the growth of a memo between two checks of the memory limit.
	memoCheckBytes = 1 << 20
	// memoEntryBytes is the approximate size of a memoEntry and its share of the slots.
	memoEntryBytes = 256
	// minSpilledBytes is the size from which spilling a result saves memory, given that its memoEntry must remain.
	minSpilledBytes = 128
	spillBlockBytes = 256 << 10
)

// spilledValue is the encoding of a value at the offsets [start, end) of block.
type spilledValue struct {
	block      *memory.Block
	start, end int
}

func (s *spilledValue) readResult() CallResult {
	encoded, err := s.block.Read(s.start, s.end)
	if err != nil {
		return CallResult{Err: err}
	}
	v, _, err := value.Decode(encoded)
	return CallResult{Value: v, Err: err}
}

func estimateValueBytes(values ...value.Value) (byteCount int64) {
	const headerBytes = 16
	for _, v := range values {
		byteCount += headerBytes + int64(len(v.Text())) + estimateValueBytes(v.Items()...)
	}
	return byteCount
}

func (e *memoEntry) estimateBytes() int64 {
	byteCount := memoEntryBytes + estimateValueBytes(e.args...)
	for _, args := range e.group {
		byteCount += estimateValueBytes(args...)
	}
	return byteCount
}

// spillResults moves the large values of results to m.store. entries[i] is the unresolved entry of results[i].
func (m *callMemo) spillResults(entries []*memoEntry, results []CallResult) (err error) {
	var encoded []byte
	block := &memory.Block{}
	for i, entry := range entries {
		if v := results[i].Value; results[i].Err == nil && estimateValueBytes(v) >= minSpilledBytes {
			start := len(encoded)
			encoded, results[i].Value = v.AppendEncoded(encoded), value.Value{}
			entry.spilled = &spilledValue{block, start, len(encoded)}
		}
		if len(encoded) >= spillBlockBytes || i == len(entries)-1 && encoded != nil {
			if *block, err = m.store.AddBlock(encoded); err != nil {
				return err
			}
			encoded, block = nil, &memory.Block{}
		}
	}
	return nil
}

// enforceMemoryLimit releases the arguments in memo if memory is short, and fails if the limit is still exceeded.
// The error also fails ResolveMisses, since the errors of a round with misses are discarded.
func (r *Round) enforceMemoryLimit(memo *callMemo) (err error) {
	memo.addedBytes.Store(0)
	if !memory.ShouldSpill() {
		return nil
	}
	if memo.traits.Template != nil {
		err = r.resolveMemo(memo)
	}
	if err == nil {
		err = memory.CheckLimit("the memoized calls of "+memo.traits.Name, 0)
	}
	if err != nil {
		r.failure.CompareAndSwap(nil, &err)
	}
	return err
}
