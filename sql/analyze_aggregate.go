package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// aggregateRewriter rewrites expressions over a block's input columns to reference the output of its Aggregate.
type aggregateRewriter struct {
	*analyzer
	scope     *scope
	aggregate *logical.Aggregate
	// groupingValues maps the placeholder of each grouping() call to its value.
	groupingValues logical.Substitution
	// extremes holds the MIN and MAX calls of the block.
	extremes []logical.Aggregation
	// pos is the position of the clause or item being rewritten.
	pos ast.Pos
}

// addAggregateOperator puts an Aggregate on the block's plan, and rewrites the expressions that are evaluated after it.
func (a *analyzer) addAggregateOperator(s *scope) {
	block := s.block
	r := &aggregateRewriter{analyzer: a, scope: s, aggregate: a.newAggregate(block), groupingValues: logical.Substitution{}}
	r.extremes, _ = logical.Partition(block.aggregates, func(call logical.Aggregation) bool { return call.Fn == fn.Min || call.Fn == fn.Max })
	for _, call := range block.groupingCalls {
		r.groupingValues[call.column] = r.buildGroupingValue(call)
	}
	for i := range block.items {
		r.pos = block.itemPositions[i]
		block.items[i].Expr = r.rewriteExpr(block.items[i].Expr)
	}
	r.pos = block.Pos
	for i, window := range block.windows {
		block.windows[i] = logical.MapPlan(window, nil, r.rewriteExpr).(*logical.Window)
	}
	for _, generate := range block.generators {
		generate.Array = r.rewriteExpr(generate.Array)
	}
	if block.qualify != nil {
		block.qualify = r.rewriteExpr(block.qualify)
	}
	if block.having != nil {
		r.pos = block.HavingPos
		block.having = r.rewriteExpr(block.having)
	}
	r.aggregate.Aggs = block.aggregates
	block.plan = r.aggregate
}

// newAggregate returns an Aggregate with the keys of block and no aggregate calls.
func (a *analyzer) newAggregate(block *queryBlock) *logical.Aggregate {
	pos := block.Pos
	if block.GroupBy != nil {
		pos = block.GroupByPos
	}
	aggregate := &logical.Aggregate{Input: block.plan, Sets: block.sets, Position: a.resolvePos(pos)}
	for _, key := range block.keys {
		item := logical.NewItem(logical.ExprString(key), key)
		if column, ok := key.(*logical.Column); ok {
			item.Col.Name = column.Name
		}
		aggregate.Keys = append(aggregate.Keys, item)
	}
	if block.sets != nil {
		aggregate.SetID = &logical.Column{Name: "grouping_id", DataType: value.BigIntType}
	}
	return aggregate
}

// bindBareColumn returns the implicit aggregate of a column that is neither grouped nor aggregated.
func (r *aggregateRewriter) bindBareColumn(column *logical.Column) logical.Aggregation {
	function, args := fn.AnyValue, []logical.Expr{column}
	if r.BareColumnsFollowExtreme && len(r.extremes) == 1 && r.extremes[0].Filter == nil {
		function, args = fn.AtMax, append(args, r.extremes[0].Args[0])
		if r.extremes[0].Fn == fn.Min {
			function = fn.AtMin
		}
	}
	aggregation := r.withPos(r.scope.block.Pos).unwrap(function.Bind(r.Dialect, args...))
	aggregation.Col.DataType = column.DataType
	return aggregation
}

func (r *aggregateRewriter) rewritePlan(p logical.Plan) logical.Plan {
	return logical.MapPlan(p, r.rewritePlan, r.rewriteExpr)
}

func (r *aggregateRewriter) rewriteExpr(e logical.Expr) logical.Expr {
	block := r.scope.block
	if i := block.findKey(e); i >= 0 {
		// A literal matches a key only by identity, and the shared TRUE and FALSE never do.
		literal, isLiteral := e.(*logical.Literal)
		if !isLiteral || e == block.keys[i] && literal != logical.True && literal != logical.False {
			return r.aggregate.Keys[i].Col
		}
	}
	column, ok := e.(*logical.Column)
	switch {
	case !ok:
		return logical.MapExpr(e, r.rewritePlan, r.rewriteExpr)
	case r.groupingValues[column] != nil:
		return r.groupingValues[column]
	case !r.scope.hasColumn(column):
		return column
	case !r.BareColumns && !r.isFunctionallyDependent(column):
		r.rejectf(r.pos, "column %s is neither in GROUP BY nor inside an aggregate", logical.ExprString(column))
	}
	return block.addAggregate(r.bindBareColumn(column))
}

// isFunctionallyDependent reports whether column may be ungrouped because the keys include its table's primary key.
func (r *aggregateRewriter) isFunctionallyDependent(column *logical.Column) (dependent bool) {
	if !r.GroupByKeyDeterminesColumns || r.aggregate.Sets != nil {
		return false
	}
	logical.Visitor{OnPlan: func(p logical.Plan) {
		scan, ok := p.(*logical.Scan)
		if !ok || !slices.Contains(scan.Cols, column) {
			return
		}
		isUngrouped := func(ordinal int) bool { return !slices.Contains(r.scope.block.keys, logical.Expr(scan.Cols[ordinal])) }
		dependent = slices.ContainsFunc(scan.Table.Indexes, func(index logical.Index) bool {
			return index.Primary && !slices.ContainsFunc(index.Ordinals, isUngrouped)
		})
	}}.VisitPlan(r.aggregate.Input)
	return dependent
}

// buildGroupingValue returns a bit mask with a bit for each argument of call, set if that key is not in the row's grouping set.
func (r *aggregateRewriter) buildGroupingValue(call groupingCall) logical.Expr {
	keys, args := r.scope.block.keys, call.args
	if len(args) == 0 {
		args = keys
	}
	var sum logical.Expr = logical.IntLiteral(0)
	for argIndex, arg := range args {
		keyIndex := r.scope.block.findKey(arg)
		if keyIndex < 0 {
			r.rejectf(call.pos, "%s is not a key of GROUP BY", logical.ExprString(arg))
		}
		if r.aggregate.SetID == nil {
			continue
		}
		keyBit := r.bindCall(call.pos, "&", r.aggregate.SetID, logical.IntLiteral(1<<(len(keys)-1-keyIndex)))
		isAbsent := &logical.Compare{Op: logical.Ne, Left: keyBit, Right: logical.IntLiteral(0)}
		weight := logical.IntLiteral(1 << min(len(args)-1-argIndex, MaxSetKeys))
		term := r.withPos(call.pos).unwrap(fn.BindCase(r.Dialect, []logical.Expr{isAbsent}, []logical.Expr{weight}, logical.IntLiteral(0)))
		if argIndex > 0 {
			term = r.bindCall(call.pos, "+", sum, term)
		}
		sum = term
	}
	return fn.Coerce(sum, call.column.DataType)
}
