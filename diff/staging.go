package diff

import (
	"context"
	"slices"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// staging runs the naive path inside an engine: each operator runs separately, with all optimizations disabled, into a table.
type staging struct {
	ctx      context.Context
	engine   engine.Stager
	query    *logical.Query
	disabled []string
	views    map[*logical.View]*logical.Table
	tables   []*logical.Table
	// choices are the free choices that were made, or that could not be ruled out.
	choices []*naive.Choice
	// err is the first error of the engine. Once it is set, the methods call the engine no more and return placeholders.
	err error
}

// newScan returns a scan of the staged table t whose output columns are cols.
func newScan(t *logical.Table, cols []*logical.Column) *logical.Scan {
	return &logical.Scan{Table: t, Cols: cols, Ordinals: logical.AllOrdinals(len(cols))}
}

// stageColumns returns a scan of p's rows that has at least the columns in required.
func (s *staging) stageColumns(p logical.Plan, required logical.ColumnSet) logical.Plan {
	switch p := p.(type) {
	case *logical.Scan:
		s.recordChoices(p, p, false)
		return p
	case *logical.ViewRef:
		if all := p.View.Plan.Columns(); s.views[p.View] == nil {
			s.views[p.View] = s.stagePlan(logical.SelectColumns(s.stageInputs(p.View.Plan, all, false), all)).Table
		}
		return &logical.Scan{Table: s.views[p.View], Cols: p.Cols, Ordinals: p.Ordinals}
	default:
		return s.stagePlan(logical.SelectColumns(s.stageInputs(p, required, false), logical.ColumnSet(p.Columns()).Intersect(required)))
	}
}

// stageInputs returns p over scans of its staged inputs and subqueries. A subplan with outer references is not staged, but its
// inputs are.
func (s *staging) stageInputs(p logical.Plan, required logical.ColumnSet, correlated bool) logical.Plan {
	original := p
	switch operator := p.(type) {
	case *logical.ViewRef:
		return s.stageColumns(p, required)
	case *logical.Project:
		items, _ := logical.Partition(operator.Items, func(item logical.Item) bool { return required.Contains(item.Col) })
		p = &logical.Project{Input: operator.Input, Items: items}
	default:
	}
	required = required.With(logical.CollectColumnRefs(logical.OperatorExprs(p)...)...)
	for _, input := range logical.Inputs(p) {
		switch p.(type) {
		case *logical.Distinct, *logical.SetOp, *logical.Recursive:
			required = required.With(input.Columns()...)
		default:
		}
		required = required.With(logical.OuterColumns(input)...)
	}
	stageSubplan := func(p logical.Plan, required logical.ColumnSet) logical.Plan {
		if len(logical.OuterColumns(p)) > 0 {
			return s.stageInputs(p, required, true)
		}
		return s.stageColumns(p, required)
	}
	var onExpr func(logical.Expr) logical.Expr
	onExpr = func(e logical.Expr) logical.Expr {
		return logical.MapExpr(e, func(sub logical.Plan) logical.Plan { return stageSubplan(sub, sub.Columns()) }, onExpr)
	}
	p = logical.MapPlan(p, func(input logical.Plan) logical.Plan { return stageSubplan(input, required) }, onExpr)
	s.recordChoices(original, p, correlated)
	return p
}

// recordChoices queries the engine for the free choices of the operator original, given as p over staged inputs. If correlated
// is true, the operator runs for each outer row and is assumed to have them.
func (s *staging) recordChoices(original, p logical.Plan, correlated bool) {
	record := func(kind naive.ChoiceKind, cols ...*logical.Column) {
		if i := slices.IndexFunc(s.choices, func(c *naive.Choice) bool { return c.Operator == original && c.Kind == kind }); i >= 0 {
			s.choices[i].Columns = s.choices[i].Columns.With(cols...)
		} else {
			s.choices = append(s.choices, &naive.Choice{Operator: original, Kind: kind, Columns: cols, Unbounded: true})
		}
	}
	if scan, isScan := p.(*logical.Scan); isScan && scan.Table.IsVolatile || slices.ContainsFunc(logical.OperatorExprs(p), logical.IsVolatile) {
		record(naive.VolatileChoice)
	}
	switch p := p.(type) {
	case *logical.Limit:
		if correlated || s.isCutoffInTie(p, p.Offset) || p.Count != logical.NoLimit && !p.WithTies && s.isCutoffInTie(p, p.Offset+p.Count) {
			keys := slices.Concat(p.PartitionBy, logical.KeyExprs(p.Order))
			record(naive.RowChoice, logical.ColumnSet(p.Columns()).Without(filterColumnKeys(keys))...)
		}
	case *logical.Window:
		keys, cols := slices.Concat(p.Partition, logical.KeyExprs(p.Order)), logical.ColumnSet(p.Input.Columns())
		dependsOnOrder := slices.ContainsFunc(p.Calls, func(call logical.Aggregation) bool { return naive.DependsOnPeerOrder(&call) })
		if dependsOnOrder && (correlated || !s.isFunctionalDependency(p.Input, keys, logical.ColumnExprs(cols))) {
			record(naive.PeerOrder, cols.Without(filterColumnKeys(keys))...)
		}
	case *logical.Aggregate:
		for _, call := range p.Aggs {
			reducer, keys := fn.NewReducer(&fn.Env{Dialect: s.query.Dialect}, &call), logical.ItemExprs(p.Keys)
			if p.Sets != nil {
				keys = nil
			}
			if !reducer.IsApproximate() {
				if call.Fn.Traits().OrderInsensitive {
					continue
				}
				keys = slices.Concat(keys, logical.KeyExprs(call.Order), call.Args[1:])
				if !correlated && s.isFunctionalDependency(p.Input, keys, call.Args[:1]) {
					continue
				}
			}
			if call.Col.DataType.Kind == value.Array && !reducer.SelectsRow() {
				record(naive.ElementOrder, call.Col)
			} else {
				record(naive.ValueChoice, call.Col)
			}
		}
	case *logical.Scan, *logical.Values, *logical.ViewRef, *logical.Filter, *logical.Project, *logical.Join, *logical.Distinct,
		*logical.SetOp, *logical.Sort, *logical.Generate, *logical.Recursive, *logical.WorkScan:
	default:
		record(naive.ValueChoice, p.Columns()...)
	}
}

// filterColumnKeys returns the keys that are plain columns.
func filterColumnKeys(keys []logical.Expr) (cols logical.ColumnSet) {
	for _, key := range keys {
		if col, ok := key.(*logical.Column); ok {
			cols = append(cols, col)
		}
	}
	return cols
}

// isCutoffInTie reports whether the first n rows of p's input change if ties are broken in the opposite order.
func (s *staging) isCutoffInTie(p *logical.Limit, n int64) bool {
	digestFirstRows := func(descending bool) engine.Digest {
		order := slices.Clone(p.Order)
		for _, col := range p.Columns() {
			order = append(order, logical.SortKey{Expr: col, Desc: descending, NullsFirst: !descending})
		}
		return s.computeDigest(&logical.Limit{Input: p.Input, Count: n, Order: order, PartitionBy: p.PartitionBy})
	}
	return n > 0 && len(p.Columns()) > 0 && digestFirstRows(false) != digestFirstRows(true)
}

// isFunctionalDependency reports whether rows of input that are equal in keys are also equal in others.
func (s *staging) isFunctionalDependency(input logical.Plan, keys, others []logical.Expr) bool {
	countDistinct := func(exprs []logical.Expr) int64 {
		items := []logical.Item{logical.NewItem("one", logical.IntLiteral(1))}
		for _, e := range exprs {
			items = append(items, logical.NewItem("key", e))
		}
		return s.computeDigest(&logical.Distinct{Input: &logical.Project{Input: input, Items: items}}).Rows
	}
	return countDistinct(keys) == countDistinct(slices.Concat(keys, others))
}

// stagePlan runs p into a new table, and returns a scan of it.
func (s *staging) stagePlan(p logical.Plan) *logical.Scan {
	var t *logical.Table
	if s.err == nil {
		t, s.err = s.engine.Stage(s.ctx, s.query.ForSubplan(p), s.disabled...)
	}
	if s.err != nil {
		t = &logical.Table{}
	}
	s.tables = append(s.tables, t)
	return newScan(t, p.Columns())
}

func (s *staging) computeDigest(p logical.Plan) (digest engine.Digest) {
	if s.err == nil {
		digest, s.err = s.engine.Digest(s.ctx, s.query.ForSubplan(p), s.disabled...)
	}
	return digest
}

func (s *staging) dropTables(tables ...*logical.Table) {
	for _, t := range tables {
		if s.err == nil {
			s.err = s.engine.Unstage(s.ctx, t)
		}
	}
}
