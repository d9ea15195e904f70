package fn

import (
	"encoding/hex"
	"math/bits"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// defineShift registers a shift as in Java: the operand has 32 or 64 bits, and the count is taken modulo that width.
func defineShift(id string, shift func(n int64, count, width int) int64) {
	defineScalar(id, listParams(integer, integer), integer, func(s *callSite, a []value.Value) value.Value {
		width := int(s.resultType.Bits)
		shifted := shift(a[0].Int(), int(a[1].Int())&(width-1), width)
		return value.NewInt(shifted << (64 - width) >> (64 - width))
	}).withOptions(markNullOnlyOnNullInput, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
		if t := logical.StripImplicitCasts(args[0]).Type(); t == integer {
			return integer
		} else if t.Kind != value.Int && t.Kind != value.Null {
			throwBindError("a shift of a value of type %s is not supported", t)
		}
		return value.IntType
	}))
}

// zeroExtend returns the low width bits of n.
func zeroExtend(n int64, width int) uint64 { return uint64(n) << (64 - width) >> (64 - width) }

func init() {
	defineShift("shiftleft", func(n int64, count, _ int) int64 { return n << count })
	defineShift("shiftright", func(n int64, count, _ int) int64 { return n >> count })
	defineShift("shiftrightunsigned", func(n int64, count, width int) int64 { return int64(zeroExtend(n, width) >> count) })

	// Releases differ on whether a negative integer is first widened to 64 bits.
	defineScalar("bit_count", listParams(anyType), countType, func(_ *callSite, a []value.Value) value.Value {
		return value.NewInt(int64(bits.OnesCount64(uint64(a[0].Int()))))
	}).withOptions(markNullOnlyOnNullInput, alwaysPrefersEngine, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
		if t := args[0].Type(); t.Kind != value.Int && t.Kind != value.Bool && t.Kind != value.Null {
			throwBindError("argument 1 of bit_count is of type %s, not an integer or a boolean", t)
		}
		return countType
	}))
	defineScalar("bit_get", listParams(integer, integer), value.TinyIntType, func(s *callSite, a []value.Value) value.Value {
		if width := int64(s.args[0].Type().Bits); a[1].Int() < 0 || a[1].Int() >= width {
			return throwOrReturnNull(dialect.Fails, "a bit position must be between 0 and %d, got %s", width-1, a[1])
		}
		return value.NewInt(a[0].Int() >> a[1].Int() & 1)
	}).withOptions(markNullOnlyOnNullInput)
	defineScalar("bit_length", listParams(text), countType, func(_ *callSite, a []value.Value) value.Value {
		return value.NewInt(8 * int64(len(a[0].Text())))
	}).withOptions(markNullOnlyOnNullInput, markReadsBytes)

	defineScalar("hex", listParams(anyType), text, func(_ *callSite, a []value.Value) value.Value {
		if a[0].IsInt() {
			return value.NewText(strings.ToUpper(strconv.FormatUint(uint64(a[0].Int()), 16)))
		}
		checkValueSize(2 * int64(len(a[0].Text())))
		return value.NewText(strings.ToUpper(hex.EncodeToString([]byte(a[0].Text()))))
	}).withOptions(markNullOnlyOnNullInput, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
		if t := args[0].Type(); t.Kind != value.Int && t.Kind != value.Text && t.Kind != value.Binary && t.Kind != value.Null {
			throwBindError("hex of a value of type %s is not supported", t)
		}
		return text
	}))
}
