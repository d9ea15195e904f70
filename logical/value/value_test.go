package value_test

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/planlab/planlab/logical/value"
)

func TestDecimalArithmeticMatchesBigRat(t *testing.T) {
	properties := gopter.NewProperties(gopter.DefaultTestParametersWithSeed(1))
	toRat := func(v value.Value) *big.Rat { r, _ := new(big.Rat).SetString(v.String()); return r }
	coefficients := gen.OneGenOf(gen.Int64(), gen.Int64Range(-99, 99), gen.OneConstOf(int64(math.MinInt64), int64(math.MaxInt64)))
	properties.Property("sum, product, order and key", prop.ForAll(func(x, y int64, xScale, yScale int) bool {
		a, b := value.NewDecimal(x, xScale), value.NewDecimal(y, yScale)
		return toRat(value.AddDecimals(a, b)).Cmp(new(big.Rat).Add(toRat(a), toRat(b))) == 0 &&
			toRat(value.MulDecimals(a, b)).Cmp(new(big.Rat).Mul(toRat(a), toRat(b))) == 0 &&
			value.Bytewise.Compare(a, b) == toRat(a).Cmp(toRat(b)) &&
			bytes.Equal(value.Bytewise.AppendKey(nil, a), value.Bytewise.AppendKey(nil, value.Rescale(a, xScale+yScale, value.HalfUp)))
	}, coefficients, coefficients, gen.IntRange(0, 30), gen.IntRange(0, 30)))
	properties.TestingRun(t)
}

func FuzzDecode(f *testing.F) {
	array := value.NewList(value.Array, value.Row{value.NewFloat(2)})
	f.Add(string(value.Row{value.NewInt(-1), value.NewText("é"), {}, value.NewDecimal(15, 1), array}.AppendEncoded(nil)))
	f.Fuzz(func(t *testing.T, encoded string) {
		v, _, err := value.Decode(encoded)
		if err != nil {
			return
		}
		decoded, rest, err := value.Decode(string(v.AppendEncoded(nil)))
		if err != nil || rest != "" || !bytes.Equal(decoded.AppendEncoded(nil), v.AppendEncoded(nil)) {
			t.Errorf("round trip of %s returned %s, error %v", v, decoded, err)
		}
	})
}

func ExampleAddDecimals() {
	fmt.Println(value.AddDecimals(value.NewDecimal(1, 1), value.NewDecimal(20, 2)))
	// Output: 0.30
}
