package diff

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
)

// Parameters of the comparison by checksums.
const (
	// minChecksumRows is the row count below which both sides are transferred whole.
	minChecksumRows = 50_000
	// maxFirstBuckets is the number of buckets of the first round, for a large table. Each later round splits a bucket into fanOut.
	maxFirstBuckets, fanOut = 1 << 14, 64
	// maxBuckets limits the buckets of a round, and maxSelectedBuckets those that one statement lists.
	maxBuckets, maxSelectedBuckets = 1 << 18, 1 << 14
)

// Transfer describes a comparison by checksums.
type Transfer struct {
	// RowCount and ChecksumCount are the numbers of rows and of checksums that both engines sent.
	RowCount, ChecksumCount int64
}

// checksumComparison narrows two results in their engines down to the key ranges whose checksums differ. Omitting a range
// whose rows are equal on both sides changes no difference.
type checksumComparison struct {
	engines [2]engine.Checksummer
	scans   [2]engine.ChecksumScan
	// rowCounts are the row counts of the whole results.
	rowCounts [2]int64
	transfer  Transfer
}

// newChecksumComparison returns nil unless both sides are plain reads of stored tables, whose columns can be hashed alike.
func (c *Comparer) newChecksumComparison(sides [2]selectedSide) *checksumComparison {
	comparison, m := &checksumComparison{}, c.matcher
	for i, side := range sides {
		checksummer, ok := side.Engine.(engine.Checksummer)
		if !ok || !checksummer.SupportsChecksums() || !side.isPlainRead() || m.KeyIndexes == nil {
			return nil
		}
		comparison.engines[i], comparison.scans[i] = checksummer, engine.ChecksumScan{Query: side.Query, Salt: rand.Int64N(engine.MaxHashPosition)}
	}
	forms, ok := m.GetChecksumForms(sides[0].Engine.Info().Name == sides[1].Engine.Info().Name)
	if !ok {
		return nil
	}
	for i, side := range sides {
		scan := &comparison.scans[i]
		for index, form := range forms {
			scan.Columns = append(scan.Columns, engine.ChecksumColumn{Ordinal: side.ordinals[m.GetOrdinal(i, index)], Form: form})
		}
		for _, key := range m.KeyIndexes {
			scan.Keys = append(scan.Keys, scan.Columns[key])
		}
		scan.HasIntegerKey = m.IsIntegerColumn(m.KeyIndexes[0])
	}
	return comparison
}

// forEachSide calls f for both sides, in parallel if their engines differ.
func (c *checksumComparison) forEachSide(ctx context.Context, f func(ctx context.Context, side int) error) error {
	return forEachSide(ctx, c.engines[0] != c.engines[1], f)
}

// fetchDifferingRanges returns the rows of each side that may differ. It returns no sources if the sides are too small for
// checksums to pay.
func (c *checksumComparison) fetchDifferingRanges(ctx context.Context) (sources [2]logical.Source, err error) {
	var extents [2]engine.Bucket
	err = c.forEachSide(ctx, func(ctx context.Context, side int) (err error) {
		extents[side], err = c.engines[side].MeasureKeys(ctx, c.scans[side], maxFirstBuckets*fanOut)
		return err
	})
	if err != nil || min(extents[0].RowCount, extents[1].RowCount) < minChecksumRows {
		return sources, err
	}
	all := mergeBuckets(extents[0], extents[1])
	for width := chooseWidth([]engine.Bucket{all}, all.RowCount/fanOut); width > 0; {
		if width, err = c.narrowSelection(ctx, width); err != nil {
			return sources, err
		}
	}
	err = c.forEachSide(ctx, func(ctx context.Context, side int) (err error) {
		sources[side], err = c.engines[side].SpoolSelection(ctx, c.scans[side])
		return err
	})
	if err == nil {
		c.transfer.RowCount = sources[0].Len() + sources[1].Len()
	}
	return sources, err
}

// narrowSelection selects the buckets of the given width whose checksums differ. It returns the width for the next round, or
// zero if another round would not pay.
func (c *checksumComparison) narrowSelection(ctx context.Context, width int64) (nextWidth int64, err error) {
	var buckets [2][]engine.Bucket
	err = c.forEachSide(ctx, func(ctx context.Context, side int) (err error) {
		buckets[side], err = c.engines[side].ComputeChecksums(ctx, c.scans[side], width)
		return err
	})
	if err != nil {
		return 0, err
	}
	c.transfer.ChecksumCount += int64(len(buckets[0]) + len(buckets[1]))
	rowCounts := [2]int64{sumRowCounts(buckets[0]), sumRowCounts(buckets[1])}
	if c.scans[0].Width == 0 {
		c.rowCounts = rowCounts
	}
	differing := findDifferingBuckets(buckets)
	bucketCount, rowCount := int64(len(differing)), sumRowCounts(differing)
	isDense := bucketCount > fanOut && rowCount > max(rowCounts[0], rowCounts[1])/4*3
	if isDense || bucketCount > maxSelectedBuckets {
		return 0, nil
	}
	for side := range c.scans {
		c.scans[side].Selection, c.scans[side].Width = differing, width
	}
	if rowCount <= 2*fanOut*bucketCount {
		return 0, nil
	}
	// The widths are powers of two, so each new bucket lies within one of the selection.
	return min(chooseWidth(differing, min(fanOut*bucketCount, maxBuckets)), width/2), nil
}

func sumRowCounts(buckets []engine.Bucket) (count int64) {
	for _, bucket := range buckets {
		count += bucket.RowCount
	}
	return count
}

// mergeBuckets returns a with the union of both ranges, and the larger row count.
func mergeBuckets(a, b engine.Bucket) engine.Bucket {
	a.Min, a.Max, a.RowCount = min(a.Min, b.Min), max(a.Max, b.Max), max(a.RowCount, b.RowCount)
	return a
}

// chooseWidth returns the least power of two that splits the ranges of buckets into at most about count parts.
func chooseWidth(buckets []engine.Bucket, count int64) int64 {
	var span float64
	for _, bucket := range buckets {
		span += float64(uint64(bucket.Max-bucket.Min)) + 1
	}
	return 1 << min(max(int(math.Ceil(math.Log2(span/float64(count)))), 0), 62)
}

// findDifferingBuckets returns the buckets whose rows differ between the sides, merged and in ascending order.
func findDifferingBuckets(buckets [2][]engine.Bucket) []engine.Bucket {
	type bucketID struct {
		isNull bool
		number int64
	}
	differing := map[bucketID]engine.Bucket{}
	for _, bucket := range slices.Concat(buckets[0], buckets[1]) {
		id := bucketID{bucket.IsNull, bucket.Number}
		switch other, exists := differing[id]; {
		case !exists:
			differing[id] = bucket
		case other.RowCount == bucket.RowCount && other.Sum == bucket.Sum:
			delete(differing, id)
		default:
			differing[id] = mergeBuckets(bucket, other)
		}
	}
	return slices.SortedFunc(maps.Values(differing), func(a, b engine.Bucket) int { return cmp.Compare(a.Number, b.Number) })
}
