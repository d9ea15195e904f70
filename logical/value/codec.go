package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/planlab/planlab/internal/abort"
)

// ErrEncoding reports that the input is not a valid encoding of a value.
var ErrEncoding = errors.New("invalid value encoding")

// inlineMark is set in the first byte of a value that is encoded as its tag and eight bytes.
const (
	inlineMark  = 0x80
	inlineBytes = 9
)

// kindCodes maps a kind to the first byte of a value that has no one-byte tag. The numbers are part of the checkpoint format.
var kindCodes = [...]byte{
	Null: 0, Timestamp: 5, Decimal: 6, Text: textCode, Binary: 8, Interval: 9, Array: 10, Map: 11, Struct: 12, Instant: 14,
	Keyed: customCode,
}

const (
	textCode = 7
	// customCode starts a Keyed value or collated text: the digest of its CustomType, and its text.
	customCode    = 15
	digestBytes   = 8
	nanoTimeBytes = 10
)

// appendNanoTime appends the microseconds and the nanoseconds of a timestamp or an instant.
func appendNanoTime(dst []byte, v Value) []byte {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint64(dst, uint64(v.n)), uint16(v.Nanos()))
}

func decodeNanoTime(k Kind, src string) (Value, string, error) {
	if len(src) < nanoTimeBytes {
		return Value{}, "", ErrEncoding
	}
	encoded := []byte(src[:nanoTimeBytes])
	micros, nanos := int64(binary.LittleEndian.Uint64(encoded)), int(binary.LittleEndian.Uint16(encoded[8:]))
	if nanos >= nanosPerMicro {
		return Value{}, "", ErrEncoding
	}
	return NewTime(k, micros, nanos), src[nanoTimeBytes:], nil
}

// AppendEncoded appends v so that Decode returns an Equal value. Checkpoint
// files hold these bytes: a change needs a new checkpoint format version.
func (v Value) AppendEncoded(dst []byte) []byte {
	if t := v.tag(); t < uintptr(oneByteTagCount) {
		return binary.LittleEndian.AppendUint64(append(dst, inlineMark|byte(t)), uint64(v.n))
	}
	k := v.Kind()
	if (k == Text || k == Keyed) && v.n&customMask != 0 {
		return appendString(binary.LittleEndian.AppendUint64(append(dst, customCode), v.Custom().digest), v.Text())
	}
	dst = append(dst, kindCodes[k])
	switch k {
	case Null:
		return dst
	case Timestamp, Instant:
		return appendNanoTime(dst, v)
	case Text, Binary:
		return appendString(dst, v.Text())
	case Decimal:
		return appendString(dst, v.String())
	case Interval:
		s := v.Span()
		return Row{NewInt(s.Months), NewInt(s.Days), NewInt(s.Micros)}.AppendEncoded(dst)
	default:
		return Row(v.Items()).AppendEncoded(dst)
	}
}

// AppendEncoded appends the row's width and values.
func (r Row) AppendEncoded(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(r)))
	for _, v := range r {
		dst = v.AppendEncoded(dst)
	}
	return dst
}

// Decode decodes one value from src and returns the remaining input. Text values share src.
func Decode(src string) (v Value, rest string, err error) {
	var one [1]Value
	rest, err = Row(one[:]).decode(src)
	return one[0], rest, err
}

// decode fills r with the next values of src. Numbers and short strings are decoded inline.
func (r Row) decode(src string) (rest string, err error) {
	for i := range r {
		switch {
		case len(src) >= inlineBytes && src[0] > inlineMark && int(src[0]-inlineMark) < oneByteTagCount:
			r[i] = newTagged(int(src[0]-inlineMark), int64(binary.LittleEndian.Uint64([]byte(src[1:inlineBytes]))))
			src = src[inlineBytes:]
		case len(src) >= 2 && src[0] == textCode && src[1] < 0x80 && int(src[1]) <= len(src)-2:
			end := 2 + int(src[1])
			r[i], src = NewText(src[2:end]), src[end:]
		default:
			r[i], src, err = decodeVariableWidth(src)
			if err != nil {
				return "", err
			}
		}
	}
	return src, nil
}

func decodeVariableWidth(src string) (Value, string, error) {
	if src == "" {
		return Value{}, "", ErrEncoding
	}
	index := bytes.IndexByte(kindCodes[:], src[0])
	k, src := Kind(index), src[1:]
	switch {
	case index < 0:
		return Value{}, "", ErrEncoding
	case k == Timestamp || k == Instant:
		return decodeNanoTime(k, src)
	case k == Keyed:
		return decodeCustom(src)
	case k == Null:
		return Value{}, src, nil
	case k == Text || k == Binary || k == Decimal:
		return decodeString(k, src)
	}
	items, rest, err := DecodeRow(src, new(Slab))
	switch {
	case err != nil || k == Interval && len(items) != 3 || k == Map && len(items)%2 != 0:
		return Value{}, "", ErrEncoding
	case k == Interval:
		return NewInterval(Span{items[0].n, items[1].n, items[2].n}), rest, nil
	default:
		return NewList(k, items), rest, nil
	}
}

// decodeCustom decodes a value whose CustomType is interned, as it is once a plan that produces the value is analyzed.
func decodeCustom(src string) (Value, string, error) {
	if len(src) < digestBytes {
		return Value{}, "", ErrEncoding
	}
	t, isInterned := customTypesByDigest.Load(binary.LittleEndian.Uint64([]byte(src[:digestBytes])))
	text, rest, err := decodeString(Text, src[digestBytes:])
	if err != nil || !isInterned {
		return Value{}, "", ErrEncoding
	}
	return t.(*CustomType).toType().NewValue(text.Text()), rest, nil
}

func decodeString(k Kind, src string) (Value, string, error) {
	n, src, err := decodeUvarint(src)
	if err != nil || n > uint64(len(src)) {
		return Value{}, "", ErrEncoding
	}
	switch k {
	case Text:
		return NewText(src[:n]), src[n:], nil
	case Binary:
		return NewBinary(src[:n]), src[n:], nil
	}
	v, ok := ParseDecimal(src[:n])
	if !ok {
		return Value{}, "", ErrEncoding
	}
	return v, src[n:], nil
}

// DecodeRow decodes one row from src into slab and returns the remaining input.
func DecodeRow(src string, slab *Slab) (row Row, rest string, err error) {
	n, src, err := decodeUvarint(src)
	if err != nil || n > uint64(len(src)) {
		return nil, "", ErrEncoding
	}
	row = slab.New(int(n))
	rest, err = row.decode(src)
	return row, rest, err
}

// DecodeEach decodes each row of src into r and passes it to yield. It returns false if yield does. It aborts if src
// is not a sequence of encoded rows of r's width.
func (r Row) DecodeEach(src string, yield func(Row) bool) bool {
	for widthBytes := (bits.Len(uint(len(r))|1) + 6) / 7; src != ""; {
		var err error
		src, err = r.decode(src[widthBytes:])
		if err != nil {
			abort.Throw(err)
		}
		if !yield(r) {
			return false
		}
	}
	return true
}

func decodeUvarint(src string) (uint64, string, error) {
	if src != "" && src[0] < 0x80 {
		return uint64(src[0]), src[1:], nil
	}
	n, size := binary.Uvarint([]byte(src[:min(len(src), binary.MaxVarintLen64)]))
	if size <= 0 {
		return 0, "", ErrEncoding
	}
	return n, src[size:], nil
}
