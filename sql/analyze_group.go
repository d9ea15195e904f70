package sql

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// Limits on GROUP BY.
const (
	// MaxGroupingSets bounds the grouping sets that a GROUP BY expands to.
	MaxGroupingSets = 4096
	// MaxSetKeys bounds the keys of a GROUP BY that has grouping sets.
	MaxSetKeys = 62
)

var groupingKindNames = [...]string{ast.Rollup: "ROLLUP", ast.Cube: "CUBE", ast.GroupingSets: "GROUPING SETS", ast.GroupingKeys: "KEYS"}

// groupingState holds the grouping keys and the aggregate calls of a query block.
type groupingState struct {
	keys []logical.Expr
	// sets holds indexes into keys. It is nil without ROLLUP, CUBE or GROUPING SETS.
	sets          [][]int
	aggregates    []logical.Aggregation
	groupingCalls []groupingCall
	// keyOrder is the order that ASC and DESC in GROUP BY specify.
	keyOrder []logical.SortKey
	// commutativeKeys is true if a + b matches the key b + a.
	commutativeKeys bool
}

// groupingCall is a call of grouping(). column is its placeholder until all keys are known.
type groupingCall struct {
	column *logical.Column
	args   []logical.Expr
	pos    ast.Pos
}

func (g *groupingState) collectAggregateColumns() (columns logical.ColumnSet) {
	for _, aggregate := range g.aggregates {
		columns = append(columns, aggregate.Col)
	}
	for _, call := range g.groupingCalls {
		columns = append(columns, call.column)
	}
	return columns
}

// addAggregate adds aggregate unless an equal call exists, and returns the result column.
func (g *groupingState) addAggregate(aggregate logical.Aggregation) *logical.Column {
	for i := range g.aggregates {
		if g.aggregates[i].EqualCall(&aggregate) {
			return g.aggregates[i].Col
		}
	}
	aggregate.Col.Name = (&logical.Formatter{Plain: true}).FormatAggregation(&aggregate)
	g.aggregates = append(g.aggregates, aggregate)
	return aggregate.Col
}

// findKey returns the index of the key that equals e, or -1.
func (g *groupingState) findKey(e logical.Expr) int {
	index := logical.IndexExpr(g.keys, e)
	call, ok := e.(*logical.Call)
	if index >= 0 || !ok || !g.commutativeKeys || len(call.Args) != 2 {
		return index
	}
	if name := call.Fn.Traits().Name; name != "+" && name != "*" {
		return -1
	}
	return logical.IndexExpr(g.keys, &logical.Call{Fn: call.Fn, Args: []logical.Expr{call.Args[1], call.Args[0]}, DataType: call.DataType})
}

// addKey adds e unless an equal key exists, and returns its index.
func (g *groupingState) addKey(e logical.Expr) int {
	if index := g.findKey(e); index >= 0 {
		return index
	}
	g.keys = append(g.keys, e)
	return len(g.keys) - 1
}

func (a *analyzer) analyzeGroupingCall(e *ast.Call, s *scope) logical.Expr {
	block := a.findOwningBlock(e, s, nil)
	call := groupingCall{column: &logical.Column{Name: e.Name, DataType: value.BigIntType}, args: a.analyzeExprs(e.Args, s), pos: e.Pos}
	block.groupingCalls = append(block.groupingCalls, call)
	return call.column
}

func (a *analyzer) analyzeGroupBy(s *scope) {
	block := s.block
	block.commutativeKeys = a.CommutativeGroupKeys
	s.rowLevelClause, s.aliasPrecedence = "GROUP BY", afterColumns
	sets, hasGroupingSets := [][]int{nil}, false
	for i, e := range block.GroupBy {
		if _, ok := e.(*ast.Grouping); ok {
			hasGroupingSets = true
		}
		factor := a.expandGroupingElement(e, s)
		a.checkGroupingSetCount(e.Position(), len(sets)*len(factor))
		if block.GroupDescending != nil && len(factor[0]) == 1 {
			block.keyOrder = append(block.keyOrder, a.newSortKey(ast.SortItem{Desc: block.GroupDescending[i]}, block.keys[factor[0][0]]))
		}
		var product [][]int
		for _, left := range sets {
			for _, right := range factor {
				product = append(product, slices.Compact(slices.Sorted(slices.Values(slices.Concat(left, right)))))
			}
		}
		sets = product
	}
	s.rowLevelClause = ""
	if !hasGroupingSets {
		return
	}
	if len(block.keys) > MaxSetKeys {
		a.failf(block.GroupByPos, "grouping sets can have at most %d keys, got %d", MaxSetKeys, len(block.keys))
	}
	if block.DistinctGroupingSets {
		slices.SortFunc(sets, func(x, y []int) int { return slices.Compare(y, x) })
		sets = slices.CompactFunc(sets, slices.Equal)
	}
	block.sets = sets
}

// buildGroupOrder returns keyOrder over output columns. It returns nil if a later operator may reorder the groups.
func (b *queryBlock) buildGroupOrder() (order []logical.SortKey) {
	if b.Distinct || b.windows != nil || b.sets != nil {
		return nil
	}
	for _, key := range b.keyOrder {
		key.Expr = b.findOrAddItem(key.Expr, b.GroupByPos)
		order = append(order, key)
	}
	return order
}

func (a *analyzer) checkGroupingSetCount(pos ast.Pos, count int) {
	if count > MaxGroupingSets {
		a.failf(pos, "GROUP BY expands to more than %d grouping sets", MaxGroupingSets)
	}
}

// expandGroupingElement returns the grouping sets of one element of GROUP BY, as indexes of keys.
func (a *analyzer) expandGroupingElement(e ast.Expr, s *scope) (sets [][]int) {
	grouping, ok := e.(*ast.Grouping)
	if !ok {
		return [][]int{a.addGroupKeys(e, s)}
	}
	if grouping.Kind != ast.GroupingSets {
		sets = [][]int{nil}
	}
	for _, element := range grouping.Elements {
		switch grouping.Kind {
		case ast.GroupingKeys:
			a.addGroupKeys(element, s)
		case ast.GroupingSets:
			sets = append(sets, a.expandGroupingElement(element, s)...)
		case ast.Rollup:
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], a.addGroupKeys(element, s)))
		case ast.Cube:
			var doubled [][]int
			keys := a.addGroupKeys(element, s)
			for _, set := range sets {
				doubled = append(doubled, slices.Concat(set, keys), set)
			}
			sets = doubled
		}
		a.checkGroupingSetCount(grouping.Pos, len(sets))
	}
	return sets
}

// addGroupKeys adds the keys that e denotes to the block, and returns their indexes.
func (a *analyzer) addGroupKeys(e ast.Expr, s *scope) (indexes []int) {
	block := s.block
	if ordinal := a.resolveOrdinal(e, block, a.GroupByNumberIsConstant); ordinal >= 0 {
		return []int{block.addKey(a.requireRowLevel(e.Position(), block.items[ordinal].Expr, s))}
	}
	if key := a.resolveCollatedOrdinal(e, block); key != nil {
		return []int{block.addKey(a.requireRowLevel(e.Position(), key, s))}
	}
	switch e := e.(type) {
	case *ast.Star: // GROUP BY ALL
		if a.ColumnShadowsGroupByAll {
			if column := a.findColumn(s, e.Pos, "", "all"); column != nil {
				return []int{block.addKey(column)}
			}
		}
		for _, item := range block.items {
			if block.isRowLevel(item.Expr) {
				indexes = append(indexes, block.addKey(item.Expr))
			}
		}
	case *ast.Row:
		for _, item := range e.Items {
			indexes = append(indexes, a.addGroupKeys(item, s)...)
		}
	default:
		indexes = []int{block.addKey(a.requireRowLevel(e.Position(), a.analyzeGroupKey(e, s), s))}
	}
	return indexes
}

// analyzeGroupKey analyzes one key. Where BareColumns is set, an ambiguous name resolves to the select item with that name.
func (a *analyzer) analyzeGroupKey(e ast.Expr, s *scope) (key logical.Expr) {
	err := abort.Try(func() { key = a.analyzeExpr(e, s) })
	if err != nil && !abort.IsInternal(err) && a.BareColumns {
		if items := a.findSelectItems(e, s.block); len(items) == 1 {
			return items[0].Expr
		}
	}
	abort.ThrowIfError(err)
	return key
}
