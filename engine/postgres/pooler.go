package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// pooledSession holds the session settings of a connection through a pooler. The pooler may give each transaction another
// server session, which other clients share, so the settings are applied with SET LOCAL at the start of every transaction.
type pooledSession struct {
	// assignments have the form "name = value".
	assignments []string
}

// readOnlyAssignment makes the session's transactions read-only.
const readOnlyAssignment = "default_transaction_read_only = on"

// IsPooled implements sqlengine.Pooled.
func (c *conn) IsPooled() bool { return c.pooled != nil }

func (s *pooledSession) removeAssignment(name string) {
	s.assignments = slices.DeleteFunc(s.assignments, func(assignment string) bool {
		assigned, _, _ := strings.Cut(assignment, " = ")
		return strings.EqualFold(assigned, name)
	})
}

// formatBegin returns the statements that start a transaction with the statement begin, and apply the settings to it.
func (s *pooledSession) formatBegin(begin string) string {
	if slices.Contains(s.assignments, readOnlyAssignment) {
		begin += "; SET TRANSACTION READ ONLY"
	}
	return begin + "; SET LOCAL " + strings.Join(s.assignments, "; SET LOCAL ")
}

// execPooled executes statement if it starts a transaction or changes a session setting, and reports whether it does.
func (c *conn) execPooled(ctx context.Context, statement string) (isHandled bool, err error) {
	keyword, operand, _ := strings.Cut(strings.TrimSpace(statement), " ")
	switch {
	case keyword == "BEGIN":
		return true, c.beginPooled(ctx, statement)
	case keyword == "RESET":
		c.pooled.removeAssignment(operand)
		return true, nil
	case keyword == "SET" && !strings.HasPrefix(operand, "LOCAL ") && strings.Contains(operand, " = "):
		if _, err := c.Query(ctx, "SET LOCAL "+operand, nil); err != nil { // the server validates the assignment
			return true, err
		}
		name, _, _ := strings.Cut(operand, " = ")
		c.pooled.removeAssignment(name)
		c.pooled.assignments = append(c.pooled.assignments, operand)
		return true, nil
	default:
		return false, nil
	}
}

func (c *conn) beginPooled(ctx context.Context, begin string) error {
	err := c.pg.Exec(ctx, c.pooled.formatBegin(begin)).Close()
	if err != nil && !c.pg.IsClosed() {
		err = errors.Join(err, c.pg.Exec(ctx, "ROLLBACK").Close())
	}
	return c.wrapConnectionError(err)
}

// withSettings calls callback, which runs one statement on c.pg, with the session's settings in effect.
func (c *conn) withSettings(ctx context.Context, callback func() error) error {
	const idle = 'I'
	if c.pooled == nil || c.pg.TxStatus() != idle {
		return c.wrapConnectionError(callback())
	}
	if err := c.beginPooled(ctx, "BEGIN"); err != nil {
		return err
	}
	err, end := callback(), "COMMIT"
	if _, isRejected := errors.AsType[*pgconn.PgError](err); isRejected || slices.Contains(c.pooled.assignments, readOnlyAssignment) {
		end = "ROLLBACK" // this also undoes a set_config call in a query
	}
	if !c.pg.IsClosed() {
		err = errors.Join(err, c.pg.Exec(ctx, end).Close())
	}
	return c.wrapConnectionError(err)
}
