// Package rdd is a lazy, partitioned, parallel dataset with lineage.
//
// A transformation such as Map or GroupByKey only describes a dataset. An action
// such as Collect computes it, partition by partition, on all cores. Items keep
// their order within a partition, and must not be changed once they are yielded.
//
// Shuffles, caches and checkpoints of rows or strings go to disk as the heap
// nears Go's memory limit, GOMEMLIMIT. Other types of item stay in memory.
package rdd

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/rdd/internal/shortcut"
)

// Context holds the settings shared by all datasets derived from it.
type Context struct {
	ctx context.Context
	// Workers is the maximum number of partitions computed concurrently.
	Workers int
	// MaxLineage is the lineage depth above which a dataset is checkpointed automatically.
	MaxLineage int
	// Shortcuts holds the thresholds of the execution strategies. Only tests change it.
	Shortcuts shortcut.Config
}

// DefaultMaxLineage is the default value of Context.MaxLineage.
const DefaultMaxLineage = 200

// NewContext returns a context whose actions stop when ctx is done.
func NewContext(ctx context.Context) *Context {
	return &Context{ctx: ctx, Workers: runtime.GOMAXPROCS(0), MaxLineage: DefaultMaxLineage, Shortcuts: shortcut.DefaultConfig()}
}

func (c *Context) newStore() *memory.Store {
	return &memory.Store{ForceSpill: c.Shortcuts.ForceSpill}
}

// Fail makes the running action return err. Call it only from a transformation's callback.
func Fail(err error) { abort.Throw(err) }

// runParallel calls task for each of n partitions. If several fail, it throws the error of the lowest partition index.
func (c *Context) runParallel(n int, task func(partition int)) {
	if n == 1 || c.Workers == 1 {
		for i := range n {
			task(i)
		}
		return
	}
	var group errgroup.Group
	var failed atomic.Bool
	errs := make([]error, n)
	group.SetLimit(c.Workers)
	for i := 0; i < n && !failed.Load(); i++ {
		group.Go(func() error {
			errs[i] = abort.Try(func() {
				abort.ThrowIfError(c.ctx.Err())
				task(i)
			})
			if errs[i] != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // the tasks report through errs
	for _, err := range errs {
		abort.ThrowIfError(err)
	}
}

// Step is the kind of dependency between a dataset and its parents.
type Step uint8

// The values of Step.
const (
	// Narrow computes each partition from one parent partition.
	Narrow Step = iota
	Shuffle
	Cached
	// Checkpointed truncates the lineage and resets its depth to zero.
	Checkpointed
)

// Lineage describes how a dataset is computed.
type Lineage struct {
	Name    string
	Step    Step
	Parents []*Lineage
	// Depth is the longest chain of steps back to a source or a checkpoint.
	Depth int
}

// Dataset is a lazy collection of items of type T.
type Dataset[T any] struct {
	context *Context
	// lineage is a separate allocation, so that a reference to it retains no items.
	lineage *Lineage
	// open runs the shuffles that the dataset depends on.
	open func() partitions[T]
}

type partitions[T any] struct {
	count   int
	forEach func(partition int, yield func(T) bool)
}

func (p partitions[T]) iteratePartition(i int) iter.Seq[T] {
	return func(yield func(T) bool) { p.forEach(i, yield) }
}

func newDataset[T any](c *Context, name string, step Step, open func() partitions[T], parents ...*Lineage) *Dataset[T] {
	d := &Dataset[T]{context: c, lineage: &Lineage{Name: name, Step: step, Parents: parents}, open: open}
	for _, parent := range parents {
		if step != Checkpointed {
			d.lineage.Depth = max(d.lineage.Depth, parent.Depth+1)
		}
	}
	if d.lineage.Depth > c.MaxLineage {
		c.Shortcuts.Record(shortcut.LineageCheckpoint)
		return d.Checkpoint()
	}
	return d
}

// Lineage returns the dataset's node in the lineage graph.
func (d *Dataset[T]) Lineage() *Lineage { return d.lineage }

// Named sets the lineage name of a newly created dataset, and returns d.
func (d *Dataset[T]) Named(name string) *Dataset[T] {
	d.lineage.Name = name
	return d
}

// Source returns a dataset of count partitions, each produced by a call to read.
func Source[T any](c *Context, name string, count int, read func(partition int, yield func(T) bool) error) *Dataset[T] {
	each := func(i int, yield func(T) bool) { abort.ThrowIfError(read(i, yield)) }
	return newDataset(c, name, Narrow, func() partitions[T] { return partitions[T]{count, each} })
}

// Parallelize returns items as a dataset of count partitions.
func Parallelize[T any](c *Context, items []T, count int) *Dataset[T] {
	count = max(count, 1)
	return Source(c, "parallelize", count, func(i int, yield func(T) bool) error {
		yieldAll(items[len(items)*i/count:len(items)*(i+1)/count], yield)
		return nil
	})
}

func yieldAll[T any](items []T, yield func(T) bool) bool {
	for _, item := range items {
		if !yield(item) {
			return false
		}
	}
	return true
}

// Collect returns all items in partition order. It returns an error if they exceed the memory limit.
func (d *Dataset[T]) Collect() (items []T, err error) {
	defer abort.Catch(&err)
	return collectItems(d.context, d.open()), nil
}

// Each calls yield for the items in order, on one goroutine, until it returns false.
func (d *Dataset[T]) Each(yield func(T) bool) (err error) {
	defer abort.Catch(&err)
	d.open().iterateAll()(yield)
	return nil
}

func (p partitions[T]) iterateAll() iter.Seq[T] {
	return func(yield func(T) bool) {
		more := true
		for i := 0; more && i < p.count; i++ {
			p.forEach(i, func(item T) bool {
				more = yield(item)
				return more
			})
		}
	}
}

// Take returns the first n items, and stops computing after them.
func (d *Dataset[T]) Take(n int) (items []T, err error) {
	if n > 0 {
		err = d.Each(func(item T) bool {
			items = append(items, item)
			return len(items) < n
		})
	}
	return items, err
}

// Count returns the number of items.
func (d *Dataset[T]) Count() (n int64, err error) {
	defer abort.Catch(&err)
	var total atomic.Int64
	p := d.open()
	d.context.runParallel(p.count, func(i int) {
		var count int64
		for range p.iteratePartition(i) {
			count++
		}
		total.Add(count)
	})
	return total.Load(), nil
}

// memoizeResult returns a function that calls compute on first use and caches its result or error.
func memoizeResult[T any](compute func() T) func() T {
	get := sync.OnceValues(func() (v T, err error) {
		defer abort.Catch(&err)
		return compute(), nil
	})
	return func() T {
		v, err := get()
		abort.ThrowIfError(err)
		return v
	}
}
