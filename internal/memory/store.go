package memory

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"
)

// Store holds blocks of bytes in memory, and spills them to a temporary file past the memory limit. The file is unlinked,
// so it never outlives the process. It is closed when its blocks are garbage collected.
type Store struct {
	// ForceSpill writes every block to disk, regardless of its size and the memory limit.
	ForceSpill bool

	mutex sync.Mutex
	file  *os.File
	size  int64
}

// Block is an immutable byte sequence in a Store.
type Block struct {
	data string
	// file is set for a block on disk.
	file           *os.File
	offset, length int64
}

// MaxSpill is the maximum size of a Store's file, as a multiple of the memory limit.
const MaxSpill = 50

// minSpillBytes is the size up to which a block always stays in memory.
const minSpillBytes = 4 << 10

// AddBlock takes ownership of data. It returns an error if a spill fails. A nil Store never spills.
func (s *Store) AddBlock(data []byte) (Block, error) {
	length := int64(len(data))
	if s == nil || !s.ForceSpill && (len(data) <= minSpillBytes || tryReserve(len(data))) {
		return Block{data: unsafe.String(unsafe.SliceData(data), len(data)), length: length}, nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var err error
	if s.file == nil {
		s.file, err = createTempFile(filepath.Join(os.TempDir(), "planlab-spill-"+rand.Text()))
	}
	s.size += length
	if err == nil && s.size/MaxSpill > Limit() {
		err = fmt.Errorf("one operator spilled more than %d times the limit; raise --memory-limit", MaxSpill)
	}
	if err == nil {
		_, err = s.file.Write(data)
	}
	if err != nil {
		return Block{}, fmt.Errorf("writing rows past the memory limit to %s: %w", os.TempDir(), err)
	}
	return Block{file: s.file, offset: s.size - length, length: length}, nil
}

// HasSpilled reports whether any block was written to disk.
func (s *Store) HasSpilled() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.size > 0
}

// Len returns the block's size in bytes.
func (b Block) Len() int { return int(b.length) }

// Read returns the bytes in [start, end). It returns an error if reading a spilled block fails.
func (b Block) Read(start, end int) (string, error) {
	if b.file == nil {
		return b.data[start:end], nil
	}
	data := make([]byte, end-start)
	if _, err := b.file.ReadAt(data, b.offset+int64(start)); err != nil {
		return "", fmt.Errorf("reading spilled rows from %s: %w", os.TempDir(), err)
	}
	return unsafe.String(unsafe.SliceData(data), len(data)), nil
}

const blockBytes = 64 << 10

// Log is an append-only sequence of records in the blocks of a Store. It has a single writer.
type Log struct {
	Store *Store
	// BlockBytes, if positive, lowers the size at which Tail is flushed from 64 KiB.
	BlockBytes int
	// Tail buffers the bytes that are not yet in a block. Append a record to it, then call EndRecord.
	Tail   []byte
	Blocks []Block
	// Records and Bytes are the total record count and size.
	Records, Bytes int
	// err is the first spill error.
	err error
}

// EndRecord counts the record appended to Tail and flushes a full block. It returns the first spill error.
func (l *Log) EndRecord() error {
	l.Records++
	if len(l.Tail) >= blockBytes || l.BlockBytes > 0 && len(l.Tail) >= l.BlockBytes {
		l.appendBlock(slices.Clone(l.Tail))
		l.Tail = l.Tail[:0]
	}
	return l.err
}

// Finish flushes the last block. It returns the first spill error, including one that EndRecord returned.
func (l *Log) Finish() error {
	if len(l.Tail) > minSpillBytes {
		l.appendBlock(slices.Clone(l.Tail))
	} else if len(l.Tail) > 0 {
		l.appendBlock(l.Tail)
	}
	l.Tail = nil
	return l.err
}

func (l *Log) appendBlock(data []byte) {
	block, err := l.Store.AddBlock(data)
	l.Blocks = append(l.Blocks, block)
	l.Bytes += len(data)
	l.err = cmp.Or(l.err, err)
}
