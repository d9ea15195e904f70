package table

import (
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// maxZstdWindowBytes bounds the memory that decompressing a text file takes. It is also the default limit of the zstd program.
const maxZstdWindowBytes = 128 << 20

// compression is a format in which a whole text file is compressed.
type compression struct {
	newReader func(io.Reader) (io.Reader, error)
	// newWriter is nil for a format that is only read.
	newWriter func(io.Writer) (io.WriteCloser, error)
}

var zstdCompression = &compression{
	newReader: func(r io.Reader) (io.Reader, error) {
		// With no concurrency the decoder holds only memory, and needs no Close.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
	},
	newWriter: func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
}

var compressions = map[string]*compression{
	".gz": {
		newReader: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		newWriter: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	},
	".zst": zstdCompression, ".zstd": zstdCompression,
	".bz2":     {newReader: func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	".deflate": {newReader: func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) }},
}

// findCompression returns the compression that the last extension of path selects, or nil.
func findCompression(path string) *compression {
	return compressions[strings.ToLower(filepath.Ext(path))]
}

func isCompressed(path string) bool { return findCompression(path) != nil }

// getExtension returns the extension of path that selects its format, in lower case.
func getExtension(path string) string {
	if isCompressed(path) {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return strings.ToLower(filepath.Ext(path))
}
