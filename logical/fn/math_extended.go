package fn

import (
	"math"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

func init() {
	for id, operator := range map[string]string{"positive": "+", "negative": "-"} {
		defineMacro(id, listParams(number), func(d *dialect.Dialect, a []logical.Expr) logical.Expr {
			operand := a[0]
			if cast, ok := operand.(*logical.Cast); ok && cast.Mode == logical.Implicit { // unary plus is not printed, so it implies no cast
				operand = &logical.Cast{Arg: cast.Arg, To: cast.To, Mode: logical.Explicit}
			}
			return bindByName(d, operator, operand)
		})
	}
	defineScalar("nanvl", listParams(number, number), double, nil).withCompiler(func(_ *callSite, args []Eval) Eval {
		return func(row, outer value.Row) value.Value {
			if v := args[0](row, outer); v.IsNull() || !math.IsNaN(v.Float()) {
				return v
			}
			return args[1](row, outer)
		}
	}).withOptions(markNonStrict, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
		if args[0].Type() != value.RealType || args[1].Type() != value.RealType {
			args[0], args[1] = Coerce(args[0], double), Coerce(args[1], double)
		}
		return args[0].Type()
	}))
	defineScalar("width_bucket", listParams(double, double, double, integer), integer, computeWidthBucket)
}

// computeWidthBucket returns the bucket of a[0] among a[3] equal buckets from a[1] to a[2], or NULL for invalid arguments.
func computeWidthBucket(_ *callSite, a []value.Value) value.Value {
	x, start, end, count := a[0].Float(), a[1].Float(), a[2].Float(), a[3].Int()
	if count <= 0 || count == math.MaxInt64 || start == end || math.IsNaN(x+0*start+0*end) {
		return null
	}
	if start > end {
		x, start, end = -x, -start, -end
	}
	switch {
	case x < start:
		return value.NewInt(0)
	case x >= end:
		return value.NewInt(count + 1)
	default:
		return value.NewInt(int64(float64(count)*(x-start)/(end-start)) + 1)
	}
}
