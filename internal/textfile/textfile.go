// Package textfile reads scripts and other text files.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the maximum size of a text file.
const MaxBytes = 1 << 30

// Read returns a file's text, which is UTF-8 unless it has a byte-order mark.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return "", newSizeError(path)
	}
	return ReadFrom(path, file)
}

// ReadFrom is Read for a stream.
func ReadFrom(name string, r io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(r, MaxBytes+1), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", name, err)
	}
	if len(text) > MaxBytes {
		return "", newSizeError(name)
	}
	return string(text), nil
}

func newSizeError(name string) error { return fmt.Errorf("%s is larger than %d bytes", name, MaxBytes) }
