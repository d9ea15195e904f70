package rdd

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/internal/shortcut"
)

// codec encodes items as bytes, which the garbage collector does not scan and which can spill to disk.
type codec[T any] struct {
	encode func(item T, dst []byte) []byte
	// decode returns a function that passes each item encoded in src to yield.
	decode func(yield func(T) bool) func(src string) bool
}

var rowCodec = &codec[value.Row]{value.Row.AppendEncoded, func(yield func(value.Row) bool) func(string) bool {
	var slab value.Slab
	return func(src string) bool {
		for src != "" {
			row, rest, err := value.DecodeRow(src, &slab)
			abort.ThrowIfError(err)
			if !yield(row) {
				return false
			}
			src = rest
		}
		return true
	}
}}

var stringCodec = &codec[string]{
	func(s string, dst []byte) []byte { return value.Row{value.NewText(s)}.AppendEncoded(dst) },
	func(yield func(string) bool) func(string) bool {
		return rowCodec.decode(func(row value.Row) bool { return yield(row[0].Text()) })
	},
}

// getCodec returns the codec of T, or nil if T has none.
func getCodec[T any]() *codec[T] {
	c, ok := any(rowCodec).(*codec[T])
	if !ok {
		c, _ = any(stringCodec).(*codec[T])
	}
	return c
}

func (c *codec[T]) newDecoder(yield func(T) bool) func(string) bool {
	if c == nil {
		return nil
	}
	return c.decode(yield)
}

// buffer holds the items of one partition: a prefix in items, and the remainder encoded in log.
type buffer[T any] struct {
	items []T
	log   memory.Log
}

func (b *buffer[T]) forEach(yield func(T) bool) bool {
	if more := yieldAll(b.items, yield); !more || b.log.Blocks == nil {
		return more
	}
	decode := getCodec[T]().decode(yield)
	return !slices.ContainsFunc(b.log.Blocks, func(block memory.Block) bool { return !decode(abort.Must(block.Read(0, block.Len()))) })
}

// materialized is a list of materialized partitions.
type materialized[T any] []buffer[T]

// materialize computes and stores the partitions p. With more than one partition it encodes every item, because a few unencoded
// rows can retain the whole slab that they were allocated from.
func materialize[T any](c *Context, p partitions[T]) materialized[T] {
	h, codec, store := make(materialized[T], p.count), getCodec[T](), c.newStore()
	c.runParallel(p.count, func(i int) {
		b := &h[i]
		b.log = memory.Log{Store: store, BlockBytes: c.Shortcuts.BlockBytes}
		p.forEach(i, func(item T) bool {
			if codec == nil || p.count == 1 && len(b.items) < c.Shortcuts.SmallItems {
				b.items = append(b.items, item)
				abort.ThrowIfError(memory.CheckGrowth("a non-spillable dataset", len(b.items)))
				return true
			}
			b.log.Tail = codec.encode(item, b.log.Tail)
			return b.log.EndRecord() == nil
		})
		abort.ThrowIfError(b.log.Finish())
		c.Shortcuts.RecordIf(b.log.Records > 0, shortcut.RowEncoding)
	})
	c.Shortcuts.RecordIf(store.HasSpilled(), shortcut.Spilling)
	return h
}

func (h materialized[T]) countItems() (n int) {
	for i := range h {
		n += len(h[i].items) + h[i].log.Records
	}
	return n
}

// estimateHeapBytes estimates the additional heap size of the items once decoded.
func (h materialized[T]) estimateHeapBytes() (n int64) {
	for i := range h {
		n += int64(3*h[i].log.Bytes + 24*h[i].log.Records)
	}
	return n
}

// fitsMemoryFraction reports whether the decoded items need less than the memory limit divided by divisor.
func (h materialized[T]) fitsMemoryFraction(divisor int64) bool {
	n := h.estimateHeapBytes()
	return n < memory.MinLimit/divisor || n < memory.Limit()/divisor
}

// yieldItems yields the items of all partitions in order.
func (h materialized[T]) yieldItems(yield func(T) bool) {
	for i := range h {
		if !h[i].forEach(yield) {
			return
		}
	}
}

// coalescePartitions returns the partitions, as a single one if they have at most SmallItems items.
func (h materialized[T]) coalescePartitions(c *Context) partitions[T] {
	if len(h) > 1 && h.countItems() <= c.Shortcuts.SmallItems {
		c.Shortcuts.Record(shortcut.PartitionCoalescing)
		return newSinglePartition(h.yieldItems)
	}
	return partitions[T]{len(h), func(i int, yield func(T) bool) { h[i].forEach(yield) }}
}

// splitPartitions returns the partitions, split into pieces of at most BlocksPerPartition blocks.
func (h materialized[T]) splitPartitions(c *Context) partitions[T] {
	var pieces materialized[T]
	for _, b := range h {
		pieces = append(pieces, buffer[T]{items: b.items})
		for chunk := range slices.Chunk(b.log.Blocks, c.Shortcuts.BlocksPerPartition) {
			pieces = append(pieces, buffer[T]{log: memory.Log{Blocks: chunk}})
		}
	}
	c.Shortcuts.RecordIf(len(pieces) > len(h), shortcut.PartitionSplitting)
	return partitions[T]{len(pieces), func(i int, yield func(T) bool) { pieces[i].forEach(yield) }}
}

func (h materialized[T]) decodeItems() []T {
	if len(h) == 1 && h[0].log.Blocks == nil {
		return h[0].items
	}
	if !h.fitsMemoryFraction(3) {
		abort.Throw(&memory.ExceededError{Consumer: memory.Result, Limit: memory.Limit()})
	}
	return slices.AppendSeq(make([]T, 0, h.countItems()), h.yieldItems)
}

func collectItems[T any](c *Context, p partitions[T]) []T { return materialize(c, p).decodeItems() }
