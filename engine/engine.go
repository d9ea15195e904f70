// Package engine defines the interface of an optimized path. Its subpackages implement it.
package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
)

// Engine runs queries. It is not safe for concurrent use.
//
// A query includes its tables, views and settings, so no call depends on an
// earlier one. The disabled parameter lists names from Switches to disable for that call.
type Engine interface {
	Info() Info
	// Dialect returns the semantics of this version and connection, or nil if the engine supports every dialect.
	Dialect() *dialect.Dialect
	// Run returns the rows of q. The error is a *logical.DataError if the data
	// caused it, and a *Failure if the engine crashed, timed out or had an internal error.
	Run(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Result, error)
	// Switches returns the names of the optimizations that may affect q.
	Switches(ctx context.Context, q *logical.Query) ([]string, error)
	// Explain returns the engine's plan for q as text.
	Explain(ctx context.Context, q *logical.Query, disabled ...string) (string, error)
	Close() error
}

// Info identifies an engine and its version.
type Info struct {
	Name    string `json:"name"`
	Release string `json:"release"`
}

func (i Info) String() string { return strings.TrimSpace(i.Name + " " + i.Release) }

// Live is an engine with existing user tables, which other clients may modify concurrently.
type Live interface {
	Engine
	// Table returns the user table called name, or nil if there is none.
	Table(ctx context.Context, name []string) (*logical.Table, error)
	// Snapshot prepares q, and starts a snapshot that Run and the scans of the tables of q share.
	Snapshot(ctx context.Context, q *logical.Query, disabled ...string) error
	// EndSnapshot releases the snapshot and its locks. The next call of Table or Snapshot does so too.
	EndSnapshot(ctx context.Context) error
	// HasSnapshots reports whether a snapshot is isolated from concurrent writes.
	HasSnapshots() bool
	// Changed repeats the scans made since Snapshot, and reports whether any result differs.
	Changed(ctx context.Context) (bool, error)
}

// Spooler is an engine that can return a result larger than memory.
type Spooler interface {
	// Spool is like Run, but the rows may be stored on disk.
	Spool(ctx context.Context, q *logical.Query, disabled ...string) (logical.Source, error)
}

type exactRealsKey struct{}

// WithExactReals returns a context in which an engine that sends rounded 32-bit floats sends all their digits. The engine may
// then run a query as a prepared statement, which it may optimize differently.
func WithExactReals(ctx context.Context) context.Context {
	return context.WithValue(ctx, exactRealsKey{}, true)
}

// RequiresExactReals reports whether ctx derives from a result of WithExactReals.
func RequiresExactReals(ctx context.Context) bool { return ctx.Value(exactRealsKey{}) != nil }

// TextOnlySource is a result of Spool to which logical.Result.TextOnly applies.
type TextOnlySource struct{ logical.Source }

// Stager is an engine that can materialize results as tables, so that large results are never transferred.
type Stager interface {
	Live
	// Optimizations returns all the switches that can be disabled together. It fails if the engine does not support staging.
	Optimizations(ctx context.Context) ([]string, error)
	// Stage materializes q as a new table, which exists until Unstage or Close.
	Stage(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Table, error)
	Unstage(ctx context.Context, t *logical.Table) error
	// Digest returns the row count and order-independent hashes of the result of q.
	Digest(ctx context.Context, q *logical.Query, disabled ...string) (Digest, error)
	// StageBuckets is like Stage, but keeps only the rows whose Digest bucket index is in buckets.
	StageBuckets(ctx context.Context, q *logical.Query, buckets []int, disabled ...string) (*logical.Table, error)
}

// Digest is a row count and order-independent hashes of the rows. Equal values of different types may have different hashes.
type Digest struct {
	Rows int64
	// Buckets partitions the rows by hash, and holds a checksum of each partition.
	Buckets [4096]string
}

// Tracer is an engine that can cheaply report how it executed the last query.
type Tracer interface {
	// Features returns the names of the rules that fired and the operators that ran.
	Features() []string
}

// Failure is an error caused by the engine itself: a crash, a timeout or an internal error.
type Failure struct {
	// Kind is "crash", "timeout" or "internal error".
	Kind   string
	Detail string
	// Frames has the innermost stack frames of a crash, if the engine printed them.
	Frames []string
}

func (f *Failure) Error() string { return f.Kind + ": " + f.Detail + f.FormatFrames() }

// FormatFrames returns Frames as a suffix for a message.
func (f *Failure) FormatFrames() string {
	if len(f.Frames) == 0 {
		return ""
	}
	return ", at " + strings.Join(f.Frames, " < ")
}

// Opener opens an engine. A campaign calls it once for each worker.
type Opener func(context.Context) (Engine, error)

// ErrUnavailable is wrapped by the error of an engine that is unreachable or cannot create its scratch schema.
var ErrUnavailable = errors.New("the engine is unavailable")

// Spool returns the rows of q on e. They may be stored on disk if e is a Spooler.
func Spool(ctx context.Context, e Engine, q *logical.Query, disabled ...string) (logical.Source, error) {
	if spooler, ok := e.(Spooler); ok {
		return spooler.Spool(ctx, q, disabled...)
	}
	result, err := e.Run(ctx, q, disabled...)
	if err != nil {
		return nil, err
	}
	return logical.MemoryRows(result.Rows), nil
}
