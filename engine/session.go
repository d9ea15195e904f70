package engine

import (
	"context"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// NewSession returns a session in dialect d that evaluates INSERT ... SELECT and similar statements on the naive path.
// If e is Live, table names that the script did not create are resolved in e. e may be nil.
func NewSession(ctx context.Context, d *dialect.Dialect, e Engine) *sql.Session {
	session := sql.NewSession(d)
	session.Evaluate = func(q *logical.Query) ([]value.Row, error) { return naive.EvaluateRows(ctx, q) }
	session.Delegation = NewDelegation(ctx, d, e)
	if live, ok := e.(Live); ok {
		session.Lookup = func(name []string) (*logical.Table, error) { return live.Table(ctx, name) }
	}
	if lister, ok := e.(TableLister); ok {
		session.ListTables = func(qualifier string) []string {
			names, _ := lister.ListTables(ctx, qualifier) // on error the message lists only the script's tables
			return names
		}
	}
	return session
}

// NewDelegation returns a delegation to e. It returns nil if e is nil, is not a logical.Delegate or does not have dialect d.
func NewDelegation(ctx context.Context, d *dialect.Dialect, e Engine) *logical.Delegation {
	delegate, ok := e.(logical.Delegate)
	if !ok || e.Dialect() != nil && !e.Dialect().IsSameDialect(d) {
		return nil
	}
	return sql.NewDelegation(ctx, delegate)
}
