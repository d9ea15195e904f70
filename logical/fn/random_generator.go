package fn

import (
	"math"
	"math/bits"
)

// randomGenerator derives numbers from a source of bits, by the algorithms that java.util.Random specifies.
type randomGenerator struct {
	// nextBits returns count random bits, at most 32.
	nextBits func(count int) uint32
	// spareGaussian is the unused half of the last pair of normal deviates, or nil.
	spareGaussian *float64
}

func (g *randomGenerator) nextUint64() uint64 {
	high := g.nextBits(32)
	return uint64(high)<<32 | uint64(g.nextBits(32))
}

func (g *randomGenerator) nextFloat() float64 {
	high := g.nextBits(26)
	return float64(uint64(high)<<27|uint64(g.nextBits(27))) * 0x1p-53
}

// nextIndex returns an integer in [0, bound), where bound is positive.
func (g *randomGenerator) nextIndex(bound int) int {
	if bound&(bound-1) == 0 {
		return int(int64(bound) * int64(g.nextBits(31)) >> 31)
	}
	for {
		n := int(g.nextBits(31))
		if n-n%bound <= math.MaxInt32-(bound-1) { // the last, incomplete multiple of bound would bias the result
			return n % bound
		}
	}
}

// nextGaussian returns a standard normal deviate, by Marsaglia's polar method.
func (g *randomGenerator) nextGaussian() float64 {
	if spare := g.spareGaussian; spare != nil {
		g.spareGaussian = nil
		return *spare
	}
	for {
		x, y := 2*g.nextFloat()-1, 2*g.nextFloat()-1
		if s := x*x + y*y; s > 0 && s < 1 {
			scale := math.Sqrt(-2 * math.Log(s) / s)
			g.spareGaussian = new(y * scale)
			return x * scale
		}
	}
}

// newLinearCongruential returns the generator of java.util.Random.
func newLinearCongruential(seed int64) *randomGenerator {
	const multiplier = 0x5deece66d
	state := uint64(seed) ^ multiplier
	return &randomGenerator{nextBits: func(count int) uint32 {
		state = (state*multiplier + 11) & (1<<48 - 1)
		return uint32(state >> (48 - count))
	}}
}

// newXORShift returns Spark's xorshift generator, whose initial state is a hash of seed.
func newXORShift(seed int64) *randomGenerator {
	const scalaArraySeed = 0x3c074a61
	low := hashSeed(seed, scalaArraySeed)
	state := uint64(hashSeed(seed, low))<<32 | uint64(low)
	return &randomGenerator{nextBits: func(count int) uint32 {
		state ^= state << 21
		state ^= state >> 35
		state ^= state << 4
		return uint32(state & (1<<count - 1))
	}}
}

// hashSeed returns the 32-bit MurmurHash3 of the big-endian bytes of seed, starting from hash.
func hashSeed(seed int64, hash uint32) uint32 {
	for _, half := range []uint32{uint32(seed >> 32), uint32(seed)} {
		hash ^= bits.RotateLeft32(bits.ReverseBytes32(half)*0xcc9e2d51, 15) * 0x1b873593
		hash = bits.RotateLeft32(hash, 13)*5 + 0xe6546b64
	}
	hash ^= 8 // the length in bytes
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}

const mersenneStateSize = 624

// newMersenneTwister returns MT19937, initialized from the two halves of seed as in Apache Commons Math.
func newMersenneTwister(seed int64) *randomGenerator {
	state, index := newMersenneState([2]uint32{uint32(seed >> 32), uint32(seed)}), 0
	return &randomGenerator{nextBits: func(count int) uint32 {
		next := (index + 1) % mersenneStateSize
		y := state[index]&(1<<31) | state[next]&(1<<31-1)
		y = state[(index+397)%mersenneStateSize] ^ y>>1 ^ y&1*0x9908b0df
		state[index], index = y, next
		y ^= y >> 11
		y ^= y << 7 & 0x9d2c5680
		y ^= y << 15 & 0xefc60000
		return (y ^ y>>18) >> (32 - count)
	}}
}

func newMersenneState(key [2]uint32) []uint32 {
	state := make([]uint32, mersenneStateSize)
	mixPrevious := func(i int, multiplier uint32) uint32 { return (state[i-1] ^ state[i-1]>>30) * multiplier }
	state[0] = 19650218
	for i := 1; i < mersenneStateSize; i++ {
		state[i] = mixPrevious(i, 1812433253) + uint32(i)
	}
	for step := range 2*mersenneStateSize - 1 {
		i := step%(mersenneStateSize-1) + 1
		if step < mersenneStateSize {
			state[i] = (state[i] ^ mixPrevious(i, 1664525)) + key[step%2] + uint32(step%2)
		} else {
			state[i] = (state[i] ^ mixPrevious(i, 1566083941)) - uint32(i)
		}
		if i == mersenneStateSize-1 {
			state[0] = state[i]
		}
	}
	state[0] = 1 << 31
	return state
}
