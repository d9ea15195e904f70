package rdd

import "iter"

// Transform is the general narrow transformation. start is called once per partition with the output callback yield, and
// returns the input callback, which may hold per-partition state. Either callback returns false to stop.
func (d *Dataset[T]) Transform[U any](name string, start func(yield func(U) bool) func(T) bool) *Dataset[U] {
	return newDataset(d.context, name, Narrow, func() partitions[U] {
		in := d.open()
		return partitions[U]{in.count, func(i int, yield func(U) bool) { in.forEach(i, start(yield)) }}
	}, d.lineage)
}

// Map applies f to each item.
func (d *Dataset[T]) Map[U any](f func(T) U) *Dataset[U] {
	return d.Transform("map", func(yield func(U) bool) func(T) bool {
		return func(item T) bool { return yield(f(item)) }
	})
}

// Map is Dataset.Map as a function.
func Map[T, U any](d *Dataset[T], f func(T) U) *Dataset[U] { return d.Map(f) }

// Filter returns the items for which predicate is true.
func (d *Dataset[T]) Filter(predicate func(T) bool) *Dataset[T] {
	return d.Transform("filter", func(yield func(T) bool) func(T) bool {
		return func(item T) bool { return !predicate(item) || yield(item) }
	})
}

// FlatMap replaces each item with the elements of f(item).
func (d *Dataset[T]) FlatMap[U any](f func(T) []U) *Dataset[U] {
	return d.Transform("flatMap", func(yield func(U) bool) func(T) bool {
		return func(item T) bool { return yieldAll(f(item), yield) }
	})
}

// MapPartitions calls f once for each partition, with an iterator over its items.
func (d *Dataset[T]) MapPartitions[U any](f func(items iter.Seq[T], yield func(U) bool)) *Dataset[U] {
	return newDataset(d.context, "mapPartitions", Narrow, func() partitions[U] {
		in := d.open()
		return partitions[U]{in.count, func(i int, yield func(U) bool) { f(in.iteratePartition(i), yield) }}
	}, d.lineage)
}

// Coalesce concatenates all partitions into one.
func (d *Dataset[T]) Coalesce() *Dataset[T] {
	return newDataset(d.context, "coalesce", Narrow, func() partitions[T] { return newSinglePartition(d.open().iterateAll()) }, d.lineage)
}

func newSinglePartition[T any](items iter.Seq[T]) partitions[T] {
	return partitions[T]{1, func(_ int, yield func(T) bool) { items(yield) }}
}

// Union concatenates inputs. If every input has one partition, so does the result.
func Union[T any](inputs ...*Dataset[T]) *Dataset[T] {
	parents := make([]*Lineage, len(inputs))
	for i, in := range inputs {
		parents[i] = in.lineage
	}
	return newDataset(inputs[0].context, "union", Narrow, func() partitions[T] {
		var all []iter.Seq[T]
		for _, in := range inputs {
			p := in.open()
			for i := range p.count {
				all = append(all, p.iteratePartition(i))
			}
		}
		union := partitions[T]{len(all), func(i int, yield func(T) bool) { all[i](yield) }}
		if len(all) == len(inputs) {
			return newSinglePartition(union.iterateAll())
		}
		return union
	}, parents...)
}
