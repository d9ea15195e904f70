package rdd

import (
	"iter"

	"github.com/planlab/planlab/internal/abort"
)

// Cache stores the items after their first computation, for a dataset that has several consumers.
func (d *Dataset[T]) Cache() *Dataset[T] { return d.persistItems("cache", Cached, nil) }

// Checkpoint caches the items and truncates the lineage.
func (d *Dataset[T]) Checkpoint() *Dataset[T] { return d.persistItems("checkpoint", Checkpointed, nil) }

// Store persists one dataset outside the process. Package checkpoint implements it for rows.
type Store[T any] interface {
	// Load returns the saved items. found is false if no Save has completed.
	Load() (items iter.Seq[T], found bool, err error)
	Save(items iter.Seq[T]) error
}

// CheckpointTo is Checkpoint with persistence. If store already has the items, the lineage is not computed.
func (d *Dataset[T]) CheckpointTo(store Store[T]) *Dataset[T] {
	return d.persistItems("checkpoint", Checkpointed, store)
}

func (d *Dataset[T]) persistItems(name string, step Step, store Store[T]) *Dataset[T] {
	return newDataset(d.context, name, step, memoizeResult(func() partitions[T] {
		if store == nil {
			return materialize(d.context, d.open()).coalescePartitions(d.context)
		}
		items, found, err := store.Load()
		abort.ThrowIfError(err)
		if found {
			return materialize(d.context, newSinglePartition(items)).splitPartitions(d.context)
		}
		computed := materialize(d.context, d.open()).coalescePartitions(d.context)
		abort.ThrowIfError(store.Save(computed.iterateAll()))
		return computed
	}), d.lineage)
}

// Spread materializes d and splits large partitions, preserving the item order.
func (d *Dataset[T]) Spread() *Dataset[T] {
	return newDataset(d.context, "spread", Cached, func() partitions[T] {
		return materialize(d.context, d.open()).splitPartitions(d.context)
	}, d.lineage)
}
