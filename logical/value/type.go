package value

import (
	"fmt"
	"slices"
	"strings"
)

// Type is the static type of a column or an expression.
type Type struct {
	Kind Kind
	// Bits is the width of an Int (8 to 64), a Float (32 or 64), or an integer type that is held as a Decimal.
	Bits uint8
	// Unsigned marks an integer type whose minimum is 0. See UnsignedType.
	Unsigned bool
	// FixedLength marks CHAR(n) text and BINARY(n).
	FixedLength bool
	// HasScale marks a Timestamp or an Instant whose fraction digits are declared, in Scale.
	HasScale bool
	// Affinity marks, in SQLite, a type to which the other operand of a comparison is coerced.
	Affinity bool
	// Precision and Scale bound a Decimal. With no Precision each value keeps its own scale.
	Precision, Scale int16
	// Length bounds Text, in characters, and Binary, in bytes. Zero means unbounded.
	Length int32
	// Custom is the definition of a Keyed type or of YEAR, or a collation other than the default.
	Custom *CustomType
	fields *[]Field
}

// Field is one component of a nested type.
type Field struct {
	Name string
	Type Type
}

// The types that need no parameters.
var (
	NullType     = Type{}
	BoolType     = Type{Kind: Bool}
	TinyIntType  = Type{Kind: Int, Bits: 8}
	SmallIntType = Type{Kind: Int, Bits: 16}
	IntType      = Type{Kind: Int, Bits: 32}
	BigIntType   = Type{Kind: Int, Bits: 64}
	// HugeIntType is DuckDB's 128-bit integer, limited to 38 digits.
	HugeIntType   = Type{Kind: Decimal, Bits: 128, Precision: 38}
	RealType      = Type{Kind: Float, Bits: 32}
	DoubleType    = Type{Kind: Float, Bits: 64}
	NumericType   = Type{Kind: Decimal}
	TextType      = Type{Kind: Text}
	BinaryType    = Type{Kind: Binary}
	DateType      = Type{Kind: Date}
	TimestampType = Type{Kind: Timestamp}
	InstantType   = Type{Kind: Instant}
	IntervalType  = Type{Kind: Interval}
	// YearMonthIntervalType is Spark's interval of whole months, whose zero differs in type from zero days.
	YearMonthIntervalType = Type{Kind: Interval, Bits: 32}
	AnyType               = Type{Kind: Any}
)

// DecimalType returns DECIMAL(precision, scale).
func DecimalType(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: int16(precision), Scale: int16(scale)}
}

// UnsignedType returns the type of the integers from 0 to 2^bits-1, for 8 to 64 bits.
// The values of the 64-bit type are of kind Decimal, since an Int can't hold them all.
func UnsignedType(bits uint8) Type {
	if bits == 64 {
		return Type{Kind: Decimal, Bits: 64, Unsigned: true, Precision: 20}
	}
	return Type{Kind: Int, Bits: bits, Unsigned: true}
}

// ToSigned returns the narrowest signed type that holds every value of an unsigned type, and any other type unchanged.
func (t Type) ToSigned() Type {
	switch {
	case !t.Unsigned:
		return t
	case t.Kind == Decimal:
		return DecimalType(int(t.Precision), 0)
	case t.Bits == 24:
		return IntType
	default:
		return Type{Kind: Int, Bits: 2 * t.Bits}
	}
}

// WithFractionDigits returns a Timestamp or Instant type with 0 to 9 declared digits after the second.
func (t Type) WithFractionDigits(digits int) Type {
	t.HasScale, t.Scale = true, int16(digits)
	return t
}

// FractionDigits returns the digits after the second that a Timestamp or Instant type holds: 6 if none are declared.
func (t Type) FractionDigits() int {
	if t.HasScale {
		return int(t.Scale)
	}
	return 6
}

// ArrayType returns the type of arrays of element.
func ArrayType(element Type) Type { return NestedType(Array, Field{"element", element}) }

// MapType returns the type of maps from key to val.
func MapType(key, val Type) Type { return NestedType(Map, Field{"key", key}, Field{"value", val}) }

// NestedType returns an Array, Map or Struct type with the given fields.
func NestedType(k Kind, parts ...Field) Type { return Type{Kind: k, fields: &parts} }

// Fields returns a struct's fields, an array's element, or a map's key and value.
func (t Type) Fields() []Field {
	if t.fields == nil {
		return nil
	}
	return *t.fields
}

// ItemType returns the type of the i-th of a nested value's Items.
func (t Type) ItemType(i int) Type {
	fields := t.Fields()
	if len(fields) == 0 {
		return AnyType
	}
	return fields[i%len(fields)].Type
}

// IsNested reports whether t is an Array, Map or Struct.
func (t Type) IsNested() bool { return t.fields != nil }

// ContainsKind reports whether t or a type nested in it is of kind k.
func (t Type) ContainsKind(k Kind) bool {
	return t.Kind == k || slices.ContainsFunc(t.Fields(), func(f Field) bool { return f.Type.ContainsKind(k) })
}

// Equal reports whether the types are the same, ignoring field names and affinity.
// It compares the whole struct, so it covers any parameter that is added.
func (t Type) Equal(o Type) bool {
	tf, of := t.Fields(), o.Fields()
	t.fields, o.fields, t.Affinity = nil, nil, o.Affinity
	return t == o && slices.EqualFunc(tf, of, func(a, b Field) bool { return a.Type.Equal(b.Type) })
}

// IntRange returns the minimum and maximum of an Int type.
func (t Type) IntRange() (minValue, maxValue int64) {
	if t.Unsigned {
		return 0, 1<<t.Bits - 1
	}
	maxValue = int64(1<<(uint(t.Bits)-1) - 1)
	return -maxValue - 1, maxValue
}

var kindNames = [...]string{
	Null: "void", Bool: "boolean", Int: "integer", Float: "double", Date: "date", Timestamp: "timestamp",
	Decimal: "decimal", Text: "string", Binary: "binary", Interval: "interval", Array: "array", Map: "map",
	Struct: "struct", Instant: "timestamp_ltz", Any: "any", Keyed: "custom type",
}

func (k Kind) String() string { return kindNames[k] }

// String returns the type with all its parameters, in Spark's spelling where Spark has one.
// A local timestamp is "timestamp", and an instant "timestamp_ltz".
func (t Type) String() string {
	switch {
	case t.Class() == Collated:
		return t.WithCollation(nil).String() + " collate " + t.Custom.Name
	case t.Custom != nil && t.HasScale:
		return fmt.Sprintf("%s(%d)", t.Custom, t.Scale)
	case t.Custom != nil && t.FixedLength:
		return fmt.Sprintf("%s(%d)", t.Custom, t.Length)
	case t.Custom != nil:
		return t.Custom.String()
	case t.Unsigned:
		return Type{Kind: Int, Bits: t.Bits}.String() + " unsigned"
	case t.HasScale:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Scale)
	case t.Kind == Binary && t.FixedLength:
		return fmt.Sprintf("binary(%d)", t.Length)
	case t.Kind == Binary && t.Length > 0:
		return fmt.Sprintf("varbinary(%d)", t.Length)
	case t.Kind == Int:
		return [...]string{1: "tinyint", 2: "smallint", 3: "mediumint", 4: "int", 8: "bigint"}[t.Bits/8]
	case t.Kind == Float && t.Bits == 32:
		return "float"
	case t == HugeIntType:
		return "hugeint"
	case t.Kind == Decimal && t.Precision > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.FixedLength:
		return fmt.Sprintf("char(%d)", t.Length)
	case t.Length > 0:
		return fmt.Sprintf("varchar(%d)", t.Length)
	case t.IsNested():
		return t.FormatWith(Type.String)
	default:
		return t.Kind.String()
	}
}

// FormatWith is String with each type that is not nested written by formatLeaf.
func (t Type) FormatWith(formatLeaf func(Type) string) string {
	if !t.IsNested() {
		return formatLeaf(t)
	}
	parts := make([]string, len(t.Fields()))
	for i, f := range t.Fields() {
		parts[i] = f.Type.FormatWith(formatLeaf)
		if t.Kind == Struct {
			parts[i] = f.Name + ":" + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
}

// MapLeaves returns t with convert applied to each type in it that is not nested.
func (t Type) MapLeaves(convert func(Type) Type) Type {
	if !t.IsNested() {
		return convert(t)
	}
	fields := slices.Clone(t.Fields())
	for i := range fields {
		fields[i].Type = fields[i].Type.MapLeaves(convert)
	}
	return NestedType(t.Kind, fields...)
}
