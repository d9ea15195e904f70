// Package abort propagates an error by panic through parsing, binding and per-row evaluation, so that their hot paths
// return no error values. Every public entry point to such code defers Catch.
package abort

import (
	"errors"
	"fmt"
	"runtime/debug"
)

type signal struct{ err error }

// Throw unwinds to the nearest Catch, which reports err.
func Throw(err error) {
	panic(signal{err})
}

// ThrowIfError calls Throw if err is not nil.
func ThrowIfError(err error) {
	if err != nil {
		Throw(err)
	}
}

// InternalError is a recovered panic: a bug in planlab, never a fault of the input or the engine.
type InternalError struct {
	// Value is the argument of panic.
	Value any
	// Stack is the stack trace of the goroutine that panicked.
	Stack string
}

func (e *InternalError) Error() string {
	return fmt.Sprintf("internal error: %v; this is a bug in planlab, please report it with the command and its input at https://github.com/planlab/planlab/issues", e.Value)
}

// IsInternal reports whether err wraps an InternalError.
func IsInternal(err error) bool {
	_, ok := errors.AsType[*InternalError](err)
	return ok
}

// Catch stores the argument of Throw in *err, when it is deferred. It stores any other panic as an InternalError.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case signal:
		*err = r.err
	default:
		*err = &InternalError{Value: r, Stack: string(debug.Stack())}
	}
}

// Try calls f and returns the error that f threw, if any.
func Try(f func()) (err error) {
	defer Catch(&err)
	f()
	return nil
}

// Must returns v, or calls Throw if err is not nil.
func Must[T any](v T, err error) T {
	ThrowIfError(err)
	return v
}
