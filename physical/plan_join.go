package physical

import (
	"math"
	"slices"

	"github.com/planlab/planlab/logical"
)

// EquiJoin holds the planned inputs of a logical join, with its equality keys as columns.
type EquiJoin struct {
	Left, Right *Node
	JoinSpec
	hint logical.Hint
}

// PlanEquiJoin plans the inputs and keys of op. It returns nil if op is not an equi-join.
func (p *Planner) PlanEquiJoin(op logical.Plan) *EquiJoin {
	j, ok := op.(*logical.Join)
	if !ok || j.Lateral {
		return nil
	}
	e := &EquiJoin{JoinSpec: JoinSpec{Kind: j.Kind, Marker: j.Marker}, hint: j.Hint}
	var lefts, rights, rest []logical.Expr
	for _, term := range logical.Conjuncts(j.Cond) {
		l, r, op := splitEquality(term, j)
		if l == nil {
			rest = append(rest, term)
			continue
		}
		lefts, rights, e.NullSafe = append(lefts, l), append(rights, r), append(e.NullSafe, op == logical.NullSafeEq)
	}
	if lefts == nil {
		return nil
	}
	e.Left, e.LeftKeys = p.materializeExprs(p.PlanOperator(j.Left), lefts)
	e.Right, e.RightKeys = p.materializeExprs(p.PlanOperator(j.Right), rights)
	e.Residual = logical.And(rest...)
	return e
}

// splitEquality returns the operands of term if it is an equality between the inputs of j, and otherwise nil.
func splitEquality(term logical.Expr, j *logical.Join) (left, right logical.Expr, op logical.CompareOp) {
	c, ok := term.(*logical.Compare)
	if !ok || c.Op != logical.Eq && c.Op != logical.NullSafeEq || logical.IsVolatile(c) {
		return nil, nil, 0
	}
	referencesOnly := func(e logical.Expr, own, other logical.Plan) bool {
		uses := logical.CollectColumnRefs(e)
		return uses.Intersects(own.Columns()) && !uses.Intersects(other.Columns())
	}
	switch {
	case referencesOnly(c.Left, j.Left, j.Right) && referencesOnly(c.Right, j.Right, j.Left):
		return c.Left, c.Right, c.Op
	case referencesOnly(c.Right, j.Left, j.Right) && referencesOnly(c.Left, j.Right, j.Left):
		return c.Right, c.Left, c.Op
	default:
		return nil, nil, 0
	}
}

// newJoinNode returns the node for the join operator op. It inherits the partitioning of each node in partitionedInputs that is
// never NULL-extended.
func newJoinNode(op Operator, m *JoinSpec, left, right *Node, partitionedInputs []*Node, cost float64) *Node {
	n := &Node{Op: op, Inputs: []*Node{left, right}, Cols: left.Cols, Cost: left.Cost + right.Cost + cost}
	switch {
	case m.Kind == logical.Mark:
		n.Cols = append(slices.Clip(left.Cols), m.Marker)
	case !m.Kind.OutputsLeftOnly():
		n.Cols = slices.Concat(left.Cols, right.Cols)
	}
	for _, side := range partitionedInputs {
		n.Single = side.Single
		if side == left && !m.Kind.PreservesRight() || side == right && (m.Kind == logical.Inner || m.Kind == logical.Right) {
			n.Keys = append(n.Keys, side.Keys...)
		}
	}
	return n
}

// applyHint sets the cost of n to zero if isHinted, so that the planner selects it.
func applyHint(n *Node, isHinted bool) *Node {
	if isHinted {
		n.Cost = 0
	}
	return n
}

const (
	buildCost     = 3
	probeCost     = 1
	bytesPerValue = 8
)

// assignSides returns the build side and the streamed side.
func assignSides(left, right *Node, buildLeft bool) (build, probe *Node) {
	if buildLeft {
		return left, right
	}
	return right, left
}

var broadcastHashJoin = &Strategy{
	Name: "BroadcastHashJoin", Summary: "Broadcasts a hash table of the small input to every partition of the other.",
	Candidates: func(p *Planner, op logical.Plan) (candidates []*Node) {
		e := p.PlanEquiJoin(op)
		for _, buildLeft := range []bool{false, true} {
			// A single partition cannot determine that a broadcast row is unmatched.
			if e == nil || buildLeft && (e.Kind.PreservesLeft() || e.Kind.OutputsLeftOnly()) || !buildLeft && e.Kind.PreservesRight() {
				continue
			}
			build, probe := assignSides(e.Left, e.Right, buildLeft)
			isHinted := e.hint == logical.Hint{Name: "BROADCAST", Left: buildLeft}
			if isHinted || build.Rows*float64(bytesPerValue*len(build.Cols)) <= float64(p.BroadcastBytes) {
				join := &HashJoin{JoinSpec: e.JoinSpec, BuildLeft: buildLeft, Broadcast: true}
				cacheMisses := 2 * math.Log2(max(build.Rows/coalescedRows, 1)) // CPU cache misses per probe
				cost := (buildCost+1)*build.Rows + (probeCost+cacheMisses)*probe.Rows
				candidates = append(candidates, applyHint(newJoinNode(join, &e.JoinSpec, e.Left, e.Right, []*Node{probe}, cost), isHinted))
			}
		}
		return candidates
	},
}

var shuffledHashJoin = &Strategy{
	Name: "ShuffledHashJoin", Summary: "Partitions both inputs by the key, and joins each partition through a hash table.",
	Candidates: func(p *Planner, op logical.Plan) (candidates []*Node) {
		e := p.PlanEquiJoin(op)
		if e == nil || p.PrefersSortMerge && e.hint.Name != "SHUFFLE_HASH" {
			return nil
		}
		left, right := p.EnsureCopartitioned(e.Left, e.Right, e.LeftKeys, e.RightKeys)
		return []*Node{e.NewHashJoin(left, right, false), e.NewHashJoin(left, right, true)}
	},
}

// NewHashJoin returns a hash join of the co-partitioned inputs left and right.
func (e *EquiJoin) NewHashJoin(left, right *Node, buildLeft bool) *Node {
	build, probe := assignSides(left, right, buildLeft)
	cost := buildCost*build.Rows + probeCost*probe.Rows
	n := newJoinNode(&HashJoin{JoinSpec: e.JoinSpec, BuildLeft: buildLeft}, &e.JoinSpec, left, right, []*Node{left, right}, cost)
	return applyHint(n, e.hint == logical.Hint{Name: "SHUFFLE_HASH", Left: buildLeft})
}

var sortMergeJoin = &Strategy{
	Name: "SortMergeJoin", Summary: "Partitions and sorts both inputs by the key, and merges each partition.",
	Candidates: func(p *Planner, op logical.Plan) []*Node {
		e := p.PlanEquiJoin(op)
		if e == nil {
			return nil
		}
		left, right := p.EnsureCopartitioned(e.Left, e.Right, e.LeftKeys, e.RightKeys)
		return []*Node{p.NewMergeJoin(e, left, right)}
	},
}

// NewMergeJoin returns a sort-merge join of the co-partitioned inputs left and right.
func (p *Planner) NewMergeJoin(e *EquiJoin, left, right *Node) *Node {
	left = p.NewSort(left, newAscendingKeys(e.LeftKeys), logical.NoLimit)
	right = p.NewSort(right, newAscendingKeys(e.RightKeys), logical.NoLimit)
	n := newJoinNode(&SortMergeJoin{e.JoinSpec}, &e.JoinSpec, left, right, []*Node{left, right}, probeCost*(left.Rows+right.Rows))
	return applyHint(n, e.hint.Name == "MERGE")
}

var nullAwareAntiJoin = &Strategy{
	Name: "NullAwareAntiJoin", Summary: "Implements single-column NOT IN with a hash table and a NULL check.",
	Candidates: func(p *Planner, op logical.Plan) []*Node {
		j, ok := op.(*logical.Join)
		if !ok || j.Kind != logical.Anti || j.Lateral {
			return nil
		}
		not, _ := j.Cond.(*logical.Not)
		if not == nil {
			return nil
		}
		isFalse, _ := not.Arg.(*logical.Compare)
		if isFalse == nil || isFalse.Op != logical.NullSafeEq || isFalse.Right != logical.Expr(logical.False) {
			return nil
		}
		l, r, compare := splitEquality(isFalse.Left, j)
		if l == nil || compare != logical.Eq {
			return nil
		}
		m := JoinSpec{Kind: logical.Anti, NullSafe: []bool{false}, Residual: logical.True}
		left, leftKeys := p.materializeExprs(p.PlanOperator(j.Left), []logical.Expr{l})
		right, rightKeys := p.materializeExprs(p.PlanOperator(j.Right), []logical.Expr{r})
		m.LeftKeys, m.RightKeys = leftKeys, rightKeys
		join := &HashJoin{JoinSpec: m, Broadcast: true, NullAware: true}
		return []*Node{newJoinNode(join, &m, left, right, []*Node{left}, buildCost*right.Rows+probeCost*left.Rows)}
	},
}

// planNestedLoopJoin plans a nested loop join. It broadcasts the right input, or gathers both inputs if the join preserves right
// rows.
func (p *Planner) planNestedLoopJoin(j *logical.Join) *Node {
	m, left := JoinSpec{Kind: j.Kind, Marker: j.Marker, Residual: j.Cond}, p.PlanOperator(j.Left)
	if j.Lateral {
		right := p.planSubquery(j.Right)
		return newJoinNode(&LateralJoin{m, logical.OuterColumns(j.Right)}, &m, left, right, []*Node{left}, left.Rows*right.Cost)
	}
	right := p.PlanOperator(j.Right)
	if j.Kind.PreservesRight() {
		left, right = p.EnsureSinglePartition(left), p.EnsureSinglePartition(right)
	}
	// Cardinalities near one are often underestimates, which make a nested loop join very expensive.
	const cardinalityMargin = 100
	cost := (left.Rows + cardinalityMargin) * (right.Rows + cardinalityMargin)
	n := newJoinNode(&HashJoin{JoinSpec: m, Broadcast: !j.Kind.PreservesRight()}, &m, left, right, []*Node{left}, cost)
	return applyHint(n, j.Hint.Name == "SHUFFLE_REPLICATE_NL")
}
