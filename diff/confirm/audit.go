// Package confirm evaluates the naive path with its functions, casts and comparisons delegated to the engine, to tell
// a wrong plan from a function on whose value planlab and the engine disagree.
//
// It works in rounds. A run records the arguments of each call, and uses planlab's value provisionally. The engine then
// evaluates the recorded calls in batches. If every value agrees, that run was the delegated evaluation. Otherwise
// the run is repeated with the engine's values.
package confirm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// Dispute is a call for which planlab and the engine compute different results.
type Dispute struct {
	// Function is the name of the function or operator, "cast to" and a type, or "collation".
	Function string
	// SQL is the call with its arguments as literals. The argument of an aggregate is an array of the group's values.
	SQL string
	// Arguments includes the literal arguments. It has one value for each of ArgumentTypes.
	Arguments     value.Row
	ArgumentTypes []value.Type
	ResultType    value.Type
	// Expected is planlab's result, and Actual the engine's.
	Expected, Actual logical.CallResult
}

// FormatResult returns result, which is d.Expected or d.Actual, on one line.
func (d Dispute) FormatResult(result logical.CallResult) string {
	switch {
	case result.Err != nil:
		return "an error (" + strings.Join(strings.Fields(result.Err.Error()), " ") + ")"
	case result.Value.Kind() == value.Text:
		return newlineEscaper.Replace(result.Value.Quoted())
	default:
		return newlineEscaper.Replace(result.Value.Format(d.ResultType))
	}
}

var newlineEscaper = strings.NewReplacer("\n", `\n`, "\r", `\r`)

func (d Dispute) String() string {
	return fmt.Sprintf("%s is %s in planlab and %s in the engine", d.SQL, d.FormatResult(d.Expected), d.FormatResult(d.Actual))
}

// Limits on one Audit. Calls beyond them keep planlab's value.
const (
	maxArgumentRows = 1_000_000
	maxRounds       = 20
	timeout         = time.Minute
	batchCallCount  = 20_000
)

// Cache holds the engine's results, by call and by encoded arguments, for the audits of related queries.
type Cache map[string]map[string]logical.CallResult

// Options configure an Audit.
type Options struct {
	// Work is the number of rows that the naive path scanned and joined.
	Work int64
	// EngineFailed is true if the engine raised a data error on the query. Otherwise it never evaluated a call that fails.
	EngineFailed bool
	// RoundsFloats is true if floats lose digits between the engine and planlab.
	RoundsFloats bool
	// Cache may be nil.
	Cache Cache
}

// Audit compares the calls of one query with the engine's evaluation of them.
type Audit struct {
	Options
	delegate logical.Delegate
	env      *fn.Env
	// query is the audited query with its calls intercepted.
	query *logical.Query
	sites []*site
	// collation is nil if the default collation needs no confirmation.
	collation *collationAudit
	// suppressed is the name of a function that keeps planlab's values, or is empty.
	suppressed       string
	argumentRowCount atomic.Int64
	deadline         time.Time
}

// NewAudit returns an audit of q, or nil if q has no call to delegate.
func NewAudit(q *logical.Query, delegate logical.Delegate, options Options) *Audit {
	a := &Audit{Options: options, delegate: delegate, env: &fn.Env{Dialect: q.Dialect, Now: q.Now}}
	a.query = q.WithPlan(logical.MapViews(q.Plan, func(_ *logical.View, p logical.Plan) logical.Plan { return a.interceptPlan(p) }))
	a.collation = newCollationAudit(q.Dialect, delegate)
	if a.sites == nil && a.collation == nil {
		return nil
	}
	return a
}

// Evaluate calls run with the audited query until a run has used the engine's value for every call. The values of the function
// called suppressed, if it is not empty, stay planlab's. The error is that of ctx or of an unavailable engine.
func (a *Audit) Evaluate(ctx context.Context, suppressed string, run func(*logical.Query)) error {
	a.suppressed, a.deadline = suppressed, time.Now().Add(timeout)
	var changed []*site
	for range maxRounds {
		q := *a.query
		if a.collation != nil {
			q.Dialect = a.collation.getDialect(suppressed == collationName)
		}
		run(&q)
		changed = nil
		for _, s := range a.sites {
			isChanged, err := s.resolvePending(ctx)
			if ctx.Err() != nil || errors.Is(err, engine.ErrUnavailable) {
				return cmp.Or(ctx.Err(), err)
			}
			if err != nil {
				s.incompleteReason = err.Error()
			}
			if isChanged {
				changed = append(changed, s)
			}
		}
		isReordered := a.collation != nil && a.collation.resolvePending(ctx)
		if changed == nil && !isReordered {
			return ctx.Err()
		}
	}
	for _, s := range changed {
		s.incompleteReason = fmt.Sprintf("its results still changed after %d rounds", maxRounds)
	}
	return nil
}

// ListDisputes returns one dispute for each function that has any. isComplete is false if some calls of such a function were
// not delegated, so that the last run may still have used a wrong value.
func (a *Audit) ListDisputes() (disputes []Dispute, isComplete bool) {
	for _, s := range a.sites {
		if s.example != nil && !containsFunction(disputes, s.template.Name) {
			disputes = append(disputes, s.describeDispute())
		}
	}
	if a.collation != nil && a.collation.dispute != nil {
		disputes = append(disputes, *a.collation.dispute)
	}
	return disputes, !slices.ContainsFunc(a.sites, func(s *site) bool {
		return s.incompleteReason != "" && containsFunction(disputes, s.template.Name)
	})
}

func containsFunction(disputes []Dispute, name string) bool {
	return slices.ContainsFunc(disputes, func(d Dispute) bool { return d.Function == name })
}

// ListNotes returns a note for each function whose calls were not all delegated.
func (a *Audit) ListNotes() (notes []string) {
	isNoted := map[string]bool{}
	for _, s := range a.sites {
		if name := s.template.Name; s.incompleteReason != "" && !isNoted[name] {
			isNoted[name] = true
			notes = append(notes, fmt.Sprintf("the engine did not confirm every value of %s: %s", name, s.incompleteReason))
		}
	}
	if a.collation != nil && a.collation.err != nil {
		notes = append(notes, "the engine did not confirm the order of text: "+a.collation.err.Error())
	}
	return notes
}

// getCachedResults returns the engine's results for call in d, by encoded arguments. A nil Cache returns a new map.
func (c Cache) getCachedResults(d *dialect.Dialect, call *logical.CallTemplate, resultType value.Type) map[string]logical.CallResult {
	key := fmt.Sprintf("%v %v %q %v %v", d.Settings, d.NonDefaultSettings(), call.Fragments, call.ArgTypes, resultType)
	results := c[key]
	if results == nil {
		results = map[string]logical.CallResult{}
	}
	if c != nil {
		c[key] = results
	}
	return results
}
