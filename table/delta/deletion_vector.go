package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"uuid"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// deletionVector describes the set of a data file's rows that are deleted. Its zero value is the empty set.
type deletionVector struct {
	location
	SizeInBytes uint32 `json:"sizeInBytes"`
	Cardinality uint64 `json:"cardinality"`
}

// location identifies a deletion vector.
type location struct {
	StorageType    string `json:"storageType"`
	PathOrInlineDV string `json:"pathOrInlineDv"`
	Offset         int64  `json:"offset"`
}

// ReadDeletedRows returns the indexes of the deleted rows of f, or nil if it has no deletion vector.
func (f File) ReadDeletedRows() (*roaring64.Bitmap, error) {
	vector := f.deletionVector
	if vector.location == (location{}) {
		return nil, nil
	}
	serialized, err := vector.readBytes(f.root)
	deleted := roaring64.New()
	if err == nil {
		err = vector.decodeBitmap(serialized, deleted)
	}
	if err != nil {
		return nil, fmt.Errorf("the deletion vector of %s: %w", f.Path, err)
	}
	return deleted, nil
}

func (v deletionVector) decodeBitmap(serialized []byte, out *roaring64.Bitmap) error {
	const portableMagic = 1681511377
	if len(serialized) < 4 || binary.LittleEndian.Uint32(serialized) != portableMagic {
		return errors.New("it is not a bitmap in the portable Roaring format")
	}
	if _, err := out.ReadFrom(bytes.NewReader(serialized[4:])); err != nil {
		return err
	}
	if out.GetCardinality() != v.Cardinality {
		return fmt.Errorf("it has %d rows, and the log records %d", out.GetCardinality(), v.Cardinality)
	}
	return nil
}

func (v deletionVector) readBytes(root string) ([]byte, error) {
	const encodedUUIDLength = 20
	prefixLength := len(v.PathOrInlineDV) - encodedUUIDLength
	switch {
	case v.StorageType == "i":
		decoded, err := decodeZ85(v.PathOrInlineDV)
		return decoded[:min(len(decoded), int(v.SizeInBytes))], err
	case v.StorageType == "p":
		return v.readFile(resolvePath(root, v.PathOrInlineDV))
	case v.StorageType == "u" && prefixLength >= 0:
		id, err := decodeZ85(v.PathOrInlineDV[prefixLength:])
		if err != nil {
			return nil, err
		}
		return v.readFile(filepath.Join(root, v.PathOrInlineDV[:prefixLength], "deletion_vector_"+uuid.UUID(id).String()+".bin"))
	default:
		return nil, fmt.Errorf("storageType %q with pathOrInlineDv %.40q is not valid", v.StorageType, v.PathOrInlineDV)
	}
}

// readFile returns the vector's bytes in a file, where its size precedes them and their CRC-32 follows.
func (v deletionVector) readFile(path string) ([]byte, error) {
	if err := checkLocal(path); err != nil {
		return nil, err
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	end := 4 + int64(v.SizeInBytes)
	record, err := io.ReadAll(io.NewSectionReader(opened, v.Offset, end+4))
	switch {
	case err != nil:
		return nil, err
	case int64(len(record)) < end+4 || binary.BigEndian.Uint32(record) != v.SizeInBytes:
		return nil, fmt.Errorf("%s has no vector of %d bytes at offset %d", path, v.SizeInBytes, v.Offset)
	case binary.BigEndian.Uint32(record[end:]) != crc32.ChecksumIEEE(record[4:end]):
		return nil, fmt.Errorf("%s has a wrong checksum at offset %d", path, v.Offset+end)
	}
	return record[4:end], nil
}

// decodeZ85 decodes ZeroMQ's base 85 encoding, in which five characters are four bytes.
func decodeZ85(text string) (decoded []byte, err error) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	var word uint32
	for i := range len(text) {
		digit := strings.IndexByte(alphabet, text[i])
		if digit < 0 || len(text)%5 != 0 {
			return nil, fmt.Errorf("%.40q is not in the Z85 encoding", text)
		}
		word = word*85 + uint32(digit)
		if i%5 == 4 {
			decoded, word = binary.BigEndian.AppendUint32(decoded, word), 0
		}
	}
	return decoded, nil
}
