// Package spool stores encoded rows in memory, and on disk past the memory limit.
package spool

import (
	"iter"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical/value"
)

// Rows is an ordered sequence of encoded rows. It implements logical.Source.
type Rows struct {
	log   memory.Log
	width int
}

// blocksPerSplit is the number of blocks in one split.
const blocksPerSplit = 32

// Write encodes rows into store. It returns an error if a spill fails.
func Write(store *memory.Store, rows iter.Seq[value.Row]) (*Rows, error) {
	r := &Rows{log: memory.Log{Store: store}}
	rows(func(row value.Row) bool {
		r.log.Tail, r.width = row.AppendEncoded(r.log.Tail), len(row)
		return r.log.EndRecord() == nil
	})
	return r, r.log.Finish()
}

// HeapBytes estimates the heap size of the decoded rows.
func (r *Rows) HeapBytes() int64 { return int64(r.log.Bytes + r.log.Records*(24+16*r.width)) }

// ForEach passes each row to yield in a reused buffer. more is false if yield returned false.
func (r *Rows) ForEach(yield func(value.Row) bool) (more bool, err error) {
	return r.decodeBlocks(r.log.Blocks, yield)
}

func (r *Rows) decodeBlocks(blocks []memory.Block, yield func(value.Row) bool) (more bool, err error) {
	row := make(value.Row, r.width)
	for _, block := range blocks {
		data, err := block.Read(0, block.Len())
		if err != nil || !row.DecodeEach(data, yield) {
			return false, err
		}
	}
	return true, nil
}

// Len implements logical.Source.
func (r *Rows) Len() int64 { return int64(r.log.Records) }

// SplitCount implements logical.Source.
func (r *Rows) SplitCount() int { return len(r.log.Blocks)/blocksPerSplit + 1 }

// ValueRange implements logical.Source.
func (r *Rows) ValueRange(int) (minimum, maximum int64, known bool) { return 0, 0, false }

// Scan implements logical.Source.
func (r *Rows) Scan(split int, ordinals []int, yield func(value.Row) bool) (err error) {
	defer abort.Catch(&err) // yield may evaluate expressions
	out, blocks := make(value.Row, len(ordinals)), r.log.Blocks[split*blocksPerSplit:]
	_, err = r.decodeBlocks(blocks[:min(len(blocks), blocksPerSplit)], func(row value.Row) bool {
		for i, ordinal := range ordinals {
			out[i] = row[ordinal]
		}
		return yield(out)
	})
	return err
}
