package props

import (
	"cmp"
	"math"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// Estimator estimates cardinalities from each table's row count and the value ranges of its columns. It memoizes its
// results. The zero Estimator is ready to use.
type Estimator struct {
	cardinalities map[logical.Plan]float64
	sourceColumns map[*logical.Column]*sourceColumn
}

// sourceColumn is the table column that a column's values come from.
type sourceColumn struct {
	table                   *logical.Table
	ordinal                 int
	isRangeLoaded, hasRange bool
	minValue, maxValue      float64
}

func (o *sourceColumn) loadRange() *sourceColumn {
	if k := o.table.Columns[o.ordinal].Type.Kind; !o.isRangeLoaded && (k == value.Int || k == value.Date) {
		minValue, maxValue, known := o.table.Source.ValueRange(o.ordinal)
		o.minValue, o.maxValue, o.hasRange = float64(minValue), float64(maxValue), known
	}
	o.isRangeLoaded = true
	return o
}

// EstimateRows returns the estimated cardinality of p, which is at least 1.
func (e *Estimator) EstimateRows(p logical.Plan) float64 {
	if e.cardinalities == nil {
		e.cardinalities, e.sourceColumns = map[logical.Plan]float64{}, map[*logical.Column]*sourceColumn{}
	}
	rowCount, known := e.cardinalities[p]
	if !known {
		rowCount = min(max(e.estimateOperatorRows(p), 1), 1e30)
		e.cardinalities[p] = rowCount
	}
	return rowCount
}

func (e *Estimator) propagateSourceColumns(items []logical.Item) {
	for _, item := range items {
		if source, ok := item.Expr.(*logical.Column); ok {
			e.sourceColumns[item.Col] = e.sourceColumns[source]
		}
	}
}

func (e *Estimator) estimateOperatorRows(p logical.Plan) float64 {
	inputRowCount := 0.0
	for _, in := range logical.Inputs(p) {
		inputRowCount += e.EstimateRows(in)
	}
	switch p := p.(type) {
	case *logical.Scan:
		for i, c := range p.Cols {
			e.sourceColumns[c] = &sourceColumn{table: p.Table, ordinal: p.Ordinals[i]}
		}
		return float64(p.Table.Source.Len())
	case *logical.ViewRef:
		rowCount, sources := e.EstimateRows(p.View.Plan), p.View.Plan.Columns()
		for i, c := range p.Cols {
			e.sourceColumns[c] = e.sourceColumns[sources[p.Ordinals[i]]]
		}
		return rowCount
	case *logical.Values:
		return float64(len(p.Rows))
	case *logical.Filter:
		return inputRowCount * e.EstimateSelectivity(p.Cond, inputRowCount)
	case *logical.Project:
		e.propagateSourceColumns(p.Items)
	case *logical.Join:
		return e.EstimateJoinRows(p.Kind, e.EstimateRows(p.Left), e.EstimateRows(p.Right), p.Cond)
	case *logical.Aggregate:
		e.propagateSourceColumns(p.Keys)
		return e.EstimateGroups(logical.ItemExprs(p.Keys), inputRowCount) * float64(max(len(p.Sets), 1))
	case *logical.Distinct:
		return e.EstimateGroups(logical.ColumnExprs(p.Columns()), inputRowCount)
	case *logical.Limit:
		return min(inputRowCount, float64(MaxRows(p)))
	case *logical.Generate:
		length := fn.SeriesLength(dialect.Default(), p.Array) // the dialect does not affect the estimate
		return float64(cmp.Or(length, 10)) * max(inputRowCount, 1)
	case *logical.Recursive, *logical.WorkScan:
		return 10 * max(inputRowCount, 1)
	default: // estimated as the total cardinality of the inputs
	}
	return inputRowCount
}

// estimateDistinctValues returns the estimated number of distinct values of x in an input of rowCount rows.
func (e *Estimator) estimateDistinctValues(x logical.Expr, rowCount float64) float64 {
	col, _ := logical.StripImplicitCasts(x).(*logical.Column)
	o := e.sourceColumns[col]
	switch {
	case o == nil:
		return rowCount
	case o.loadRange().hasRange:
		return min(o.maxValue-o.minValue+1, float64(o.table.Source.Len()))
	default:
		return float64(o.table.Source.Len())
	}
}

// EstimateGroups returns the estimated number of groups by keys in an input of rowCount rows.
func (e *Estimator) EstimateGroups(keys []logical.Expr, rowCount float64) float64 {
	groups := 1.0
	for _, key := range keys {
		groups *= e.estimateDistinctValues(key, rowCount)
	}
	return min(groups, rowCount)
}

// EstimateJoinRows returns the estimated cardinality of a join on cond whose inputs have the cardinalities left and
// right.
func (e *Estimator) EstimateJoinRows(kind logical.JoinKind, left, right float64, cond logical.Expr) float64 {
	// Multiple equalities usually form one composite key, so the input cardinality bounds their combined distinct count.
	combinations, maxDistinctCount, residualSelectivity := 1.0, 1.0, 1.0
	for _, term := range logical.Conjuncts(cond) {
		c, ok := term.(*logical.Compare)
		if !ok || c.Op != logical.Eq && c.Op != logical.NullSafeEq ||
			len(logical.CollectColumnRefs(c.Left)) == 0 || len(logical.CollectColumnRefs(c.Right)) == 0 {
			residualSelectivity *= e.EstimateSelectivity(term, left)
			continue
		}
		values := max(e.estimateDistinctValues(c.Left, min(left, right)), e.estimateDistinctValues(c.Right, min(left, right)))
		combinations, maxDistinctCount = combinations*values, max(maxDistinctCount, values)
	}
	pairs := left * right * residualSelectivity / max(maxDistinctCount, min(combinations, min(left, right)))
	switch kind {
	case logical.Semi:
		return min(left, pairs) / 2
	case logical.Anti, logical.Mark:
		return left
	case logical.Inner:
		return pairs
	default:
		return max(pairs, left, right)
	}
}

// EstimateSelectivity returns the estimated fraction of rowCount rows that satisfy cond.
func (e *Estimator) EstimateSelectivity(cond logical.Expr, rowCount float64) float64 {
	switch c := cond.(type) {
	case *logical.Logic:
		selectivity := 1.0
		for _, arg := range c.Args {
			if s := e.EstimateSelectivity(arg, rowCount); c.Or {
				selectivity *= 1 - s
			} else {
				selectivity *= s
			}
		}
		if c.Or {
			return 1 - selectivity
		}
		return selectivity
	case *logical.Not:
		return 1 - e.EstimateSelectivity(c.Arg, rowCount)
	case *logical.IsNull:
		return 0.02
	case *logical.InList:
		return min(float64(len(c.List))*e.estimateEqualitySelectivity(c.Arg, rowCount), 0.9)
	case *logical.Compare:
		return e.estimateComparisonSelectivity(c, rowCount)
	case *logical.Call:
		if c.Fn == fn.Like {
			return 0.1
		}
	default: // no statistics apply
	}
	return 0.5
}

// estimateEqualitySelectivity returns the selectivity of an equality on x. Text columns in predicates typically have few distinct values.
func (e *Estimator) estimateEqualitySelectivity(x logical.Expr, rowCount float64) float64 {
	if x.Type().Kind == value.Text {
		return 0.05
	}
	return 1 / max(e.estimateDistinctValues(x, math.Sqrt(rowCount)), 1)
}

func (e *Estimator) estimateComparisonSelectivity(c *logical.Compare, rowCount float64) float64 {
	col, _ := c.Left.(*logical.Column)
	bound, _ := logical.LiteralValue(c.Right)
	switch o := e.sourceColumns[col]; {
	case c.Op == logical.Eq || c.Op == logical.NullSafeEq:
		return e.estimateEqualitySelectivity(c.Left, rowCount)
	case c.Op == logical.Ne:
		return 0.9
	case o == nil || !o.loadRange().hasRange || !bound.IsInt() && bound.Kind() != value.Date:
		return 0.4
	default:
		fractionBelow := min(max((float64(bound.Int())-o.minValue)/(o.maxValue-o.minValue+1), 0.01), 0.99)
		if c.Op.Accepts(-1) {
			return fractionBelow
		}
		return 1 - fractionBelow
	}
}
