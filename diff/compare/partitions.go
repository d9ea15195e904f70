package compare

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical/value"
)

// The rows that may differ are split into partitions, each of which must fit in memory.
const (
	partitionCount      = 512
	partitionBlockBytes = 8 << 10
)

// partition holds encoded rows, each followed by its hash.
type partition struct {
	mutex sync.Mutex
	log   memory.Log
}

// CompareInputs compares two bags of any size. It returns the counts, and up to maxRows missing and extra rows.
func (b Rules) CompareInputs(inputs [2]Input, maxRows int) (*Difference, error) {
	d := &Difference{HasExactCounts: true}
	return d, b.ForEachDifference(inputs, nil, maxRows, func(part *Difference) { d.AddSample(part, maxRows) })
}

// ForEachDifference compares two bags of any size, and calls yield with each part of their difference, sorted. Rows that are
// equal in the columns at keys are in the same part. Without keys, a part may list only maxRows of its rows.
func (b Rules) ForEachDifference(inputs [2]Input, keys []int, maxRows int, yield func(*Difference)) error {
	store, sums := &memory.Store{}, newBucketSums(inputs[0].Source.Len())
	var hashes [2]hashList
	for side, input := range inputs {
		var err error
		if hashes[side], err = input.hashRows(b.Collation.HashRow, store); err != nil {
			return err
		}
		if err := hashes[side].forEachHash(func(_, _ int, hash uint64) { sums.addHash(side, hash) }); err != nil {
			return err
		}
	}
	if !sums.hasMismatch() {
		return nil
	}
	isCandidate := sums.isMismatched
	if b.hasMargins() {
		isCandidate = func(uint64) bool { return true }
	}
	if keys != nil || b.needsPairing() {
		maxRows = math.MaxInt
	}
	if maxRows < math.MaxInt {
		switch d, err := sampleByHashes(inputs, hashes, isCandidate, maxRows); {
		case err != nil:
			return err
		case d != nil:
			d.Sort()
			yield(d)
			return nil
		}
	}
	var partitions [2][]partition
	for side, input := range inputs {
		var err error
		if partitions[side], err = b.partitionRows(input, hashes[side], isCandidate, keys, store); err != nil {
			return err
		}
	}
	for index := range partitionCount {
		counter := newRowCounter()
		for side := range partitions {
			if err := partitions[side][index].moveRows(counter, side, len(b.Columns)); err != nil {
				return err
			}
		}
		if d := b.computeDifference(counter, maxRows); !d.IsEmpty() {
			d.Sort()
			yield(d)
		}
	}
	return nil
}

// needsPairing reports whether two rows with different hashes may be equal.
func (b Rules) needsPairing() bool {
	return b.HasTolerance() || slices.ContainsFunc(b.Columns, func(f value.Field) bool { return f.Type.ContainsKind(value.Any) })
}

// newPartitioner returns a function that maps a row and its hash to a partition. Equal rows, and rows that are equal in the
// columns at keys, have the same one. The function is not safe for concurrent use.
func (b Rules) newPartitioner(keys []int) func(row value.Row, hash uint64) int {
	if keys == nil && !b.needsPairing() {
		return func(_ value.Row, hash uint64) int { return int(hash % partitionCount) }
	}
	splitter := rowSplitter{rules: b}
	return func(row value.Row, _ uint64) int {
		if keys == nil {
			splitter.splitRow(row)
		} else {
			splitter.splitColumns(row, keys)
		}
		return int(xxh3.Hash(splitter.key) % partitionCount)
	}
}

// partitionRows partitions the rows of input whose hashes satisfy isCandidate. It reads only the splits that have one.
func (b Rules) partitionRows(
	input Input, hashes hashList, isCandidate func(uint64) bool, keys []int, store *memory.Store,
) ([]partition, error) {
	partitions := make([]partition, partitionCount)
	for i := range partitions {
		partitions[i].log = memory.Log{Store: store, BlockBytes: partitionBlockBytes}
	}
	err := runInParallel(len(hashes), func(split int) error {
		var rowHashes []uint64
		candidateCount := 0
		err := hashes[split : split+1].forEachHash(func(_, index int, hash uint64) {
			rowHashes = append(rowHashes, hash)
			if isCandidate(hash) {
				candidateCount = index + 1
			}
		})
		if err != nil || candidateCount == 0 {
			return err
		}
		rowHashes = rowHashes[:candidateCount]
		getPartition, record := b.newPartitioner(keys), value.Row(nil)
		return input.Source.Scan(split, input.Ordinals, func(row value.Row) bool {
			hash := rowHashes[0]
			rowHashes = rowHashes[1:]
			if !isCandidate(hash) {
				return true
			}
			record = append(append(record[:0], row...), value.NewInt(int64(hash)))
			return partitions[getPartition(row, hash)].addRecord(record) == nil && len(rowHashes) > 0 // Finish returns the error again
		})
	})
	for i := range partitions {
		err = cmp.Or(err, partitions[i].log.Finish())
	}
	return partitions, err
}

func (p *partition) addRecord(record value.Row) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.log.Tail = record.AppendEncoded(p.log.Tail)
	return p.log.EndRecord()
}

// moveRows adds the partition's rows, which have width columns, to counter, and releases them.
func (p *partition) moveRows(counter *rowCounter, side, width int) error {
	record, blocks := make(value.Row, width+1), p.log.Blocks
	p.log = memory.Log{}
	for _, block := range blocks {
		data, err := block.Read(0, block.Len())
		if err != nil {
			return err
		}
		record.DecodeEach(data, func(record value.Row) bool {
			counter.addRow(side, uint64(record[width].Int()), record[:width])
			err = memory.CheckGrowth("the difference", len(counter.entries))
			return err == nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
