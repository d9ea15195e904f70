package engine

import (
	"context"

	"github.com/planlab/planlab/logical"
)

// Checksummer is an engine that can summarize the rows of a query by key range, so that two engines can compare results
// without transferring them. Each call evaluates the query again, in the current snapshot.
type Checksummer interface {
	Live
	// SupportsChecksums reports whether the other methods work on this engine.
	SupportsChecksums() bool
	// MeasureKeys returns the row count, up to maxRows, and the range of the positions of all rows. Its Sum is empty.
	MeasureKeys(ctx context.Context, scan ChecksumScan, maxRows int64) (Bucket, error)
	// ComputeChecksums returns the non-empty buckets of the given width, among the rows that scan selects.
	ComputeChecksums(ctx context.Context, scan ChecksumScan, width int64) ([]Bucket, error)
	// SpoolSelection returns the rows that scan selects, with all columns of its query.
	SpoolSelection(ctx context.Context, scan ChecksumScan) (logical.Source, error)
}

// ChecksumForm identifies the text by which a column is hashed. Two values with the same text in one form are equal, on
// any two engines. Equal values have the same text wherever that is practical.
type ChecksumForm uint8

// The forms.
const (
	// NumberForm is a number's digits without trailing zeros. A boolean is 0 or 1.
	NumberForm ChecksumForm = iota
	// TextForm is the value cast to UTF-8 text, without the padding of a CHAR.
	TextForm
	// BinaryForm is lower-case hexadecimal digits.
	BinaryForm
	// LocalTimeForm is a timestamp in the session's time zone, without trailing zeros.
	LocalTimeForm
	// InstantForm is the microseconds since the epoch.
	InstantForm
	// NativeForm is an engine's own text for a nested value or an interval. It is comparable only between equal types of one engine.
	NativeForm
)

// ChecksumColumn is a column of a query that a checksum covers.
type ChecksumColumn struct {
	Ordinal int
	Form    ChecksumForm
}

// MaxHashPosition is the largest position that is a hash.
const MaxHashPosition = 1<<60 - 1

// ChecksumScan describes how the rows of Query are hashed, and selects some of them.
//
// Each row has a position: its first key if HasIntegerKey is true, and otherwise a hash of all its keys. The bucket of a
// position has the number position/width, truncated towards zero.
type ChecksumScan struct {
	Query         *logical.Query
	Columns, Keys []ChecksumColumn
	HasIntegerKey bool
	// Salt is the hash of a row that the engine cannot convert to text. The two sides of a comparison must have unrelated salts.
	Salt int64
	// Selection lists the buckets to read, in ascending order, and Width is their width. If Width is zero, all rows are read.
	Selection []Bucket
	Width     int64
}

// Bucket summarizes the rows in one range of positions.
type Bucket struct {
	// IsNull is true for the bucket of the rows whose position is NULL. Its Number, Min and Max are zero.
	IsNull bool
	Number int64
	// Min and Max bound the positions of the rows.
	Min, Max int64
	RowCount int64
	// Sum is the sum of the rows' hashes, in decimal digits.
	Sum string
}
