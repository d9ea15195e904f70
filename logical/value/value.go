// Package value holds SQL values and their types.
//
// A Value is 16 bytes and carries its own kind. Numbers, dates and decimals of up
// to 18 digits need no allocation. Values are immutable.
package value

import (
	"math"
	"unsafe"
)

// Kind is the category of a value or a type.
type Kind uint8

// The kinds. A Timestamp is a local date and time with no zone, and an Instant is an
// absolute time. Any is a type only: its values may be of every other kind. A Keyed value
// is held as text, and its CustomType defines its equality and order.
const (
	Null Kind = iota
	Bool
	Int
	Float
	Date
	Timestamp
	Decimal
	Text
	Binary
	Keyed
	Instant
	Interval
	Array
	Map
	Struct
	Any
)

// Value is one SQL value. The zero Value is NULL.
//
// A value that fits in n points into the tags table, whose index encodes its kind and a
// decimal's scale, or a time's nanoseconds past its microsecond. Any other value
// points at its data, and n holds its kind, the index of its CustomType, and its length.
type Value struct {
	_   [0]func() // == would compare addresses
	ptr unsafe.Pointer
	n   int64
}

const (
	maxInlineScale = 56
	kindShift      = 56
	customShift    = 34
	lengthMask     = 1<<customShift - 1
	customMask     = 1<<kindShift - 1<<customShift
)

// The layout of the tags table. The kinds below Decimal index it directly, and the
// decimal scales follow. Tags below oneByteTagCount are part of the checkpoint format.
const (
	instantTag        = int(Decimal) + maxInlineScale + 1
	oneByteTagCount   = instantTag + 1
	timestampNanosTag = instantTag                            // plus 1 to 999 nanoseconds
	instantNanosTag   = timestampNanosTag + nanosPerMicro - 1 // plus 1 to 999 nanoseconds
	tagCount          = instantNanosTag + nanosPerMicro
)

var (
	tags = func() (t [tagCount]Kind) {
		for i := range t {
			switch {
			case i < instantTag:
				t[i] = min(Kind(i), Decimal)
			case i == instantTag || i > instantNanosTag:
				t[i] = Instant
			default:
				t[i] = Timestamp
			}
		}
		return t
	}()
	// emptySentinel is the pointer target of empty strings and empty lists, because a nil pointer means NULL.
	emptySentinel Value
)

func newInline(k Kind, n int64) Value { return Value{ptr: unsafe.Pointer(&tags[k]), n: n} }

func newTagged(tag int, n int64) Value { return Value{ptr: unsafe.Pointer(&tags[tag]), n: n} }

func newBoxed(k Kind, data unsafe.Pointer, length int) Value {
	if length == 0 {
		data = unsafe.Pointer(&emptySentinel)
	}
	return Value{ptr: data, n: int64(k)<<kindShift | int64(length)}
}

func (v Value) tag() uintptr { return uintptr(v.ptr) - uintptr(unsafe.Pointer(&tags)) }

// NewBool returns TRUE or FALSE, which compare as the integers 1 and 0.
func NewBool(b bool) Value {
	if b {
		return newInline(Bool, 1)
	}
	return newInline(Bool, 0)
}

// NewInt returns an integer.
func NewInt(n int64) Value { return newInline(Int, n) }

// NewFloat returns a floating-point number.
func NewFloat(f float64) Value { return newInline(Float, int64(math.Float64bits(f))) }

// NewDate returns the date that is days after 1970-01-01.
func NewDate(days int64) Value { return newInline(Date, days) }

// NewTimestamp returns the wall-clock time that is micros after 1970-01-01 00:00:00.
func NewTimestamp(micros int64) Value { return newInline(Timestamp, micros) }

// NewInstant returns the absolute time that is micros after 1970-01-01 00:00:00 UTC.
func NewInstant(micros int64) Value { return newTagged(instantTag, micros) }

// WithInt returns a value with v's kind and scale and the integer representation n. v must be an integer, a date, a
// timestamp or a decimal of up to 18 digits.
func (v Value) WithInt(n int64) Value { return Value{ptr: v.ptr, n: n} }

// NewText returns a string.
func NewText(s string) Value { return newBoxed(Text, unsafe.Pointer(unsafe.StringData(s)), len(s)) }

// NewBinary returns a byte string.
func NewBinary(s string) Value { return newBoxed(Binary, unsafe.Pointer(unsafe.StringData(s)), len(s)) }

// NewList returns an Array, a Struct, or a Map of alternating keys and values.
// It retains items, which the caller must not change afterwards.
func NewList(k Kind, items []Value) Value {
	return newBoxed(k, unsafe.Pointer(unsafe.SliceData(items)), len(items))
}

// Span is a calendar interval. Its parts are added to a time in this order.
type Span struct{ Months, Days, Micros int64 }

// NewInterval returns an interval.
func NewInterval(s Span) Value { return newBoxed(Interval, unsafe.Pointer(&s), 1) }

// Kind returns the kind of v.
func (v Value) Kind() Kind {
	if t := v.tag(); t < uintptr(len(tags)) {
		return tags[t]
	}
	return Kind(v.n >> kindShift)
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.ptr == nil }

// IsInt reports whether v is of kind Int.
func (v Value) IsInt() bool { return v.ptr == unsafe.Pointer(&tags[Int]) }

func (v Value) isText() bool { return v.Kind() == Text }

// IsTrue reports whether a boolean is TRUE, rather than FALSE or NULL.
func (v Value) IsTrue() bool { return v.n != 0 }

// IsFalse reports whether a boolean is FALSE, rather than TRUE or NULL.
func (v Value) IsFalse() bool { return v.n == 0 && v.ptr != nil }

// IsNumber reports whether the kind compares as a number.
func (k Kind) IsNumber() bool { return k == Int || k == Decimal || k == Float || k == Bool }

// Int returns an integer, a boolean as 0 or 1, a date's days, or the microseconds of a timestamp or an instant.
func (v Value) Int() int64 { return v.n }

// Float returns any number as the nearest float64.
func (v Value) Float() float64 {
	switch v.Kind() {
	case Float:
		return math.Float64frombits(uint64(v.n))
	case Decimal:
		return v.convertDecimalToFloat()
	default:
		return float64(v.n)
	}
}

// Text returns the bytes of a Text, Binary or Keyed value, and "" for any other.
func (v Value) Text() string {
	if k := v.Kind(); k != Text && k != Binary && k != Keyed {
		return ""
	}
	return unsafe.String((*byte)(v.ptr), int(v.n&lengthMask))
}

// Items returns the elements of an Array, Map or Struct, and nil for any other value.
func (v Value) Items() []Value {
	if v.Kind() < Array {
		return nil
	}
	return unsafe.Slice((*Value)(v.ptr), int(v.n&lengthMask))
}

// Span returns an interval's parts, and the zero Span for any other value.
func (v Value) Span() Span {
	if v.Kind() != Interval {
		return Span{}
	}
	return *(*Span)(v.ptr)
}

// Equal reports whether v and o are indistinguishable to any query: 5 and 5.0 are
// not Equal, two NULLs are. SQL's own comparison is Collation.Compare.
func (v Value) Equal(o Value) bool {
	if v.ptr == o.ptr && v.n == o.n {
		return true
	}
	k := v.Kind()
	if k != o.Kind() {
		return false
	}
	switch k {
	case Text, Binary, Keyed:
		return v.Text() == o.Text()
	case Float:
		return math.IsNaN(v.Float()) && math.IsNaN(o.Float())
	case Decimal:
		return v.Scale() == o.Scale() && compareExact(v, o) == 0
	case Interval:
		return v.Span() == o.Span()
	case Array, Map, Struct:
		return Row(v.Items()).Equal(o.Items())
	default:
		return false
	}
}
