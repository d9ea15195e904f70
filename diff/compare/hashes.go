package compare

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Input is one of the two compared bags: the columns of Source at Ordinals.
type Input struct {
	Source   logical.Source
	Ordinals []int
}

// runInParallel calls f with each index below count, and returns the first error.
func runInParallel(count int, f func(index int) error) error {
	if count == 1 {
		return f(0)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for index := range count {
		group.Go(func() (err error) {
			defer abort.Catch(&err)
			return f(index)
		})
	}
	return group.Wait()
}

// hashList is the hash of each row of an input, by split.
type hashList []memory.Log

// hashRows applies hash to each row. The hashes may spill to store.
func (s Input) hashRows(hash func(value.Row) uint64, store *memory.Store) (hashList, error) {
	hashes := make(hashList, s.Source.SplitCount())
	return hashes, runInParallel(len(hashes), func(split int) error {
		log := &hashes[split]
		log.Store = store
		err := s.Source.Scan(split, s.Ordinals, func(row value.Row) bool {
			log.Tail = binary.LittleEndian.AppendUint64(log.Tail, hash(row))
			return log.EndRecord() == nil // Finish returns the error again
		})
		return cmp.Or(err, log.Finish())
	})
}

// forEachHash calls f with each hash, and the index of its split and of its row within the split.
func (l hashList) forEachHash(f func(split, index int, hash uint64)) error {
	for split := range l {
		index := 0
		for _, block := range l[split].Blocks {
			data, err := block.Read(0, block.Len())
			if err != nil {
				return err
			}
			for ; data != ""; data = data[8:] {
				f(split, index, binary.LittleEndian.Uint64([]byte(data[:8])))
				index++
			}
		}
	}
	return nil
}

// bucketSums partitions hashes by their high bits, and holds for each bucket the sum of the first side's hashes minus that of
// the second side's. The rows of a bucket whose sum is zero are equal as bags.
type bucketSums struct {
	sums  []uint64
	shift int
}

func newBucketSums(rowCount int64) bucketSums {
	shift := 64 - min(bits.Len64(uint64(rowCount)), 16)
	return bucketSums{make([]uint64, 1<<(64-shift)), shift}
}

func (b bucketSums) addHash(side int, hash uint64) { b.sums[hash>>b.shift] += hash * uint64(1-2*side) }

func (b bucketSums) isMismatched(hash uint64) bool { return b.sums[hash>>b.shift] != 0 }

func (b bucketSums) hasMismatch() bool {
	return slices.ContainsFunc(b.sums, func(sum uint64) bool { return sum != 0 })
}
