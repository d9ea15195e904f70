// Package unsaferow decodes UnsafeRow, Spark's binary row format. Unlike Parquet and Arrow it holds every value unchanged.
//
// A row is a bitmap of NULLs in 8-byte words, an 8-byte slot for each field, and the variable-length data. An array has its
// element count first, and slots as wide as its element type. The slot of variable-length data holds its offset and size.
package unsaferow

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"runtime"
	"unsafe"

	"github.com/planlab/planlab/logical/value"
)

// maxCompactPrecision is the maximum precision of a decimal that is stored in its slot.
const maxCompactPrecision = 18

// ErrMalformed is the error for data that does not match its schema.
var ErrMalformed = errors.New("malformed UnsafeRow data")

// DecodeRows returns the rows in data, each of which follows its size as a big-endian int32. The values share data's memory.
func DecodeRows(data []byte, fields []value.Field) (rows []value.Row, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			if _, isOutOfRange := panicked.(runtime.Error); !isOutOfRange {
				panic(panicked)
			}
			rows, err = nil, ErrMalformed
		}
	}()
	var slab value.Slab
	row := make(value.Row, len(fields))
	for len(data) > 0 {
		end := 4 + int(binary.BigEndian.Uint32(data))
		decodeFields(row, data[4:end:len(data)], fields)
		rows, data = append(rows, slab.Copy(row)), data[end:]
	}
	return rows, nil
}

func getBitmapSize(bitCount int) int { return (bitCount + 63) / 64 * 8 }

func isNull(bitmap []byte, index int) bool { return bitmap[index/8]>>(index%8)&1 != 0 }

func decodeFields(values []value.Value, data []byte, fields []value.Field) {
	slots := data[getBitmapSize(len(fields)):]
	for i := range fields {
		values[i] = value.Value{}
		if !isNull(data, i) {
			values[i] = decodeSlot(data, slots[8*i:], &fields[i].Type)
		}
	}
}

func getSlotWidth(t *value.Type) int {
	switch t.Kind {
	case value.Bool:
		return 1
	case value.Int, value.Float:
		return int(t.Bits) / 8
	case value.Date:
		return 4
	default:
		return 8
	}
}

func decodeArray(data []byte, element value.Type) []value.Value {
	count := int(binary.LittleEndian.Uint64(data))
	slots, width := data[8+getBitmapSize(count):], getSlotWidth(&element)
	items := make([]value.Value, count)
	for i := range items {
		if !isNull(data[8:], i) {
			items[i] = decodeSlot(data, slots[width*i:], &element)
		}
	}
	return items
}

func readInteger(slot []byte, width int) int64 {
	switch width {
	case 1:
		return int64(int8(slot[0]))
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(slot)))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(slot)))
	default:
		return int64(binary.LittleEndian.Uint64(slot))
	}
}

// decodeSlot returns the non-NULL value of type t in slot, which is part of the row or array parent.
func decodeSlot(parent, slot []byte, t *value.Type) value.Value {
	n := readInteger(slot, getSlotWidth(t))
	switch {
	case t.Kind == value.Bool:
		return value.NewBool(n != 0)
	case t.Kind == value.Int:
		return value.NewInt(n)
	case t.Kind == value.Float && t.Bits == 32:
		return value.NewFloat(float64(math.Float32frombits(uint32(n))))
	case t.Kind == value.Float:
		return value.NewFloat(math.Float64frombits(uint64(n)))
	case t.Kind == value.Date:
		return value.NewDate(n)
	case t.Kind == value.Timestamp:
		return value.NewTimestamp(n)
	case t.Kind == value.Instant:
		return value.NewInstant(n)
	case t.Kind == value.Decimal && t.Precision <= maxCompactPrecision:
		return value.NewDecimal(n, int(t.Scale))
	default:
		return decodeVariableLength(parent[n>>32:][:uint32(n)], t)
	}
}

func decodeVariableLength(data []byte, t *value.Type) value.Value {
	switch t.Kind {
	case value.Decimal: // big-endian two's complement
		coefficient := new(big.Int).SetBytes(data)
		if data[0] >= 0x80 {
			coefficient.Sub(coefficient, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		return value.NewBigDecimal(coefficient, int(t.Scale))
	case value.Binary:
		return value.NewBinary(unsafe.String(unsafe.SliceData(data), len(data)))
	case value.Array:
		return value.NewList(value.Array, decodeArray(data, t.ItemType(0)))
	case value.Map:
		keysEnd := 8 + binary.LittleEndian.Uint64(data)
		keys, values := decodeArray(data[8:keysEnd], t.ItemType(0)), decodeArray(data[keysEnd:], t.ItemType(1))
		entries := make([]value.Value, 0, 2*len(keys))
		for i, key := range keys {
			entries = append(entries, key, values[i])
		}
		return value.NewList(value.Map, entries)
	case value.Struct:
		items := make([]value.Value, len(t.Fields()))
		decodeFields(items, data, t.Fields())
		return value.NewList(value.Struct, items)
	default:
		return value.NewText(unsafe.String(unsafe.SliceData(data), len(data)))
	}
}
