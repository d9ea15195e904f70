package table

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
)

// This file reads the JSON files that do not have one object a line: arrays of objects, and objects that span lines.

var errLongObject = fmt.Errorf("an object is longer than %d bytes", MaxLineBytes)

// objectLimiter is a decoder's input that fails once the decoder has buffered MaxLineBytes of one object.
type objectLimiter struct {
	input io.Reader
	// offset counts the bytes read, and objectOffset is where the current object starts.
	offset, objectOffset int64
}

func (l *objectLimiter) Read(buffer []byte) (int, error) {
	if l.offset-l.objectOffset > MaxLineBytes {
		return 0, errLongObject
	}
	n, err := l.input.Read(buffer)
	l.offset += int64(n)
	return n, err
}

// isJSONDocument reports whether f starts with an array, or with an object that spans lines.
func (o *Options) isJSONDocument(f *file) (isDocument bool, err error) {
	err = o.readText(f, 0, func(text io.Reader) error {
		decoder := jsontext.NewDecoder(&objectLimiter{input: text})
		if isDocument = decoder.PeekKind() == '['; !isDocument {
			first, _ := decoder.ReadValue() // the reader of lines reports an error
			isDocument = bytes.ContainsAny(first, "\r\n")
		}
		return nil
	})
	return isDocument, err
}

// forEachJSONObject calls visit with the text of each object that is at the top level of f or in an array there,
// until visit returns errStopIteration.
func (o *Options) forEachJSONObject(f *file, visit func(object string) error) error {
	var errorOffset int64
	var cause error
	err := o.readText(f, 0, func(text io.Reader) error {
		errorOffset, cause = decodeJSONObjects(text, visit)
		return nil
	})
	if err != nil || cause == nil {
		return err
	}
	return o.readText(f, 0, func(text io.Reader) error {
		line, column := locateOffset(text, errorOffset)
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](cause); ok {
			cause = syntax.Err
		}
		return newLineError(line, "column %d: %w", column, cause)
	})
}

// decodeJSONObjects is forEachJSONObject for text. It returns the offset of an error.
func decodeJSONObjects(text io.Reader, visit func(object string) error) (errorOffset int64, err error) {
	input := &objectLimiter{input: text}
	decoder := jsontext.NewDecoder(input)
	for err == nil {
		input.objectOffset = decoder.InputOffset()
		errorOffset = input.objectOffset
		if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
			_, err = decoder.ReadToken()
			continue
		}
		var object jsontext.Value
		if object, err = decoder.ReadValue(); err == nil {
			errorOffset = decoder.InputOffset() - int64(len(object))
			err = visit(string(object))
		}
	}
	if err == io.EOF || errors.Is(err, errStopIteration) { //nolint:errorlint // a wrapped EOF is a truncated value
		return 0, nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.ByteOffset, err
	}
	if inner, ok := errors.AsType[*objectError](err); ok {
		return errorOffset + inner.offset, inner.cause
	}
	return errorOffset, err
}

// locateOffset returns the line and the column, both from 1, of a byte offset in text.
func locateOffset(text io.Reader, offset int64) (line, column int) {
	input := bufio.NewReader(io.LimitReader(text, offset))
	line, column = 1, 1
	for previous := byte(0); ; column++ {
		b, err := input.ReadByte()
		if err != nil {
			return line, column
		}
		if b == '\r' || b == '\n' && previous != '\r' {
			line++
		}
		if b == '\r' || b == '\n' {
			column = 0
		}
		previous = b
	}
}
