package logical

import (
	"fmt"
	"slices"
)

// ColumnSet is a small set of columns, in insertion order.
type ColumnSet []*Column

// Contains reports whether c is in the set.
func (s ColumnSet) Contains(c *Column) bool { return slices.Contains(s, c) }

// With returns the set with cols added. It does not change s.
func (s ColumnSet) With(cols ...*Column) ColumnSet {
	s = slices.Clip(s)
	for _, c := range cols {
		if !s.Contains(c) {
			s = append(s, c)
		}
	}
	return s
}

// ContainsAll reports whether every column of o is in s.
func (s ColumnSet) ContainsAll(o ColumnSet) bool {
	return !slices.ContainsFunc(o, func(c *Column) bool { return !s.Contains(c) })
}

// Intersects reports whether any column of o is in s.
func (s ColumnSet) Intersects(o ColumnSet) bool { return slices.ContainsFunc(o, s.Contains) }

// Intersect returns the columns of s that are also in o.
func (s ColumnSet) Intersect(o ColumnSet) ColumnSet {
	return slices.DeleteFunc(slices.Clone(s), func(c *Column) bool { return !o.Contains(c) })
}

// Without returns the columns of s that are not in o.
func (s ColumnSet) Without(o ColumnSet) ColumnSet {
	return slices.DeleteFunc(slices.Clone(s), o.Contains)
}

// CollectColumnRefs returns the columns that exprs reference, including the outer references of subqueries. It skips
// nil expressions.
func CollectColumnRefs(exprs ...Expr) ColumnSet {
	var collector columnCollector
	for _, e := range exprs {
		if e != nil {
			collector.visitExpr(e)
		}
	}
	return collector.columns
}

// OuterColumns returns the columns that p reads and does not define.
func OuterColumns(p Plan) ColumnSet {
	var collector columnCollector
	collector.visitPlan(p)
	return collector.columns
}

type columnCollector struct{ columns ColumnSet }

func (collector *columnCollector) visitExpr(e Expr) Expr {
	if c, ok := e.(*Column); ok && !collector.columns.Contains(c) {
		collector.columns = append(collector.columns, c)
	}
	return MapExpr(e, collector.visitPlan, collector.visitExpr)
}

func (collector *columnCollector) visitPlan(p Plan) Plan {
	before := len(collector.columns)
	MapPlan(p, collector.visitPlan, collector.visitExpr)
	removeDefined := func(cols ColumnSet) {
		collector.columns = collector.columns[:before+len(slices.DeleteFunc(collector.columns[before:], cols.Contains))]
	}
	if r, ok := p.(*Recursive); ok {
		removeDefined(ColumnSet{r.Work})
	}
	return MapPlan(p, func(in Plan) Plan {
		if len(collector.columns) > before {
			removeDefined(in.Columns())
		}
		return in
	}, nil)
}

// Substitution maps columns to the expressions that replace them.
type Substitution map[*Column]Expr

// NewItemSubstitution maps each item's column to its expression.
func NewItemSubstitution(items []Item) Substitution {
	s := make(Substitution, len(items))
	for _, mapItem := range items {
		s[mapItem.Col] = mapItem.Expr
	}
	return s
}

// NewColumnSubstitution maps each of from to the column at its position in to.
func NewColumnSubstitution(from, to []*Column) Substitution {
	s := make(Substitution, len(from))
	for i, c := range from {
		s[c] = to[i]
	}
	return s
}

// Rewriter returns the rewriter that applies s, including inside subqueries.
func (s Substitution) Rewriter() Rewriter {
	return Rewriter{OnExpr: func(e Expr) Expr {
		if c, ok := e.(*Column); ok && s[c] != nil {
			return s[c]
		}
		return e
	}}
}

// Apply returns e with the columns of s replaced.
func (s Substitution) Apply(e Expr) Expr { return s.Rewriter().RewriteExpr(e) }

// Copy returns a new column with the same name and type.
func (c *Column) Copy() *Column {
	out := *c
	return &out
}

// CopyColumns returns a Copy of each column.
func CopyColumns(cols []*Column) []*Column {
	out := make([]*Column, len(cols))
	for i, c := range cols {
		out[i] = c.Copy()
	}
	return out
}

// ColumnExprs returns the columns as expressions.
func ColumnExprs(cols []*Column) []Expr {
	out := make([]Expr, len(cols))
	for i, c := range cols {
		out[i] = c
	}
	return out
}

// ItemExprs returns each item's expression.
func ItemExprs(items []Item) []Expr {
	out := make([]Expr, len(items))
	for i, mapItem := range items {
		out[i] = mapItem.Expr
	}
	return out
}

// KeyExprs returns each sort key's expression.
func KeyExprs(keys []SortKey) []Expr {
	out := make([]Expr, len(keys))
	for i, key := range keys {
		out[i] = key.Expr
	}
	return out
}

// Exprs returns the expressions that an aggregation evaluates for each row.
func (a *Aggregation) Exprs() []Expr {
	exprs := slices.Concat(a.Args, KeyExprs(a.Order))
	if a.Filter != nil {
		exprs = append(exprs, a.Filter)
	}
	return exprs
}

// FindColumnIndexes returns the index in layout of each of cols, or -1 for one that is absent.
func FindColumnIndexes(layout, cols []*Column) []int {
	out := make([]int, len(cols))
	for i, c := range cols {
		out[i] = slices.Index(layout, c)
	}
	return out
}

// CloneWithNewColumns returns a copy of p that defines new columns, so that both can occur in one plan.
func CloneWithNewColumns(p Plan) Plan {
	renamed := Substitution{}
	copyColumn := func(c *Column) *Column {
		if c == nil {
			return nil
		}
		if renamed[c] == nil {
			renamed[c] = c.Copy()
		}
		return renamed[c].(*Column)
	}
	redefined := Rewriter{OnPlan: func(p Plan) Plan { return mapDefinitions(p, copyColumn) }}.RewritePlan(p)
	return renamed.Rewriter().RewritePlan(redefined)
}

func mapList[T any](list []T, f func(T) T) []T {
	out := make([]T, len(list))
	for i, mapItem := range list {
		out[i] = f(mapItem)
	}
	return out
}

// mapDefinitions applies f to each column that p itself defines.
func mapDefinitions(p Plan, f func(*Column) *Column) Plan {
	mapItem := func(it Item) Item { return Item{f(it.Col), it.Expr} }
	mapAggregation := func(a Aggregation) Aggregation {
		a.Col = f(a.Col)
		return a
	}
	switch p := p.(type) {
	case *Scan:
		return &Scan{p.Table, mapList(p.Cols, f), p.Ordinals, p.Position}
	case *Values:
		return &Values{mapList(p.Cols, f), p.Rows, p.Position}
	case *ViewRef:
		return &ViewRef{p.View, mapList(p.Cols, f), p.Ordinals, p.Position}
	case *Project:
		return &Project{p.Input, mapList(p.Items, mapItem), p.Position}
	case *Join:
		return &Join{p.Kind, p.Left, p.Right, p.Cond, p.Lateral, f(p.Marker), p.Hint, p.Position}
	case *Aggregate:
		return &Aggregate{p.Input, mapList(p.Keys, mapItem), mapList(p.Aggs, mapAggregation), p.Sets, f(p.SetID), p.Position}
	case *Window:
		return &Window{p.Input, p.Partition, p.Order, mapList(p.Calls, mapAggregation), p.Position}
	case *SetOp:
		return &SetOp{p.Kind, p.All, p.Inputs, mapList(p.Cols, f), p.Position}
	case *Generate:
		return &Generate{p.Input, p.Array, f(p.Element), f(p.Ordinal), p.Outer, p.Position}
	case *Recursive:
		return &Recursive{p.Name, p.Anchor, p.Step, p.All, mapList(p.Cols, f), f(p.Work), p.Position}
	case *WorkScan:
		return &WorkScan{p.Work, mapList(p.Cols, f), p.Position}
	case *Filter, *Distinct, *Sort, *Limit:
		return p
	default:
		panic(fmt.Sprintf("logical: unknown plan node %T", p))
	}
}
