package dialect

import "github.com/planlab/planlab/logical/value"

// TextToNumber selects how a cast parses text that is not a valid literal of the target numeric type.
type TextToNumber uint8

// The modes of parsing text as a number.
const (
	// WholeText rejects such text.
	WholeText TextToNumber = iota
	// AnyNumber accepts a fractional number for an integer type, and rounds it as a decimal.
	AnyNumber
	// NumericPrefix parses the longest numeric prefix. An empty prefix is 0.
	NumericPrefix
)

// StringCoercion selects the implicit cast between a text operand and a numeric operand.
type StringCoercion uint8

// The string coercion modes.
const (
	// NoCoercion is an error.
	NoCoercion StringCoercion = iota
	// AsWidest casts the text to BIGINT if the other operand is an integer, and otherwise to DOUBLE.
	AsWidest
	// AsOther casts the text to the other operand's type, or to DOUBLE if that is a decimal.
	AsOther
	// AsExactOther casts the text to the other operand's type.
	AsExactOther
	// AsDouble casts both operands to DOUBLE.
	AsDouble
)

// Coercion holds the rules of implicit and explicit casts.
type Coercion struct {
	// DynamicTyping is true if types belong to values, not to columns. A column has only an affinity.
	DynamicTyping bool
	// BoolIsInt makes TRUE the integer 1, and any number a condition.
	BoolIsInt bool
	// NumbersAreConditions coerces a number to a boolean.
	NumbersAreConditions bool
	// ImplicitArgumentCasts casts any scalar argument to its parameter's type.
	ImplicitArgumentCasts bool
	// UntypedLiterals infers a string literal's type from its context.
	UntypedLiterals      bool
	StringNumberCoercion StringCoercion
	// SetOpPrefersText casts a column of a set operation to text if it is text in any input, even as a literal.
	SetOpPrefersText bool
	// MixedBranchesAreText makes text the common type of text and another type in a CASE or UNION.
	MixedBranchesAreText bool
	// RealAbsorbsInts and RealAbsorbsDecimals make a 32-bit float the common type of itself and that kind of number.
	RealAbsorbsInts, RealAbsorbsDecimals bool
	// RealAbsorbsBranches does so for any exact number in a CASE, a UNION or a constant IN list, but not in an operator.
	RealAbsorbsBranches bool
	// EscapedBinaryText casts bytes to and from text as \x and hexadecimal digits.
	EscapedBinaryText bool
	// DatesAreNumbers coerces 2024-03-01 to 20240301 in arithmetic.
	DatesAreNumbers bool
	TextToNumber    TextToNumber
	// BadCast is the outcome of an invalid cast, and CastOverflow of a value outside an integer type's range.
	BadCast, CastOverflow    Outcome
	DecimalToInt, FloatToInt value.Rounding
	// NegativeFractionsSaturate casts a negative decimal or float to the unsigned integer 0.
	NegativeFractionsSaturate bool
	// FloatDigits is the number of significant digits in a cast from float to decimal. Zero means the shortest round trip.
	FloatDigits int
	FloatText   FloatText
	// CommonDecimalKeepsScale makes the common type of two decimals lose integer digits, not fraction digits, past MaxPrecision.
	// CommonDecimalKeepsScaleWithInt does so only if one operand is an integer.
	CommonDecimalKeepsScale, CommonDecimalKeepsScaleWithInt bool
	// CastsNestedToText allows a cast of an array, map or struct to text.
	CastsNestedToText bool
}

// FloatText is the format of a float that is cast to text.
type FloatText struct {
	// Digits are the counts of significant digits to try until the text round-trips. Nil means the shortest round trip.
	Digits []int
	// Below and From are the half-open range of exponents that are printed in positional notation.
	Below, From int
	// Point adds ".0" to an integral number, and ExponentPoint to an integral mantissa.
	Point, ExponentPoint bool
	// Exponent is the format of the exponent.
	Exponent string
	Infinity string
	NaN      string
}
