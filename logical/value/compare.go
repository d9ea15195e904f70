package value

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Collation orders and equates values. Its fields apply to text that has no collation of its own.
// The zero Collation compares such text by its bytes.
type Collation struct {
	// SortKey maps text to a string whose byte order is the collation order. If it is nil, the text is its own key.
	SortKey func(text string) string
	// PadSpace compares the shorter text as if it were padded with spaces.
	PadSpace bool
	// OrderOnly is true if SortKey affects only ordering: two strings are equal only if their bytes are.
	OrderOnly bool
	// NullItemsLast puts a NULL inside an array or struct after other values.
	NullItemsLast bool
	// IsRanked is true if SortKey only approximates the engine's collation, so that its ranks, when available, take precedence.
	IsRanked bool
	// IsExact compares text by its bytes whatever its collation, and opaque values by their text.
	IsExact bool
	// hasRanks represents ranks in a fingerprint.
	hasRanks bool
	ranks    *RankTable `identity:"-"`
}

// Bytewise is the collation that compares all text by its bytes.
var Bytewise = &Collation{IsExact: true}

// Compare orders any two values. Numbers of all kinds compare by their exact
// value, NaN equals itself and is the maximum, and NULL equals itself. Values
// of other kinds order as their kinds do, which is SQLite's rule.
func (c *Collation) Compare(a, b Value) int {
	if t := a.tag(); a.ptr == b.ptr && t < uintptr(len(tags)) && Kind(t) != Float {
		return cmp.Compare(a.n, b.n)
	}
	switch ka, kb := a.Kind(), b.Kind(); {
	case ka == Null && kb == Null:
		return 0
	case ka == Text && kb == Text && (a.n|b.n)&customMask == 0:
		return c.compareText(a.Text(), b.Text())
	case ka.IsNumber() && kb.IsNumber():
		return compareNumbers(a, b)
	case ka != kb && c.NullItemsLast && (ka == Null || kb == Null):
		return cmp.Compare(kb, ka)
	case ka != kb:
		return cmp.Compare(ka, kb)
	case ka == Timestamp || ka == Instant:
		return cmp.Or(cmp.Compare(a.n, b.n), cmp.Compare(a.Nanos(), b.Nanos()))
	case ka == Text || ka == Keyed:
		return c.compareCustom(a, b)
	case ka == Binary:
		return strings.Compare(a.Text(), b.Text())
	case ka == Interval:
		return cmp.Compare(a.Span().TotalMicros(), b.Span().TotalMicros())
	default:
		return slices.CompareFunc(c.getOrderedItems(a), c.getOrderedItems(b), c.Compare)
	}
}

// Equal reports whether a and b are in the same group, that is, whether Compare returns zero.
func (c *Collation) Equal(a, b Value) bool {
	if a.ptr == b.ptr && a.n == b.n {
		return true
	}
	switch k := a.Kind(); {
	case k < Text || k != b.Kind():
		return c.Compare(a, b) == 0
	case k == Text && (a.n|b.n)&customMask == 0:
		return a.Text() == b.Text() || c.IsNondeterministic() && c.compareText(a.Text(), b.Text()) == 0
	case k == Text || k == Keyed:
		t := cmp.Or(a.Custom(), b.Custom())
		return a.Text() == b.Text() || !t.IsDeterministic && c.compareCustom(a, b) == 0
	case k >= Array:
		return slices.EqualFunc(c.getOrderedItems(a), c.getOrderedItems(b), c.Equal)
	default:
		return c.Compare(a, b) == 0
	}
}

// IsNondeterministic reports whether strings with different bytes can be equal.
func (c *Collation) IsNondeterministic() bool { return c.PadSpace || c.SortKey != nil && !c.OrderOnly }

func (c *Collation) compareText(a, b string) int {
	if c.IsRanked && c.hasRanks {
		return c.ranks.compareTexts(nil, a, b)
	}
	if c.SortKey != nil {
		keyA, keyB := c.SortKey(a), c.SortKey(b)
		if !c.OrderOnly || keyA != keyB {
			a, b = keyA, keyB
		}
	}
	if c.PadSpace && len(a) != len(b) {
		maxLength := max(len(a), len(b))
		a, b = a+strings.Repeat(" ", maxLength-len(a)), b+strings.Repeat(" ", maxLength-len(b))
	}
	return strings.Compare(a, b)
}

// computeTextKey returns a key that is identical for two strings if and only if they are equal under c.
func (c *Collation) computeTextKey(s string) string {
	if c.SortKey != nil && !c.OrderOnly {
		if c.IsRanked && c.hasRanks {
			return c.ranks.getRepresentative(nil, s)
		}
		s = c.SortKey(s)
	}
	if c.PadSpace {
		s = strings.TrimRight(s, " ")
	}
	return s
}

// getOrderedItems returns a nested value's items, with a map's entries sorted by key.
func (c *Collation) getOrderedItems(v Value) []Value {
	if v.Kind() != Map {
		return v.Items()
	}
	entries := slices.Collect(slices.Chunk(v.Items(), 2))
	slices.SortFunc(entries, func(a, b []Value) int { return c.Compare(a[0], b[0]) })
	return slices.Concat(entries...)
}

func compareNumbers(a, b Value) int {
	switch {
	case a.Kind() != Float && b.Kind() != Float:
		return compareExact(a, b)
	case a.Kind() != Float:
		return -compareNumbers(b, a)
	}
	x, y := a.Float(), b.Float()
	if math.IsNaN(x) || math.IsNaN(y) {
		return -cmp.Compare(x, y) // cmp.Compare orders NaN first
	}
	if x != y || !b.IsInt() {
		return cmp.Compare(x, y)
	}
	if x >= 1<<63 {
		return 1
	}
	return cmp.Compare(int64(x), b.n) // the integer may have been rounded
}
