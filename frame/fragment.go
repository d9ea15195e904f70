package frame

import (
	"path/filepath"
	"runtime"
	"strings"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/sql/ast"
)

// newCallerSource returns a source for text whose positions are reported at the line that called this package.
func newCallerSource(text string) sql.Source {
	_, ownFile, _, _ := runtime.Caller(0)
	for skip := 1; ; skip++ {
		_, file, line, ok := runtime.Caller(skip)
		if !ok || filepath.Dir(file) != filepath.Dir(ownFile) || strings.HasSuffix(file, "_test.go") {
			return sql.Source{File: filepath.Base(file), Text: text, LinesBefore: max(line-1, 0)}
		}
	}
}

// parseFragment parses one argument of a call. It also returns the source that the tree's positions refer to.
func parseFragment[T any](s *Session, parse func(*dialect.Dialect, string) (T, error), fragment string) (T, sql.Source, error) {
	source := newCallerSource(fragment)
	tree, err := parse(s.sql.Dialect(), fragment)
	return tree, source, source.WrapError(err)
}

// parseFragments parses each of fragments separately as a list, and returns all the items in order.
// Their positions refer to the returned source, which lists the fragments for error messages and is never parsed.
func parseFragments[T any](s *Session, parse func(*dialect.Dialect, string) ([]T, error), fragments []string) ([]T, sql.Source, error) {
	const separator = ", "
	source := newCallerSource(strings.Join(fragments, separator))
	var items []T
	offset := 0
	for _, fragment := range fragments {
		parsed, err := parse(s.sql.Dialect(), fragment)
		if err != nil {
			return nil, source, newCallerSource(fragment).WrapError(err)
		}
		ast.ShiftPositions(parsed, ast.Pos(offset))
		items = append(items, parsed...)
		offset += len(fragment) + len(separator)
	}
	return items, source, nil
}
