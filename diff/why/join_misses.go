package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// preserveRows returns the operator of m as a join that also outputs the unmatched rows of s, or nil if it is not a join.
func (m *joinStats) preserveRows(s *joinSide) logical.Plan {
	j, isJoin := m.operator.(*logical.Join)
	if !isJoin || j.Kind.OutputsLeftOnly() {
		return nil
	}
	outer := *j
	outer.Kind = logical.OuterJoinKind(j.Kind.PreservesLeft() || s == m.left, j.Kind.PreservesRight() || s == m.right)
	return &outer
}

// reportNullKeys reports the rows that have no match because a key is NULL.
func (w *analysis) reportNullKeys(m *joinStats) {
	if _, isFilter := m.operator.(*logical.Filter); isFilter && m.kind == logical.Anti {
		return // observeNullComparison covers NOT IN
	}
	if w.reportNullsOnBothSides(m) {
		return
	}
	for _, s := range m.listSides() {
		e := s.nullKeys.getEvidence()
		if e.count == 0 || !m.dropsUnmatchedRows(s) {
			continue
		}
		key := m.keys[max(slices.IndexFunc(s.keys, func(key logical.Expr) bool { return isNullInExamples(e, key) }), 0)]
		operand := [...]logical.Expr{key.Left, key.Right}[s.index]
		d := diagnosis{Finding{
			Cause: NullKey, Operator: m.operator, Description: w.formatSQL(operand) + " is NULL, and NULL matches nothing",
			Advice: "keep these rows with an outer join, or fill the key in first",
		}, key.term, m.preserveRows(s)}
		relations := w.listKeyRelations(s.plan, []logical.Expr{operand})
		switch join := w.findJoinThatPadded(s, operand); {
		case join != nil:
			d.Cause, d.Advice = OuterJoinFilter, "make this an outer join too"
			d.Description = fmt.Sprintf("the %s join at %s keeps rows with no match, and this one then drops them, since their %s is NULL",
				join.Kind, join.Position, w.formatSQL(operand))
		case slices.ContainsFunc(relations, (*relation).isDeclaredNotNull):
			d.Description += ", although the column is declared NOT NULL"
		case slices.ContainsFunc(relations, (*relation).isForeignKey):
			continue
		default:
			d.IsWeak = true
		}
		w.report(e, d)
	}
}

// isNullInExamples reports whether some example of e has a NULL in a column that key reads.
func isNullInExamples(e evidence, key logical.Expr) bool {
	return slices.ContainsFunc(logical.CollectColumnRefs(key), func(c *logical.Column) bool {
		i := slices.IndexFunc(e.columns, func(f value.Field) bool { return f.Name == formatExprs(c) })
		return i >= 0 && slices.ContainsFunc(e.rows, func(row value.Row) bool { return row[i].IsNull() })
	})
}

// findJoinThatPadded returns an outer join below s that padded a column of key with NULLs, or nil.
func (w *analysis) findJoinThatPadded(s *joinSide, key logical.Expr) *logical.Join {
	for _, c := range logical.CollectColumnRefs(key) {
		for _, padded := range w.listPaddings(s.plan, c) {
			if w.hasPaddedRows(padded) {
				return padded.join
			}
		}
	}
	return nil
}

// reportNullsOnBothSides reports the rows that would have a match if NULL equalled NULL, and whether there are any.
func (w *analysis) reportNullsOnBothSides(m *joinStats) bool {
	if m.left.nullKeyRowCount == 0 || m.right.nullKeyRowCount == 0 {
		return false
	}
	s := m.left
	if m.kind == logical.Right {
		s = m.right
	}
	terms := m.listRecordedTerms()
	for i := range m.keys {
		terms[i].(*logical.Compare).Op = logical.NullSafeEq
	}
	var nullTests []logical.Expr
	for _, c := range m.getOtherSide(s).tupleColumns[:len(m.keys)] {
		nullTests = append(nullTests, &logical.IsNull{Arg: c})
	}
	e := w.findRowsMatching(m, s, unmatchedRows, append(terms, logical.Or(nullTests...)))
	index := slices.IndexFunc(s.keys, func(key logical.Expr) bool {
		i := slices.IndexFunc(e.columns, func(f value.Field) bool { return f.Name == formatExprs(key) })
		return slices.ContainsFunc(e.rows, func(row value.Row) bool { return row[i].IsNull() })
	})
	if index < 0 || m.preservesRows(s) && w.findJoinThatPadded(s, s.keys[index]) != nil {
		return false
	}
	if rows := s.nullKeys.getEvidence(); rows.count == e.count { // these have identifying columns
		e = rows
	}
	key := m.keys[index]
	left, right := w.formatSQL(key.Left), w.formatSQL(key.Right)
	d := diagnosis{Finding: Finding{
		Cause: NullKey, Operator: m.operator,
		Description: fmt.Sprintf("%s and %s are both NULL, and NULL = NULL is unknown, so these rows have no match", left, right),
		Advice:      "if NULL should match NULL, write " + formatNullSafeComparison(w.dialect, left, right, logical.Eq),
	}, term: key.term}
	if m.kind == logical.Full { // not every engine can run a full join on a null-safe equality
		d.Advice = "if NULL should match NULL, replace it on both sides by a value that no key has, with coalesce"
	}
	if _, isJoin := m.operator.(*logical.Join); isJoin {
		d.replacement = m.operator
		for _, key := range m.keys {
			if _, isComparison := key.term.(*logical.Compare); isComparison {
				d.replacement = replaceTerm(d.replacement, key.term, toTwoValuedLogic(key.term))
			}
		}
		if len(m.keys) > 1 {
			d.Advice += ", and likewise for the other keys"
		}
	}
	return w.report(e, d)
}

// reportNearMisses reports the rows that have no match only because of one term: one with a NULL operand, or one that
// compares with the boundary of a day.
func (w *analysis) reportNearMisses(m *joinStats) {
	j, isJoin := m.operator.(*logical.Join)
	if !isJoin || !m.hasRowCounts {
		return
	}
	terms := m.listRecordedTerms()
	for _, s := range m.listSides() {
		if s.unmatchedRowCount == 0 || s.isUncounted {
			continue
		}
		explainedCount := int64(0)
		// reportIfOnly reports the unmatched rows of s that match if terms[index] is replaced by witness.
		reportIfOnly := func(index int, witness logical.Expr, describe func() diagnosis) {
			if e := w.findRowsMatching(m, s, unmatchedRows, slices.Concat(terms[:index], logical.Conjuncts(witness), terms[index+1:])); e.count > 0 {
				explainedCount += e.count
				w.report(e, describe())
			}
		}
		for i, term := range terms[:min(len(terms), maxObservedTerms)] {
			if r := w.relaxNulls(term, m.residual); i >= len(m.keys) && r != nil && m.isAffectedByNulls(s, r) {
				reportIfOnly(i, r.witness, func() diagnosis { return w.describeNullComparison(j, term, r) })
			}
			for orientation, b := range listBounds(term) {
				if witness := w.newDayWitness(m, s, b); witness != nil {
					reportIfOnly(i, witness, func() diagnosis { return w.describeDayBoundary(j, m.findOriginalBound(i, orientation, b)) })
				}
			}
		}
		for _, v := range m.listLookupIntervals(s) {
			if v.lower.op == logical.Gt && v.upper.op == logical.Lt {
				reportIfOnly(slices.Index(terms, v.lower.term), v.lower.withOperator(logical.Eq), func() diagnosis { return w.describeExcludedStart(j, v.lower) })
			}
			if explainedCount == 0 {
				w.reportHistoryGaps(m, s, v)
			}
		}
	}
}

// isAffectedByNulls reports whether s is the side to which the misses that r relaxes are attributed.
func (m *joinStats) isAffectedByNulls(s *joinSide, r *nullRelaxation) bool {
	if r.column != nil {
		return !slices.Contains(s.tupleColumns, r.column)
	}
	return m.dropsUnmatchedRows(s) && s == m.left
}

// findOriginalBound returns b, an orientation of the recorded term at index, over the columns of the query.
func (m *joinStats) findOriginalBound(index, orientation int, b bound) bound {
	if index < len(m.keys) {
		b = listBounds(m.keys[index].Compare)[orientation]
		b.term = m.keys[index].term
	}
	return b
}

// newDayWitness returns the predicate that the point of b is on the day of its limit. It returns nil unless the point is from s,
// and the limit is an inclusive one from the other side whose values are all days.
func (w *analysis) newDayWitness(m *joinStats, s *joinSide, b bound) logical.Expr {
	other, limit := m.getOtherSide(s), b.getLimitColumn()
	index := slices.Index(other.tupleColumns, limit)
	if b.op != logical.Eq && b.op != logical.Le || index < 0 || !logical.ColumnSet(s.tupleColumns).ContainsAll(logical.CollectColumnRefs(b.point)) {
		return nil
	}
	dayCount := 0
	for tuple := range other.tuples.forEachRow {
		if t, isTime := parseWallClock(w.dialect, tuple[index]); isTime && isMidnight(t) {
			dayCount++
		} else if !tuple[index].IsNull() {
			return nil
		}
	}
	if dayCount == 0 {
		return nil
	}
	return b.compareDays(w.dialect, logical.Eq)
}

// listLookupIntervals returns the intervals of the condition whose point is from s, and whose limits are columns of the other side.
func (m *joinStats) listLookupIntervals(s *joinSide) []interval {
	own, other := logical.ColumnSet(s.tupleColumns), logical.ColumnSet(m.getOtherSide(s).tupleColumns)
	return slices.DeleteFunc(listIntervals(m.residual), func(v interval) bool {
		return !v.hasColumnLimits() || !own.ContainsAll(logical.CollectColumnRefs(v.lower.point)) ||
			!other.Contains(v.lower.getLimitColumn()) || !other.Contains(v.upper.getLimitColumn())
	})
}

// reportHistoryGaps reports the dropped rows of s whose key is in a history table, but in no version that covers v's point.
func (w *analysis) reportHistoryGaps(m *joinStats, s *joinSide, v interval) {
	// Without a key, the point may be a day of a calendar, which need not be in any period.
	if len(m.keys) == 0 || !m.dropsUnmatchedRows(s) || !w.hasName(v.lower.getLimitColumn(), versionName) || w.findKeyFilter(m.getOtherSide(s)) != nil {
		return
	}
	others := slices.DeleteFunc(m.listRecordedTerms(), func(term logical.Expr) bool { return term == v.lower.term || term == v.upper.term })
	d := diagnosis{Finding{
		Cause: NoMatch, Operator: m.operator, Advice: "close the gap in the history, or keep these rows with an outer join",
		Description: fmt.Sprintf("the other side has these keys, but no version from %s to %s covers %s",
			w.formatSQL(v.lower.limit), w.formatSQL(v.upper.limit), w.formatSQL(v.lower.point)),
	}, v.upper.term, m.preserveRows(s)}
	hasKey := w.findRowsMatching(m, s, unmatchedRows, others)
	if hasKey.count > 0 && w.findRowsMatching(m, s, unmatchedRows, append(others, v.lower.term)).count == 0 {
		d.term = v.lower.term // the rows precede the first version
	}
	w.report(hasKey, d)
}

// isParent reports whether the keys of s identify its rows, and those of the other side refer to them.
func (w *analysis) isParent(m *joinStats, s *joinSide) bool {
	other := m.getOtherSide(s)
	isIdentified := func(s *joinSide) bool {
		return slices.ContainsFunc(w.listKeyRelations(s.plan, s.keys), (*relation).hasIdentifier)
	}
	if ownIsIdentified := isIdentified(s); ownIsIdentified != isIdentified(other) {
		return ownIsIdentified
	}
	if (s.duplicateKeyCount > 0) != (other.duplicateKeyCount > 0) {
		return other.duplicateKeyCount > 0
	}
	// If no key matches, nothing shows which side refers to the other.
	return s.duplicateKeyCount > 0 || s.sharedKeyCount == 0 || s == m.right
}

// reportMissingKeys reports the rows of s that refer to a key which the other side lacks. A parent row without children is
// not reported, nor is a row whose match a filter of the same query removed.
func (w *analysis) reportMissingKeys(m *joinStats, s *joinSide) {
	if s.countMissingKeyRows() == 0 || m.kind.OutputsLeftOnly() || m.getOtherSide(s).rowCount == 0 {
		return
	}
	other, relations := m.getOtherSide(s), w.listKeyRelations(s.plan, s.keys)
	targets := w.listKeyRelations(other.plan, other.keys)
	isDeclared := slices.ContainsFunc(relations, func(r *relation) bool { return r.findReference(targets) != nil })
	// Keys from several tables are a filter, not a foreign key.
	isFromOneRelation := len(s.keys) == 1 || slices.ContainsFunc(relations, func(r *relation) bool { return len(r.keyOrdinals) == len(s.keys) })
	isAffected := m.dropsUnmatchedRows(s) || isDeclared && m.preservesRows(s)
	if !isAffected || !isDeclared && (w.isParent(m, s) || !isFromOneRelation || isSibling(targets)) {
		return
	}
	d := diagnosis{Finding: Finding{
		Cause: NoMatch, Operator: m.operator,
		Description: fmt.Sprintf("no row of the other side has these values of %s in %s", w.formatSQL(s.keys...), w.formatSQL(other.keys...)),
		Advice:      "if these rows belong in the result, use an outer join; otherwise look for where the other side lost them",
	}, term: m.keys[0].term, replacement: m.preserveRows(s)}
	if filter := w.findKeyFilter(other); filter != nil {
		if !w.isInUpstreamView(filter, m.operator) || !slices.ContainsFunc(targets, (*relation).hasIdentifier) {
			return
		}
		d.IsWeak, d.Description = !isDeclared, fmt.Sprintf("%s, and rows of that side were removed at %s", d.Description, filter.Pos())
	}
	if isDeclared {
		d.Description += ", although a test declares that reference"
	}
	if m.preservesRows(s) {
		d.Advice, d.replacement = "look for where the other side lost these keys", nil
	}
	missing := newEvidence(s.keys)
	for tuple := range w.selectTuples(m, s, unmatchedRows).forEachRow {
		if n, usable := m.countKeyMatches(s, tuple); usable && n == 0 {
			missing.addRow(tuple[:len(s.keys)])
		}
	}
	w.report(missing, d)
}

// isSibling reports whether the keys of relations are a reference to a third table, so that they need not include every value.
func isSibling(relations []*relation) bool {
	return !slices.ContainsFunc(relations, (*relation).hasIdentifier) && slices.ContainsFunc(relations, func(r *relation) bool {
		return r.hasOtherIdentifier() && strings.HasSuffix(strings.ToLower(r.columnNames[r.keyOrdinals[0]]), "_id")
	})
}

// isInUpstreamView reports whether p reaches operator only through a view or a model, so that it is not part of the same statement.
func (w *analysis) isInUpstreamView(p, operator logical.Plan) bool {
	isInSameStatement := false
	w.visitConsumers(p, func(consumer, _ logical.Plan) bool {
		isInSameStatement = isInSameStatement || consumer == operator
		ref, isRef := consumer.(*logical.ViewRef)
		return !isRef || ref.View.IsCTE || ref.View.Definition.Line == 0 // a step of a DataFrame has no definition
	})
	return !isInSameStatement
}
