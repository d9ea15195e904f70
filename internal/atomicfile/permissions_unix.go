//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"syscall"
)

// copyPermissions gives file the mode of source, and its owner and group as far as the process may set them.
func copyPermissions(file *os.File, source fs.FileInfo) error {
	mode, stat := source.Mode().Perm(), source.Sys().(*syscall.Stat_t)
	if err := file.Chown(-1, int(stat.Gid)); err != nil {
		// The file has another group, whose members must get no more than they had as other users.
		mode &= 0o707 | mode&0o007<<3
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	_ = file.Chown(int(stat.Uid), -1) // only a privileged process may change the owner
	return nil
}
