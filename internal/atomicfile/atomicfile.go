// Package atomicfile writes files atomically.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	tempPattern = ".planlab-*.tmp"
	// abandonedAge is the age after which an unmodified temporary file is assumed to belong to a killed process.
	abandonedAge = time.Hour
)

// TempFile is a complete temporary file that has not been renamed to its destination.
type TempFile struct{ path string }

// NewTempFile writes a hidden file in a directory, with the mode that the umask gives a new file.
// The caller must Discard it, even after Publish.
func NewTempFile(directory string, write func(io.Writer) error) (TempFile, error) {
	return writeTempFile(directory, nil, write)
}

// writeTempFile is NewDraft for a file that takes the owner and mode of replaced, unless that is nil.
// Such a file is private until it is complete.
func writeTempFile(directory string, replaced fs.FileInfo, write func(io.Writer) error) (TempFile, error) {
	removeAbandonedFiles(directory)
	mode := fs.FileMode(0o666)
	if replaced != nil {
		mode = 0o600
	}
	path := filepath.Join(directory, strings.Replace(tempPattern, "*", rand.Text(), 1))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return TempFile{}, err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err = write(buffered); err == nil {
		err = errors.Join(buffered.Flush(), file.Sync())
	}
	if err == nil && replaced != nil {
		err = copyPermissions(file, replaced)
	}
	draft := TempFile{file.Name()}
	if err = errors.Join(err, file.Close()); err != nil {
		draft.Discard()
	}
	return draft, err
}

// Publish moves the file to path. Unless overwrite is set, it fails with fs.ErrExist if path exists.
func (d TempFile) Publish(path string, overwrite bool) error {
	if overwrite {
		return os.Rename(d.path, path)
	}
	err := os.Link(d.path, path)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	return err
}

// Discard removes the temporary file.
func (d TempFile) Discard() { _ = os.Remove(d.path) } // after a rename it is gone already

// findReplacedFile resolves the symbolic links in path, and returns the file there, or nil if there is none.
func findReplacedFile(path string) (target string, info fs.FileInfo, err error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, nil, nil
	}
	if target, err = filepath.EvalSymlinks(path); err != nil {
		return "", nil, err
	}
	if info, err = os.Stat(target); err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", target)
	}
	return target, info, err
}

// Write creates a file with the output of write. With overwrite, an existing file keeps its mode and,
// as far as the process may set them, its owner and group; a symbolic link is followed.
func Write(path string, overwrite bool, write func(io.Writer) error) (err error) {
	target, replaced := path, fs.FileInfo(nil)
	if overwrite {
		if target, replaced, err = findReplacedFile(path); err != nil {
			return fmt.Errorf("replacing %s: %w", path, err)
		}
	}
	draft, err := writeTempFile(filepath.Dir(target), replaced, write)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer draft.Discard()
	return draft.Publish(target, overwrite)
}

func removeAbandonedFiles(directory string) {
	names, _ := fs.Glob(os.DirFS(directory), tempPattern)
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(directory, name)); err == nil && time.Since(info.ModTime()) > abandonedAge {
			TempFile{filepath.Join(directory, name)}.Discard()
		}
	}
}

// CheckDirectory returns an error if files cannot be created in directory, which need not exist. It leaves no file.
func CheckDirectory(directory string) error {
	for nearest := filepath.Clean(directory); ; nearest = filepath.Dir(nearest) {
		probe, err := os.CreateTemp(nearest, ".planlab-*")
		if err == nil {
			return errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
		if !errors.Is(err, fs.ErrNotExist) || nearest == filepath.Dir(nearest) {
			return fmt.Errorf("%s is not writable: %w", directory, errors.Unwrap(err))
		}
	}
}
