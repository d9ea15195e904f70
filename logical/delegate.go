package logical

import (
	"context"
	"errors"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// Delegate is an engine that types and evaluates what planlab does not model.
// No method writes to the engine. Each runs in the current read-only snapshot,
// under the settings of d, and one goroutine calls it at a time.
type Delegate interface {
	// DescribeCall returns the result type and the properties of a call.
	// Its error is the engine's own if the engine rejects the call.
	DescribeCall(ctx context.Context, d *dialect.Dialect, call *CallTemplate) (CallDescription, error)
	// EvaluateCalls returns one result for each row of arguments, in few round trips.
	EvaluateCalls(ctx context.Context, d *dialect.Dialect, call *CallTemplate, resultType value.Type, args []value.Row) ([]CallResult, error)
	// EvaluateAggregates returns one result for each group of argument rows, which it aggregates in their order.
	EvaluateAggregates(ctx context.Context, d *dialect.Dialect, call *CallTemplate, resultType value.Type, groups [][]value.Row) ([]CallResult, error)
	// RankValues returns the dense rank, from 1, of each non-NULL value of type t in the engine's order, so equal values share a rank.
	RankValues(ctx context.Context, d *dialect.Dialect, t value.Type, values []value.Value) ([]int, error)
}

// FunctionCatalog is a Delegate in which a user's function can shadow or overload a built-in one.
type FunctionCatalog interface {
	// IsUserFunction reports whether the user has defined a function with the lower-case name.
	IsUserFunction(ctx context.Context, name string) bool
}

// IsUserFunction reports whether a call of name may resolve to a user's function, so that no model applies to it.
func (g *Delegation) IsUserFunction(name string) bool {
	g.engineMutex.Lock()
	defer g.engineMutex.Unlock()
	catalog, ok := g.Engine.(FunctionCatalog)
	return ok && catalog.IsUserFunction(g.ctx, name)
}

// CallTemplate is the SQL of one function call, operator or cast, with its non-constant arguments left out.
type CallTemplate struct {
	// Name is the function's or operator's name, for reports and catalog lookups.
	Name string
	// Fragments is the SQL before, between and after the arguments. It has one element more than ArgTypes.
	// A literal argument is part of a fragment, since engines type literals by their context.
	Fragments []string
	ArgTypes  []value.Type
	// TableColumns is not nil if the SQL is an element of FROM that declares its columns, such as JSON_TABLE. It lists their names.
	TableColumns []string
}

// CallDescription is what an engine reports about a call.
type CallDescription struct {
	// ResultType is the type of one row if ReturnsSet is true: a struct if the row has several columns.
	ResultType value.Type
	// IsAggregate is true for an aggregate function, and ReturnsSet for a function that returns rows.
	IsAggregate, ReturnsSet bool
	// IsVolatile is true unless equal arguments are known to give equal results within one snapshot.
	IsVolatile bool
}

// CallResult is the outcome of one delegated call. For a call that returns a set, Value is an array of its rows.
type CallResult struct {
	Value value.Value
	// Err is a *DataError if the engine failed on these arguments. It counts only if a row uses the value.
	// It is ErrNotEvaluated if the caller must request the call again.
	Err error
}

// ErrNotEvaluated is the error of a call that was skipped because many earlier calls of its batch failed, since
// isolating each failure costs round trips. The first call of a batch is never skipped.
var ErrNotEvaluated = errors.New("the call was skipped after many failures in its batch")
