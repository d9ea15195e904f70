package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

func newInvalidError(format string, args ...any) error {
	return &logical.InvalidError{Cause: fmt.Sprintf(format, args...)}
}

// systemNames and systemPrefixes match the names that some engine resolves without a declaration.
var (
	systemNames = strings.Fields(`rowid _rowid_ _rowid oid ctid xmin xmax cmin cmax tableoid _metadata grouping__id filename dual
		user session_user system_user localtime localtimestamp utc_date utc_time utc_timestamp default`)
	systemPrefixes = []string{"current_", "sqlite_", "pragma_", "dbstat", "pg_", "duckdb_", "seq_"}
)

// isPossibleSystemName reports whether an engine might have a built-in table, column or value with this name.
func isPossibleSystemName(name string) bool {
	name = strings.ToLower(name)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.Contains(systemNames, name) || strings.ContainsAny(name, "./$") || slices.ContainsFunc(systemPrefixes, hasPrefix)
}

// failUnknownTable aborts on a table name that is not in the catalog.
func (a *analyzer) failUnknownTable(pos ast.Pos, name []string) {
	qualifiedName := strings.Join(name, ".")
	candidates := a.session.listTableCandidates(name)
	cause := fmt.Sprintf("unknown table %s; %s", qualifiedName, formatCandidates("tables", candidates))
	if isPossibleSystemName(qualifiedName) {
		a.failf(pos, "%s", cause)
	}
	a.checkError(pos, &logical.InvalidError{Cause: cause, MissingTable: true})
}

// failUnknownColumn aborts on a name that neither innermost nor an enclosing scope resolves.
func (a *analyzer) failUnknownColumn(e *ast.Name, innermost *scope) {
	var candidates []string
	for s := innermost; s != nil; s = s.parent {
		for _, b := range s.bindings {
			candidates = append(candidates, b.formatName())
		}
	}
	name := e.Parts[len(e.Parts)-1]
	isWholeRow := slices.ContainsFunc(candidates, func(candidate string) bool { return strings.HasPrefix(candidate, name+".") })
	isString := a.UnknownQuotedNameIsString && strings.HasPrefix(a.source.Text[e.Pos:], `"`)
	abortf := a.rejectf
	if isPossibleSystemName(name) || isWholeRow || isString {
		abortf = a.failf
	}
	abortf(e.Pos, "unknown column %s; %s", strings.Join(e.Parts, "."), formatCandidates("columns", candidates))
}

// IsMalformed reports whether the tokens of text prove a syntax error in dialect d:
// an unbalanced delimiter, an invalid first keyword, or a missing operand.
func IsMalformed(d *dialect.Dialect, text string) bool { return parser.IsMalformed(d, text) }

// EqualTokens reports whether a and b differ only in comments and in the whitespace between tokens.
func EqualTokens(d *dialect.Dialect, a, b string) bool { return parser.EqualTokens(d, a, b) }

// WrapUnanalyzed returns a query that holds text and all of the session's tables and views, for an engine
// to explain. Its plan is a placeholder. It returns nil unless text is a single query with no DML keyword.
func (s *Session) WrapUnanalyzed(text string) *logical.Query {
	if !parser.IsSingleQuery(s.dialect, text) {
		return nil
	}
	q := &logical.Query{Plan: logical.OneRow(), Dialect: s.dialect, Text: text, Now: s.Now}
	a := s.newAnalyzer(&indexedSource{})
	for _, entry := range s.catalog {
		// A view whose table was dropped is omitted, so the engine rejects a query that references it.
		_ = abort.Try(func() { q.UnusedPlans = append(q.UnusedPlans, a.resolveRelation(0, []string{entry.name}, "")) })
	}
	return q
}
