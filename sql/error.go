package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// Error is a syntax or analysis error at a position in a script.
type Error struct {
	File string
	logical.Position
	Cause error
	// SourceLine is the text of the line at Position.
	SourceLine string
}

func (e *Error) Unwrap() error { return e.Cause }

// Error formats the position and the cause, followed by the source line with a caret under the column.
func (e *Error) Error() string {
	const contextRunes = 60
	line := []rune(e.SourceLine)
	index := min(max(int(e.Column)-1, 0), len(line))
	before, after := line[max(index-contextRunes, 0):index], line[index:min(index+contextRunes, len(line))]
	indent := 0
	for _, r := range before {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			indent += 2
		case !unicode.IsMark(r):
			indent++
		}
	}
	excerpt := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(before)+string(after))
	excerpt = strings.TrimRight(excerpt, " ")
	return fmt.Sprintf("%s:%d:%d: %v\n  %s\n  %s^", e.File, e.Line, e.Column, e.Cause, excerpt, strings.Repeat(" ", indent))
}

// Source is SQL text and its origin.
type Source struct {
	// File is the file name that error messages show.
	File string
	Text string
	// LinesBefore is the number of lines that precede Text in the file.
	LinesBefore int
	// IsDump is true if an engine wrote Text, so that a definition which planlab rejects is unsupported, and not invalid.
	// The output of pg_dump and mysqldump is recognized without it.
	IsDump bool
}

// WrapError converts err to an *Error in s, at the position of the *ast.Error that it wraps or else at the start of Text.
func (s Source) WrapError(err error) error { return (&indexedSource{Source: s}).wrapError(0, err) }

// indexedSource converts byte offsets to lines and columns. It builds its index on first use.
type indexedSource struct {
	Source
	lineStarts []int
	isASCII    bool
	// isDump is true once the text has shown the marks of pg_dump or mysqldump, whose statements an engine has accepted.
	isDump bool
	// view is not nil if Text is the definition of a view in the engine.
	view *logical.StoredView
	// text is the Source of each position.
	text *logical.SourceText
}

// findLine returns the zero-based index of the line that contains pos.
func (s *indexedSource) findLine(pos ast.Pos) int {
	if s.lineStarts == nil {
		s.lineStarts, s.text = []int{0}, &logical.SourceText{Name: s.File, Text: s.Text, LinesBefore: s.LinesBefore}
		s.isASCII = utf8.RuneCountInString(s.Text) == len(s.Text)
		offset := 0
		for line := range strings.Lines(s.Text) {
			offset += len(line)
			if strings.HasSuffix(line, "\n") {
				s.lineStarts = append(s.lineStarts, offset)
			}
		}
	}
	next, _ := slices.BinarySearch(s.lineStarts, int(pos)+1)
	return next - 1
}

func (s *indexedSource) resolvePos(pos ast.Pos) logical.Position {
	line := s.findLine(pos)
	column := int(pos) - s.lineStarts[line]
	if !s.isASCII {
		column = utf8.RuneCountInString(s.Text[s.lineStarts[line]:pos])
	}
	return logical.Position{Line: int32(s.LinesBefore + line + 1), Column: int32(column + 1), StoredView: s.view, Source: s.text}
}

// wrapError converts err to an *Error at pos. A position that err already has takes precedence.
func (s *indexedSource) wrapError(pos ast.Pos, err error) error {
	if _, ok := errors.AsType[*Error](err); ok || err == nil {
		return err
	}
	if inner, ok := errors.AsType[*ast.Error](err); ok {
		pos = inner.Pos
	}
	line := s.findLine(pos)
	text, _, _ := strings.Cut(s.Text[s.lineStarts[line]:], "\n")
	return &Error{File: s.File, Position: s.resolvePos(pos), Cause: err, SourceLine: text}
}

// formatCandidates lists the valid names for a message about an unknown one. kind is a plural noun.
func formatCandidates(kind string, names []string) string {
	const maxNames = 40
	switch {
	case len(names) == 0:
		return "no " + kind + " are in scope"
	case len(names) > maxNames:
		return fmt.Sprintf("the %s are %s and %d more", kind, strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	default:
		return "the " + kind + " are " + strings.Join(names, ", ")
	}
}
