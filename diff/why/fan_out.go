package why

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// fanOut is the multiplication of the rows of one side of a join. Its describe methods are rules: each returns a diagnosis if
// it has evidence that one match was intended, and otherwise nil.
type fanOut struct {
	*analysis
	exposure
	join *joinStats
	// side is multiplied by the rows of other.
	side, other *joinSide
}

// reportFanOut reports rows that have several matches under the whole condition of m, although one was probably intended.
func (w *analysis) reportFanOut(m *joinStats) {
	if m.kind.OutputsLeftOnly() || !m.hasRowCounts && len(m.residual) > 0 {
		return
	}
	var candidates []*fanOut
	for _, s := range m.listSides() {
		if s.multipliedRowCount == 0 || s.isUncounted {
			continue
		}
		if x := w.findExposure(m, s); x.isHarmful() {
			candidates = append(candidates, &fanOut{w, x, m, s, m.getOtherSide(s)})
		}
	}
	for _, describe := range fanOutRules {
		for _, f := range candidates {
			if d := describe(f); d != nil {
				d.Cause, d.Operator = FanOut, m.operator
				if d.term == nil && len(m.keys) > 0 {
					d.term = m.keys[0].term
				}
				w.report(f.collectEvidence(), *d)
				return
			}
		}
	}
}

func (f *fanOut) collectEvidence() evidence {
	multiplied := newEvidence(f.side.tuples.exprs, value.Field{Name: "matches", Type: value.BigIntType})
	var example value.Row
	for tuple := range f.selectTuples(f.join, f.side, multipliedRows).forEachRow {
		example = append(append(example[:0], tuple...), value.NewInt(f.join.countRowMatches(f.side, tuple)))
		multiplied.addRow(example)
	}
	return dropRepeatedColumns(multiplied)
}

// newDiagnosis returns a diagnosis whose description ends with reason.
func (f *fanOut) newDiagnosis(reason, advice string) *diagnosis {
	var texts []string
	for _, term := range listTerms(f.join.operator) {
		texts = append(texts, f.formatTerm(term))
	}
	description := "these rows each match several by " + joinTerms(texts)
	if texts == nil {
		description = "the join has no condition, so these rows each match every row of the other side"
	}
	return &diagnosis{Finding: Finding{Description: description + ", " + reason, Advice: advice}}
}

// newDeduplication returns a diagnosis whose fix keeps one row of the other side for each key.
func (f *fanOut) newDeduplication(reason string) *diagnosis {
	d := f.newDiagnosis(reason, "keep one row of the other side for each "+f.formatSQL(f.other.keys...)+" before the join, or join on its whole key")
	d.replacement = f.deduplicateOtherSide()
	return d
}

// listCrossTerms returns the residual terms that read both sides.
func (f *fanOut) listCrossTerms() []logical.Expr {
	return slices.DeleteFunc(slices.Clone(f.join.residual), func(term logical.Expr) bool {
		cols := logical.CollectColumnRefs(term)
		return !cols.Intersects(f.side.tupleColumns) || !cols.Intersects(f.other.tupleColumns)
	})
}

// deduplicateOtherSide returns the join with at most one row of the other side for each key, or nil if that could lose a match.
func (f *fanOut) deduplicateOtherSide() logical.Plan {
	if len(f.listCrossTerms()) > 0 || f.join.preservesRows(f.other) {
		return nil
	}
	own, _ := logical.Partition(f.join.residual, func(term logical.Expr) bool { return !logical.CollectColumnRefs(term).Intersects(f.side.tupleColumns) })
	first := &logical.Limit{Input: logical.NewFilter(f.other.plan, logical.Position{}, own...), Count: 1, PartitionBy: f.other.keys}
	return replaceInput(f.join.operator, f.other.plan, first)
}

// isKeyJoin reports whether the keys alone relate the sides, and nothing later selects among the matches.
func (f *fanOut) isKeyJoin() bool {
	return len(f.join.keys) > 0 && len(f.listCrossTerms()) == 0 && !f.isFiltered && !f.isRestricted
}

// followsFanOut reports whether the keys of s repeat because of a fan-out that is already reported.
func (f *fanOut) followsFanOut(s *joinSide) bool {
	for _, key := range logical.CollectColumnRefs(s.keys...) {
		for p := range f.walkColumn(s.plan, key) {
			if f.fanOuts[p] {
				return true
			}
		}
	}
	return false
}
