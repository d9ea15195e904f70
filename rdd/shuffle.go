package rdd

import (
	"bytes"
	"iter"
	"math"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/rdd/internal/shortcut"
)

// shuffleOutput is the result of a shuffle: one map output for each input partition.
type shuffleOutput[T any] struct {
	outputs        []mapOutput[T]
	partitionCount int
}

// mapOutput is the shuffle output of one input partition: encoded runs if T has a codec, and otherwise buckets.
type mapOutput[T any] struct {
	runs      []shuffleRun
	buckets   [][]T
	itemCount int
}

// shuffleRun is a block of encoded items ordered by bucket. Bucket i occupies bytes ends[i] to ends[i+1].
type shuffleRun struct {
	memory.Block
	ends [shortcut.MaxShufflePartitions + 1]int32
}

var bucketBuffers = sync.Pool{New: func() any { return new([shortcut.MaxShufflePartitions][]byte) }}

// shuffleItems assigns each item of in to a bucket. Each partition calls newPartitioner once for its bucket function.
func shuffleItems[T any](c *Context, in partitions[T], newPartitioner func() func(T) int) shuffleOutput[T] {
	c.Shortcuts.Record(shortcut.Shuffle)
	width, runBytes := c.Shortcuts.ShufflePartitions, c.Shortcuts.RunBytes
	out, store, codec := make([]mapOutput[T], in.count), c.newStore(), getCodec[T]()
	c.runParallel(in.count, func(i int) {
		d, getBucket := &out[i], newPartitioner()
		if codec == nil {
			d.buckets = make([][]T, width)
			for item := range in.iteratePartition(i) {
				bucket := &d.buckets[getBucket(item)]
				*bucket, d.itemCount = append(*bucket, item), d.itemCount+1
			}
			return
		}
		buffers, size := bucketBuffers.Get().(*[shortcut.MaxShufflePartitions][]byte), 0
		flushRun := func() {
			r := shuffleRun{Block: abort.Must(store.AddBlock(bytes.Join(buffers[:], nil)))}
			for b, buffer := range buffers {
				r.ends[b+1] = r.ends[b] + int32(len(buffer))
				buffers[b] = buffer[:0]
				if cap(buffer) > runBytes/16 {
					buffers[b] = nil
				}
			}
			d.runs, size = append(d.runs, r), 0
		}
		in.forEach(i, func(item T) bool {
			buffer := &buffers[getBucket(item)]
			size -= len(*buffer)
			*buffer, d.itemCount = codec.encode(item, *buffer), d.itemCount+1
			size += len(*buffer)
			if size > runBytes {
				c.Shortcuts.Record(shortcut.ShuffleRunFlush)
				flushRun()
			}
			return true
		})
		if size > 0 {
			flushRun()
		}
		bucketBuffers.Put(buffers)
	})
	c.Shortcuts.RecordIf(store.HasSpilled(), shortcut.Spilling)
	return shuffleOutput[T]{out, width}
}

// computeBucket returns the hash bucket of key. bucketCount must be a power of two.
func computeBucket(key []byte, bucketCount int) int {
	return int(xxh3.Hash(key) & uint64(bucketCount-1))
}

func newHashPartitioner[T any](c *Context, key Key[T]) func() func(T) int {
	return func() func(T) int {
		buffer := newKeyBuffer()
		return func(item T) int { return computeBucket(key(buffer, item), c.Shortcuts.ShufflePartitions) }
	}
}

func (s shuffleOutput[T]) listPartitions() partitions[T] {
	return partitions[T]{s.partitionCount, func(i int, yield func(T) bool) {
		decode := getCodec[T]().newDecoder(yield)
		for _, output := range s.outputs {
			if output.buckets != nil && !yieldAll(output.buckets[i], yield) {
				return
			}
			for r := range output.runs {
				if run := &output.runs[r]; !decode(abort.Must(run.Read(int(run.ends[i]), int(run.ends[i+1])))) {
					return
				}
			}
		}
	}}
}

func (s shuffleOutput[T]) countItems() (n int) {
	for i := range s.outputs {
		n += s.outputs[i].itemCount
	}
	return n
}

// coalescePartitions returns the partitions, as a single one if they have at most SmallItems items.
func (s shuffleOutput[T]) coalescePartitions(c *Context) partitions[T] {
	if s.countItems() <= c.Shortcuts.SmallItems {
		c.Shortcuts.Record(shortcut.PartitionCoalescing)
		return newSinglePartition(s.listPartitions().iterateAll())
	}
	return s.listPartitions()
}

// partitionByKey repartitions in so that the items of each key are in one partition, in input order.
func partitionByKey[T any](c *Context, in partitions[T], key Key[T]) partitions[T] {
	in = splitIfLarge(c, in)
	if in.count == 1 {
		return in
	}
	return shuffleItems(c, in, newHashPartitioner(c, key)).coalescePartitions(c)
}

// splitIfLarge splits a single partition of more than SmallItems items, so that no operator has to hold it all in memory.
func splitIfLarge[T any](c *Context, in partitions[T]) partitions[T] {
	if in.count > 1 || getCodec[T]() == nil {
		return in
	}
	all := materialize(c, in)
	if all[0].log.Records == 0 {
		return all.coalescePartitions(c)
	}
	return all.splitPartitions(c)
}

// GroupByKey returns one slice for each key, with that key's items in input order.
func GroupByKey[T any](d *Dataset[T], key Key[T]) *Dataset[[]T] {
	return newDataset(d.context, "groupByKey", Shuffle, func() partitions[[]T] {
		in := partitionByKey(d.context, d.open(), key)
		return partitions[[]T]{in.count, func(i int, yield func([]T) bool) { NewIndex(in.iteratePartition(i), key).yieldGroups(yield) }}
	}, d.lineage)
}

// Combiner folds the items of one key into an accumulator.
type Combiner[T, A any] struct {
	// First creates an accumulator from a key's first item. Add folds in each later item.
	First func(T) A
	Add   func(A, T) A
}

// foldItems aggregates items by key and yields the accumulators. It flushes early whenever there are maxKeys of them.
func (c Combiner[T, A]) foldItems(config *shortcut.Config, items iter.Seq[T], key Key[T], maxKeys int, yield func(A) bool) {
	table, buffer := keyTablePool.Get().(*keyTable), newKeyBuffer()
	var accumulators []A
	for item := range items {
		buffer = key(buffer[:0], item)
		if n, isNew := table.addKey(buffer); !isNew {
			accumulators[n] = c.Add(accumulators[n], item)
		} else {
			accumulators = append(accumulators, c.First(item))
		}
		if len(accumulators) == maxKeys {
			config.Record(shortcut.PartialAggregateFlush)
			if !yieldAll(accumulators, yield) {
				return
			}
			table.clearKeys()
			accumulators = accumulators[:0]
		}
	}
	table.releaseToPool()
	yieldAll(accumulators, yield)
}

// CombineByKey aggregates each partition by key with a new combiner, then merges the accumulators of each key in partition
// order. mergeKey returns the key of an accumulator.
func (d *Dataset[T]) CombineByKey[A any](key Key[T], combiner func() Combiner[T, A], mergeKey Key[A], merge func(A, A) A) *Dataset[A] {
	config := &d.context.Shortcuts
	return newDataset(d.context, "combineByKey", Shuffle, func() partitions[A] {
		in := splitIfLarge(d.context, d.open())
		if in.count == 1 {
			return newSinglePartition(func(yield func(A) bool) {
				combiner().foldItems(config, in.iteratePartition(0), key, math.MaxInt, yield)
			})
		}
		config.Record(shortcut.PartialAggregation)
		folded := partitions[A]{in.count, func(i int, yield func(A) bool) {
			combiner().foldItems(config, in.iteratePartition(i), key, config.MaxPartialKeys, yield)
		}}
		return reducePartitions(d.context, partitionByKey(d.context, folded, mergeKey), mergeKey, merge)
	}, d.lineage)
}

func reducePartitions[T any](c *Context, in partitions[T], key Key[T], reduce func(T, T) T) partitions[T] {
	combiner := Combiner[T, T]{First: func(item T) T { return item }, Add: reduce}
	return partitions[T]{in.count, func(i int, yield func(T) bool) {
		combiner.foldItems(&c.Shortcuts, in.iteratePartition(i), key, math.MaxInt, yield)
	}}
}

// ReduceByKey reduces the items of each key in input order. The result of reduce must have the same key.
func (d *Dataset[T]) ReduceByKey(key Key[T], reduce func(earlier, later T) T) *Dataset[T] {
	return newDataset(d.context, "reduceByKey", Shuffle, func() partitions[T] {
		return reducePartitions(d.context, partitionByKey(d.context, d.open(), key), key, reduce)
	}, d.lineage)
}

// Distinct keeps the first item of each key.
func (d *Dataset[T]) Distinct(key Key[T]) *Dataset[T] {
	return d.ReduceByKey(key, func(first, _ T) T { return first }).Named("distinct")
}

// Groups holds the items of two datasets for one key.
type Groups[L, R any] struct {
	Left  []L
	Right []R
}

// copartitionInputs partitions left and right so that equal keys have the same partition index.
func copartitionInputs[L, R any](
	c *Context, left partitions[L], right partitions[R], leftKey Key[L], rightKey Key[R],
) (partitions[L], partitions[R]) {
	left, right = splitIfLarge(c, left), splitIfLarge(c, right)
	if left.count == 1 && right.count == 1 {
		return left, right
	}
	return shuffleItems(c, left, newHashPartitioner(c, leftKey)).listPartitions(),
		shuffleItems(c, right, newHashPartitioner(c, rightKey)).listPartitions()
}

// Cogroup returns the Groups of each key that either dataset has.
func Cogroup[L, R any](left *Dataset[L], right *Dataset[R], leftKey Key[L], rightKey Key[R]) *Dataset[Groups[L, R]] {
	return newDataset(left.context, "cogroup", Shuffle, func() partitions[Groups[L, R]] {
		l, r := copartitionInputs(left.context, left.open(), right.open(), leftKey, rightKey)
		return partitions[Groups[L, R]]{l.count, func(i int, yield func(Groups[L, R]) bool) {
			lefts, rights, buffer := NewIndex(l.iteratePartition(i), leftKey), NewIndex(r.iteratePartition(i), rightKey), newKeyBuffer()
			for group := range lefts.yieldGroups {
				if !yield(Groups[L, R]{group, rights.Get(leftKey(buffer, group[0]))}) {
					return
				}
			}
			for group := range rights.yieldGroups {
				if lefts.Get(rightKey(buffer, group[0])) == nil && !yield(Groups[L, R]{Right: group}) {
					return
				}
			}
		}}
	}, left.lineage, right.lineage)
}
