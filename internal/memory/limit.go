// Package memory enforces Go's memory limit: it decides when to spill, stores spilled blocks, and reports operations that
// exceed the limit.
package memory

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// MinLimit is the minimum supported memory limit, in bytes.
const MinLimit = 32 << 20

// DefaultLimit returns half of the machine's or container's memory, and at most 8 GiB.
var DefaultLimit = sync.OnceValue(func() int64 {
	total := uint64(16 << 30)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil {
			total = min(total, bytes)
		}
	}
	return int64(total / 2)
})

// usage is the memory limit, the live heap size after the last garbage collection, and the collection count.
type usage struct{ limit, live, collections int64 }

func readUsage() usage {
	samples := [...]metrics.Sample{{Name: "/gc/gomemlimit:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(samples[:])
	u := usage{int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())}
	if u.limit == math.MaxInt64 {
		u.limit = DefaultLimit()
	}
	return u
}

// Limit returns Go's memory limit (GOMEMLIMIT), or DefaultLimit if it has none.
func Limit() int64 { return readUsage().limit }

// reserved counts the block bytes allocated since the last garbage collection, which the live heap size excludes.
var reserved struct {
	sync.Mutex
	collections, bytes int64
}

// tryReserve reserves bytes and reports whether they fit in memory. Two thirds of the limit remain for hash tables and
// garbage.
func tryReserve(bytes int) bool {
	u := readUsage()
	reserved.Lock()
	defer reserved.Unlock()
	if reserved.collections != u.collections {
		reserved.collections, reserved.bytes = u.collections, 0
	}
	if u.live+reserved.bytes+int64(bytes) > u.limit/3 {
		return false
	}
	reserved.bytes += int64(bytes)
	return true
}

// ShouldSpill reports whether new blocks are written to disk.
func ShouldSpill() bool { return !tryReserve(blockBytes) }

// Values of ExceededError.Consumer for which the caller has a fallback strategy.
const (
	Result    = "a result"
	Broadcast = "a broadcast"
)

// IsExceeded reports whether err wraps an ExceededError for consumer.
func IsExceeded(err error, consumer string) bool {
	exceeded, ok := errors.AsType[*ExceededError](err)
	return ok && exceeded.Consumer == consumer
}

// ExceededError reports that rows do not fit in the memory limit.
type ExceededError struct {
	// Consumer names the data structure or operator that holds or produces the rows.
	Consumer string
	Limit    int64
	// Rows is the operator's output row count if it exceeded MaxGrowth, and zero otherwise.
	Rows int64
}

func (e *ExceededError) Error() string {
	limit := humanize.IBytes(uint64(e.Limit))
	if e.Rows > 0 {
		return fmt.Sprintf("%s produced %d rows, over %d times the query's input, and exceeded the memory limit of %s; "+
			"check its condition, or raise --memory-limit", e.Consumer, e.Rows, MaxGrowth, limit)
	}
	return fmt.Sprintf("the rows of %s exceed the memory limit of %s; raise --memory-limit", e.Consumer, limit)
}

// CheckLimit returns an *ExceededError if the live heap plus extraBytes exceeds the limit.
func CheckLimit(consumer string, extraBytes int64) error {
	if u := readUsage(); u.live+extraBytes > u.limit {
		runtime.GC() // the last measurement may include garbage
		u = readUsage()
		if u.live+extraBytes > u.limit {
			return &ExceededError{Consumer: consumer, Limit: u.limit}
		}
	}
	return nil
}

const checkInterval = 1 << 10

// CheckGrowth calls CheckLimit periodically. Call it with the size of a non-spillable collection after each insertion.
func CheckGrowth(consumer string, size int) error {
	if size%(4*checkInterval) != 0 || size == 0 {
		return nil
	}
	return CheckLimit(consumer, 0)
}

// GrowthMonitor detects an operator whose output fills memory and would then fill the disk.
type GrowthMonitor struct {
	// Operator returns the operator's description, and Input the total row count of the query's tables.
	Operator func() string
	Input    func() int64
	rows     atomic.Int64
	// countOnce caches Input, which traverses the whole plan.
	countOnce sync.Once
	input     int64
}

// MaxGrowth is the maximum ratio of an operator's output rows to the query's input rows once spilling has started.
const MaxGrowth = 20

// CheckRowCount returns an *ExceededError if the operator exceeds the limit or MaxGrowth.
// Call it after each output row, with the partition's row count.
func (w *GrowthMonitor) CheckRowCount(count int) error {
	if count%checkInterval != 0 {
		return nil
	}
	return w.checkUsage()
}

func (w *GrowthMonitor) checkUsage() error {
	rows, u := w.rows.Add(checkInterval), readUsage()
	if u.live > u.limit {
		if err := CheckLimit(w.Operator(), 0); err != nil {
			return err
		}
	}
	if rows <= u.limit>>10 || !ShouldSpill() {
		return nil
	}
	w.countOnce.Do(func() { w.input = w.Input() })
	if rows > MaxGrowth*w.input {
		return &ExceededError{w.Operator(), u.limit, rows}
	}
	return nil
}
