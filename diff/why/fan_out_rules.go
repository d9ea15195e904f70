package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
)

// fanOutRules lists the rules by decreasing strength of their evidence.
var fanOutRules = []func(*fanOut) *diagnosis{
	(*fanOut).describeDeclaredKey, (*fanOut).describeOverlap, (*fanOut).describePartialKey, (*fanOut).describeInflatedAggregate,
	(*fanOut).describeRepeatedIdentifier, (*fanOut).describeDownstreamKey, (*fanOut).describeVersions, (*fanOut).describeTiedExtreme,
	(*fanOut).describeUnusedGrain, (*fanOut).describeRareRepeat, (*fanOut).describeAlternatives, (*fanOut).describeManyToMany,
}

func (f *fanOut) describeDeclaredKey() *diagnosis {
	r := f.findRelation(f.other, (*relation).hasDeclaredKey)
	if r == nil || !f.hasPlainKeys(f.other) {
		return nil
	}
	return f.newDeduplication("although a test declares that key of " + r.name + " unique")
}

// hasPlainKeys reports whether each key of s is a column, so that equal keys imply equal column values.
func (f *fanOut) hasPlainKeys(s *joinSide) bool {
	return !slices.ContainsFunc(s.keys, func(key logical.Expr) bool {
		c, isColumn := stripCasts(key).(*logical.Column)
		if !isColumn {
			return true
		}
		d := f.definitions[f.findOrigin(c)]
		if !d.isScalar {
			return false
		}
		_, isCall := stripCasts(d.sources[0]).(*logical.Call)
		return isCall && len(logical.CollectColumnRefs(d.sources[0])) > 0
	})
}

// describeOverlap covers a lookup of a point in intervals that share a boundary or overlap.
func (f *fanOut) describeOverlap() *diagnosis {
	intervals := f.join.listLookupIntervals(f.side)
	if len(intervals) == 0 || f.isFiltered {
		return nil
	}
	v := intervals[0]
	countOnLimit := func(b bound) int64 {
		return f.findRowsMatching(f.join, f.side, multipliedRows, append(f.join.listRecordedTerms(), b.withOperator(logical.Eq))).count
	}
	lower, upper, point := f.formatSQL(v.lower.limit), f.formatSQL(v.upper.limit), f.formatSQL(v.lower.point)
	isHistory := f.hasName(v.lower.getLimitColumn(), versionName)
	// Without a key, the intervals of different entities overlap by design.
	if len(f.join.keys) == 0 && f.other.hasEntities() {
		return nil
	}
	if v.lower.op == logical.Ge && v.upper.op == logical.Le && countOnLimit(v.upper) == f.side.multipliedRowCount && countOnLimit(v.lower) == f.side.multipliedRowCount {
		exclusive := v.upper.withOperator(logical.Lt)
		d := f.newDiagnosis(fmt.Sprintf("since %s is both the %s of one range and the %s of the next", point, upper, lower),
			"exclude the upper bound: "+f.formatSQL(v.lower.withOperator(logical.Ge))+" AND "+f.formatSQL(exclusive))
		d.term, d.replacement = v.upper.term, replaceTerm(f.join.operator, v.upper.term, v.upper.replaceComparison(exclusive))
		return d
	}
	// If only the side of the intervals is preserved, the query collects the points of each interval.
	isRare := f.side.multipliedRowCount*2 <= f.side.rowCount-f.side.unmatchedRowCount
	if len(f.join.keys) == 0 && !isRare || !isHistory && f.join.preservesRows(f.other) {
		return nil
	}
	d := f.newDiagnosis(fmt.Sprintf("since the ranges from %s to %s overlap", lower, upper), "end each range where the next starts, or keep one match for each row")
	d.term, d.IsWeak = v.lower.term, !isHistory
	return d
}

// hasEntities reports whether s refers to an entity, whose ranges are independent of those of others. The first column is taken
// for the identifier of a range, unless the relation's name shows otherwise.
func (s *joinSide) hasEntities() bool {
	for i, c := range s.plan.Columns() {
		r, _ := newRelation(s.plan, c)
		if strings.HasSuffix(strings.ToLower(c.Name), "_id") && (i > 0 || r != nil && !isIdentifierName(r.name, c.Name)) {
			return true
		}
	}
	return false
}

// describePartialKey covers a join that omits a column of the other side's key, although this side has a column of that name.
func (f *fanOut) describePartialKey() *diagnosis {
	if !f.isKeyJoin() {
		return nil
	}
	for name, missing := range f.listMissingKeyColumns {
		isNamed := func(c *logical.Column) bool { return strings.EqualFold(c.Name, missing) }
		own, other := f.side.plan.Columns(), f.other.plan.Columns()
		i, j := slices.IndexFunc(own, isNamed), slices.IndexFunc(other, isNamed)
		if i < 0 || j < 0 || strings.EqualFold(missing, "id") || f.isSameTableColumn(own[i], other[j]) && f.join.manyToManyKeyCount > 0 && !f.reachesResult {
			continue
		}
		equality := &logical.Compare{Left: own[i], Right: other[j]}
		d := f.newDiagnosis("which is only part of the key of "+name, "join on "+f.formatSQL(equality)+" too")
		if own[i].DataType.Kind == other[j].DataType.Kind {
			d.replacement = replaceTerm(f.join.operator, f.join.keys[0].term, logical.And(f.join.keys[0].term, equality))
		}
		return d
	}
	return nil
}

// listMissingKeyColumns yields the name of each relation of the other side that has a key of which the join uses a part, and
// the name of each unused column of that key. The columns of GROUP BY are a key.
func (f *fanOut) listMissingKeyColumns(yield func(relationName, columnName string) bool) {
	for _, r := range f.listKeyRelations(f.other.plan, f.other.keys) {
		for _, key := range append(r.listUniqueKeys(), r.findGroupKey()) {
			for _, ordinal := range key {
				if !r.isMultiplied && isSubset(r.keyOrdinals, key) && !slices.Contains(r.keyOrdinals, ordinal) && !yield(r.name, r.columnNames[ordinal]) {
					return
				}
			}
		}
	}
}

// findGroupKey returns the ordinals of the GROUP BY columns that r outputs, if it is a view that ends with an aggregation.
func (r *relation) findGroupKey() (ordinals []int) {
	ref, isView := r.plan.(*logical.ViewRef)
	if !isView {
		return nil
	}
	project, isProject := ref.View.Plan.(*logical.Project)
	if !isProject {
		return nil
	}
	if aggregate, ok := project.Input.(*logical.Aggregate); ok {
		for i, item := range project.Items {
			if slices.ContainsFunc(aggregate.Keys, func(key logical.Item) bool { return item.Expr == logical.Expr(key.Col) }) {
				ordinals = append(ordinals, i)
			}
		}
	}
	return ordinals
}

// isSameTableColumn reports whether a and b are the same column of two scans of one table.
func (l *lineage) isSameTableColumn(a, b *logical.Column) bool {
	x, isScanX := l.definitions[l.findOrigin(a)].operator.(*logical.Scan)
	y, isScanY := l.definitions[l.findOrigin(b)].operator.(*logical.Scan)
	return isScanX && isScanY && x.Table == y.Table
}

// describeInflatedAggregate covers an aggregate whose argument comes only from the multiplied side.
func (f *fanOut) describeInflatedAggregate() *diagnosis {
	if f.isFiltered || f.isRestricted || f.followsFanOut(f.other) {
		return nil
	}
	replacement := f.deduplicateOtherSide()
	for _, call := range f.windowCalls {
		if isTotal(call) && f.isInflatable(call) {
			return f.newDeduplication("so " + formatCall(call) + " OVER (...) counts them more than once")
		}
	}
	for _, aggregate := range f.aggregates {
		calls := slices.DeleteFunc(slices.Clone(aggregate.Aggs), func(call logical.Aggregation) bool { return !f.isInflatable(&call) })
		if len(calls) == 0 {
			continue
		}
		call, effect := &calls[0], ""
		if replacement != nil {
			call, effect = f.findChangedCall(aggregate, calls, f.join.operator, replacement)
		}
		if call != nil {
			d := f.newDiagnosis("so "+formatCall(call)+" counts them more than once", "aggregate or deduplicate the other side before the join")
			if len(f.join.keys) > 0 {
				d.Advice = "aggregate or deduplicate the other side by " + f.formatSQL(f.other.keys...) + " before the join, or join on its whole key"
			}
			d.Effect = effect
			return d
		}
	}
	return nil
}

// isInflatable reports whether call adds up values of the multiplied side. Counting a parent's column is a common way to count
// its children, so a count qualifies only if the keys repeat on both sides.
func (f *fanOut) isInflatable(call *logical.Aggregation) bool {
	isCount := call.Fn.Traits().Name == "count" && f.isManyToMany() && f.isKeyJoin()
	if call.Distinct || len(call.Args) == 0 || !isTotal(call) && !isCount || f.dependsOn(call.Exprs(), f.other.listNonKeyColumns()) {
		return false
	}
	own := logical.ColumnSet(f.side.plan.Columns())
	sources := f.findSourceColumns(call.Args[0], own, false)
	return len(sources) > 0 && own.ContainsAll(sources)
}

func (f *fanOut) describeRepeatedIdentifier() *diagnosis {
	r := f.findRelation(f.other, (*relation).hasIdentifier)
	if r == nil || f.isFiltered || len(f.listCrossTerms()) > 0 && !f.isRepeatRare() || !f.hasPlainKeys(f.other) || f.followsFanOut(f.other) {
		return nil
	}
	// A CTE is often named after the entity of which it has several rows.
	ref, isView := r.plan.(*logical.ViewRef)
	if isView && ref.View.IsCTE && f.findRelation(f.other, isTableWithIdentifier) == nil && f.other.countRepeatedTuples()*5 > f.other.rowCount {
		return nil
	}
	return f.newDeduplication("because " + r.name + " has several rows with one identifier")
}

func isTableWithIdentifier(r *relation) bool {
	_, isTable := r.plan.(*logical.Scan)
	return isTable && r.hasIdentifier()
}

// describeDownstreamKey covers copies that violate the declared key of a later model.
func (f *fanOut) describeDownstreamKey() *diagnosis {
	for _, key := range f.declaredKeys {
		if key.findViolations().count > 0 && f.reachesResult && !f.followsFanOut(f.other) && f.passesThrough(key, f.join, f.side) {
			return f.newDeduplication("and a test declares " + key.String() + " unique")
		}
	}
	return nil
}

// describeVersions covers a join to a history table that does not select a version.
func (f *fanOut) describeVersions() *diagnosis {
	if len(f.join.keys) == 0 || f.isFiltered || f.isRestricted {
		return nil
	}
	versions := slices.DeleteFunc(slices.Clone(f.other.plan.Columns()), func(c *logical.Column) bool { return !f.hasName(c, versionName) })
	crossTerms := f.listCrossTerms()
	switch {
	case len(versions) == 0 || f.findRelation(f.other, func(*relation) bool { return true }) == nil:
	case len(crossTerms) == 0 && !f.required[f.other.plan].Intersects(versions):
		return f.newDeduplication("and the condition selects no version by " + f.formatSQL(logical.ColumnExprs(versions)...))
	case len(crossTerms) == 1 && f.reachesResult:
		for _, b := range listBounds(crossTerms[0]) {
			if b.isLower() && slices.Contains(versions, b.getLimitColumn()) {
				d := f.newDiagnosis("which every earlier version satisfies too", "add an upper bound, or keep the match with the greatest "+f.formatSQL(b.limit))
				d.term = b.term
				return d
			}
		}
	}
	return nil
}

// describeTiedExtreme covers the join of a maximum or minimum back to the rows that have it.
func (f *fanOut) describeTiedExtreme() *diagnosis {
	for _, key := range f.side.keys {
		call, operator := f.findCall(key)
		if _, isAggregate := operator.(*logical.Aggregate); isAggregate && f.isKeyJoin() && f.side.duplicateKeyCount == 0 &&
			(call.Fn.Traits().Name == "max" || call.Fn.Traits().Name == "min") {
			d := f.newDeduplication("because several rows tie for " + formatCall(call))
			d.Advice = "select one row of each group with row_number() and an order that has no ties"
			return d
		}
	}
	return nil
}

// describeUnusedGrain covers a subquery that was written to give one row for each key, but has several. They are distinguished by
// a column of GROUP BY or a row number that nothing reads.
func (f *fanOut) describeUnusedGrain() *diagnosis {
	cols := logical.CollectColumnRefs(f.other.keys...)
	if !f.isKeyJoin() || len(cols) == 0 || !f.reachesResult {
		return nil
	}
	for p := range f.walkColumn(f.other.plan, cols[0]) {
		switch p := p.(type) {
		case *logical.Aggregate:
			unused := slices.DeleteFunc(slices.Clone(p.Keys), func(key logical.Item) bool { return f.required[p].Contains(key.Col) })
			if len(unused) > 0 && len(unused) == len(p.Keys)-len(cols) {
				return f.newDeduplication("because the other side is also grouped by " + f.formatSQL(logical.ItemExprs(unused)...) + ", which the query does not use")
			}
			return nil
		case *logical.Window:
			for _, call := range p.Calls {
				if call.Fn.Traits().Name == "row_number" && len(p.Partition) == len(cols) && !f.required[p].Contains(call.Col) {
					return f.newDiagnosis("and the row_number() of the other side is never tested", "keep only the rows of that side whose number is 1")
				}
			}
		default:
		}
	}
	return nil
}

// isManyToMany reports whether some key repeats on both sides, and rows of both have several matches.
func (f *fanOut) isManyToMany() bool {
	return f.join.manyToManyKeyCount > 0 && f.other.multipliedRowCount > 0
}

// isRepeatRare reports whether nearly every key that both sides have occurs once on the other side.
func (f *fanOut) isRepeatRare() bool { return f.other.duplicateKeyCount*5 <= f.other.sharedKeyCount }

// describeRareRepeat covers a key that is unique on the other side but for a few values, or whose rows are identical.
func (f *fanOut) describeRareRepeat() *diagnosis {
	if !f.isKeyJoin() || f.followsFanOut(f.other) {
		return nil
	}
	table := f.findRelation(f.other, func(r *relation) bool {
		_, isTable := r.plan.(*logical.Scan)
		return isTable && len(r.keyOrdinals) == len(f.other.keys)
	})
	if table != nil && (f.isRepeatRare() || f.other.duplicateKeyCount == 1) && f.hasIdenticalRows(table) {
		return f.newDeduplication("because " + table.name + " has identical rows")
	}
	isChild := slices.ContainsFunc(f.listKeyRelations(f.other.plan, f.other.keys), (*relation).hasOtherIdentifier) ||
		slices.ContainsFunc(f.other.listNonKeyColumns().Intersect(f.required[f.other.plan]), func(c *logical.Column) bool { return f.hasName(c, childName) })
	isSideUnique := f.other.multipliedRowCount == 0
	if !f.isRepeatRare() || isSideUnique && (isChild || !f.reachesResult || f.join.preservesRows(f.other) || f.other == f.join.left) {
		return nil
	}
	d := f.newDeduplication("where nearly every other key has one match")
	d.IsWeak = isSideUnique
	return d
}

// hasIdenticalRows reports whether, for a sample of the repeated keys, each has only identical rows in table.
func (f *fanOut) hasIdenticalRows(table *relation) bool {
	scan := table.plan.(*logical.Scan)
	repeatedKeys := newEvidence(f.other.keys)
	for tuple := range f.selectTuples(f.join, f.side, multipliedRows).forEachRow {
		repeatedKeys.addRow(tuple[:len(f.join.keys)])
	}
	var alternatives []logical.Expr
	for _, key := range repeatedKeys.rows {
		var equalities []logical.Expr
		for i, ordinal := range table.keyOrdinals {
			c := scan.Cols[slices.Index(scan.Ordinals, ordinal)]
			equalities = append(equalities, &logical.Compare{Op: logical.NullSafeEq, Left: c, Right: &logical.Literal{Value: key[i], DataType: f.other.keys[i].Type()}})
		}
		alternatives = append(alternatives, logical.And(equalities...))
	}
	rows := f.takeRows(&logical.Distinct{Input: &logical.Filter{Input: scan, Cond: logical.Or(alternatives...)}}, len(alternatives)+1)
	return len(rows) == len(alternatives) && len(scan.Cols) > len(table.keyOrdinals) && f.hasPlainKeys(f.other)
}

// describeAlternatives covers a lookup by one of several equalities, in which a few rows satisfy more than one.
func (f *fanOut) describeAlternatives() *diagnosis {
	for _, term := range f.listCrossTerms() {
		alternatives := logical.Disjuncts(term)
		areEqualities := !slices.ContainsFunc(alternatives, func(e logical.Expr) bool {
			c, isComparison := e.(*logical.Compare)
			return !isComparison || c.Op != logical.Eq
		})
		if len(alternatives) > 1 && areEqualities && f.side == f.join.left && !f.isFiltered && f.side.multipliedRowCount*2 <= f.side.rowCount && f.other.countRepeatedTuples() == 0 {
			d := f.newDiagnosis("since different rows satisfy different alternatives", "join once for each alternative, and choose among the matches with coalesce")
			d.term, d.IsWeak = term, true
			return d
		}
	}
	return nil
}

// countRepeatedTuples returns the number of rows of s whose tuple equals that of an earlier row.
func (s *joinSide) countRepeatedTuples() int64 { return s.tuples.findRepeatedRows(acceptRow).count }

// describeManyToMany covers a key that repeats on both sides.
func (f *fanOut) describeManyToMany() *diagnosis {
	countsPairs := slices.ContainsFunc(f.aggregates, func(p *logical.Aggregate) bool {
		return !f.dependsOn(logical.ItemExprs(p.Keys), f.side.listNonKeyColumns()) && slices.ContainsFunc(p.Aggs, isDuplicateSensitive)
	})
	if !f.isKeyJoin() || !f.isManyToMany() || !f.reachesResult && !countsPairs ||
		f.followsFanOut(f.side) || f.followsFanOut(f.other) {
		return nil
	}
	d := f.newDeduplication("and both sides repeat the key, so their rows multiply")
	d.IsWeak = true
	return d
}
