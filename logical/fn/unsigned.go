package fn

import (
	"math"
	"math/big"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

var (
	uint64Type = value.UnsignedType(64)
	maxUint64  = value.NewBigDecimal(new(big.Int).SetUint64(math.MaxUint64), 0)
)

func isInUint64Range(v value.Value) bool {
	return v.Sign() >= 0 && (v.Digits() < 20 || value.Bytewise.Compare(v, maxUint64) <= 0)
}

// fitUint64 rounds a number to the 64-bit unsigned type.
func (k caster) fitUint64(v value.Value) (value.Value, bool) {
	if v.Kind() == value.Float {
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			return null, false
		}
		integral, _ := big.NewFloat(math.RoundToEven(v.Float())).Int(nil)
		v = value.NewBigDecimal(integral, 0)
	}
	v = value.Rescale(v, 0, value.HalfUp)
	switch {
	case isInUint64Range(v):
		return v, true
	case k.isStrict() || k.CastOverflow != dialect.Saturates:
		return null, false
	case v.Sign() > 0:
		return maxUint64, true
	case k.NegativeFractionsSaturate:
		return value.NewDecimal(0, 0), true
	default:
		return throwUnmodelled("a cast of the negative number %s to %s", v, uint64Type), false
	}
}

// reinterpretSign converts between signed and unsigned 64-bit integers by keeping their bits, as MySQL's CAST does.
func (k caster) reinterpretSign(v value.Value, from, to value.Type) value.Value {
	switch n, _, fits := v.Unscaled(); {
	case to == uint64Type && (v.IsInt() || from.Kind == value.Text && fits) && n < 0:
		return value.NewBigDecimal(new(big.Int).SetUint64(uint64(n)), 0)
	case !to.Unsigned && k.mode == logical.Explicit && v.Kind() == value.Decimal && (from.Unsigned || from.Kind == value.Text) &&
		isInUint64Range(v):
		return value.NewInt(int64(v.BigUnscaled().Uint64()))
	case !to.Unsigned && k.mode == logical.Explicit && !fits && from.Kind == value.Decimal && from.Scale == 0 && isInUint64Range(v):
		return throwUnmodelled("a cast of %s, which may be an unsigned literal, to %s", v, to)
	default:
		return v
	}
}

// getCommonUnsignedType returns the type that holds two integer types, of which at least one is unsigned.
func getCommonUnsignedType(d *dialect.Dialect, a, b value.Type) value.Type {
	switch {
	case a.Unsigned && b.Unsigned:
		return value.UnsignedType(max(a.Bits, b.Bits))
	case (a == uint64Type || b == uint64Type) && d.SumOfBigInt == value.HugeIntType:
		return value.HugeIntType
	default:
		return getCommonNumericType(d, a.ToSigned(), b.ToSigned())
	}
}

// getUnsignedResultType returns the type of an operation on two integers, of which at least one is unsigned.
func (op *arithmeticOperator) getUnsignedResultType(d *dialect.Dialect, args []logical.Expr) value.Type {
	if d.UnsignedArithmetic {
		if op == remainder && !args[0].Type().Unsigned {
			return integer
		}
		return uint64Type
	}
	for i, arg := range args { // a literal takes the other operand's type if it is in that range
		other := args[1-i].Type()
		if v, ok := logical.LiteralValue(arg); ok && other.Unsigned && v.IsInt() && v.Int() >= 0 && wrapInt(v.Int(), other) == v.Int() {
			return other
		}
	}
	t := getCommonUnsignedType(d, args[0].Type(), args[1].Type())
	if t.Kind == value.Int && !t.Unsigned && t.Bits > max(args[0].Type().Bits, args[1].Type().Bits) {
		return integer
	}
	return t
}

// hasUnsignedOperand reports whether both operands are integers, and at least one is unsigned.
func hasUnsignedOperand(a, b value.Type) bool {
	return (a.Unsigned || b.Unsigned) && isIntegerType(a) && isIntegerType(b)
}
