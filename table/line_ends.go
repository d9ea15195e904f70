package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxLineBytes bounds one line of a text file, one field of a CSV file and one object of a JSON file.
const MaxLineBytes = 1 << 26

var errLongLine = fmt.Errorf("the line is longer than %d bytes", MaxLineBytes)

// detectBareCR sets f.hasBareCR if the first line of f ends in a carriage return with no line feed.
// Line ends between double quotes do not count if hasQuotedFields is true.
func (o *Options) detectBareCR(f *file, hasQuotedFields bool) error {
	return o.readText(f, 0, func(text io.Reader) error {
		input, isQuoted := bufio.NewReader(io.LimitReader(text, MaxLineBytes)), false
		for {
			b, err := input.ReadByte()
			switch {
			case err != nil || b == '\n' && !isQuoted: // the reader of lines reports an error
				return nil
			case b == '\r' && !isQuoted:
				next, _ := input.ReadByte()
				f.hasBareCR = next != '\n'
				return nil
			case b == '"' && hasQuotedFields:
				isQuoted = !isQuoted
			case isQuoted && o.Escape != "" && b == o.Escape[0]:
				_, _ = input.ReadByte()
			}
		}
	})
}

// lineReader reads lines that end in LF or CRLF, and also in CR if hasBareCR is true.
type lineReader struct {
	scanner   *bufio.Scanner
	hasBareCR bool
	// searchedLength is the length of the buffered text that has no line end, so that a long line is not searched again after each read.
	searchedLength int
	// next is the position of the first unread line.
	next position
}

func newLineReader(text io.Reader, f *file, start position) *lineReader {
	r := &lineReader{scanner: bufio.NewScanner(text), hasBareCR: f.hasBareCR, next: start}
	r.scanner.Buffer(make([]byte, 1<<16), MaxLineBytes)
	r.scanner.Split(r.splitLine)
	return r
}

func (r *lineReader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	unsearched := data[r.searchedLength:]
	var index int
	if r.hasBareCR {
		index = bytes.IndexAny(unsearched, "\r\n")
	} else {
		index = bytes.IndexByte(unsearched, '\n')
	}
	end := r.searchedLength + index + 1
	switch {
	case index < 0 && atEOF && len(data) > 0:
		end = len(data)
	case index < 0:
		r.searchedLength = len(data)
		return 0, nil, nil
	case data[end-1] == '\r' && end == len(data) && !atEOF: // a line feed may follow
		r.searchedLength = end - 1
		return 0, nil, nil
	case data[end-1] == '\r' && end < len(data) && data[end] == '\n':
		end++
	}
	r.searchedLength = 0
	return end, data[:end], nil
}

// readLine returns the next line with its terminator, or io.EOF.
func (r *lineReader) readLine() (string, error) {
	hasLine := r.scanner.Scan()
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", newLineError(r.next.line+1, "%w", errLongLine)
	case err != nil: // the scanner may have returned the part of a line before the error
		return "", newLineError(r.next.line+1, "%s", err.Error())
	case !hasLine:
		return "", io.EOF
	}
	line := r.scanner.Text()
	r.next = position{r.next.offset + int64(len(line)), r.next.line + 1}
	return line, nil
}
