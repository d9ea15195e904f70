package nondeterminism

import (
	"context"
	"fmt"
	"slices"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// Sampling is evidence, but no proof, against a result: repeated runs of the naive path never produced part of it.
type Sampling struct {
	RunCount int
	// Column is the name of the column that has Value in the engine's result and in no run. It is empty if Value is the row count.
	Column string
	Value  value.Value
}

func (s *Sampling) String() string {
	evidence := fmt.Sprintf("a row count of %s", s.Value)
	if s.Column != "" {
		evidence = fmt.Sprintf("the value %s in column %s", s.Value, s.Column)
	}
	return fmt.Sprintf("%d runs of the naive path never gave the engine's answer, which has %s", s.RunCount, evidence)
}

// judgeVolatileResult refines r, the inconclusive judgment of actual, if the query calls a volatile function.
func (o *Oracle) judgeVolatileResult(ctx context.Context, r *Judgment, actual []value.Row) {
	isVolatile := func(c *naive.Choice) bool { return c.Kind == naive.VolatileChoice }
	if r.Conclusion != Inconclusive || r.Difference.IsEmpty() || !slices.ContainsFunc(o.FirstRun.Choices, isVolatile) {
		return
	}
	answers := o.listPredicateOutcomes(ctx)
	if answers != nil && !slices.ContainsFunc(answers, func(answer []value.Row) bool { return o.matchesAnswer(answer, actual) }) {
		r.Conclusion = Refuted
		r.Reason = "no outcome of the query's nondeterministic predicates produces the engine's rows; they are shown against one outcome"
		return
	}
	if slices.ContainsFunc(o.FirstRun.Choices, func(c *naive.Choice) bool { return isVolatile(c) && dependsOnExecution(c.Operator) }) {
		return
	}
	r.Sampling = o.sampleRuns(ctx, actual)
	if r.Sampling != nil {
		r.Reason = "the result is suspect, though not refuted: " + r.Sampling.String()
	}
}

// dependsOnExecution reports whether the volatile operator p may have values that depend on the engine's partitions, batches or clock.
// Repeated runs of the naive path are then no sample of its values.
func dependsOnExecution(p logical.Plan) bool {
	_, isScan := p.(*logical.Scan)
	return isScan || slices.ContainsFunc(logical.OperatorExprs(p), func(e logical.Expr) bool {
		return logical.ContainsExpr(e, func(e logical.Expr) bool {
			call, isCall := e.(*logical.Call)
			if !isCall {
				return false
			}
			traits := call.Fn.Traits()
			return traits.ReadsClock || traits.Volatile && (traits.Template != nil || traits.Name == "monotonically_increasing_id")
		})
	})
}

// listPredicateOutcomes returns a superset of the legal answers, in which each volatile WHERE predicate is true or false
// independently for each row. It returns nil if a volatile function occurs elsewhere, or if the outcomes are too many.
func (o *Oracle) listPredicateOutcomes(ctx context.Context) [][]value.Row {
	plan := replaceVolatilePredicates(o.Query.Plan)
	if plan == o.Query.Plan || findImprecision(o.Query.Dialect, o.Query.Plan) != (imprecision{}) {
		return nil
	}
	relaxed := &Oracle{Query: o.Query.WithPlan(plan), rules: o.rules, sortKeyIndexes: o.sortKeyIndexes}
	relaxed.FirstRun, relaxed.Err = naive.Run(ctx, relaxed.Query, naive.Options{MaxWork: MaxRunWork})
	if relaxed.Err != nil || !relaxed.enumerateAnswers(ctx) {
		return nil
	}
	return relaxed.answers
}

// replaceVolatilePredicates returns p with the volatile conjuncts of its filters replaced by a free choice for each row.
// It skips joins, recursion, views and subqueries, whose inputs an engine may evaluate more than once.
func replaceVolatilePredicates(p logical.Plan) logical.Plan {
	switch p.(type) {
	case *logical.Join, *logical.Recursive:
		return p
	default:
		p = logical.MapPlan(p, replaceVolatilePredicates, nil)
	}
	filter, ok := p.(*logical.Filter)
	if !ok || !logical.IsVolatile(filter.Cond) || len(filter.Columns()) == 0 {
		return p
	}
	_, others := logical.Partition(logical.Conjuncts(filter.Cond), logical.IsVolatile)
	return logical.NewFilter(filter.Input, filter.Position, append(others, newBooleanChoice(filter.Columns()))...)
}

// newBooleanChoice returns a subquery that may be true or false. It references cols, so that it runs for each row of them.
func newBooleanChoice(cols []*logical.Column) logical.Expr {
	outcome := &logical.Column{Name: "outcome", DataType: value.BoolType}
	candidates := &logical.Values{Cols: append(logical.CopyColumns(cols), outcome)}
	for _, b := range []bool{true, false} {
		literal := &logical.Literal{Value: value.NewBool(b), DataType: value.BoolType}
		candidates.Rows = append(candidates.Rows, append(logical.ColumnExprs(cols), literal))
	}
	chosen := logical.SelectColumns(&logical.Limit{Input: candidates, Count: 1}, []*logical.Column{outcome})
	return &logical.Subquery{Kind: logical.Scalar, Plan: chosen}
}

// Limits on sampling. The run count is between the first two, as MaxRunWork allows.
const (
	minSampleRuns, maxSampleRuns = 5, 100
	// A column is too variable to be evidence once it has more than maxSampledValues distinct values, or more than
	// maxGrowingRuns runs have added one.
	maxSampledValues, maxGrowingRuns = 16, 2
)

// sampledColumn holds the distinct values of one result column, or of the row count, over repeated runs.
type sampledColumn struct {
	// ordinal is -1 for the row count.
	ordinal         int
	rules           compare.Rules
	seen, unseen    []value.Row
	growingRunCount int
}

// listDistinctValues returns the distinct values of c in rows, as rows of one column. It stops after maxSampledValues+1.
func (c *sampledColumn) listDistinctValues(rows []value.Row) (values []value.Row) {
	if c.ordinal < 0 {
		return []value.Row{{value.NewInt(int64(len(rows)))}}
	}
	for i := 0; i < len(rows) && len(values) <= maxSampledValues; i++ {
		if cell := rows[i][c.ordinal : c.ordinal+1]; !c.containsValue(values, cell) {
			values = append(values, cell)
		}
	}
	return values
}

func (c *sampledColumn) containsValue(values []value.Row, cell value.Row) bool {
	return slices.ContainsFunc(values, func(other value.Row) bool { return c.rules.AreRowsEqual(other, cell) })
}

// addRun adds the values in rows, and reports whether c is still evidence against the engine's result.
func (c *sampledColumn) addRun(rows []value.Row) bool {
	added := slices.DeleteFunc(c.listDistinctValues(rows), func(cell value.Row) bool { return c.containsValue(c.seen, cell) })
	if len(added) > 0 {
		c.seen = append(c.seen, added...)
		c.growingRunCount++
	}
	c.unseen = slices.DeleteFunc(c.unseen, func(cell value.Row) bool { return c.containsValue(added, cell) })
	return len(c.unseen) > 0 && len(c.seen) <= maxSampledValues && c.growingRunCount <= maxGrowingRuns
}

// sampleRuns repeats the naive path, and returns a value of actual that no run has in a column whose values hardly vary.
// It returns nil if there is none, as for a column of random numbers.
func (o *Oracle) sampleRuns(ctx context.Context, actual []value.Row) *Sampling {
	countColumn := logical.NewItem("count", logical.IntLiteral(0))
	countQuery := o.Query.ForSubplan(&logical.Project{Input: logical.OneRow(), Items: []logical.Item{countColumn}})
	var columns []*sampledColumn
	for i := range o.rules.Columns {
		columns = append(columns, &sampledColumn{ordinal: i, rules: o.rules.SelectColumns([]int{i})})
	}
	columns = append(columns, &sampledColumn{ordinal: -1, rules: compare.NewRules(countQuery, compare.ExactFloats)})
	for _, c := range columns {
		c.unseen = c.listDistinctValues(actual)
	}
	runCount := int(min(max(MaxRunWork/(o.FirstRun.Work+1), minSampleRuns), maxSampleRuns))
	outcome := o.FirstRun
	for run := 1; ; run++ {
		columns = slices.DeleteFunc(columns, func(c *sampledColumn) bool { return !c.addRun(outcome.Rows) })
		if len(columns) == 0 {
			return nil
		}
		if run == runCount {
			break
		}
		var err error
		outcome, err = naive.Run(ctx, o.Query, naive.Options{MaxWork: 20*o.FirstRun.Work + MaxRunWork, PartitionIndex: int64(run)})
		if err != nil {
			return nil
		}
	}
	evidence := columns[0]
	sampling := &Sampling{RunCount: runCount, Value: evidence.unseen[0][0].ForDisplay(o.Query.Dialect.Zone)}
	if evidence.ordinal >= 0 {
		sampling.Column = evidence.rules.Columns[0].Name
	}
	return sampling
}
