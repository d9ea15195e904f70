package logical

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// Round is one evaluation of a plan that may have delegated calls. It is safe for concurrent use.
//
// A call whose result is not memoized is a miss. A new Round is synchronous: it calls the engine for each miss. After
// DeferMisses, a miss returns a provisional NULL instead. If ResolveMisses then reports misses, the caller discards
// the rows and errors of the evaluation, and evaluates the plan again in the Next round. The same holds for ranks.
type Round struct {
	*Delegation
	// ReplaysVolatile makes a modelled volatile function return the same sequence of values in each round.
	ReplaysVolatile bool

	ctx     context.Context
	dialect *dialect.Dialect
	// volatileResults is shared by the rounds of one run only.
	volatileResults *memoSet
	defersMisses    bool
	prefetch        func()
	hasMisses       atomic.Bool
	// failure is the first error of enforceMemoryLimit.
	failure atomic.Pointer[error]
	// usedMemos is the set of *callMemo that the round reads.
	usedMemos sync.Map

	occurrenceMutex sync.Mutex
	occurrences     map[occurrenceKey]uint64
}

type occurrenceKey struct {
	memo *callMemo
	args xxh3.Uint128
}

// NewRound returns the first round of a run in dialect d. It returns nil if g is nil.
func (g *Delegation) NewRound(ctx context.Context, d *dialect.Dialect) *Round {
	if g == nil {
		return nil
	}
	return &Round{Delegation: g, ctx: ctx, dialect: d, volatileResults: &memoSet{}}
}

// NewAnalysisRound is NewRound under the context that g was created with.
func (g *Delegation) NewAnalysisRound(d *dialect.Dialect) *Round {
	if g == nil {
		return nil
	}
	return g.NewRound(g.ctx, d)
}

// Next returns a synchronous round of the same run.
func (r *Round) Next() *Round {
	return &Round{Delegation: r.Delegation, ctx: r.ctx, dialect: r.dialect, volatileResults: r.volatileResults}
}

// DeferMisses makes each later miss return a provisional NULL. No call may be in progress.
func (r *Round) DeferMisses() {
	r.defersMisses = true
	if ranks := r.dialect.Collation.Ranks(); ranks != nil {
		ranks.Defer()
	}
}

// SetPrefetch makes a synchronous round call prefetch once, on its next miss. No call may be in progress.
func (r *Round) SetPrefetch(prefetch func()) { r.prefetch = sync.OnceFunc(prefetch) }

// HasDeferredCalls reports whether a delegated call has returned a provisional NULL. r may be nil.
func (r *Round) HasDeferredCalls() bool { return r != nil && r.hasMisses.Load() }

// DependsOnEngine reports whether the evaluation has a delegated call or a provisional rank. r may be nil.
func (r *Round) DependsOnEngine() bool {
	if r == nil {
		return false
	}
	for range r.usedMemos.Range {
		return true
	}
	ranks := r.dialect.Collation.Ranks()
	return ranks != nil && ranks.HasMisses()
}

// ResolveMisses ends the round, and has the engine evaluate its misses in one batch for each function and ranked type.
func (r *Round) ResolveMisses() (hadMisses bool, err error) {
	if ranks := r.dialect.Collation.Ranks(); ranks != nil {
		hadMisses, err = ranks.Resolve()
	}
	if failure := r.failure.Load(); failure != nil {
		return hadMisses, *failure
	}
	if err != nil || !r.hasMisses.Load() {
		return hadMisses, err
	}
	for memo := range r.usedMemos.Range {
		if err := r.resolveMemo(memo.(*callMemo)); err != nil {
			return true, err
		}
	}
	return true, nil
}

func (r *Round) resolveMemo(memo *callMemo) error {
	r.engineMutex.Lock()
	defer r.engineMutex.Unlock()
	// A result may be much larger than its arguments, so the size of the first batch's results bounds that of the next batch.
	const firstBatchCalls = 1000
	entries, name, callCount := memo.takePending(), memo.traits.Template.Name, firstBatchCalls
	for len(entries) > 0 {
		batch := entries[:min(len(entries), callCount)]
		resultBytes, err := r.resolveEntries(memo, batch)
		if err != nil {
			memo.restorePending(entries)
			return fmt.Errorf("evaluating %s on the engine: %w", name, err)
		}
		r.recordName(name)
		r.batchCount++
		entries, callCount = entries[len(batch):], int(max(memory.Limit()/16*int64(len(batch))/resultBytes, 1))
	}
	return nil
}

// resolveEntries has the engine evaluate entries, and returns the approximate size of the results.
func (r *Round) resolveEntries(memo *callMemo, entries []*memoEntry) (resultBytes int64, err error) {
	results, err := r.evaluateEntries(memo, entries)
	if err != nil {
		return 0, err
	}
	if len(results) != len(entries) {
		return 0, fmt.Errorf("got %d results for %d calls", len(results), len(entries))
	}
	for _, result := range results {
		resultBytes += estimateValueBytes(result.Value)
	}
	if memory.ShouldSpill() {
		if err := memo.spillResults(entries, results); err != nil {
			for _, entry := range entries {
				entry.spilled = nil
			}
			return 0, err
		}
	}
	for i, entry := range entries {
		if errors.Is(results[i].Err, ErrNotEvaluated) && i > 0 {
			entry.isSkipped.Store(true)
			continue
		}
		entry.result, entry.args, entry.group = results[i], nil, nil
		entry.isResolved.Store(true)
	}
	return resultBytes, nil
}

func (r *Round) evaluateEntries(memo *callMemo, entries []*memoEntry) ([]CallResult, error) {
	if memo.isAggregate {
		groups := make([][]value.Row, len(entries))
		for i, entry := range entries {
			groups[i] = entry.group
		}
		return r.Engine.EvaluateAggregates(r.ctx, r.dialect, memo.traits.Template, memo.resultType, groups)
	}
	args := make([]value.Row, len(entries))
	for i, entry := range entries {
		args[i] = entry.args
	}
	return r.Engine.EvaluateCalls(r.ctx, r.dialect, memo.traits.Template, memo.resultType, args)
}

// MemoizedCall evaluates one function in one Round.
type MemoizedCall struct {
	round *Round
	memo  *callMemo
}

// OpenCall returns the evaluator of the delegated function f. If f returns a set, resultType is an array.
func (r *Round) OpenCall(f Function, resultType value.Type, isAggregate bool) MemoizedCall {
	set := &r.results
	if f.Traits().Volatile {
		set = r.volatileResults
	}
	if f.Traits().ReturnsSet {
		resultType = resultType.ItemType(0)
	}
	memo := set.getMemo(memoKey{dialect: r.dialect, function: f}, resultType, isAggregate)
	r.usedMemos.Store(memo, nil)
	return MemoizedCall{r, memo}
}

// OpenReplay returns the MemoizedCall on which to Replay the modelled volatile call.
func (r *Round) OpenReplay(call *Call) MemoizedCall {
	return MemoizedCall{r, r.volatileResults.getMemo(memoKey{function: call.Fn, site: call}, call.DataType, false)}
}

// Evaluate returns the result of a delegated scalar call. It does not retain args.
func (c MemoizedCall) Evaluate(args value.Row) CallResult {
	return c.getResult(hashRow(args), func(entry *memoEntry) { entry.args = append(make(value.Row, 0, len(args)), args...) })
}

// Aggregate returns the result of a delegated aggregate call. The caller must not modify group afterwards.
func (c MemoizedCall) Aggregate(group []value.Row) CallResult {
	hash := xxh3.New()
	var encoded []byte
	for _, args := range group {
		encoded = args.AppendEncoded(encoded[:0])
		_, _ = hash.Write(encoded) // a hash accepts any write
	}
	return c.getResult(hash.Sum128(), func(entry *memoEntry) { entry.group = group })
}

// Replay returns the value that the same occurrence of a modelled volatile call had in an earlier round, or else fresh.
func (c MemoizedCall) Replay(args value.Row, fresh value.Value) CallResult {
	return c.getResult(hashRow(args), func(entry *memoEntry) {
		entry.result.Value = fresh
		entry.isResolved.Store(true)
	})
}

// encodingBuffers holds *[]byte, because a buffer that is passed to AppendEncoded escapes to the heap.
var encodingBuffers = sync.Pool{New: func() any { return new([]byte) }}

func hashRow(row value.Row) xxh3.Uint128 {
	buffer := encodingBuffers.Get().(*[]byte)
	*buffer = row.AppendEncoded((*buffer)[:0])
	hash := xxh3.Hash128(*buffer)
	encodingBuffers.Put(buffer)
	return hash
}

// countOccurrence returns how often the round has made the volatile call with key, including this time.
func (c MemoizedCall) countOccurrence(key xxh3.Uint128) uint64 {
	r, counterKey := c.round, occurrenceKey{c.memo, key}
	r.occurrenceMutex.Lock()
	defer r.occurrenceMutex.Unlock()
	if r.occurrences == nil {
		r.occurrences = map[occurrenceKey]uint64{}
	}
	r.occurrences[counterKey]++
	return r.occurrences[counterKey]
}

// getResult returns the result for the arguments whose hash is key. On their first use, initialize stores them.
func (c MemoizedCall) getResult(key xxh3.Uint128, initialize func(*memoEntry)) CallResult {
	if c.memo.traits.Volatile { // each occurrence has a result of its own
		key.Hi += c.countOccurrence(key) * 0x9e3779b97f4a7c15 // an odd multiplier spreads the keys over the slots
	}
	slot := c.memo.getSlot(key, initialize)
	if slot.entry == nil {
		return CallResult{Value: slot.value}
	}
	r, entry := c.round, slot.entry
	if c.memo.addedBytes.Load() >= memoCheckBytes {
		if err := r.enforceMemoryLimit(c.memo); err != nil {
			return CallResult{Err: err}
		}
	}
	for !entry.isResolved.Load() {
		if entry.isSkipped.Load() && entry.isSkipped.Swap(false) {
			c.memo.restorePending([]*memoEntry{entry})
		}
		if r.defersMisses {
			if !r.hasMisses.Load() {
				r.hasMisses.Store(true)
			}
			return CallResult{}
		}
		if r.prefetch != nil {
			r.prefetch()
		}
		if err := r.resolveMemo(c.memo); err != nil {
			return CallResult{Err: err}
		}
	}
	if entry.spilled != nil {
		return entry.spilled.readResult()
	}
	return entry.result
}
