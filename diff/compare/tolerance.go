package compare

import (
	"cmp"
	"slices"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Tolerance is the relative difference allowed in a double that a query computes, and RealTolerance in a 32-bit float.
const (
	Tolerance     = 1e-9
	RealTolerance = 1e-5
)

// literalTolerance is four to eight units in the last place of a double.
const literalTolerance = 0x1p-50

// tolerance is the relative difference allowed in the floats of a value. The zero tolerance is exact.
type tolerance struct {
	// relative applies to the whole value if parts is empty.
	relative float64
	// parts has one tolerance for each of a nested type's Fields.
	parts []tolerance
	// margin is what the user allows besides, in all parts of the value.
	margin margin
}

func nestTolerances(parts ...tolerance) tolerance { return tolerance{parts: parts} }

// getPart returns the tolerance of the i-th of a nested value's Items.
func (t tolerance) getPart(i int) tolerance {
	if len(t.parts) == 0 {
		return t
	}
	part := t.parts[i%len(t.parts)]
	part.margin = cmp.Or(t.margin, part.margin)
	return part
}

func (t tolerance) isWithinMargin(x, y value.Value) bool {
	b := t.margin.getBound(x)
	return b != nil && b == t.margin.getBound(y) && b.contains(x, y)
}

func (t tolerance) isInexact() bool {
	return t.relative > 0 || t.margin != margin{} || slices.ContainsFunc(t.parts, tolerance.isInexact)
}

// merge returns the larger of two tolerances, part by part.
func (t tolerance) merge(other tolerance) tolerance {
	partCount := max(len(t.parts), len(other.parts))
	if partCount == 0 {
		return tolerance{relative: max(t.relative, other.relative)}
	}
	parts := make([]tolerance, partCount)
	for i := range parts {
		parts[i] = t.getPart(i).merge(other.getPart(i))
	}
	return nestTolerances(parts...)
}

// mapScalars applies f to the tolerance of each scalar part of dataType.
func (t tolerance) mapScalars(dataType value.Type, f func(relative float64, scalar value.Type) float64) tolerance {
	if !dataType.IsNested() {
		if len(t.parts) > 0 && t.isInexact() {
			t.relative = Tolerance
		}
		return tolerance{relative: f(t.relative, dataType)}
	}
	parts := make([]tolerance, len(dataType.Fields()))
	for i, field := range dataType.Fields() {
		parts[i] = t.getPart(i).mapScalars(field.Type, f)
	}
	return nestTolerances(parts...)
}

// FloatTransport identifies which floats lose digits between an engine and planlab.
type FloatTransport uint8

const (
	// ExactFloats is a lossless transport.
	ExactFloats FloatTransport = iota
	// roundedReals is MySQL's text protocol, which sends six digits of a 32-bit float.
	roundedReals
	// misroundedLiterals is an older SQLite, which may parse a float's digits to a neighbouring double.
	misroundedLiterals
	// roundedFloats is a driver that sends every value as display text.
	roundedFloats
)

// GetFloatTransport returns the transport of e's result. Both may be nil.
func GetFloatTransport(e engine.Engine, result *logical.Result) FloatTransport {
	switch {
	case result != nil && result.TextOnly:
		return roundedFloats
	case e == nil || e.Dialect() == nil:
		return ExactFloats
	case e.Dialect().SendsRoundedReals:
		return roundedReals
	case e.Dialect().MisroundsFloatLiterals:
		return misroundedLiterals
	default:
		return ExactFloats
	}
}

// WithExactReals returns the transport of the same engine under engine.WithExactReals.
func (t FloatTransport) WithExactReals() FloatTransport {
	if t == roundedReals {
		return ExactFloats
	}
	return t
}

// GetSpoolTransport returns the transport of source, which engine.Spool returned for e.
func GetSpoolTransport(e engine.Engine, source logical.Source) FloatTransport {
	_, isTextOnly := source.(engine.TextOnlySource)
	return GetFloatTransport(e, &logical.Result{TextOnly: isTextOnly})
}

// getTolerances returns the tolerance of each of q's result columns. A float has one if q computes it, or if transport rounds it.
func getTolerances(q *logical.Query, transport FloatTransport) []tolerance {
	tolerances, computed := make([]tolerance, len(q.Columns())), traceComputedValues(q)
	for i, col := range q.Columns() {
		tolerances[i] = computed[col].mapScalars(col.DataType, func(relative float64, scalar value.Type) float64 {
			switch {
			case scalar.Kind == value.Float && scalar.Bits == 32 && (relative > 0 || transport != ExactFloats):
				return RealTolerance
			case !MayHoldFloat(q, scalar):
				return 0
			case transport == roundedFloats:
				return Tolerance
			case transport == misroundedLiterals:
				return max(relative, literalTolerance)
			default:
				return relative
			}
		})
	}
	return tolerances
}

// MayHoldFloat reports whether a value of type t in q may be or contain a float.
func MayHoldFloat(q *logical.Query, t value.Type) bool {
	return q.Dialect.DynamicTyping || t.ContainsKind(value.Float) || t.ContainsKind(value.Any)
}
