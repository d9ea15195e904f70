package catalyst

import (
	"slices"
	"strconv"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// grouping is an Aggregate that is being imported.
type grouping struct {
	*operator
	aggregate *logical.Aggregate
	// rows is the scope of the aggregates' arguments, and groups that of the node's results.
	rows, groups *scope
}

func (o *operator) convertAggregate() logical.Plan {
	g := &grouping{operator: o, aggregate: &logical.Aggregate{Position: o.position}}
	if expand := o.findGroupingSets(); expand != nil {
		g.importGroupingSets(expand)
	} else {
		g.importKeys()
	}
	g.groups.importAggregate = func(index int) logical.Expr {
		return g.rows.importAggregateCall(&o.Expressions[index], func(call logical.Aggregation) {
			g.nameResult(index, call.Col)
			g.aggregate.Aggs = append(g.aggregate.Aggs, call)
		})
	}
	return o.projectOutput(g.aggregate, g.groups.importExprs(o.Operands["aggregateExpressions"]))
}

// nameResult gives column, which holds the expression at index, the name of the output column that is that expression.
func (g *grouping) nameResult(index int, column *logical.Column) {
	if i := slices.Index(g.Operands["aggregateExpressions"], index); i >= 0 && i < len(g.Output) {
		column.Name = g.Output[i].Name
	}
}

func (g *grouping) importKeys() {
	g.aggregate.Input = g.importChild(0).dropOrder()
	g.rows = g.newScope(g.aggregate.Input.Columns())
	g.groups = g.newScope(make([]*logical.Column, len(g.rows.columns)))
	sessionKey := -1
	for i, index := range g.Operands["groupingExpressions"] {
		if _, isRepeated := g.groups.results[index]; isRepeated {
			continue
		}
		if g.Attributes["sessionKey"] == strconv.Itoa(i) {
			sessionKey = len(g.aggregate.Keys)
		}
		x, key := &g.Expressions[index], logical.NewItem("key", g.rows.importExpr(index))
		if x.Class == "AttributeReference" && x.Depth == 0 {
			key.Col = g.rows.columns[x.Ordinal].Copy()
			g.groups.columns[x.Ordinal] = key.Col
		}
		g.nameResult(index, key.Col)
		g.aggregate.Keys, g.groups.results[index] = append(g.aggregate.Keys, key), importResult{expr: key.Col}
		if x.isConstant() { // a function may require it to remain a constant
			g.groups.results[index] = importResult{expr: key.Expr}
		}
	}
	if sessionKey >= 0 {
		g.mergeSessions(sessionKey)
	}
}

// mergeSessions replaces the key at keyIndex, which is the range of one row, by the session that contains that range.
func (g *grouping) mergeSessions(keyIndex int) {
	key := &g.aggregate.Keys[keyIndex]
	sessionType := key.Col.DataType
	if sessionType.Kind != value.Struct || len(sessionType.Fields()) != 2 {
		throwUnmodelled("a session of type %s", sessionType)
	}
	var micros [2]logical.Expr
	for i := range micros {
		micros[i] = mustBind(fn.ToEpochMicros(g.Dialect, fn.BindFieldAt(key.Expr, i)))
	}
	otherKeys := slices.Delete(logical.ItemExprs(g.aggregate.Keys), keyIndex, keyIndex+1)
	plan, session, err := sql.BindSessions(g.Dialect, g.aggregate.Input, otherKeys, micros, sessionType, g.position)
	g.aggregate.Input, key.Expr = mustBind(plan, err), session
}

// maxGroupingKeys is the number of keys whose bits fit in a grouping ID.
const maxGroupingKeys = 62

// groupingSets is the Expand that the analyzer puts below the Aggregate of ROLLUP, CUBE or GROUPING SETS. Its input ends with the
// keys. Its output adds the grouping ID and, if a set is repeated, the index of the set.
type groupingSets struct {
	child int
	// firstKey is the ordinal of the first key in the output, and sources has the expression of each key over the input.
	firstKey int
	sources  []int
	sets     [][]int
}

// findGroupingSets returns the grouping sets of the Aggregate o, or nil. With them, an empty input has a row for an empty set,
// which Expand loses.
func (o *operator) findGroupingSets() *groupingSets {
	if len(o.Children) != 1 || o.referenceCounts[o.Children[0]] > 1 || o.ForcedInputs[o.Children[0]] {
		return nil
	}
	expand := &o.Nodes[o.Children[0]]
	if expand.Class != "Expand" || len(expand.Children) != 1 {
		return nil
	}
	found := &groupingSets{child: expand.Children[0], firstKey: len(expand.Output) - len(o.Operands["groupingExpressions"])}
	idOrdinal, cells := len(o.Nodes[found.child].Output), expand.Operands["projections"]
	keyCount := idOrdinal - found.firstKey
	if idOrdinal >= len(expand.Output) || expand.Output[idOrdinal].Name != "spark_grouping_id" || found.firstKey < 0 ||
		keyCount < 1 || keyCount > maxGroupingKeys || len(cells)%len(expand.Output) != 0 {
		return nil
	}
	found.sources = slices.Repeat([]int{-1}, keyCount)
	for projection := range slices.Chunk(cells, len(expand.Output)) {
		set := []int{}
		for key, cell := range projection[found.firstKey:][:keyCount] {
			if o.Expressions[cell].Class == "AttributeReference" {
				set, found.sources[key] = append(set, key), cell
			}
		}
		found.sets = append(found.sets, set)
	}
	if slices.Contains(found.sources, -1) {
		return nil
	}
	return found
}

func (g *grouping) importGroupingSets(expand *groupingSets) {
	g.aggregate.Input, g.aggregate.Sets = g.importNode(expand.child, g.outer).dropOrder(), expand.sets
	g.rows = g.newScope(g.aggregate.Input.Columns())
	columns := g.newOutputColumns(g.Children[0])
	clear(columns[:expand.firstKey])
	keys := columns[expand.firstKey:]
	for i, source := range expand.sources {
		g.aggregate.Keys = append(g.aggregate.Keys, logical.Item{Col: keys[i], Expr: g.rows.importExpr(source)})
	}
	g.aggregate.SetID = keys[len(expand.sources)]
	g.rows = g.newScope(g.rows.columns[:expand.firstKey])
	g.groups = g.newScope(columns[:expand.firstKey+len(expand.sources)+1])
}
