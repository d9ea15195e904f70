// Package sql analyzes SQL scripts into logical plans, and prints plans as SQL.
//
// A Session executes a script's DDL, DML and SET statements on its own
// in-memory catalog, and returns each query as a plan. It sends no statement to an engine.
package sql

import (
	"fmt"
	"iter"
	"time"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/parser"
)

// Session holds the catalog of tables and views, and the current settings.
type Session struct {
	// Evaluate computes the rows of INSERT ... SELECT and CREATE TABLE ... AS. If it is nil, those statements fail.
	Evaluate func(*logical.Query) ([]value.Row, error)
	// DeferEvaluation lets the engine compute those rows where possible: see logical.DeferredSource.
	DeferEvaluation bool
	// Lookup, if set, resolves a table name that is not in the catalog. It returns nil if no such table exists.
	Lookup func(name []string) (*logical.Table, error)
	// ListTables, if set, returns the names that Lookup resolves, for the message about an unknown table with that qualifier.
	ListTables func(qualifier string) []string
	// Delegation, if set, types and evaluates the calls that planlab does not model.
	Delegation *logical.Delegation
	// OpenFile, if set, returns the Opener of a path that a query names, as in read_parquet(path).
	OpenFile func(path string) Opener
	// Now is the value of CURRENT_TIMESTAMP in all queries.
	Now time.Time

	dialect *dialect.Dialect
	catalog map[string]*catalogEntry
	// catalogVersion is incremented by each change that invalidates analyzed views.
	catalogVersion int
	scriptState
	affectedRowCount int64
	// expansions caches the analysis of the engine's views.
	expansions map[expansionKey]*expansion
}

// NewSession returns a session with an empty catalog.
func NewSession(d *dialect.Dialect) *Session {
	return &Session{Now: time.Now(), dialect: d, catalog: map[string]*catalogEntry{}, scriptState: newScriptState()}
}

// Dialect returns the dialect with the current settings applied.
func (s *Session) Dialect() *dialect.Dialect { return s.dialect }

// AffectedRowCount returns the number of rows that the last statement inserted, matched for an update, or deleted. It is 0
// after a statement that changes no rows, and -1 if DeferEvaluation has left the rows to the engine.
func (s *Session) AffectedRowCount() int64 { return s.affectedRowCount }

// Queries executes the statements of script in order, and yields each query as it is reached.
// Errors have type *Error. Iteration continues after an error in a query, and stops after any other.
func (s *Session) Queries(script Source) iter.Seq2[*logical.Query, error] {
	return func(yield func(*logical.Query, error) bool) {
		source, reader := &indexedSource{Source: script}, parser.NewReader(script.Text)
		for {
			stmt, text, err := reader.Next(s.dialect)
			if err == nil && stmt == nil {
				return
			}
			source.isDump = script.IsDump || reader.IsDump()
			s.affectedRowCount = 0
			var q *logical.Query
			if err == nil {
				err = abort.Try(func() { q = s.newAnalyzer(source).executeStatement(stmt, text) })
			}
			if err != nil {
				if !yield(nil, source.wrapError(0, err)) || !reader.AtQuery {
					return
				}
			} else if q != nil && !yield(q, nil) {
				return
			}
		}
	}
}

// Run executes script and returns its last query, or nil if it has none.
func (s *Session) Run(script Source) (*logical.Query, error) {
	var last *logical.Query
	for q, err := range s.Queries(script) {
		if err != nil {
			return nil, err
		}
		last = q
	}
	return last, nil
}

// OneQuery executes a script that has exactly one query, and returns that query.
// The script may redefine tables and views that earlier scripts of the session created.
func (s *Session) OneQuery(script Source) (*logical.Query, error) {
	for _, entry := range s.catalog {
		entry.fromEarlierScript = true
	}
	var result *logical.Query
	for q, err := range s.Queries(script) {
		if err != nil {
			return nil, err
		}
		if result != nil {
			return nil, fmt.Errorf("%s has more than one query", script.File)
		}
		result = q
	}
	if result == nil {
		return nil, fmt.Errorf("%s has no query", script.File)
	}
	return result, nil
}

// Parse executes script in a new session and returns its single query.
func Parse(d *dialect.Dialect, script string) (*logical.Query, error) {
	return NewSession(d).OneQuery(Source{File: "script", Text: script})
}
