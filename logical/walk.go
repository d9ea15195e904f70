package logical

import (
	"fmt"
	"slices"
)

// mapper rewrites the children of one node, and counts the changes, so
// that a walk that changes nothing allocates nothing.
type mapper struct {
	onPlan      func(Plan) Plan
	onExpr      func(Expr) Expr
	changeCount int
}

func (m *mapper) mapPlan(p Plan) Plan {
	if m.onPlan == nil {
		return p
	}
	out := m.onPlan(p)
	if out != p {
		m.changeCount++
	}
	return out
}

func (m *mapper) mapExpr(e Expr) Expr {
	if m.onExpr == nil || e == nil {
		return e
	}
	out := m.onExpr(e)
	if out != e {
		m.changeCount++
	}
	return out
}

func mapEach[T any](m *mapper, list []T, f func(T) T) []T {
	copied := false
	for i := range list {
		before := m.changeCount
		if item := f(list[i]); m.changeCount != before {
			if !copied {
				list, copied = slices.Clone(list), true
			}
			list[i] = item
		}
	}
	return list
}

func (m *mapper) mapExprs(list []Expr) []Expr { return mapEach(m, list, m.mapExpr) }

func (m *mapper) mapItems(list []Item) []Item {
	return mapEach(m, list, func(it Item) Item { return Item{it.Col, m.mapExpr(it.Expr)} })
}

func (m *mapper) mapSortKeys(list []SortKey) []SortKey {
	return mapEach(m, list, func(k SortKey) SortKey {
		k.Expr = m.mapExpr(k.Expr)
		return k
	})
}

func (m *mapper) mapAggregations(list []Aggregation) []Aggregation {
	return mapEach(m, list, func(a Aggregation) Aggregation {
		a.Args, a.Filter, a.Order = m.mapExprs(a.Args), m.mapExpr(a.Filter), m.mapSortKeys(a.Order)
		return a
	})
}

// copyIfChanged returns a pointer to the rewritten copy, or old if nothing changed.
func copyIfChanged[T any](m *mapper, old *T, rewritten T) *T {
	if m.changeCount == 0 {
		return old
	}
	out := new(T)
	*out = rewritten
	return out
}

// MapPlan applies onPlan to p's inputs and onExpr to its expressions, one level
// deep. Either may be nil. It returns p itself if they change nothing. A ViewRef
// is a leaf: see MapViews.
func MapPlan(p Plan, onPlan func(Plan) Plan, onExpr func(Expr) Expr) Plan {
	m := &mapper{onPlan: onPlan, onExpr: onExpr}
	switch p := p.(type) {
	case *Scan, *ViewRef:
		return p
	case *Values:
		return copyIfChanged(m, p, Values{p.Cols, mapEach(m, p.Rows, m.mapExprs), p.Position})
	case *Filter:
		return copyIfChanged(m, p, Filter{m.mapPlan(p.Input), m.mapExpr(p.Cond), p.Position})
	case *Project:
		return copyIfChanged(m, p, Project{m.mapPlan(p.Input), m.mapItems(p.Items), p.Position})
	case *Join:
		return copyIfChanged(m, p, Join{p.Kind, m.mapPlan(p.Left), m.mapPlan(p.Right), m.mapExpr(p.Cond), p.Lateral, p.Marker, p.Hint, p.Position})
	case *Aggregate:
		return copyIfChanged(m, p, Aggregate{m.mapPlan(p.Input), m.mapItems(p.Keys), m.mapAggregations(p.Aggs), p.Sets, p.SetID, p.Position})
	case *Window:
		return copyIfChanged(m, p, Window{m.mapPlan(p.Input), m.mapExprs(p.Partition), m.mapSortKeys(p.Order), m.mapAggregations(p.Calls), p.Position})
	case *Distinct:
		return copyIfChanged(m, p, Distinct{m.mapPlan(p.Input), p.Position})
	case *SetOp:
		return copyIfChanged(m, p, SetOp{p.Kind, p.All, mapEach(m, p.Inputs, m.mapPlan), p.Cols, p.Position})
	case *Sort:
		return copyIfChanged(m, p, Sort{m.mapPlan(p.Input), m.mapSortKeys(p.Order), p.Position})
	case *Limit:
		return copyIfChanged(m, p, Limit{
			m.mapPlan(p.Input), p.Count, p.Offset, m.mapSortKeys(p.Order), m.mapExprs(p.PartitionBy), p.WithTies, p.DistinctOn, p.Position,
		})
	case *Generate:
		return copyIfChanged(m, p, Generate{m.mapPlan(p.Input), m.mapExpr(p.Array), p.Element, p.Ordinal, p.Outer, p.Position})
	case *Recursive:
		return copyIfChanged(m, p, Recursive{p.Name, m.mapPlan(p.Anchor), m.mapPlan(p.Step), p.All, p.Cols, p.Work, p.Position})
	case *WorkScan:
		return copyIfChanged(m, p, WorkScan{m.mapExpr(p.Work), p.Cols, p.Position})
	default:
		panic(fmt.Sprintf("logical: unknown plan node %T", p))
	}
}

// MapExpr is MapPlan for an expression. Only a Subquery contains a plan.
func MapExpr(e Expr, onPlan func(Plan) Plan, onExpr func(Expr) Expr) Expr {
	m := &mapper{onPlan: onPlan, onExpr: onExpr}
	switch e := e.(type) {
	case *Column, *Literal:
		return e
	case *Logic:
		return copyIfChanged(m, e, Logic{e.Or, m.mapExprs(e.Args)})
	case *Not:
		return copyIfChanged(m, e, Not{m.mapExpr(e.Arg)})
	case *IsNull:
		return copyIfChanged(m, e, IsNull{m.mapExpr(e.Arg)})
	case *Compare:
		return copyIfChanged(m, e, Compare{e.Op, m.mapExpr(e.Left), m.mapExpr(e.Right)})
	case *InList:
		return copyIfChanged(m, e, InList{m.mapExpr(e.Arg), m.mapExprs(e.List)})
	case *Case:
		return copyIfChanged(m, e, Case{m.mapExprs(e.When), m.mapExprs(e.Then), m.mapExpr(e.Else), e.DataType})
	case *Cast:
		return copyIfChanged(m, e, Cast{m.mapExpr(e.Arg), e.To, e.Mode})
	case *Call:
		return copyIfChanged(m, e, Call{e.Fn, m.mapExprs(e.Args), e.DataType})
	case *Subquery:
		return copyIfChanged(m, e, Subquery{e.Kind, m.mapPlan(e.Plan), e.Op, m.mapExprs(e.Operands), e.Position})
	default:
		panic(fmt.Sprintf("logical: unknown expression %T", e))
	}
}

// Inputs returns p's input plans.
func Inputs(p Plan) []Plan {
	var inputs []Plan
	MapPlan(p, func(in Plan) Plan {
		inputs = append(inputs, in)
		return in
	}, nil)
	return inputs
}

// OperatorExprs returns p's own expressions.
func OperatorExprs(p Plan) []Expr {
	var exprs []Expr
	MapPlan(p, nil, func(e Expr) Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// Rewriter rewrites a tree bottom-up, subqueries included. Either function may be nil.
type Rewriter struct {
	OnPlan func(Plan) Plan
	OnExpr func(Expr) Expr
}

// RewritePlan rewrites p.
func (r Rewriter) RewritePlan(p Plan) Plan {
	p = MapPlan(p, r.RewritePlan, r.RewriteExpr)
	if r.OnPlan != nil {
		return r.OnPlan(p)
	}
	return p
}

// RewriteExpr rewrites e.
func (r Rewriter) RewriteExpr(e Expr) Expr {
	e = MapExpr(e, r.RewritePlan, r.RewriteExpr)
	if r.OnExpr != nil {
		return r.OnExpr(e)
	}
	return e
}

// Visitor visits a tree bottom-up, subqueries included. Either function may be nil.
type Visitor struct {
	OnPlan func(Plan)
	OnExpr func(Expr)
}

// VisitPlan visits p, and returns it.
func (v Visitor) VisitPlan(p Plan) Plan {
	MapPlan(p, v.VisitPlan, v.VisitExpr)
	if v.OnPlan != nil {
		v.OnPlan(p)
	}
	return p
}

// VisitExpr visits e, and returns it.
func (v Visitor) VisitExpr(e Expr) Expr {
	MapExpr(e, v.VisitPlan, v.VisitExpr)
	if v.OnExpr != nil {
		v.OnExpr(e)
	}
	return e
}

// CollectSubqueries returns the outermost subqueries in p's own expressions.
func CollectSubqueries(p Plan) []*Subquery {
	var found []*Subquery
	var search func(Expr) Expr
	search = func(e Expr) Expr {
		if s, ok := e.(*Subquery); ok {
			found = append(found, s)
		}
		return MapExpr(e, nil, search)
	}
	MapPlan(p, nil, search)
	return found
}

// CollectViews returns the views that p depends on, each once, in dependency order.
func CollectViews(p Plan) []*View {
	var views []*View
	var seen map[*View]bool
	var v Visitor
	v.OnPlan = func(p Plan) {
		if ref, ok := p.(*ViewRef); ok && !seen[ref.View] {
			if seen == nil {
				seen = map[*View]bool{}
			}
			seen[ref.View] = true
			v.VisitPlan(ref.View.Plan)
			views = append(views, ref.View)
		}
	}
	v.VisitPlan(p)
	return views
}

// VisitGraph visits each view that p depends on once, and then p.
func (v Visitor) VisitGraph(p Plan) {
	for _, view := range CollectViews(p) {
		v.VisitPlan(view.Plan)
	}
	v.VisitPlan(p)
}

// MapViews applies f to the plan of each view that p depends on, and to p
// itself with a nil view. Each plan already refers to the rewritten views.
func MapViews(p Plan, f func(*View, Plan) Plan) Plan {
	views := CollectViews(p)
	if len(views) == 0 {
		return f(nil, p)
	}
	replaced := map[*View]*View{}
	viewReplacer := Rewriter{OnPlan: func(p Plan) Plan {
		if ref, ok := p.(*ViewRef); ok && replaced[ref.View] != nil {
			return &ViewRef{replaced[ref.View], ref.Cols, ref.Ordinals, ref.Position}
		}
		return p
	}}
	for _, view := range views {
		if plan := f(view, viewReplacer.RewritePlan(view.Plan)); plan != view.Plan {
			replaced[view] = view.WithPlan(plan)
		}
	}
	return f(nil, viewReplacer.RewritePlan(p))
}

// RewriteGraph rewrites p and the views that it depends on, each once.
func (r Rewriter) RewriteGraph(p Plan) Plan {
	return MapViews(p, func(_ *View, p Plan) Plan { return r.RewritePlan(p) })
}

// CollectTables returns the tables that p reads, each once.
func CollectTables(p Plan) []*Table {
	var tables []*Table
	Visitor{OnPlan: func(p Plan) {
		if scan, ok := p.(*Scan); ok && !slices.Contains(tables, scan.Table) {
			tables = append(tables, scan.Table)
		}
	}}.VisitGraph(p)
	return tables
}
