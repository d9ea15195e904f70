package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
)

const (
	parquetMagic          = "PAR1"
	encryptedParquetMagic = "PARE"
	// maxGroupNesting bounds the groups of a Parquet or Arrow schema inside one another. An array or a map may have two.
	maxGroupNesting = 2 * maxNesting
)

var errEncrypted = errors.New("it uses Parquet modular encryption, which is not supported")

// readFooterBytes returns the serialized metadata at the end of a Parquet file.
func readFooterBytes(input io.ReaderAt, fileSize int64) ([]byte, error) {
	trailer := make([]byte, 4+len(parquetMagic))
	end := fileSize - int64(len(trailer))
	_, err := input.ReadAt(trailer, end)
	size := int64(binary.LittleEndian.Uint32(trailer))
	switch magic := string(trailer[4:]); {
	case magic == encryptedParquetMagic:
		return nil, errEncrypted
	case err != nil || magic != parquetMagic || size > end:
		return nil, errors.New("it does not end in a footer, so it is truncated or of another format")
	}
	serialized := make([]byte, size)
	_, err = input.ReadAt(serialized, end-size)
	return serialized, err
}

// allocate sets *pointer to a new value, of a type that the Parquet library does not let other packages name.
func allocate[T any](pointer **T) { *pointer = new(T) }

// readFooter reads the metadata of a Parquet file. Unlike the library's own reader, it bounds the schema's depth and
// ignores a logical type from a later version of the format, as the format requires.
func readFooter(input io.ReaderAt, fileSize int64) (*metadata.FileMetaData, error) {
	serialized, err := readFooterBytes(input, fileSize)
	if err != nil {
		return nil, err
	}
	footer := new(metadata.FileMetaData)
	allocate(&footer.FileMetaData)
	protocol := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(serialized)}, &thrift.TConfiguration{})
	if err := footer.Read(context.Background(), protocol); err != nil {
		return nil, err
	}
	var pendingChildCounts []int32 // of the groups that enclose an element
	for i, element := range footer.FileMetaData.Schema {
		if element.IsSetLogicalType() && element.LogicalType.CountSetFieldsLogicalType() == 0 {
			element.LogicalType = nil
		}
		for len(pendingChildCounts) > 0 && pendingChildCounts[len(pendingChildCounts)-1] == 0 {
			pendingChildCounts = pendingChildCounts[:len(pendingChildCounts)-1]
		}
		switch depth := len(pendingChildCounts); {
		case depth-1 > maxGroupNesting: // the root does not count
			return nil, fmt.Errorf("groups are nested more than %d deep", maxGroupNesting)
		case int(element.GetNumChildren()) >= footer.NumSchemaElements()-i:
			return nil, fmt.Errorf("group %q has more children than the schema has elements", element.Name)
		case depth > 0:
			pendingChildCounts[depth-1]--
		}
		pendingChildCounts = append(pendingChildCounts, element.GetNumChildren())
	}
	root, err := schema.FromParquet(footer.FileMetaData.Schema)
	if err != nil {
		return nil, err
	}
	footer.Schema = schema.NewSchema(root.(*schema.GroupNode))
	footer.SetSourceFileSize(fileSize)
	footer.WriterVersion() // which initializes a field that concurrent scans read
	order := parquet.ColumnOrders.Undefined
	if footer.IsSetColumnOrders() {
		order = parquet.ColumnOrders.TypeDefinedOrder
	}
	return footer, footer.Schema.UpdateColumnOrders(slices.Repeat([]parquet.ColumnOrder{order}, footer.Schema.NumColumns()))
}
