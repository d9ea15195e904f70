package shrink

import (
	"iter"
	"slices"

	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// listOperators returns the operators of q, each before its inputs.
func listOperators(q *logical.Query) (all []logical.Plan) {
	logical.Visitor{OnPlan: func(p logical.Plan) { all = append(all, p) }}.VisitGraph(q.Plan)
	slices.Reverse(all)
	return all
}

// newReplacement returns the reduction that replaces the operator p by the result of build, unless that is nil.
func newReplacement(q *logical.Query, p logical.Plan, build func() logical.Plan) reduction {
	return func() *logical.Query {
		if next := build(); next != nil {
			return logical.ReplacePlans(q, map[logical.Plan]logical.Plan{p: next})
		}
		return nil
	}
}

// adaptColumns returns input projected to the columns of p. A column that input lacks is computed from its defining
// expression, or else copied from a column of the same kind, or else NULL.
func adaptColumns(p, input logical.Plan) logical.Plan {
	available, sources := logical.ColumnSet(input.Columns()), logical.Substitution{}
	switch p := p.(type) {
	case *logical.Project:
		sources = logical.NewItemSubstitution(p.Items)
	case *logical.Aggregate:
		sources = logical.NewItemSubstitution(p.Keys)
	case *logical.SetOp, *logical.Recursive:
		if len(available) == len(p.Columns()) {
			sources = logical.NewColumnSubstitution(p.Columns(), available)
		}
	default:
	}
	for _, call := range plans.ListAggregations(p) {
		if len(call.Args) > 0 && call.Args[0].Type().Kind == call.Col.DataType.Kind {
			sources[call.Col] = call.Args[0]
		}
	}
	items := logical.PassThroughItems(p.Columns())
	for i, item := range items {
		sameKindIndex := slices.IndexFunc(available, func(c *logical.Column) bool { return c.DataType.Kind == item.Col.DataType.Kind })
		switch source := sources[item.Col]; {
		case available.Contains(item.Col):
		case source != nil && available.ContainsAll(logical.CollectColumnRefs(source)):
			items[i].Expr = source
		case sameKindIndex >= 0:
			items[i].Expr = available[sameKindIndex]
		default:
			items[i].Expr = logical.NullLiteral(item.Col.DataType)
		}
	}
	if slices.Equal(available, p.Columns()) {
		return input
	}
	return &logical.Project{Input: input, Items: items}
}

// listOperatorReductions returns the reductions that make a subplan the whole query, or replace an operator by an input, by a
// checkpoint of its rows or by a simpler operator.
func (s *shrinker) listOperatorReductions(q *logical.Query) iter.Seq[reduction] {
	var reductions []reduction
	for _, part := range plans.ListSubplans(q.Plan) {
		reductions = append(reductions, func() *logical.Query { return q.ForSubplan(part) })
	}
	all := listOperators(q)
	for _, p := range all {
		for _, input := range logical.Inputs(p) {
			reductions = append(reductions, newReplacement(q, p, func() logical.Plan { return adaptColumns(p, input) }))
		}
		if len(plans.ListSubplans(p)) > 0 && p != q.Plan && len(logical.OuterColumns(p)) == 0 {
			reductions = append(reductions, newReplacement(q, p, func() logical.Plan { return s.Checkpointer.NewScan(q, p) }))
		}
	}
	for _, p := range all {
		if j, ok := p.(*logical.Join); ok && !j.Kind.OutputsLeftOnly() {
			reductions = append(reductions, newReplacement(q, p, func() logical.Plan { return inlineSingleRow(j, j.Right, j.Left) }),
				newReplacement(q, p, func() logical.Plan { return inlineSingleRow(j, j.Left, j.Right) }))
		}
		for _, simpler := range listSimplerOperators(p) {
			reductions = append(reductions, newReplacement(q, p, func() logical.Plan { return simpler }))
		}
	}
	return slices.Values(reductions)
}

// inlineSingleRow replaces j, whose input single scans a one-row table, by a filter on other with that row's values as
// constants.
func inlineSingleRow(j *logical.Join, single, other logical.Plan) logical.Plan {
	scan, ok := single.(*logical.Scan)
	if !ok || scan.Table.Source.Len() != 1 {
		return nil
	}
	rows, err := logical.ReadColumns(scan.Table.Source, scan.Ordinals)
	if err != nil {
		return nil
	}
	constants, items := logical.Substitution{}, logical.PassThroughItems(j.Columns())
	for i, c := range scan.Cols {
		constants[c] = &logical.Literal{Value: rows[0][i], DataType: c.DataType}
	}
	for i := range items {
		items[i].Expr = constants.Apply(items[i].Expr)
	}
	filter := constants.Rewriter().RewritePlan(logical.NewFilter(other, j.Position, logical.Conjuncts(j.Cond)...))
	return &logical.Project{Input: filter, Items: items}
}

func removeAt[T any](list []T, i int) []T { return slices.Concat(list[:i], list[i+1:]) }

// listSimplerOperators returns the variants of p that have one component fewer.
func listSimplerOperators(p logical.Plan) (found []logical.Plan) {
	add := func(simpler logical.Plan) { found = append(found, adaptColumns(p, simpler)) }
	switch p := p.(type) {
	case *logical.Join:
		for _, kind := range []logical.JoinKind{p.Kind, logical.Inner, logical.Left} {
			add(&logical.Join{Kind: kind, Left: p.Left, Right: p.Right, Cond: p.Cond, Lateral: p.Lateral, Marker: p.Marker})
		}
	case *logical.SetOp:
		for i := 0; i < len(p.Inputs) && len(p.Inputs) > 2; i++ {
			add(&logical.SetOp{Kind: p.Kind, All: p.All, Inputs: removeAt(p.Inputs, i), Cols: p.Cols})
		}
		for c := 0; c < len(p.Cols) && len(p.Cols) > 1; c++ {
			narrower := &logical.SetOp{Kind: p.Kind, All: p.All, Cols: removeAt(p.Cols, c)}
			for _, in := range p.Inputs {
				narrower.Inputs = append(narrower.Inputs, logical.SelectColumns(in, removeAt(in.Columns(), c)))
			}
			add(narrower)
		}
	case *logical.Distinct:
		for c := 0; c < len(p.Columns()) && len(p.Columns()) > 1; c++ {
			add(&logical.Distinct{Input: logical.SelectColumns(p.Input, removeAt(p.Columns(), c))})
		}
	case *logical.Values:
		for i := 0; i < len(p.Rows) && len(p.Rows) > 1; i++ {
			add(&logical.Values{Cols: p.Cols, Rows: removeAt(p.Rows, i)})
		}
	case *logical.Aggregate:
		addSimplerAggregates(p, add)
	case *logical.Window:
		for _, calls := range listSimplerCalls(p.Calls) {
			add(&logical.Window{Input: p.Input, Partition: p.Partition, Order: p.Order, Calls: calls})
		}
		for i := range p.Partition {
			add(&logical.Window{Input: p.Input, Partition: removeAt(p.Partition, i), Order: p.Order, Calls: p.Calls})
		}
		for i := range p.Order {
			add(&logical.Window{Input: p.Input, Partition: p.Partition, Order: removeAt(p.Order, i), Calls: p.Calls})
		}
	case *logical.Limit:
		add(&logical.Limit{Input: p.Input, Count: p.Count, Order: p.Order, PartitionBy: p.PartitionBy, DistinctOn: p.DistinctOn})
		for i := range p.Order {
			reduced := *p
			reduced.Order, reduced.Position = removeAt(p.Order, i), logical.Position{}
			add(&reduced)
		}
	default:
	}
	return found
}

func addSimplerAggregates(p *logical.Aggregate, add func(logical.Plan)) {
	if p.Sets != nil {
		add(&logical.Aggregate{Input: p.Input, Keys: p.Keys, Aggs: p.Aggs})
	}
	for i := range p.Keys {
		reduced := &logical.Aggregate{Input: p.Input, Keys: removeAt(p.Keys, i), Aggs: p.Aggs, SetID: p.SetID}
		for _, set := range p.Sets {
			var retained []int
			for _, key := range set {
				if key < i {
					retained = append(retained, key)
				} else if key > i {
					retained = append(retained, key-1)
				}
			}
			if !slices.ContainsFunc(reduced.Sets, func(other []int) bool { return slices.Equal(other, retained) }) {
				reduced.Sets = append(reduced.Sets, retained)
			}
		}
		add(reduced)
	}
	for _, aggs := range listSimplerCalls(p.Aggs) {
		add(&logical.Aggregate{Input: p.Input, Keys: p.Keys, Aggs: aggs, Sets: p.Sets, SetID: p.SetID})
	}
}

func listSimplerCalls(calls []logical.Aggregation) (lists [][]logical.Aggregation) {
	for i, call := range calls {
		lists = append(lists, removeAt(calls, i))
		if call.Distinct || call.Filter != nil || call.Frame.Exclude != logical.ExcludeNone {
			simplified := slices.Clone(calls)
			simplified[i].Distinct, simplified[i].Filter, simplified[i].Frame.Exclude = false, nil, logical.ExcludeNone
			lists = append(lists, simplified)
		}
	}
	return lists
}

// listOutputReductions returns the reductions that drop the order, a result column or an unused column of an operator.
func (s *shrinker) listOutputReductions(q *logical.Query) iter.Seq[reduction] {
	cols := q.Columns()
	reductions := []reduction{func() *logical.Query { return q.ForSubplan(logical.SelectColumns(q.Plan, cols)) }}
	for i := 0; i < len(cols) && len(cols) > 1; i++ {
		reductions = append(reductions, func() *logical.Query {
			out := q.WithPlan(logical.SelectColumns(q.Plan, removeAt(q.Plan.Columns(), i)))
			if project, ok := q.Plan.(*logical.Project); ok {
				out.Plan = &logical.Project{Input: project.Input, Items: removeAt(project.Items, i)}
			}
			out.Order = slices.DeleteFunc(slices.Clone(q.Order), func(k logical.SortKey) bool { return k.Expr == logical.Expr(cols[i]) })
			return out
		})
	}
	for _, p := range listOperators(q)[1:] {
		if isViewRoot := slices.ContainsFunc(logical.CollectViews(q.Plan), func(v *logical.View) bool { return v.Plan == p }); isViewRoot {
			continue
		}
		for i := range p.Columns() {
			switch p := p.(type) {
			case *logical.Project:
				reductions = append(reductions, newReplacement(q, p, func() logical.Plan { return &logical.Project{Input: p.Input, Items: removeAt(p.Items, i)} }))
			case *logical.Scan:
				reductions = append(reductions, newReplacement(q, p, func() logical.Plan {
					return &logical.Scan{Table: p.Table, Cols: removeAt(p.Cols, i), Ordinals: removeAt(p.Ordinals, i)}
				}))
			default:
			}
		}
	}
	return slices.Values(reductions)
}

// listExprReductions returns the reductions that replace an expression by an operand or a constant, the outermost first.
func (s *shrinker) listExprReductions(q *logical.Query) iter.Seq[reduction] {
	var reductions []reduction
	for _, p := range listOperators(q) {
		var visit func(logical.Expr) logical.Expr
		visit = func(e logical.Expr) logical.Expr {
			for _, simpler := range listSimplerExprs(q, e) {
				reductions = append(reductions, newReplacement(q, p, func() logical.Plan {
					var replace func(logical.Expr) logical.Expr
					replace = func(node logical.Expr) logical.Expr {
						if node == e {
							return simpler
						}
						return logical.MapExpr(node, nil, replace)
					}
					return logical.MapPlan(p, nil, replace)
				}))
			}
			return logical.MapExpr(e, nil, visit)
		}
		logical.MapPlan(p, nil, visit)
	}
	return slices.Values(reductions)
}

func listSimplerExprs(q *logical.Query, e logical.Expr) (found []logical.Expr) {
	t := e.Type()
	switch e := e.(type) {
	case *logical.Column, *logical.Literal:
		return nil
	case *logical.Logic:
		for i := 0; i < len(e.Args) && len(e.Args) > 2; i++ {
			found = append(found, &logical.Logic{Or: e.Or, Args: removeAt(e.Args, i)})
		}
	case *logical.InList:
		for i := 0; i < len(e.List) && len(e.List) > 1; i++ {
			found = append(found, &logical.InList{Arg: e.Arg, List: removeAt(e.List, i)})
		}
	case *logical.Case:
		for i := 0; i < len(e.When) && len(e.When) > 1; i++ {
			found = append(found, &logical.Case{When: removeAt(e.When, i), Then: removeAt(e.Then, i), Else: e.Else, DataType: e.DataType})
		}
	default:
	}
	logical.MapExpr(e, nil, func(arg logical.Expr) logical.Expr {
		arg = logical.StripImplicitCasts(arg)
		kind := arg.Type().Kind
		if kind == t.Kind || kind.IsNumber() && t.Kind.IsNumber() && t.Kind != value.Bool && kind != value.Bool {
			found = append(found, arg)
		}
		return arg
	})
	if t.Kind == value.Bool {
		return append([]logical.Expr{logical.True, logical.False}, found...)
	}
	if len(logical.CollectColumnRefs(e)) == 0 && !logical.HasSubquery(e) {
		if v, err := fn.Evaluate(&fn.Env{Dialect: q.Dialect, Now: q.Now}, e); err == nil {
			found = append(found, &logical.Literal{Value: v, DataType: t})
		}
	} else if t.Kind.IsNumber() {
		found = append(found, logical.IntLiteral(1))
	}
	return append(found, logical.NullLiteral(t))
}
