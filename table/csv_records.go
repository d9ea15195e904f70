package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// cell is one field of a CSV record.
type cell struct {
	text     string
	isQuoted bool
}

// recordReader splits RFC 4180 text into records. Unlike encoding/csv, it keeps a CRLF inside
// quotes, reports which fields were quoted, and returns a blank line as a record of one empty cell.
type recordReader struct {
	lines     *lineReader
	separator string
	// escape, if not empty, is the character that escapes a quote or itself in a quoted field.
	escape string
	// hasSpaceAfterSeparator is true if one blank after a separator is part of that separator.
	hasSpaceAfterSeparator bool
	// line is the last line read, with its terminator, and rest is its unparsed suffix.
	line, rest string
	cells      []cell
}

func (r *recordReader) readLine() (err error) {
	r.line, err = r.lines.readLine()
	r.rest = r.line
	return err
}

func trimLineTerminator(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// newSyntaxError reports cause at a byte offset from the start of r.rest.
func (r *recordReader) newSyntaxError(offset int, cause error) error {
	return newLineError(r.lines.next.line, "column %d: %w", len(r.line)-len(r.rest)+offset+1, r.addEscapeHint(cause, r.line))
}

// addEscapeHint adds the flag that may remedy cause, an error in text, to its message.
func (r *recordReader) addEscapeHint(cause error, text string) error {
	if r.escape == "" && strings.Contains(text, `\"`) {
		return fmt.Errorf(`%w; if a backslash escapes quotes, as Spark writes them, give --escape '\'`, cause)
	}
	return cause
}

// readRecord returns the next record, in a slice that is reused, or io.EOF.
func (r *recordReader) readRecord() ([]cell, error) {
	if err := r.readLine(); err != nil {
		return nil, err
	}
	hasQuotes := strings.Contains(r.line, `"`)
	r.cells = r.cells[:0]
	for more := true; more; {
		if r.hasSpaceAfterSeparator && len(r.cells) > 0 {
			r.rest = strings.TrimPrefix(r.rest, " ")
		}
		if hasQuotes && strings.HasPrefix(r.rest, `"`) {
			text, err := r.readQuotedText()
			if err != nil {
				return nil, err
			}
			r.cells = append(r.cells, cell{text, true})
			r.rest, more = strings.CutPrefix(r.rest, r.separator)
			if !more && trimLineTerminator(r.rest) != "" {
				return nil, r.newSyntaxError(-1, csv.ErrQuote)
			}
			continue
		}
		var text, rest string
		text, rest, more = strings.Cut(r.rest, r.separator)
		if !more {
			text = trimLineTerminator(text)
		}
		if hasQuotes && strings.Contains(text, `"`) {
			return nil, r.newSyntaxError(strings.Index(text, `"`), csv.ErrBareQuote)
		}
		r.cells, r.rest = append(r.cells, cell{text: text}), rest
	}
	return r.cells, nil
}

// readQuotedText consumes a quoted field, which may span lines, and returns its content.
func (r *recordReader) readQuotedText() (string, error) {
	var text strings.Builder
	firstLine := r.lines.next.line
	r.rest = r.rest[1:]
	for {
		if r.escape != "" {
			r.consumeEscapes(&text)
		}
		segment, rest, found := strings.Cut(r.rest, `"`)
		r.rest = rest
		isClosed := found && !strings.HasPrefix(rest, `"`)
		if isClosed && text.Len() == 0 {
			return segment, nil
		}
		text.WriteString(segment)
		switch {
		case isClosed:
			return text.String(), nil
		case found:
			text.WriteByte('"')
			r.rest = rest[1:]
		case text.Len() > MaxLineBytes:
			return "", newLineError(firstLine, "a quoted field is longer than %d bytes", MaxLineBytes)
		default:
			if err := r.readLine(); errors.Is(err, io.EOF) {
				return "", newLineError(firstLine, "%w", r.addEscapeHint(errors.New("a quoted field has no closing quote"), text.String()))
			} else if err != nil {
				return "", err
			}
		}
	}
}

// consumeEscapes moves the text of a quoted field, through its last escape sequence before a quote or the line's end, to text.
// An escape character before anything but a quote or itself is literal.
func (r *recordReader) consumeEscapes(text *strings.Builder) {
	for i := 0; i+1 < len(r.rest) && r.rest[i] != '"'; i++ {
		if next := r.rest[i+1]; r.rest[i] == r.escape[0] && (next == '"' || next == r.escape[0]) {
			text.WriteString(r.rest[:i])
			text.WriteByte(next)
			r.rest, i = r.rest[i+2:], -1
		}
	}
}

// requiresQuotes reports whether text can be written only as a quoted field.
func requiresQuotes(text string, separator rune) bool {
	return strings.ContainsRune(text, separator) || strings.ContainsAny(text, "\"\r\n")
}
