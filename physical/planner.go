package physical

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/props"
)

// Strategy proposes physical candidates for the logical operators that it supports.
type Strategy struct {
	Name, Summary string
	Candidates    func(p *Planner, op logical.Plan) []*Node
}

// DefaultStrategies returns the built-in strategies. Any can be disabled, because PlanDefault always provides a candidate.
func DefaultStrategies() []*Strategy {
	return []*Strategy{broadcastHashJoin, shuffledHashJoin, sortMergeJoin, nullAwareAntiJoin, twoPhaseAggregate, twoPhaseLimit}
}

// Planner plans one query bottom-up.
type Planner struct {
	Settings
	strategies []*Strategy
	estimator  props.Estimator
	planned    map[logical.Plan]*Node
	subplans   map[*logical.Subquery]*Node
	exchanges  map[exchangeKey]*Node
	// correlated is true if the current operator runs once per outer row, and therefore in one partition.
	correlated bool
}

// NewPlan returns the lowest-cost physical plan for q among the candidates of strategies.
func NewPlan(q *logical.Query, strategies []*Strategy) (plan *Plan, err error) {
	defer abort.Catch(&err)
	p := &Planner{strategies: strategies, planned: map[logical.Plan]*Node{}, subplans: map[*logical.Subquery]*Node{}}
	if p.Settings, err = ReadSettings(q.Dialect); err != nil {
		return nil, err
	}
	root := p.PlanOperator(q.Plan)
	if len(q.Order) > 0 {
		root = p.NewSort(p.EnsureSinglePartition(root), q.Order, logical.NoLimit)
	}
	return &Plan{Root: p.projectToColumns(root, q.Columns()), query: q, settings: p.Settings, subplans: p.subplans}, nil
}

// PlanOperator returns the lowest-cost node for op.
func (p *Planner) PlanOperator(op logical.Plan) *Node {
	if p.correlated && len(logical.OuterColumns(op)) == 0 {
		source := p.planInScope(false, op)
		reuse := &Reuse{Source: p.EnsureSinglePartition(source)}
		return &Node{Op: reuse, Cols: source.Cols, Partitioning: Partitioning{Single: true}, Rows: source.Rows}
	}
	if n := p.planned[op]; n != nil {
		return n
	}
	var candidates []*Node
	for _, s := range p.strategies {
		for _, n := range s.Candidates(p, op) {
			n.Strategy, candidates = s.Name, append(candidates, n)
		}
	}
	candidates = append(candidates, p.PlanDefault(op))
	best := slices.MinFunc(candidates, func(a, b *Node) int { return cmp.Compare(a.Cost, b.Cost) })
	if best.Plan != nil { // the operator needed no node of its own
		return best
	}
	best.Rejected = slices.DeleteFunc(candidates, func(n *Node) bool { return n == best })
	best.Plan, best.Rows, p.planned[op] = op, p.estimator.EstimateRows(op), best
	for _, sub := range logical.CollectSubqueries(op) {
		p.subplans[sub] = p.planSubquery(sub.Plan)
	}
	return best
}

func (p *Planner) planInScope(correlated bool, op logical.Plan) *Node {
	defer func(before bool) { p.correlated = before }(p.correlated)
	p.correlated = correlated
	return p.PlanOperator(op)
}

// planSubquery plans a subquery, which runs once per outer row if it is correlated, and otherwise once.
func (p *Planner) planSubquery(op logical.Plan) *Node {
	return p.projectToColumns(p.planInScope(len(logical.OuterColumns(op)) > 0, op), op.Columns())
}

// PlanDefault returns the candidate that needs no strategy.
func (p *Planner) PlanDefault(op logical.Plan) *Node {
	single := Partitioning{Single: true}
	switch op := op.(type) {
	case *logical.Scan:
		rows := p.estimator.EstimateRows(op)
		return &Node{Op: &Scan{op}, Cols: op.Cols, Rows: rows, Cost: rows}
	case *logical.Values:
		return &Node{Op: &Values{op}, Cols: op.Cols, Partitioning: single, Rows: float64(len(op.Rows))}
	case *logical.WorkScan:
		return &Node{Op: &WorkScan{op}, Cols: op.Cols, Partitioning: single}
	case *logical.ViewRef:
		return p.planViewRef(op)
	case *logical.Filter:
		return NewUnaryNode(p.PlanOperator(op.Input), &Filter{op.Cond}, 0.2)
	case *logical.Project:
		return p.newProject(p.PlanOperator(op.Input), op.Items)
	case *logical.Join:
		return p.planNestedLoopJoin(op)
	case *logical.Aggregate, *logical.Distinct:
		in, agg := p.PlanGroupingInput(op)
		return p.NewAggregate(p.EnsureClustered(in, agg.Keys), agg, Complete)
	case *logical.Window:
		return p.planWindow(op)
	case *logical.SetOp:
		return p.planSetOp(op)
	case *logical.Sort:
		return p.NewSort(p.EnsureSinglePartition(p.PlanOperator(op.Input)), op.Order, logical.NoLimit)
	case *logical.Limit:
		in, limit := p.PlanLimitInput(op)
		return p.NewLimit(p.EnsureClustered(in, limit.PartitionBy), limit)
	case *logical.Generate:
		n := NewUnaryNode(p.PlanOperator(op.Input), &Generate{op}, 1)
		n.Cols = slices.Concat(n.Cols, op.Columns()[len(op.Input.Columns()):])
		if !p.correlated && p.estimator.EstimateRows(op) > logical.SplitRows {
			n.Single = false // grouping this many rows requires an exchange, which can spill
		}
		return n
	case *logical.Recursive:
		anchor := p.projectToColumns(p.PlanOperator(op.Anchor), op.Anchor.Columns())
		return &Node{Op: &Recursive{op}, Inputs: []*Node{anchor, p.planSubquery(op.Step)}, Cols: op.Cols, Partitioning: single, Cost: anchor.Cost}
	default:
		panic(fmt.Sprintf("physical: unknown plan node %T", op))
	}
}

// planViewRef plans a view reference. The view is computed once for all references, so its cost is excluded.
func (p *Planner) planViewRef(op *logical.ViewRef) *Node {
	source, all := p.PlanOperator(op.View.Plan), op.View.Plan.Columns()
	n := &Node{Op: &Reuse{Source: source, View: op.View.Name}, Cols: logical.CopyColumns(source.Cols), Rows: source.Rows, Cost: source.Rows}
	for i, ordinal := range op.Ordinals {
		n.Cols[slices.Index(source.Cols, all[ordinal])] = op.Cols[i]
	}
	return n
}

func (p *Planner) newProject(in *Node, items []logical.Item) *Node {
	n := NewUnaryNode(in, &Project{items}, 0.1)
	n.Cols, n.Partitioning = (&logical.Project{Items: items}).Columns(), in.projectKeys(items)
	return n
}

func (p *Planner) projectToColumns(in *Node, cols []*logical.Column) *Node {
	if slices.Equal(in.Cols, cols) {
		return in
	}
	return p.newProject(in, logical.PassThroughItems(cols))
}

// materializeExprs returns in, extended by a projection if needed, and the column that holds each of exprs.
func (p *Planner) materializeExprs(in *Node, exprs []logical.Expr) (*Node, []*logical.Column) {
	var items []logical.Item
	cols := make([]*logical.Column, len(exprs))
	for i, e := range exprs {
		if cols[i], _ = e.(*logical.Column); !slices.Contains(in.Cols, cols[i]) {
			items = append(items, logical.NewItem(logical.ExprString(e), e))
			cols[i] = items[len(items)-1].Col
		}
	}
	if items != nil {
		in = p.newProject(in, append(logical.PassThroughItems(in.Cols), items...))
	}
	return in, cols
}

// EnsureSinglePartition returns in, with a Gather if it has several partitions.
func (p *Planner) EnsureSinglePartition(in *Node) *Node {
	if in.Single {
		return in
	}
	n := NewUnaryNode(in, &Gather{}, 1)
	n.Partitioning = Partitioning{Single: true}
	return n
}

// EnsureClustered returns in, with an exchange unless rows with equal keys are already in one partition.
func (p *Planner) EnsureClustered(in *Node, keys []*logical.Column) *Node {
	switch {
	case in.IsClusteredBy(keys):
		return in
	case len(keys) == 0:
		return p.EnsureSinglePartition(in)
	default:
		return p.EnsureHashed(in, keys)
	}
}

// EnsureHashed returns in, with an exchange unless it is already hash-partitioned by exactly keys.
func (p *Planner) EnsureHashed(in *Node, keys []*logical.Column) *Node {
	if in.IsHashedBy(keys) {
		return in
	}
	n := NewUnaryNode(in, &Exchange{Keys: keys, Partitions: p.Partitions, Coalesced: p.Coalesces}, 2+0.3*float64(len(in.Cols)))
	n.Partitioning = Partitioning{Keys: [][]*logical.Column{keys}}
	key := p.computeExchangeKey(in, keys)
	if first := p.exchanges[key]; first != nil && first.Inputs[0] != in {
		n.Op, n.Inputs, n.Cost = &Reuse{Source: first, Exchange: true}, nil, in.Rows
	} else if first != nil {
		return first
	} else if key != (exchangeKey{}) {
		if p.exchanges == nil {
			p.exchanges = map[exchangeKey]*Node{}
		}
		p.exchanges[key] = n
	}
	return n
}

// exchangeKey is equal for two exchanges only if they produce the same rows.
type exchangeKey struct {
	// The rows come from table or from source, through operators.
	table     *logical.Table
	source    *Node
	operators logical.Fingerprint
}

// computeExchangeKey returns the key of an exchange of in by keys. It returns the
// zero key unless the input is filters and projections of one table or view.
func (p *Planner) computeExchangeKey(in *Node, keys []*logical.Column) exchangeKey {
	if !p.ReusesExchanges || p.correlated || in.Plan == nil {
		return exchangeKey{}
	}
	parts := []any{in.Cols, keys}
	for n := in; ; n = n.Inputs[0] {
		switch op := n.Op.(type) {
		case *Scan:
			return exchangeKey{table: op.Table, operators: logical.Fingerprinter{}.Hash(parts, op)}
		case *Reuse:
			return exchangeKey{source: op.Source, operators: logical.Fingerprinter{}.Hash(parts, n.Cols)}
		case *Filter, *Project:
			exprs := op.(interface{ listExprs() []logical.Expr }).listExprs()
			if slices.ContainsFunc(exprs, logical.IsVolatile) || slices.ContainsFunc(exprs, logical.HasSubquery) {
				return exchangeKey{}
			}
			parts = append(parts, op)
		default:
			return exchangeKey{}
		}
	}
}

// NewSort returns a node that sorts each partition by order. Unless topK is NoLimit, only the first topK rows and their
// ties are required.
func (p *Planner) NewSort(in *Node, order []logical.SortKey, topK int64) *Node {
	if len(order) == 0 {
		return in
	}
	in, cols := p.materializeExprs(in, logical.KeyExprs(order))
	order = slices.Clone(order)
	for i := range order {
		order[i].Expr = cols[i]
	}
	perPartition := in.Rows
	if len(in.Keys) > 0 {
		perPartition /= float64(p.Partitions)
	}
	return NewUnaryNode(in, &Sort{order, topK}, 1+0.5*math.Log2(2+perPartition))
}

func newAscendingKeys(cols []*logical.Column) []logical.SortKey {
	keys := make([]logical.SortKey, len(cols))
	for i, c := range cols {
		keys[i] = logical.SortKey{Expr: c, NullsFirst: true}
	}
	return keys
}

// materializeKeys is materializeExprs for the grouping keys groups and the sort keys order.
func (p *Planner) materializeKeys(in *Node, groups []logical.Expr, order []logical.SortKey) (*Node, []*logical.Column, []logical.SortKey) {
	in, cols := p.materializeExprs(in, slices.Concat(groups, logical.KeyExprs(order)))
	order = slices.Clone(order)
	for i := range order {
		order[i].Expr = cols[len(groups)+i]
	}
	return in, cols[:len(groups):len(groups)], order
}

func (p *Planner) planWindow(op *logical.Window) *Node {
	in, keys, order := p.materializeKeys(p.PlanOperator(op.Input), op.Partition, op.Order)
	sorted := p.NewSort(p.EnsureClustered(in, keys), append(newAscendingKeys(keys), order...), logical.NoLimit)
	n := NewUnaryNode(sorted, &Window{keys, order, op.Calls}, 2)
	n.Cols = slices.Concat(n.Cols, op.Columns()[len(op.Input.Columns()):])
	return n
}

func (p *Planner) planSetOp(op *logical.SetOp) *Node {
	n := &Node{Op: &Union{}, Cols: op.Cols, Partitioning: Partitioning{Single: true}}
	for _, input := range op.Inputs {
		in := p.projectToColumns(p.PlanOperator(input), input.Columns())
		n.Inputs, n.Single = append(n.Inputs, in), n.Single && in.Single
	}
	if op.Kind != logical.Union {
		n.Op = &CountedSetOp{op.Kind, op.All}
		n.Inputs[0], n.Inputs[1] = p.EnsureCopartitioned(n.Inputs[0], n.Inputs[1], n.Inputs[0].Cols, n.Inputs[1].Cols)
		n.Partitioning = n.Inputs[0].projectKeys(logical.RenameItems(op.Cols, n.Inputs[0].Cols))
	}
	for _, in := range n.Inputs {
		n.Rows, n.Cost = n.Rows+in.Rows, n.Cost+in.Cost
	}
	if op.Kind == logical.Union && !op.All {
		return p.NewAggregate(p.EnsureClustered(n, op.Cols), &Aggregate{Keys: op.Cols, Outputs: op.Cols}, Complete)
	}
	return n
}

// EnsureCopartitioned returns left and right, with exchanges so that equal keys have the same partition index.
func (p *Planner) EnsureCopartitioned(left, right *Node, leftKeys, rightKeys []*logical.Column) (*Node, *Node) {
	if left.Single && right.Single || len(leftKeys) == 0 {
		return p.EnsureSinglePartition(left), p.EnsureSinglePartition(right)
	}
	return p.EnsureHashed(left, leftKeys), p.EnsureHashed(right, rightKeys)
}
