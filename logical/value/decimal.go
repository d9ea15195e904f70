package value

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/cockroachdb/apd/v3"
)

// The functions in this file are exact. Each treats an integer as a decimal of scale 0, and uses 64-bit arithmetic
// unless that overflows, and then apd.

// MaxDecimalDigits bounds the digits on each side of a decimal's point.
const MaxDecimalDigits = 1000

var powersOfTen = func() (p [19]int64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 10 * p[i-1]
	}
	return p
}()

// NewDecimal returns coefficient / 10^scale. The scale must not be negative.
func NewDecimal(coefficient int64, scale int) Value {
	if scale > maxInlineScale {
		return newFromAPD(apd.New(coefficient, int32(-scale)))
	}
	return Value{ptr: unsafe.Pointer(&tags[int(Decimal)+scale]), n: coefficient}
}

// NewBigDecimal is NewDecimal for a coefficient of any size.
func NewBigDecimal(coefficient *big.Int, scale int) Value {
	return newFromAPD(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(coefficient), int32(-scale)))
}

// ParseDecimal parses a plain or scientific number, keeping the scale as written.
func ParseDecimal(s string) (Value, bool) {
	if integerPart, fraction, _ := strings.Cut(s, "."); len(s) <= 18 && strings.Trim(fraction, "0123456789") == "" && integerPart != "" {
		if n, err := strconv.ParseInt(integerPart+fraction, 10, 64); err == nil {
			return NewDecimal(n, len(fraction)), true
		}
	}
	d, _, err := apd.NewFromString(s)
	if err != nil || d.Form != apd.Finite || d.Exponent < -MaxDecimalDigits || d.NumDigits()+int64(d.Exponent) > MaxDecimalDigits {
		return Value{}, false
	}
	return newFromAPD(d), true
}

func computePowerOfTen(n int) *apd.BigInt {
	if n < len(powersOfTen) {
		return apd.NewBigInt(powersOfTen[n])
	}
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
}

func newFromAPD(d *apd.Decimal) Value {
	if d.Exponent > 0 {
		d.Coeff.Mul(&d.Coeff, computePowerOfTen(int(d.Exponent)))
		d.Exponent = 0
	}
	d.Negative = d.Negative && !d.IsZero()
	if d.Exponent >= -maxInlineScale {
		signed := new(apd.BigInt).Set(&d.Coeff)
		if d.Negative {
			signed.Neg(signed)
		}
		if signed.IsInt64() {
			return NewDecimal(signed.Int64(), int(-d.Exponent))
		}
	}
	return newBoxed(Decimal, unsafe.Pointer(d), 1)
}

// Unscaled returns the coefficient and scale of a decimal that fits in 64 bits.
func (v Value) Unscaled() (coefficient int64, scale int, ok bool) {
	t := v.tag()
	return v.n, max(int(t)-int(Decimal), 0), t < uintptr(instantTag)
}

// BigUnscaled returns a decimal's coefficient, whatever its size.
func (v Value) BigUnscaled() *big.Int {
	d := v.toAPD()
	n := d.Coeff.MathBigInt()
	if d.Negative {
		n.Neg(n)
	}
	return n
}

func (v Value) toAPD() *apd.Decimal {
	if n, scale, ok := v.Unscaled(); ok {
		return apd.New(n, int32(-scale))
	}
	if v.Kind() != Decimal {
		return new(apd.Decimal)
	}
	return (*apd.Decimal)(v.ptr)
}

// Scale returns the number of digits after a decimal's point.
func (v Value) Scale() int {
	if _, scale, ok := v.Unscaled(); ok {
		return scale
	}
	return int(-v.toAPD().Exponent)
}

// Digits returns the number of digits in a decimal's coefficient.
func (v Value) Digits() int {
	n, _, ok := v.Unscaled()
	if !ok {
		return int(v.toAPD().NumDigits())
	}
	m := computeMagnitude(n)
	digits := bits.Len64(m) * 1233 >> 12 // log10(2), rounded down
	if digits < len(powersOfTen) && m >= uint64(powersOfTen[digits]) {
		digits++
	}
	return max(digits, 1)
}

// Sign returns -1, 0 or 1 for any number.
func (v Value) Sign() int {
	if v.Kind() == Float {
		return cmp.Compare(v.Float(), 0)
	}
	if n, _, ok := v.Unscaled(); ok {
		return cmp.Compare(n, 0)
	}
	return v.toAPD().Sign()
}

func computeMagnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// AddInts returns a+b and whether it fits in 64 bits.
func AddInts(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// MulInts returns a*b and whether it fits in 64 bits.
func MulInts(a, b int64) (int64, bool) {
	high, low := bits.Mul64(computeMagnitude(a), computeMagnitude(b))
	return a * b, high == 0 && (low <= math.MaxInt64 || low == 1<<63 && (a < 0) != (b < 0))
}

func multiplyByPowerOfTen(n int64, digits int) (int64, bool) {
	if digits >= len(powersOfTen) {
		return 0, n == 0
	}
	return MulInts(n, powersOfTen[digits])
}

// alignScales returns the coefficients of a and b at their common scale. ok is false if one overflows 64 bits.
func alignScales(a, b Value) (x, y int64, scale int, ok bool) {
	x, sa, okA := a.Unscaled()
	y, sb, okB := b.Unscaled()
	switch {
	case !okA || !okB:
		return 0, 0, 0, false
	case sa < sb:
		x, ok = multiplyByPowerOfTen(x, sb-sa)
	case sa > sb:
		y, ok = multiplyByPowerOfTen(y, sa-sb)
	default:
		ok = true
	}
	return x, y, max(sa, sb), ok
}

func applyExact(op func(d, x, y *apd.Decimal) (apd.Condition, error), a, b Value) Value {
	d := new(apd.Decimal)
	_, _ = op(d, a.toAPD(), b.toAPD()) // unlimited precision, and exponents far inside apd's range
	return newFromAPD(d)
}

// AddDecimals returns a+b at the larger scale.
func AddDecimals(a, b Value) Value {
	if t := a.tag(); a.ptr == b.ptr && t >= uintptr(Decimal) && t < uintptr(len(tags)) {
		if sum, ok := AddInts(a.n, b.n); ok {
			return a.WithInt(sum)
		}
	}
	if x, y, scale, ok := alignScales(a, b); ok {
		if sum, ok := AddInts(x, y); ok {
			return NewDecimal(sum, scale)
		}
	}
	return applyExact(apd.BaseContext.Add, a, b)
}

// NegateDecimal returns -v.
func NegateDecimal(v Value) Value {
	if n, scale, ok := v.Unscaled(); ok && n != math.MinInt64 {
		return NewDecimal(-n, scale)
	}
	return newFromAPD(new(apd.Decimal).Neg(v.toAPD()))
}

// MulDecimals returns a*b at the sum of the scales.
func MulDecimals(a, b Value) Value {
	x, sa, okA := a.Unscaled()
	y, sb, okB := b.Unscaled()
	if product, ok := MulInts(x, y); ok && okA && okB {
		return NewDecimal(product, sa+sb)
	}
	return applyExact(apd.BaseContext.Mul, a, b)
}

// Rounding is a rounding mode.
type Rounding = apd.Rounder

// The rounding modes. HalfUp rounds a tie away from zero.
const (
	HalfUp   = apd.RoundHalfUp
	HalfEven = apd.RoundHalfEven
	Truncate = apd.RoundDown
	Floor    = apd.RoundFloor
	Ceiling  = apd.RoundCeiling
)

// DivDecimals returns a/b rounded to scale, which may be negative. b must not be zero.
func DivDecimals(a, b Value, scale int, mode Rounding) Value {
	x, y := a.toAPD(), b.toAPD()
	var numerator, denominator, rest apd.BigInt
	shift := scale + int(x.Exponent-y.Exponent)
	numerator.Mul(&x.Coeff, computePowerOfTen(max(shift, 0)))
	denominator.Mul(&y.Coeff, computePowerOfTen(max(-shift, 0)))
	q := &apd.Decimal{Negative: x.Negative != y.Negative, Exponent: int32(-scale)}
	q.Coeff.QuoRem(&numerator, &denominator, &rest)
	if rest.Sign() != 0 && mode.ShouldAddOne(&q.Coeff, q.Negative, rest.Lsh(&rest, 1).Cmp(&denominator)) {
		q.Coeff.Add(&q.Coeff, apd.NewBigInt(1))
	}
	return newFromAPD(q)
}

// RemDecimals returns the remainder of a/b, with the sign of a. b must not be zero.
func RemDecimals(a, b Value) Value {
	return AddDecimals(a, NegateDecimal(MulDecimals(DivDecimals(a, b, 0, Truncate), b)))
}

// Rescale returns v as a decimal rounded to scale, which may be negative.
func Rescale(v Value, scale int, mode Rounding) Value {
	if n, from, ok := v.Unscaled(); ok && from <= scale {
		if scaled, fits := multiplyByPowerOfTen(n, scale-from); fits {
			return NewDecimal(scaled, scale)
		}
	}
	return DivDecimals(v, NewInt(1), scale, mode)
}

// TrimTrailingZeros returns the decimal v without trailing zeros in its fraction.
func TrimTrailingZeros(v Value) Value {
	n, scale, ok := v.Unscaled()
	if !ok {
		d, _ := new(apd.Decimal).Reduce(v.toAPD())
		return newFromAPD(d)
	}
	for scale > 0 && n%10 == 0 {
		n, scale = n/10, scale-1
	}
	return NewDecimal(n, scale)
}

func compareExact(a, b Value) int {
	if x, y, _, ok := alignScales(a, b); ok {
		return cmp.Compare(x, y)
	}
	return a.toAPD().Cmp(b.toAPD())
}

func (v Value) convertDecimalToFloat() float64 {
	if n, scale, ok := v.Unscaled(); ok && computeMagnitude(n) < 1<<53 && scale < len(powersOfTen) {
		return float64(n) / float64(powersOfTen[scale]) // both exact, so rounded once
	}
	f, _ := strconv.ParseFloat(v.toAPD().Text('f'), 64) // overflow returns an infinity
	return f
}
