package dialect

import "github.com/planlab/planlab/logical/value"

// Outcome is the behaviour of an operation on overflow or invalid input.
type Outcome uint8

// The outcomes.
const (
	Fails Outcome = iota
	ReturnsNull
	// ReturnsIEEE is an infinity or NaN.
	ReturnsIEEE
	Wraps
	Saturates
	ReturnsFloat
)

// Division is the behaviour of / on exact numbers.
type Division uint8

// The division modes.
const (
	// Truncating divides integers to an integer.
	Truncating Division = iota
	// ToDouble returns a double.
	ToDouble
	// ToDecimal returns a decimal whose precision and scale follow DecimalRules.
	ToDecimal
)

// DecimalRules selects how a result's precision and scale are derived from the operand types.
type DecimalRules uint8

// The decimal rules.
const (
	// LosesScale reduces the scale, to a minimum of 6, to preserve the integer digits.
	LosesScale DecimalRules = iota
	// KeepsScale limits the precision and the scale independently. Division adds DivisionDigits to the scale.
	KeepsScale
	// Unbounded gives each value its own scale. A quotient has at least 16 significant digits.
	Unbounded
)

// HiddenDigits is the scope in which a quotient keeps more fraction digits than its type's scale.
type HiddenDigits uint8

// The scopes of hidden digits.
const (
	NeverHidden HiddenDigits = iota
	HiddenInArithmetic
	HiddenEverywhere
)

// Arithmetic holds the rules of numeric operators.
type Arithmetic struct {
	IntDivision, DecimalDivision Division
	// ByZero is the result of dividing an exact number by zero, and FloatByZero a float.
	ByZero, FloatByZero Outcome
	// IntOverflow, DecimalOverflow and FloatOverflow are the outcomes of a result outside its type's range.
	IntOverflow, DecimalOverflow, FloatOverflow Outcome
	// OutOfDomain is the result of sqrt(-1), and BadLogarithm of ln(0).
	OutOfDomain, BadLogarithm Outcome
	// WideInts does all integer arithmetic in 64 bits. WideFloats does the same for floats.
	WideInts, WideFloats bool
	// UnsignedArithmetic makes integer arithmetic unsigned and 64 bits wide if either operand is unsigned.
	UnsignedArithmetic bool
	// RoundsExactFloat makes round use a float's exact binary value, so that 2.55 rounds to 2.5.
	RoundsExactFloat bool
	// WideCounts makes lengths, positions and ranks 64 bits wide.
	WideCounts     bool
	Decimals       DecimalRules
	MaxPrecision   int
	MaxScale       int
	DivisionDigits int
	HiddenDigits   HiddenDigits
	// BareDecimal is DECIMAL with no precision.
	BareDecimal value.Type
	// SumOfInt and SumOfBigInt are the types of SUM. SumDigits is the precision that it adds to a decimal.
	SumOfInt, SumOfBigInt value.Type
	SumDigits             int
}
