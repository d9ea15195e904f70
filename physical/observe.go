package physical

import (
	"sync/atomic"
	"time"
)

// Observation holds the metrics of one task of a node.
type Observation struct {
	Rows int
	// Time includes the node's inputs.
	Time time.Duration
	// Partitions is how many partitions the task covered, out of the node's TotalPartitions.
	Partitions, TotalPartitions int
	// Stopped is true if the consumer stopped reading before the end, as a limit does.
	Stopped bool
	// Correlated is true if the node runs again for each outer row.
	Correlated bool
}

// Observer is called, from any goroutine, for each task of a node.
type Observer func(*Node, Observation)

func (x *execution) wrapWithObserver(n *Node, run runner) runner {
	if x.observe == nil {
		return run
	}
	// A node with several parents is compiled and run for each. Only the instance that opens first is observed.
	instance := &run
	return func(outer row) stream {
		if first, _ := x.observedInstances.LoadOrStore(n, instance); first != any(instance) {
			return run(outer)
		}
		start := time.Now()
		s := run(outer)
		var openTime atomic.Int64
		openTime.Store(int64(time.Since(start)))
		each := s.forEach
		s.forEach = func(from, to int, yield sink) {
			o, start := Observation{Partitions: to - from, TotalPartitions: s.count, Correlated: len(outer) > 0}, time.Now()
			var consumerTime time.Duration
			each(from, to, func(r row) bool {
				before := time.Now()
				o.Rows, o.Stopped = o.Rows+1, !yield(r)
				consumerTime += time.Since(before)
				return !o.Stopped
			})
			o.Time = time.Duration(openTime.Swap(0)) + time.Since(start) - consumerTime
			x.observe(n, o)
		}
		return s
	}
}

// observeOnce opens an exchange that has several consumers. It observes the exchange in a separate pass, so that its rows
// are counted once.
func (x *execution) observeOnce(n *Node, run runner) (s stream) {
	if x.observe == nil {
		return run(nil)
	}
	observed := x.wrapWithObserver(n, func(outer row) stream {
		s = run(outer)
		return s
	})
	runTasks(x, observed(nil), func(each func(sink)) struct{} {
		each(func(row) bool { return true })
		return struct{}{}
	})
	return s
}
