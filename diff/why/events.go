package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// eventBuilder describes what each operator of a traced run did to the followed rows.
type eventBuilder struct {
	*analysis
	tracer      *tracer
	steps       map[logical.Plan]*operatorTrace
	missingKeys []missingKey
}

// missingKey is an equality with a constant that no row of plan, an input of a join, satisfies.
type missingKey struct {
	plan     logical.Plan
	equality logical.Expr
}

// addEvents appends the events of step to trails. It must have been called for the inputs of step.
func (b *eventBuilder) addEvents(step *operatorTrace, trails []Trail) {
	b.steps[step.plan] = step
	operator := b.tracer.sources[step.plan]
	if operator == nil {
		return
	}
	unmatched := map[int]*Event{}
	for bit := range trails {
		e := Event{Operator: operator, Location: b.newLocation(operator.Pos()), In: b.countInputCopies(step, bit), Out: step.countCopies(bit)}
		if e.In == 0 || !b.describeMerge(step, &e, bit) && !b.describeChange(step, &e, bit) {
			continue
		}
		trails[bit].Events = append(trails[bit].Events, e)
		if j, isJoin := operator.(*logical.Join); isJoin && e.Out == 0 && j.Kind != logical.Anti && !j.Lateral {
			unmatched[bit] = &trails[bit].Events[len(trails[bit].Events)-1]
		}
	}
	for _, sample := range step.inputSamples {
		if len(unmatched) > 0 {
			b.describeMisses(step.plan.(*logical.Join), sample, unmatched)
		}
	}
}

func (b *eventBuilder) countInputCopies(step *operatorTrace, bit int) (count int64) {
	_, isUnion := step.plan.(*logical.SetOp)
	for _, input := range logical.Inputs(step.plan) {
		switch inputStep := b.steps[input]; {
		case inputStep == nil:
		case isUnion:
			count += inputStep.countCopies(bit)
		default:
			count = max(count, inputStep.countCopies(bit))
		}
	}
	return count
}

func listNamedValues(cols []*logical.Column, row value.Row, shown logical.ColumnSet) (values []NamedValue) {
	for i, c := range cols {
		if shown.Contains(c) {
			values = append(values, NamedValue{formatExprs(c), row[i]})
		}
	}
	return values
}

// describeMerge completes e if step grouped the followed row with others, and reports whether it did.
func (b *eventBuilder) describeMerge(step *operatorTrace, e *Event, bit int) bool {
	if step.groupSample == nil || e.Out != 1 {
		return false
	}
	group, keys := step.groupSample.getRow(bit), step.groupSample.cols[1:]
	otherCount := group[0].Int() - e.In
	if otherCount <= 0 {
		return false
	}
	e.Reason, e.Values = fmt.Sprintf("its group has %d other rows", otherCount), listNamedValues(keys, group[1:], keys)
	if otherCount == 1 {
		e.Reason = "its group has 1 other row"
	}
	return true
}

// describeChange completes e if step changed the number of copies of the followed row, and reports whether it did.
func (b *eventBuilder) describeChange(step *operatorTrace, e *Event, bit int) bool {
	switch j, isJoin := e.Operator.(*logical.Join); {
	case e.In == e.Out:
		return false
	case isJoin && e.Out > e.In:
		e.Reason = "it matches several rows of the other side"
	case isJoin && j.Kind == logical.Anti:
		e.Reason = "it matches a row of the other side"
	case isJoin && e.Out > 0:
		e.Reason = "some of its copies have no match"
	case isJoin:
		e.Reason = "no row of the other side matches it"
	case e.Out > e.In:
		e.Reason = "it produces several rows"
	case e.Out > 0:
		e.Reason = "its copies are merged or dropped"
	default:
		e.Reason = "it is not among the rows that are kept"
		if _, isGenerator := e.Operator.(*logical.Generate); isGenerator {
			e.Reason = "its array has no elements"
		}
	}
	for _, sample := range step.inputSamples {
		row, shown := sample.getRow(bit), logical.ColumnSet(sample.cols)
		if row == nil {
			continue
		}
		if i := sample.findFailure(row); i >= 0 {
			term := sample.predicates[i]
			e.Reason, e.Location = b.formatFailure(term, row[i]), b.locate(e.Operator, term)
			shown = logical.CollectColumnRefs(term).With(b.listPartitionColumns(term, sample.input)...)
		}
		e.Values = listNamedValues(sample.cols, row[len(sample.predicates):], shown)
		break
	}
	return true
}

func (b *eventBuilder) formatFailure(term logical.Expr, outcome value.Value) string {
	if outcome.IsNull() {
		return b.formatTerm(term) + " is unknown"
	}
	return b.formatTerm(term) + " is false"
}

// describeMisses attributes events, in which j drops a followed row of sample.input, to a term of j: the first that fails for
// the row of the other side that satisfies the most terms.
func (b *eventBuilder) describeMisses(j *logical.Join, sample *inputSample, events map[int]*Event) {
	other, terms := j.Left, logical.Conjuncts(j.Cond)
	if sample.input == j.Left {
		other = j.Right
	}
	bitColumn := &logical.Column{DataType: value.IntType}
	var followed logical.MemoryRows
	for bit := range MaxFollowed {
		if row := sample.getRow(bit); row != nil && events[bit] != nil {
			followed = append(followed, append(slices.Clone(row), value.NewInt(int64(bit))))
		}
	}
	// The candidates are the rows that satisfy the first key, or all rows.
	candidates := &logical.Join{Left: other, Right: newSourceScan("followed", followed, append(slices.Clip(sample.cols), bitColumn)), Cond: logical.True}
	var firstKey *joinKey
	for _, term := range slices.Backward(terms) {
		if equalities := naive.FindImpliedEqualities(term, sample.cols, other.Columns()); len(equalities) > 0 {
			firstKey, candidates.Cond = &joinKey{equalities[0], term}, equalities[0]
		}
	}
	otherColumns := logical.CollectColumnRefs(terms...).Intersect(other.Columns())
	nearest, ok := b.findNearestCandidates(candidates, slices.Concat(terms, logical.ColumnExprs(otherColumns), []logical.Expr{bitColumn}), len(terms))
	for _, row := range followed {
		bit := int(row[len(row)-1].Int())
		e, candidate := events[bit], nearest[bit]
		if i := slices.IndexFunc(candidate, func(v value.Value) bool { return !v.IsTrue() }); ok && i >= 0 && i < len(terms) {
			shown := logical.CollectColumnRefs(terms[i])
			e.Reason = "for the nearest row of the other side, " + b.formatFailure(terms[i], candidate[i])
			e.Values = slices.Concat(listNamedValues(sample.cols, row, shown), listNamedValues(otherColumns, candidate[len(terms):], shown))
			e.Location = b.locate(e.Operator, terms[i])
		} else if ok && candidate == nil && firstKey != nil {
			e.Reason = "no row of the other side satisfies " + b.formatTerm(firstKey.term)
			e.Values, e.Location = listNamedValues(sample.cols, row, logical.CollectColumnRefs(firstKey.Left)), b.locate(e.Operator, firstKey.term)
			b.addMissingKey(other, firstKey.Compare, sample.cols, row)
		}
	}
}

// findNearestCandidates evaluates exprs, which are termCount predicates, other values and last a marker bit, on the rows of
// candidates. It returns for each bit the values of the row that satisfies the most predicates.
func (b *eventBuilder) findNearestCandidates(candidates logical.Plan, exprs []logical.Expr, termCount int) (nearest [MaxFollowed]value.Row, ok bool) {
	project := &logical.Project{Input: candidates}
	for _, e := range exprs {
		project.Items = append(project.Items, logical.NewItem("", e))
	}
	// An unknown term is nearer to a match than a false one.
	score := func(row value.Row) (n int) {
		for _, v := range row[:termCount] {
			if v.IsTrue() {
				n += 2
			} else if v.IsNull() {
				n++
			}
		}
		return n
	}
	ok = b.forEachRow(project, func(row value.Row) {
		if best := &nearest[row[len(row)-1].Int()]; *best == nil || score(row) > score(*best) {
			*best = slices.Clone(row)
		}
	})
	return nearest, ok
}

// addMissingKey records that no row of other satisfies equality, whose left operand reads cols, which have the values in row.
func (b *eventBuilder) addMissingKey(other logical.Plan, equality *logical.Compare, cols []*logical.Column, row value.Row) {
	constants := logical.Substitution{}
	for i, c := range cols {
		constants[c] = &logical.Literal{Value: row[i], DataType: c.DataType}
	}
	key := missingKey{cmp.Or(b.tracer.sources[other], other), &logical.Compare{Op: equality.Op, Left: equality.Right, Right: constants.Apply(equality.Left)}}
	if !slices.ContainsFunc(b.missingKeys, func(known missingKey) bool { return logical.EqualExprs(known.equality, key.equality) }) {
		b.missingKeys = append(b.missingKeys, key)
	}
}
