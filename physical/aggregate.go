package physical

import (
	"fmt"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// Phase determines whether an Aggregate consumes and produces rows or intermediate states.
type Phase uint8

// The values of Phase. Partial produces states, and Final merges them.
const (
	Complete Phase = iota
	Partial
	Final
)

// Aggregate groups each partition in a hash table.
type Aggregate struct {
	Keys    []*logical.Column
	Calls   []logical.Aggregation
	Outputs []*logical.Column
	Phase   Phase
	// Totals are the keys of the groups that exist even for an empty input.
	Totals []value.Row
}

func (a *Aggregate) describe(_ *Node, formatter *logical.Formatter) string {
	text := "HashAggregate" + [...]string{"", " partial", " final"}[a.Phase]
	if len(a.Keys) > 0 {
		text += " by " + formatter.FormatColumns(a.Keys)
	}
	if len(a.Calls) > 0 {
		text += " " + formatter.FormatAggregations(a.Calls)
	}
	return text
}

func (a *Aggregate) listExprs() []logical.Expr {
	if a.Phase == Final {
		return nil
	}
	return logical.OperatorExprs(&logical.Aggregate{Aggs: a.Calls})
}

// call is one compiled aggregate or window call.
type call struct {
	*fn.Reducer
	*logical.Aggregation
	// inputs evaluate the arguments, followed by the sort keys.
	inputs []fn.Eval
	filter fn.Eval
	// stateOffset is the offset of the call's state in a group's row.
	stateOffset int
}

func (c *compiler) compileCall(a *logical.Aggregation, layout []*logical.Column) *call {
	out := &call{Reducer: fn.NewReducer(c.env, a), Aggregation: a}
	if layout == nil {
		return out
	}
	out.inputs = c.newExprCompiler(layout).CompileAll(slices.Concat(a.Args, logical.KeyExprs(a.Order)))
	if a.Filter != nil {
		out.filter = c.newExprCompiler(layout).Compile(a.Filter)
	}
	return out
}

// evaluateInputs evaluates c.inputs on r into inputs, and reports whether r contributes to the aggregate.
func (c *call) evaluateInputs(inputs, r, outer row) bool {
	return (c.filter == nil || c.filter(r, outer).IsTrue()) && c.IncludesRow(fn.EvaluateInto(inputs, c.inputs, r, outer))
}

// aggregateRows applies the call's ORDER BY and DISTINCT to rows of evaluated inputs, and aggregates them.
func (c *call) aggregateRows(rows []row, collation *value.Collation) value.Value {
	width := len(c.Args)
	if len(c.Order) == 0 && !c.Distinct {
		return c.Reduce(rows)
	}
	rows = (&comparer{c.Order, logical.AllOrdinals(len(c.inputs))[width:], collation}).sortRows(rows)
	seen := &hashTable{collation: collation, keys: logical.AllOrdinals(width)}
	for _, r := range rows {
		if hash := hashKeys(collation, r, seen.keys); !c.Distinct || seen.findNext(-1, hash, r, seen.keys) < 0 {
			seen.insertRow(r[:width], hash)
		}
	}
	return c.Reduce(seen.rows)
}

// grouping is a compiled Aggregate. A group's row holds its keys and then its calls' states.
type grouping struct {
	*Aggregate
	calls                []*call
	keys                 []int
	width, maxInputCount int
	collation            *value.Collation
}

func (a *Aggregate) compile(n *Node, c *compiler) runner {
	input, layout := c.compile(n.Inputs[0]), append([]*logical.Column{}, n.Inputs[0].Cols...)
	g := &grouping{Aggregate: a, keys: logical.FindColumnIndexes(layout, a.Keys), width: len(a.Keys), collation: c.env.Dialect.Collation}
	if a.Phase == Final {
		layout, g.keys = nil, logical.AllOrdinals(len(a.Keys))
	}
	for i := range a.Calls {
		call := c.compileCall(&a.Calls[i], layout)
		call.stateOffset, g.calls = g.width, append(g.calls, call)
		g.width, g.maxInputCount = g.width+fn.StateWidth(call.Fn), max(g.maxInputCount, len(call.inputs))
	}
	return func(outer row) stream {
		in := input(outer)
		out := in
		out.forEach = func(from, to int, yield sink) {
			t := &groupTable{grouping: g, outer: outer, yield: yield, scratch: make(row, g.maxInputCount)}
			t.hashTable = hashTable{collation: g.collation, keys: logical.AllOrdinals(len(g.keys))}
			if len(g.keys) == 0 && a.Phase != Partial {
				t.findOrAddGroup(nil)
			}
			if in.readRange(from, to, t.consumeRow) {
				t.emitGroups()
			}
		}
		return out
	}
}

// groupTable is the hash table of one partition.
type groupTable struct {
	*grouping
	hashTable
	slab           value.Slab
	outer, scratch row
	yield          sink
	// bufferedInputs buffers the inputs of non-incremental calls, indexed by group and then by call.
	bufferedInputs [][]row
	inputCount     int
	// passThroughRow is the output buffer of a partial phase that has switched to pass-through mode.
	passThroughRow row
}

const (
	// passThroughSampleRows is the input row count at which a partial phase decides whether to switch to pass-through mode.
	passThroughSampleRows = 1 << 12
	// maxPartialGroups is the group count at which a partial phase flushes its hash table.
	maxPartialGroups = 1 << 15
)

func (g *groupTable) findOrAddGroup(r row) int {
	keys := g.grouping.keys
	hash := hashKeys(g.hashTable.collation, r, keys)
	i := g.findNext(-1, hash, r, keys)
	if i < 0 {
		i = len(g.rows)
		g.insertRow(g.copyKeys(g.slab.New(g.width), r), hash)
	}
	return i
}

func (g *groupTable) copyKeys(state, r row) row {
	for i, index := range g.grouping.keys {
		state[i] = r[index]
	}
	return state
}

func (g *groupTable) consumeRow(r row) bool {
	if g.passThroughRow != nil {
		clear(g.passThroughRow)
		g.updateState(g.copyKeys(g.passThroughRow, r), r, 0)
		return g.yield(g.passThroughRow)
	}
	i := g.findOrAddGroup(r)
	g.updateState(g.rows[i], r, i)
	g.inputCount++
	if g.Phase == Partial && g.inputCount == passThroughSampleRows && len(g.rows) > passThroughSampleRows*9/10 {
		g.passThroughRow = make(row, g.width)
	}
	if g.Phase != Partial || len(g.rows) < maxPartialGroups {
		return true
	}
	full := g.rows
	g.hashTable = hashTable{collation: g.hashTable.collation, keys: g.hashTable.keys}
	return yieldRows(full, g.yield)
}

func (g *groupTable) updateState(state, r row, group int) {
	for i, call := range g.calls {
		inputs := g.scratch[:len(call.inputs)]
		switch {
		case g.Phase == Final:
			call.Merge(state[call.stateOffset:], r[call.stateOffset:])
		case !call.evaluateInputs(inputs, r, g.outer):
		case needsAllRows(*call.Aggregation):
			list := g.getInputBuffer(group, i)
			*list = append(*list, g.slab.Copy(inputs))
			abort.ThrowIfError(memory.CheckGrowth("one partition of an aggregate", g.inputCount))
		default:
			call.Add(state[call.stateOffset:], inputs)
		}
	}
}

func (g *groupTable) getInputBuffer(group, call int) *[]row {
	for len(g.bufferedInputs) < (group+1)*len(g.calls) {
		g.bufferedInputs = append(g.bufferedInputs, nil)
	}
	return &g.bufferedInputs[group*len(g.calls)+call]
}

func (g *groupTable) emitGroups() {
	if g.Phase == Partial || len(g.calls) == 0 {
		yieldRows(g.rows, g.yield)
		return
	}
	keys := len(g.Keys)
	out := make(row, keys+len(g.calls))
	for group, state := range g.rows {
		copy(out, state[:keys])
		for i, call := range g.calls {
			if needsAllRows(*call.Aggregation) {
				out[keys+i] = call.aggregateRows(*g.getInputBuffer(group, i), g.hashTable.collation)
			} else {
				out[keys+i] = call.Finalize(state[call.stateOffset:])
			}
		}
		if !g.yield(out) {
			return
		}
	}
}

// Expand repeats each row for each grouping set, with that set's keys, its mask and its number.
type Expand struct {
	Keys      []*logical.Column
	Aggregate *logical.Aggregate
}

func (e *Expand) describe(_ *Node, formatter *logical.Formatter) string {
	return fmt.Sprintf("Expand %s to sets %v", formatter.FormatColumns(e.Keys), e.Aggregate.Sets)
}

func (e *Expand) setKeys(out row, set int) row {
	clear(out)
	out[len(e.Keys)], out[len(e.Keys)+1] = e.Aggregate.GroupingID(e.Aggregate.Sets[set]), value.NewInt(int64(set))
	return out
}

func (e *Expand) listTotalKeys() (rows []row) {
	for i, set := range e.Aggregate.Sets {
		if len(set) == 0 {
			rows = append(rows, e.setKeys(make(row, len(e.Keys)+2), i))
		}
	}
	return rows
}

func (e *Expand) compile(n *Node, c *compiler) runner {
	input, keys, width := c.compile(n.Inputs[0]), logical.FindColumnIndexes(n.Cols, e.Keys), len(n.Inputs[0].Cols)
	return func(outer row) stream {
		return input(outer).pipeThrough(func(yield sink) sink {
			out := make(row, len(n.Cols))
			return func(r row) bool {
				copy(out, r)
				for i, set := range e.Aggregate.Sets {
					e.setKeys(out[width:], i)
					for _, key := range set {
						out[width+key] = r[keys[key]]
					}
					if !yield(out) {
						return false
					}
				}
				return true
			}
		})
	}
}

// TotalRows emits the grand total rows of grouping sets if its input is empty.
type TotalRows struct{ Aggregate *Aggregate }

func (*TotalRows) describe(*Node, *logical.Formatter) string { return "TotalRows if empty" }

func (t *TotalRows) compile(n *Node, c *compiler) runner {
	input := c.compile(n.Inputs[0])
	var emptyResults row
	for i := range t.Aggregate.Calls {
		emptyResults = append(emptyResults, fn.NewReducer(c.env, &t.Aggregate.Calls[i]).Reduce(nil))
	}
	return func(outer row) stream {
		in := input(outer)
		return newSequentialStream(1, in.small, func(_ int, yield sink) bool {
			isEmpty := true
			in.forEach(0, 1, func(r row) bool {
				isEmpty = false
				return yield(r)
			})
			if !isEmpty {
				return true
			}
			for _, keys := range t.Aggregate.Totals {
				if !yield(slices.Concat(keys, emptyResults)) {
					break
				}
			}
			return true
		})
	}
}
