package fn

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"uuid"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// randomStream is the state of one seeded call. Spark seeds each partition separately, and a stream reproduces one
// partition. The values therefore depend on the partitioning and the order of rows, and the call stays volatile.
type randomStream struct {
	// iteration is Compiler.Iteration.
	iteration *atomic.Int64

	mutex     sync.Mutex
	seed      int64
	generator *randomGenerator
}

func nextUnseededBits(count int) uint32 { return rand.Uint32() >> (32 - count) }

// defineRandom registers a function of params and an optional seed. draw computes its result from a generator.
func defineRandom(id string, params []value.Type, returnType value.Type, newGenerator func(seed int64) *randomGenerator,
	draw func(g *randomGenerator, args []value.Value) value.Value,
) *Scalar {
	return defineScalar(id, append(params, integer), returnType, func(s *callSite, a []value.Value) value.Value {
		if len(a) == len(params) {
			return draw(&randomGenerator{nextBits: nextUnseededBits}, a)
		}
		stream, seed := s.random, a[len(params)].Int()+s.env.PartitionIndex // a NULL seed is 0
		if stream.iteration != nil {
			seed += stream.iteration.Load()
		}
		stream.mutex.Lock()
		defer stream.mutex.Unlock()
		if stream.generator == nil || stream.seed != seed {
			stream.seed, stream.generator = seed, newGenerator(seed)
		}
		return draw(stream.generator, a)
	}).withOptions(withOptionalParams(1), markVolatile, markNonStrict)
}

func init() {
	defineRandom("rand.xorshift", nil, double, newXORShift, func(g *randomGenerator, _ []value.Value) value.Value {
		return value.NewFloat(g.nextFloat())
	})
	defineRandom("randn", nil, double, newXORShift, func(g *randomGenerator, _ []value.Value) value.Value {
		return value.NewFloat(g.nextGaussian())
	})
	defineRandom("randstr", listParams(integer), text, newXORShift, drawAlphanumeric)
	defineRandom("uuid.mersenne", nil, text, newMersenneTwister, drawUUID).withOptions(markNullOnlyOnNullInput)
	defineRandom("shuffle", listParams(array), array, newMersenneTwister, drawPermutation).withOptions(returnsFirstArgType)
	defineMacro("uniform", listParams(anyType, anyType, anyType), expandUniform).withOptions(withOptionalParams(1))
}

func drawAlphanumeric(g *randomGenerator, a []value.Value) value.Value {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if a[0].Int() < 0 {
		return throwOrReturnNull(dialect.Fails, "the length of randstr must be non-negative, got %s", a[0])
	}
	checkValueSize(a[0].Int())
	characters := make([]byte, a[0].Int())
	for i := range characters {
		index := int32(g.nextBits(32)) % int32(len(alphabet))
		characters[i] = alphabet[max(index, -index)]
	}
	return value.NewText(string(characters))
}

func drawUUID(g *randomGenerator, _ []value.Value) value.Value {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], g.nextUint64()&^0xf000|0x4000)   // version 4
	binary.BigEndian.PutUint64(id[8:], g.nextUint64()&^(1<<62)|(1<<63)) // the RFC 9562 variant
	return value.NewText(id.String())
}

// drawPermutation shuffles the array a[0] by the inside-out Fisher-Yates algorithm.
func drawPermutation(g *randomGenerator, a []value.Value) value.Value {
	if a[0].IsNull() {
		return null
	}
	shuffled := make([]value.Value, len(a[0].Items()))
	for i, item := range a[0].Items() {
		j := g.nextIndex(i + 1)
		shuffled[i] = shuffled[j]
		shuffled[j] = item
	}
	return newArray(shuffled)
}

// expandUniform returns min + (max - min) * rand(seed) in the wider type of the bounds, for the arguments min, max and seed.
func expandUniform(d *dialect.Dialect, a []logical.Expr) logical.Expr {
	for _, arg := range a[:2] {
		if arg.Type().Kind == value.Null {
			return logical.NullLiteral(value.NullType)
		}
		if !arg.Type().Kind.IsNumber() || !isConstant(arg, maxConstantDepth) {
			throwBindError("the bounds of uniform must be numeric constants, got %s", logical.ExprString(arg))
		}
	}
	resultType := a[0].Type()
	if other := a[1].Type(); getNumericRank(other) > getNumericRank(resultType) || isWiderDecimal(other, resultType) {
		resultType = other
	}
	low, high := Coerce(a[0], double), Coerce(a[1], double)
	offset := bindByName(d, "*", bindByName(d, "-", high, low), bindByName(d, "rand", a[2:]...))
	return &logical.Cast{Arg: bindByName(d, "+", low, offset), To: resultType}
}

// getNumericRank orders the integer types by width, then decimals, then the floats by width.
func getNumericRank(t value.Type) int {
	switch t.Kind {
	case value.Int:
		return int(t.Bits)
	case value.Decimal:
		return 100
	default:
		return 100 + int(t.Bits)
	}
}

// isWiderDecimal reports whether a and b are decimal types, and a has more integer or fraction digits.
func isWiderDecimal(a, b value.Type) bool {
	return a.Kind == value.Decimal && b.Kind == value.Decimal && (a.Scale > b.Scale || a.Precision-a.Scale > b.Precision-b.Scale)
}
