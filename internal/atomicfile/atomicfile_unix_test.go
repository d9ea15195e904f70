//go:build unix

package atomicfile_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/planlab/planlab/internal/atomicfile"
	"github.com/planlab/planlab/plantest"
)

func writeNewContent(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func getMode(path string) fs.FileMode { return plantest.Must(os.Stat(path)).Mode() }

func TestOverwriteKeepsMode(t *testing.T) {
	for _, mode := range []fs.FileMode{0o600, 0o640, 0o666, 0o444} {
		path := plantest.WriteTempFile(t, "t.csv", "old")
		plantest.AssertEqual(t, os.Chmod(path, mode), nil)
		plantest.AssertEqual(t, atomicfile.Write(path, true, func(w io.Writer) error {
			drafts := plantest.Must(filepath.Glob(filepath.Join(filepath.Dir(path), ".planlab-*")))
			plantest.AssertEqual(t, getMode(drafts[0]), 0o600)
			return writeNewContent(w)
		}), nil)
		plantest.AssertEqual(t, getMode(path), mode)
	}
}

func TestOverwriteKeepsOwner(t *testing.T) {
	const id = 12345
	path := plantest.WriteTempFile(t, "t.csv", "old")
	if err := os.Chown(path, id, id); err != nil {
		t.Skip("changing a file's owner needs privileges:", err)
	}
	plantest.AssertEqual(t, atomicfile.Write(path, true, writeNewContent), nil)
	stat := plantest.Must(os.Stat(path)).Sys().(*syscall.Stat_t)
	plantest.AssertEqual(t, [2]uint32{stat.Uid, stat.Gid}, [2]uint32{id, id})
}

func TestOverwriteFollowsSymbolicLink(t *testing.T) {
	target, link := plantest.WriteTempFile(t, "target.csv", "old"), filepath.Join(t.TempDir(), "link.csv")
	plantest.AssertEqual(t, os.Symlink(target, link), nil)
	plantest.AssertEqual(t, atomicfile.Write(link, true, writeNewContent), nil)
	plantest.AssertEqual(t, plantest.Must(os.Readlink(link)), target)
	plantest.AssertEqual(t, string(plantest.Must(os.ReadFile(target))), "new")
}

func TestOverwriteRefusesSpecialFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe.csv")
	plantest.AssertEqual(t, syscall.Mkfifo(path, 0o600), nil)
	plantest.AssertErrorContains(t, atomicfile.Write(path, true, writeNewContent), path, "not a regular file")
}

func TestNewFileHonoursUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	path := filepath.Join(t.TempDir(), "t.csv")
	plantest.AssertEqual(t, atomicfile.Write(path, false, writeNewContent), nil)
	plantest.AssertEqual(t, getMode(path), 0o600)
}
