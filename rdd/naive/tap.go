package naive

import (
	"sync"
	"sync/atomic"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// Tap observes the output rows of an operator.
type Tap struct {
	// Exprs are evaluated on each row.
	Exprs []logical.Expr
	// Open is called for each partition, from any goroutine. It returns the callback for the values of Exprs, whose row is
	// reused.
	Open func() func(value.Row)
	// OnStop, if set, is called when the consumer stops reading a partition before its end.
	OnStop func()
}

func (c *compiler) compileWithTaps(p logical.Plan, required logical.ColumnSet) stage {
	taps := c.Tap(p, required)
	for _, tap := range taps {
		required = required.With(logical.CollectColumnRefs(tap.Exprs...)...)
	}
	s := c.compileOperator(p, required)
	for _, tap := range taps {
		// A subquery in tap.Exprs also belongs to the operator, where it is already tapped.
		untappedCompiler := &compiler{run: c.run, untapped: true}
		evals, rows := untappedCompiler.newExprCompiler(p, s.cols).CompileAll(tap.Exprs), s.rows
		s.rows = func(outer row) *dataset {
			return rows(outer).Transform("tap", func(yield func(row) bool) func(row) bool {
				take, values := tap.Open(), make(row, len(evals))
				return func(r row) bool {
					take(fn.EvaluateInto(values, evals, r, outer))
					more := yield(r)
					if !more && tap.OnStop != nil {
						tap.OnStop()
					}
					return more
				}
			})
		}
	}
	return s
}

// Counter counts the rows that pass through a Tap.
type Counter struct {
	mutex   sync.Mutex
	parts   []*int64
	stopped atomic.Bool
}

// Tap returns a Tap that increments c.
func (c *Counter) Tap() Tap {
	return Tap{OnStop: func() { c.stopped.Store(true) }, Open: func() func(value.Row) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		n := &new([16]int64)[0] // padded to avoid false sharing
		c.parts = append(c.parts, n)
		return func(value.Row) { *n++ }
	}}
}

// IsPartial reports whether the consumer stopped before the operator produced all its rows.
func (c *Counter) IsPartial() bool { return c.stopped.Load() }

// Rows returns the row count, and whether the operator ran. Call it only after the run has finished.
func (c *Counter) Rows() (rows int64, ran bool) {
	for _, n := range c.parts {
		rows += *n
	}
	return rows, len(c.parts) > 0
}
