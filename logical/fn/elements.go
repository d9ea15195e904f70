package fn

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// Elements is the sequence that a generator iterates over: an array's items, or a series that is not materialized.
type Elements struct {
	Len         int64
	items       []value.Value
	first, step int64
}

// At returns the element at the zero-based index i.
func (e Elements) At(i int64) value.Value {
	if e.items != nil {
		return e.items[i]
	}
	return value.NewInt(e.first + i*e.step)
}

func newSeries(first, last, step int64) Elements {
	if step == 0 {
		throwOrReturnNull(dialect.Fails, "the step of a series must be nonzero")
	}
	if step > 0 && last < first || step < 0 && last > first {
		return Elements{}
	}
	distance, stride := uint64(last-first), uint64(step) // the distance may exceed an int64
	if step < 0 {
		distance, stride = -distance, -stride
	}
	checkValueSize(int64(min(distance/stride, maxValueSize+1)))
	return Elements{Len: int64(distance/stride) + 1, first: first, step: step}
}

// CompileElements compiles a generator's array. NULL has no elements.
func (c *Compiler) CompileElements(array logical.Expr) func(row, outer value.Row) Elements {
	bounds, isSeries := MatchCall(array, Series)
	if !isSeries {
		eval := c.Compile(array)
		return func(row, outer value.Row) Elements {
			items := eval(row, outer).Items()
			return Elements{Len: int64(len(items)), items: items}
		}
	}
	args := c.CompileAll(bounds)
	return func(row, outer value.Row) Elements {
		bounds := EvaluateInto(make(value.Row, len(args)), args, row, outer)
		if slices.ContainsFunc(bounds, value.Value.IsNull) {
			return Elements{}
		}
		return newSeries(bounds[0].Int(), bounds[1].Int(), bounds[2].Int())
	}
}

// SeriesLength returns the length of a series with constant bounds, and zero for any other array.
func SeriesLength(d *dialect.Dialect, array logical.Expr) int64 {
	if _, isSeries := MatchCall(array, Series); !isSeries || len(logical.CollectColumnRefs(array)) > 0 || logical.HasSubquery(array) {
		return 0
	}
	defer abort.Catch(new(error)) // execution reports the error
	return (&Compiler{Env: &Env{Dialect: d}}).CompileElements(array)(nil, nil).Len
}

// CountInputRows counts the rows of a query's tables, and of its series with constant bounds.
func CountInputRows(q *logical.Query) int64 {
	rows := q.CountInputRows()
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if g, ok := p.(*logical.Generate); ok {
			rows += SeriesLength(q.Dialect, g.Array)
		}
	}}.VisitGraph(q.Plan)
	return rows
}
