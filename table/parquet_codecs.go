package table

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// maxPageBytes bounds a page of a Parquet file, before and after decompression.
const maxPageBytes = 512 << 20

// The Parquet library has one registry of codecs for the process, and no way to pass a codec to a reader.
func init() {
	codecs := compress.Codecs
	for _, id := range []compress.Compression{codecs.Snappy, codecs.Gzip, codecs.Brotli, codecs.Zstd} {
		codec, _ := compress.GetCodec(id) // the library registers these
		compress.RegisterCodec(id, pageCodec{codec.(streamingCodec), id})
	}
	raw, _ := compress.GetCodec(codecs.Lz4Raw)
	compress.RegisterCodec(codecs.Lz4, legacyLZ4Codec{raw})
}

type streamingCodec interface {
	compress.ErrorCodec
	compress.StreamingCodec
}

// pageCodec is a codec of the library that also enforces maxPageBytes, and accepts the
// empty input that a version 2 data page has if all its values are NULL.
type pageCodec struct {
	streamingCodec
	id compress.Compression
}

var getZstdPageDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxPageBytes)) // the option is valid
	return decoder
})

func (c pageCodec) DecodeWithError(dst, src []byte) ([]byte, error) {
	switch {
	case len(src) == 0:
		return dst[:0], nil
	case c.id == compress.Codecs.Zstd:
		return getZstdPageDecoder().DecodeAll(src, dst[:0])
	case c.id == compress.Codecs.Snappy:
		if size, _ := snappy.DecodedLen(src); size > maxPageBytes {
			return nil, fmt.Errorf("its size of %d bytes exceeds the limit of %d", size, maxPageBytes)
		}
	}
	return c.streamingCodec.DecodeWithError(dst, src)
}

// legacyLZ4Codec reads Parquet's deprecated LZ4 codec: LZ4 blocks in Hadoop's frames, or from some writers one bare block.
type legacyLZ4Codec struct{ compress.Codec }

func (c legacyLZ4Codec) DecodeWithError(dst, src []byte) ([]byte, error) {
	if decoded, ok := decodeHadoopFrames(dst, src); ok {
		return decoded, nil
	}
	return compress.Decode(c.Codec, dst, src)
}

// decodeHadoopFrames decodes frames that each have a decompressed size, and then blocks with their compressed sizes.
func decodeHadoopFrames(dst, src []byte) (decoded []byte, ok bool) {
	const sizeBytes = 4
	var decodedLength, frameEnd uint64
	for len(src) >= sizeBytes {
		size := uint64(binary.BigEndian.Uint32(src))
		src = src[sizeBytes:]
		if decodedLength == frameEnd {
			frameEnd += size
			continue
		}
		if size > uint64(len(src)) || frameEnd > uint64(len(dst)) {
			return nil, false
		}
		n, err := lz4.UncompressBlock(src[:size], dst[decodedLength:frameEnd])
		if err != nil {
			return nil, false
		}
		src, decodedLength = src[size:], decodedLength+uint64(n)
	}
	return dst[:decodedLength], len(src) == 0 && decodedLength == frameEnd
}
