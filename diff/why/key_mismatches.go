package why

import (
	"fmt"
	"iter"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

func hasKind(exprs []logical.Expr, kinds ...value.Kind) bool {
	return slices.ContainsFunc(exprs, func(e logical.Expr) bool { return slices.Contains(kinds, e.Type().Kind) })
}

// mismatchSite is a mismatch in the key at index.
type mismatchSite struct {
	*mismatch
	index int
}

// classifyRows returns the first key in which a and b differ, if the difference is one of mismatches.
func classifyRows(collation *value.Collation, a, b value.Row, mismatches []*mismatch) (site mismatchSite) {
	for i := range a {
		if collation.Equal(a[i], b[i]) {
			continue
		}
		m := classifyMismatch(a[i], b[i], mismatches)
		if m == nil {
			return mismatchSite{}
		}
		if site.mismatch == nil {
			site = mismatchSite{m, i}
		}
	}
	return site
}

// mismatchEvidence holds pairs of values for each site, in the order of first occurrence.
type mismatchEvidence struct {
	sites []mismatchSite
	pairs map[mismatchSite]*evidence
}

func (e *mismatchEvidence) addPair(site mismatchSite, a, b value.Value) {
	if e.pairs == nil {
		e.pairs = map[mismatchSite]*evidence{}
	}
	if e.pairs[site] == nil {
		e.sites, e.pairs[site] = append(e.sites, site), &evidence{}
	}
	e.pairs[site].addRow(value.Row{a, b})
}

// isFixedByFunction reports whether m.function makes the two values of each pair equal.
func (m *mismatch) isFixedByFunction(pairs []value.Row) bool {
	return m.function != "" && !slices.ContainsFunc(pairs, func(pair value.Row) bool { return m.apply(pair[0].Text()) != m.apply(pair[1].Text()) })
}

// maxPartners bounds the keys with one normal form that are compared with each unmatched key.
const maxPartners = 4

// reportKeyMismatches reports unmatched keys that equal a key of the other side after normalization.
func (w *analysis) reportKeyMismatches(m *joinStats) {
	if !hasKind(m.left.keys, value.Text, value.Any, value.Float) {
		return
	}
	var found mismatchEvidence
	for _, s := range m.listSides() {
		other := m.getOtherSide(s)
		// A pair of unmatched keys is found from the left side. An unused row of a lookup table loses nothing.
		isOtherSearched := s == m.right && other.countMissingKeyRows() > 0
		isUnusedLookup := (s == m.right || other.countMissingKeyRows() == 0) && s.rowCount < other.rowCount && w.isParent(m, s)
		if s.countMissingKeyRows() == 0 || isUnusedLookup {
			continue
		}
		unmatched := w.selectTuples(m, s, unmatchedRows)
		m.findKeyMismatches(s, unmatched, &found, mismatchSearch{skipsUnmatchedPartners: isOtherSearched})
		// Many keys may differ only in a prefix, so it is ignored last, and only if just one side has plain numbers.
		if len(found.sites) == 0 && hasNumericText(unmatched.forEachRow, len(m.keys)) != hasNumericText(other.tuples.forEachRow, len(m.keys)) {
			m.findKeyMismatches(s, unmatched, &found, mismatchSearch{skipsUnmatchedPartners: isOtherSearched, ignoresPrefix: true})
		}
	}
	for _, site := range found.sites {
		key, e := m.keys[site.index], found.pairs[site]
		e.columns = newEvidence([]logical.Expr{key.Left, key.Right}).columns
		d := diagnosis{Finding: Finding{
			Cause: site.cause, Operator: m.operator, Advice: site.advice,
			Description: fmt.Sprintf("%s and %s do not match where they differ only in %s", w.formatSQL(key.Left), w.formatSQL(key.Right), site.description),
		}, term: key.term}
		var left, right logical.Expr
		switch {
		case site.isFixedByFunction(e.rows):
			d.Advice = fmt.Sprintf("write %[1]s(%[2]s) = %[1]s(%[3]s), or clean the values where they are written", site.function, w.formatSQL(key.Left), w.formatSQL(key.Right))
			left, right = bindCall(w.dialect, site.function, key.Left), bindCall(w.dialect, site.function, key.Right)
		case site.mismatch == numberMismatch:
			left, _ = fn.BindCast(w.dialect, key.Left, value.DecimalType(38, 0), logical.Explicit) // nil on error
			right, _ = fn.BindCast(w.dialect, key.Right, value.DecimalType(38, 0), logical.Explicit)
		}
		if _, isComparison := key.term.(*logical.Compare); isComparison && left != nil && right != nil {
			d.replacement = replaceTerm(m.operator, key.term, &logical.Compare{Op: key.Op, Left: left, Right: right})
		}
		w.report(*e, d)
	}
}

// mismatchSearch holds the options of findKeyMismatches.
type mismatchSearch struct {
	// skipsUnmatchedPartners omits a row if the other spelling of its key has no match either.
	skipsUnmatchedPartners bool
	ignoresPrefix          bool
}

// findKeyMismatches adds to found the unmatched rows of s whose key the other side lacks, but has in another spelling.
func (m *joinStats) findKeyMismatches(s *joinSide, unmatched *recorder, found *mismatchEvidence, search mismatchSearch) {
	other, width := m.getOtherSide(s), len(m.keys)
	forEachUnmatchedKey := func(yield func(value.Row) bool) {
		unmatched.forEachRow(func(tuple value.Row) bool {
			n, usable := m.countKeyMatches(s, tuple)
			return !usable || n > 0 || yield(tuple[:width])
		})
	}
	// The table has the normal forms of whichever set of keys is smaller.
	partners, hasAllForms := map[uint64][]value.Row{}, other.rowCount <= s.countMissingKeyRows()
	if !hasAllForms {
		for key := range forEachUnmatchedKey {
			partners[hashNormalForm(key, search.ignoresPrefix)] = nil
		}
	}
	var slab value.Slab
	for tuple := range other.tuples.forEachRow {
		key := tuple[:width]
		hash := hashNormalForm(key, search.ignoresPrefix)
		if known, isNeeded := partners[hash]; (isNeeded || hasAllForms) && len(known) < maxPartners && !slices.ContainsFunc(known, key.Equal) {
			if n, usable := m.countKeyMatches(other, key); usable && (n > 0 || !search.skipsUnmatchedPartners) {
				partners[hash] = append(known, slab.Copy(key))
			}
		}
	}
	for key := range forEachUnmatchedKey {
		for _, partner := range partners[hashNormalForm(key, search.ignoresPrefix)] {
			if site := classifyRows(m.collation, key, partner, textMismatches); site.mismatch != nil {
				pair := [...]value.Value{key[site.index], partner[site.index]}
				found.addPair(site, pair[s.index], pair[other.index])
				break
			}
		}
	}
}

// hasNumericText reports whether any of the first width values of the first rows is the text of a number.
func hasNumericText(rows iter.Seq[value.Row], width int) (found bool) {
	rowCount := 0
	for row := range rows {
		found, rowCount = slices.ContainsFunc(row[:width], func(v value.Value) bool { return isDecimal(v.Text()) }), rowCount+1
		if found || rowCount == maxSearchSize {
			break
		}
	}
	return found
}

// maxComparedConstants bounds the constants of an IN list that observeTextMismatches compares each row with.
const maxComparedConstants = 64

// observeTextMismatches observes term, a conjunct of operator that reads input, if it compares with text constants: for values
// that equal a constant only after normalization.
func (w *analysis) observeTextMismatches(operator, input logical.Plan, term logical.Expr) {
	tested, constants, isNegated := matchConstantTest(term)
	if tested == nil || len(constants) > maxComparedConstants || !hasKind([]logical.Expr{tested}, value.Text, value.Any) || logical.HasSubquery(tested) {
		return
	}
	findConstant := func(v value.Value) (value.Value, *mismatch) {
		for _, constant := range constants {
			if mayNormalizeEqually(v.Text(), constant.Text()) {
				isListed := func(listed value.Value) bool { return w.dialect.Collation.Equal(v, listed) }
				if m := classifyMismatch(v, constant, spellingMismatches); m != nil && !slices.ContainsFunc(constants, isListed) {
					return constant, m
				}
			}
		}
		return value.Value{}, nil
	}
	var found shards[mismatchEvidence]
	w.observeValues(input, tested, func() func(value.Value) {
		shard := found.addShard()
		return func(v value.Value) {
			if constant, m := findConstant(v); m != nil {
				shard.addPair(mismatchSite{mismatch: m}, v, constant)
			}
		}
	})
	w.reporters = append(w.reporters, func() {
		for _, m := range spellingMismatches {
			e := newEvidence([]logical.Expr{tested}, value.Field{Name: "constant", Type: value.TextType})
			for _, shard := range found.all {
				e.merge(shard.pairs[mismatchSite{mismatch: m}])
			}
			w.report(e, w.describeConstantMismatch(operator, term, m, e.rows, isNegated))
		}
	})
}

// matchConstantTest returns the operand and the constants of term, if it is =, <>, IN or NOT IN with text constants.
func matchConstantTest(term logical.Expr) (tested logical.Expr, constants []value.Value, isNegated bool) {
	if not, ok := term.(*logical.Not); ok {
		term, isNegated = not.Arg, true
	}
	var list []logical.Expr
	if in, ok := term.(*logical.InList); ok {
		tested, list = in.Arg, in.List
	}
	if _, isComparison := term.(*logical.Compare); isComparison {
		for _, b := range listBounds(term) {
			if _, isLiteral := logical.LiteralValue(logical.StripImplicitCasts(b.limit)); isLiteral && (b.op == logical.Eq || b.op == logical.Ne) {
				tested, list, isNegated = b.point, []logical.Expr{b.limit}, isNegated != (b.op == logical.Ne)
				break
			}
		}
	}
	for _, e := range list {
		v, _ := logical.LiteralValue(logical.StripImplicitCasts(e))
		if v.Kind() != value.Text {
			return nil, nil, false
		}
		constants = append(constants, v)
	}
	return tested, constants, isNegated
}

// describeConstantMismatch returns the diagnosis of term, whose operand differs from a constant as in pairs.
func (w *analysis) describeConstantMismatch(operator logical.Plan, term logical.Expr, m *mismatch, pairs []value.Row, isNegated bool) diagnosis {
	if len(pairs) == 0 {
		return diagnosis{}
	}
	tested, constants, _ := matchConstantTest(term)
	verb := "drops"
	if isNegated {
		verb = "keeps"
	}
	d := diagnosis{Finding: Finding{
		Cause: m.cause, Operator: operator, Advice: m.advice,
		Description: fmt.Sprintf("%s %s values that differ from its constants only in %s", w.formatTerm(term), verb, m.description),
	}, term: term}
	if !m.isFixedByFunction(pairs) {
		return d
	}
	if in := (&logical.InList{Arg: bindCall(w.dialect, m.function, tested)}); in.Arg != nil {
		for _, constant := range constants {
			in.List = append(in.List, logical.TextLiteral(m.apply(constant.Text())))
		}
		fixed := logical.Expr(in)
		if len(constants) == 1 {
			fixed = &logical.Compare{Left: in.Arg, Right: in.List[0]}
		}
		if isNegated {
			fixed = &logical.Not{Arg: fixed}
		}
		d.Advice, d.replacement = "write "+w.formatSQL(fixed)+", or clean the values where they are written", replaceTerm(operator, term, fixed)
	}
	return d
}

// maxComparedGroups bounds the groups that observeGroupKeys holds in memory at once.
const maxComparedGroups = 1 << 17

// observeGroupKeys observes the output of p, which is grouped by keys, for groups that differ only in spelling.
func (w *analysis) observeGroupKeys(p logical.Plan, keys logical.ColumnSet) {
	exprs := logical.ColumnExprs(keys)
	if !hasKind(exprs, value.Text, value.Any) || len(logical.OuterColumns(p)) > 0 {
		return
	}
	groups := w.addRecorder(p, exprs)
	w.reporters = append(w.reporters, func() {
		var found mismatchEvidence
		var slab value.Slab
		firstGroups := map[uint64]value.Row{}
		for key := range groups.forEachRow {
			hash := hashNormalForm(key, false)
			if first := firstGroups[hash]; first == nil {
				firstGroups[hash] = slab.Copy(key)
			} else if site := classifyRows(groups.collation, key, first, spellingMismatches); site.mismatch != nil && site.mismatch != floatMismatch {
				pair := value.Row{key[site.index], first[site.index]}
				slices.SortFunc(pair, value.Bytewise.Compare)
				found.addPair(site, pair[0], pair[1])
			}
			if len(firstGroups) == maxComparedGroups {
				break
			}
		}
		for _, site := range found.sites {
			e, key := found.pairs[site], exprs[site.index]
			e.columns = newEvidence([]logical.Expr{key}, value.Field{Name: "another group", Type: key.Type()}).columns
			d := diagnosis{Finding: Finding{
				Cause: site.cause, Operator: p, Advice: site.advice, IsWeak: true,
				Description: "values of " + w.formatSQL(key) + " that differ only in " + site.description + " give separate rows",
			}}
			if site.isFixedByFunction(e.rows) {
				d.Advice = "use " + site.function + "(" + w.formatSQL(key) + "), or clean the values where they are written"
			}
			w.report(*e, d)
		}
	})
}
