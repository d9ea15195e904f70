package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/planlab/planlab/internal/abort"
)

// The Arrow library allocates by the counts in a file's metadata, and follows its references, without checking either. A corrupt
// file could thus end the process. The functions here check the metadata first, and throw an error or panic if it is corrupt.

// The indexes of fields in the tables of Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageHeaderType, messageHeader, messageBodyLength, messageMetadata = 1, 2, 3, 4
	footerSchema, footerDictionaries, footerBatches, footerMetadata      = 1, 2, 3, 4
	schemaFields, schemaMetadata                                         = 1, 2
	fieldChildren, fieldMetadata                                         = 5, 6
	dictionaryData                                                       = 1
	batchVariadicCounts                                                  = 4
)

// The values of Arrow's MessageHeader union.
const schemaHeader, dictionaryHeader, batchHeader = 1, 2, 3

var errCorruptMetadata = errors.New("its metadata is corrupt")

// metadataTable is a table in a FlatBuffers buffer.
type metadataTable struct{ flatbuffers.Table }

func newRootTable(buffer []byte) metadataTable {
	return metadataTable{flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}}
}

func getSlot(index int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*index) }

func (t metadataTable) followReference(position flatbuffers.UOffsetT) metadataTable {
	return metadataTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

// getTable returns the table that the required field at index refers to.
func (t metadataTable) getTable(index int) metadataTable {
	offset := t.Offset(getSlot(index))
	if offset == 0 {
		abort.Throw(errCorruptMetadata)
	}
	return t.followReference(t.Pos + flatbuffers.UOffsetT(offset))
}

// listElements returns the position of each element, of elementBytes, of the vector at index.
func (t metadataTable) listElements(index, elementBytes int) (positions []flatbuffers.UOffsetT) {
	offset := flatbuffers.UOffsetT(t.Offset(getSlot(index)))
	if offset == 0 {
		return nil
	}
	if t.VectorLen(offset) > len(t.Bytes)/elementBytes {
		abort.Throw(errCorruptMetadata)
	}
	for i := range t.VectorLen(offset) {
		positions = append(positions, t.Vector(offset)+flatbuffers.UOffsetT(i*elementBytes))
	}
	return positions
}

func checkArrowSchema(schema metadataTable) {
	remainingCount := len(schema.Bytes) // which stops a schema whose fields share children from taking exponential time
	var checkFields func(parent metadataTable, index, depth int)
	checkFields = func(parent metadataTable, index, depth int) {
		for _, position := range parent.listElements(index, flatbuffers.SizeUOffsetT) {
			field := parent.followReference(position)
			remainingCount -= 1 + len(field.listElements(fieldMetadata, flatbuffers.SizeUOffsetT))
			if remainingCount < 0 {
				abort.Throw(errCorruptMetadata)
			}
			if depth > maxGroupNesting {
				abort.Throw(fmt.Errorf("fields are nested more than %d deep", maxGroupNesting))
			}
			checkFields(field, fieldChildren, depth+1)
		}
	}
	schema.listElements(schemaMetadata, flatbuffers.SizeUOffsetT)
	checkFields(schema, schemaFields, 0)
}

func checkArrowBatch(batch metadataTable) {
	for _, position := range batch.listElements(batchVariadicCounts, flatbuffers.SizeInt64) {
		if batch.GetUint64(position) > uint64(len(batch.Bytes)) {
			abort.Throw(errCorruptMetadata)
		}
	}
}

func readSection(input *io.SectionReader, offset, size int64) []byte {
	if offset < 0 || size > input.Size()-offset {
		abort.Throw(io.ErrUnexpectedEOF)
	}
	section := make([]byte, size)
	abort.Must(input.ReadAt(section, offset))
	return section
}

func readLength(input *io.SectionReader, offset int64) int64 {
	return int64(binary.LittleEndian.Uint32(readSection(input, offset, 4)))
}

// checkArrowMessage checks the message at offset, and returns the offset after it.
func checkArrowMessage(input *io.SectionReader, offset int64) (end int64) {
	const continuationMarker = 0xffffffff
	if readLength(input, offset) == continuationMarker {
		offset += 4
	}
	length := readLength(input, offset)
	if length == 0 { // the end of a stream
		return input.Size()
	}
	message := newRootTable(readSection(input, offset+4, length))
	message.listElements(messageMetadata, flatbuffers.SizeUOffsetT)
	switch header := message.getTable(messageHeader); message.GetByteSlot(getSlot(messageHeaderType), 0) {
	case schemaHeader:
		checkArrowSchema(header)
	case dictionaryHeader:
		checkArrowBatch(header.getTable(dictionaryData))
	case batchHeader:
		checkArrowBatch(header)
	}
	bodyLength := message.GetInt64Slot(getSlot(messageBodyLength), 0)
	if bodyLength < 0 || bodyLength > input.Size() {
		abort.Throw(io.ErrUnexpectedEOF)
	}
	return offset + 4 + length + bodyLength
}

func checkArrowStream(input *io.SectionReader) {
	for offset := int64(0); offset != input.Size(); {
		offset = checkArrowMessage(input, offset)
	}
}

func checkArrowFile(input *io.SectionReader) {
	const blockBytes = 24
	end := input.Size() - int64(len(arrowMagic)) - 4
	length := readLength(input, end)
	footer := newRootTable(readSection(input, end-length, length))
	footer.listElements(footerMetadata, flatbuffers.SizeUOffsetT)
	checkArrowSchema(footer.getTable(footerSchema))
	for _, position := range append(footer.listElements(footerDictionaries, blockBytes), footer.listElements(footerBatches, blockBytes)...) {
		checkArrowMessage(input, footer.GetInt64(position))
	}
}
