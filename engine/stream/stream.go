// Package stream replays the deduplication of a query with streaming semantics: in
// micro-batches, with the keys seen so far as state, which a watermark bounds.
package stream

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// Options describe the stream.
type Options struct {
	// Column is the event-time column. The watermark is the maximum event time of the previous batches minus Delay.
	Column string
	Delay  time.Duration
	// BatchRows is the number of rows per batch, in input order.
	BatchRows int
}

// Result is the result of Replay.
type Result struct {
	// Query is the original query, with Operator replaced by a scan of the emitted rows.
	Query    *logical.Query
	Operator logical.Plan
	// Late holds the rows that arrived after the watermark had passed them. Each has the columns of Operator and then the watermark.
	Late []value.Row
	// MaxKeyCount is the peak size of the state, and EvictedKeyCount the number of keys that the watermark evicted.
	BatchCount, MaxKeyCount, EvictedKeyCount int
}

// Replay runs the topmost DISTINCT or DISTINCT ON of q whose input has options.Column as a stream.
// A key is evicted once the event time of its first row is older than the watermark.
func Replay(ctx context.Context, q *logical.Query, options Options) (out *Result, err error) {
	defer abort.Catch(&err)
	operator, keys, eventTime, err := findDeduplication(q, options.Column)
	if err != nil {
		return nil, err
	}
	width := len(operator.Columns())
	items := append(logical.PassThroughItems(operator.Columns()), logical.NewItem("time", eventTime))
	for _, key := range keys {
		items = append(items, logical.NewItem("key", key))
	}
	input, err := naive.NewDataset(ctx, q.ForSubplan(&logical.Project{Input: logical.Inputs(operator)[0], Items: items}))
	if err != nil {
		return nil, err
	}
	s := &state{
		Options: options, Result: Result{Operator: operator}, seen: map[string]bool{}, watermark: math.MinInt64, maxEventTime: math.MinInt64,
	}
	var emitted []value.Row
	err = input.Each(func(row value.Row) bool {
		if s.processRow(row[:width:width], row[width], string(q.Dialect.Collation.AppendRowKey(nil, row[width+1:]))) {
			emitted = append(emitted, row[:width:width])
		}
		return true
	})
	table := &logical.Table{Name: "stream", Source: logical.MemoryRows(emitted), Columns: sql.TableColumns(q.Dialect, operator.Columns())}
	scan := &logical.Scan{Table: table, Cols: operator.Columns(), Ordinals: logical.AllOrdinals(width)}
	s.Query = logical.ReplacePlans(q, map[logical.Plan]logical.Plan{operator: scan})
	return &s.Result, err
}

func findDeduplication(q *logical.Query, column string) (operator logical.Plan, keys []logical.Expr, eventTime *logical.Column, err error) {
	var names []string
	logical.Visitor{OnPlan: func(p logical.Plan) {
		candidateKeys := logical.ColumnExprs(p.Columns())
		if limit, ok := p.(*logical.Limit); ok && len(limit.PartitionBy) > 0 && len(limit.Order) == 0 {
			candidateKeys = limit.PartitionBy
		} else if _, ok := p.(*logical.Distinct); !ok {
			return
		}
		for _, c := range p.Columns() {
			names = append(names, c.Name)
			if q.Dialect.SameName(c.Name, column) && len(logical.OuterColumns(p)) == 0 {
				operator, keys, eventTime = p, candidateKeys, c
			}
		}
	}}.VisitGraph(q.Plan)
	switch {
	case names == nil:
		err = errors.New("a watermark requires a query with DISTINCT, or with DISTINCT ON and no ORDER BY")
	case operator == nil:
		err = fmt.Errorf("unknown event-time column %s; the deduplicated columns are %s", column, strings.Join(names, ", "))
	case !eventTime.DataType.Kind.IsTime():
		err = fmt.Errorf("event-time column %s has type %s, expected a timestamp", column, eventTime.DataType)
	}
	return operator, keys, eventTime, err
}

type state struct {
	Options
	Result
	rowCount                int
	watermark, maxEventTime int64
	seen                    map[string]bool
	expirations             expirationHeap
}

// processRow updates the state with row, and reports whether the stream emits it.
func (s *state) processRow(row value.Row, time value.Value, key string) bool {
	if s.rowCount%s.BatchRows == 0 {
		s.startBatch()
	}
	s.rowCount++
	if !time.IsNull() && time.Micros() < s.watermark {
		s.Late = append(s.Late, append(row, value.NewTime(time.Kind(), s.watermark, 0)))
		return false
	}
	if !time.IsNull() {
		s.maxEventTime = max(s.maxEventTime, time.Micros())
	}
	if s.seen[key] {
		return false
	}
	s.seen[key] = true
	if !time.IsNull() {
		heap.Push(&s.expirations, expiration{time.Micros(), key})
	}
	s.MaxKeyCount = max(s.MaxKeyCount, len(s.seen))
	return true
}

func (s *state) startBatch() {
	s.BatchCount++
	if s.maxEventTime != math.MinInt64 {
		s.watermark = s.maxEventTime - s.Delay.Microseconds()
	}
	for len(s.expirations) > 0 && s.expirations[0].time < s.watermark {
		s.EvictedKeyCount++
		delete(s.seen, heap.Pop(&s.expirations).(expiration).key)
	}
}

type expiration struct {
	time int64
	key  string
}

// expirationHeap is a min-heap ordered by event time.
type expirationHeap []expiration

func (h expirationHeap) Len() int           { return len(h) }
func (h expirationHeap) Less(i, j int) bool { return h[i].time < h[j].time }
func (h expirationHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *expirationHeap) Push(x any)        { *h = append(*h, x.(expiration)) }

func (h *expirationHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// Engine wraps an engine and replays each query's deduplication as a stream, so that the result can be compared with the batch result.
type Engine struct {
	engine.Engine
	Options
}

// Info implements engine.Engine.
func (e Engine) Info() engine.Info {
	return engine.Info{Name: "the stream on " + e.Engine.Info().Name, Release: e.Engine.Info().Release}
}

// Run implements engine.Engine.
func (e Engine) Run(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Result, error) {
	out, err := Replay(ctx, q, e.Options)
	if err != nil {
		return nil, err
	}
	result, err := e.Engine.Run(ctx, out.Query, disabled...)
	if err == nil {
		result.Notes = append(result.Notes, fmt.Sprintf("in %d batches the stream state held at most %d keys, evicted %d, and dropped %d late rows",
			out.BatchCount, out.MaxKeyCount, out.EvictedKeyCount, len(out.Late)))
	}
	return result, err
}
