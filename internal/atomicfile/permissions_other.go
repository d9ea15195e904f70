//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// copyPermissions gives file the mode of source.
func copyPermissions(file *os.File, source fs.FileInfo) error {
	return file.Chmod(source.Mode().Perm())
}
