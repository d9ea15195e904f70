package value

import (
	"cmp"
	"fmt"

	"github.com/planlab/planlab/internal/abort"
)

// WithRanks returns a copy of c that takes the equality and order of ranked types and collations from ranks.
func (c *Collation) WithRanks(ranks *RankTable) *Collation {
	ranked := *c
	ranked.ranks, ranked.hasRanks = ranks, ranks != nil
	return &ranked
}

// Ranks returns the table that WithRanks set, or nil.
func (c *Collation) Ranks() *RankTable { return c.ranks }

// getModel returns the collation of the text of t's values, or nil if the engine's ranks apply.
func (c *Collation) getModel(t *CustomType) *Collation {
	switch {
	case c.IsExact && (t.Class == Collated || t.Model == nil):
		return Bytewise
	case t.IsRanked && c.hasRanks:
		return nil
	case t.Model == nil:
		abort.Throw(fmt.Errorf("comparing values of type %s is not supported without an engine", t.toType()))
	}
	return t.Model
}

// compareCustom orders two Text or two Keyed values, at least one of which has a CustomType.
func (c *Collation) compareCustom(a, b Value) int {
	t := cmp.Or(a.Custom(), b.Custom())
	if model := c.getModel(t); model != nil {
		return model.compareText(a.Text(), b.Text())
	}
	return c.ranks.compareTexts(t, a.Text(), b.Text())
}

// computeCustomKey is computeTextKey for the text of a value that has the CustomType t.
func (c *Collation) computeCustomKey(t *CustomType, text string) string {
	if t.IsDeterministic {
		return text
	}
	if model := c.getModel(t); model != nil {
		return model.computeTextKey(text)
	}
	return c.ranks.getRepresentative(t, text)
}

// computeValueKey returns a key that is identical for two Text or two Keyed values of one type if and only if they are equal.
func (c *Collation) computeValueKey(v Value) string {
	if v.n&customMask != 0 {
		return c.computeCustomKey(v.Custom(), v.Text())
	}
	return c.computeTextKey(v.Text())
}
