package why

import (
	"context"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// tracer adds a marker column to a plan: a bit mask of the followed rows from which each row derives.
type tracer struct {
	table, numbered *logical.Table
	// positions holds each followed row's position in its table.
	positions []int64
	// markers maps each rewritten operator to its marker column, and sources to the original operator.
	markers map[logical.Plan]*logical.Column
	sources map[logical.Plan]logical.Plan
	views   map[*logical.View]*logical.View
	// scan, if not nil, is the only scan of table that is marked. Likewise, references has the only view references.
	scan       *logical.Scan
	references map[*logical.ViewRef]bool
	// groupSizes maps each rewritten aggregation to the column that counts the rows of a group.
	groupSizes map[logical.Plan]*logical.Column
}

// numberedSource has one more column than its source, which holds each row's position.
type numberedSource struct {
	logical.Source
	ordinal int
}

func (s numberedSource) Scan(split int, ordinals []int, yield func(value.Row) bool) error {
	if !slices.Contains(ordinals, s.ordinal) {
		return s.Source.Scan(split, ordinals, yield)
	}
	position, out := int64(split)<<32, make(value.Row, 0, len(ordinals))
	return s.Source.Scan(split, ordinals[:len(ordinals)-1], func(row value.Row) bool {
		position++
		return yield(append(append(out, row...), value.NewInt(position)))
	})
}

func (t *tracer) newNumberedScan(scan *logical.Scan) (*logical.Scan, *logical.Column) {
	position := &logical.Column{Name: "position", DataType: value.BigIntType}
	return &logical.Scan{
		Table: t.numbered, Cols: append(slices.Clip(scan.Cols), position), Ordinals: append(slices.Clip(scan.Ordinals), len(t.table.Columns)),
	}, position
}

func newTracer(table *logical.Table) *tracer {
	return &tracer{
		table: table, numbered: &logical.Table{Name: table.Name, Source: numberedSource{table.Source, len(table.Columns)}},
		markers: map[logical.Plan]*logical.Column{}, sources: map[logical.Plan]logical.Plan{}, views: map[*logical.View]*logical.View{},
		groupSizes: map[logical.Plan]*logical.Column{},
	}
}

// selectRows returns a Trail for each of the first MaxFollowed rows of scan that satisfy cond, and records their positions.
// hasMore is true if other rows satisfy it too. q supplies the dialect and the engine.
func (t *tracer) selectRows(ctx context.Context, q *logical.Query, scan *logical.Scan, cond logical.Expr) (trails []Trail, hasMore bool, err error) {
	numbered, position := t.newNumberedScan(scan)
	cols := slices.DeleteFunc(slices.Clone(scan.Cols), func(c *logical.Column) bool {
		return t.table.Columns[scan.Ordinals[slices.Index(scan.Cols, c)]].UnsupportedReason != ""
	})
	found, err := naive.NewDataset(ctx, q.ForSubplan(logical.SelectColumns(&logical.Filter{Input: numbered, Cond: cond}, append(slices.Clip(cols), position))))
	if err != nil {
		return nil, false, err
	}
	rows, err := found.Take(MaxFollowed + 1)
	for _, row := range rows[:min(len(rows), MaxFollowed)] {
		t.positions = append(t.positions, row[len(cols)].Int())
		trails = append(trails, Trail{Table: t.table.Name, Columns: logical.ColumnFields(cols), Row: row[:len(cols)]})
	}
	return trails, len(rows) > MaxFollowed, err
}

// bitwiseDialect is a dialect that has the bitwise functions that markers need.
var bitwiseDialect = dialect.Of(dialect.Spark)

func newMarker() *logical.Column {
	return &logical.Column{Name: "followed", DataType: value.BigIntType}
}

func (t *tracer) registerMarker(out, source logical.Plan, marker *logical.Column) logical.Plan {
	if marker != nil {
		t.markers[out], t.sources[out] = marker, source
	}
	return out
}

// addMarker returns p with a marker column that e computes.
func (t *tracer) addMarker(p logical.Plan, e logical.Expr) logical.Plan {
	marker := newMarker()
	out := &logical.Project{Input: p, Items: append(logical.PassThroughItems(p.Columns()), logical.Item{Col: marker, Expr: e})}
	return t.registerMarker(out, nil, marker)
}

// markPlan returns p with a marker column, which is NULL in rows that derive from no followed row. It returns p itself if no
// followed row can reach it.
func (t *tracer) markPlan(p logical.Plan) logical.Plan {
	switch p := p.(type) {
	case *logical.Scan:
		return t.markScan(p)
	case *logical.ViewRef:
		return t.markViewRef(p)
	case *logical.Join:
		return t.markJoin(p)
	case *logical.SetOp:
		return t.markSetOp(p)
	case *logical.Values, *logical.WorkScan, *logical.Recursive:
		return p
	default:
		return t.markUnaryOperator(p)
	}
}

func (t *tracer) markUnaryOperator(p logical.Plan) logical.Plan {
	inputs := logical.Inputs(p)
	if len(inputs) != 1 {
		return p
	}
	input := t.markPlan(inputs[0])
	marker := t.markers[input]
	if marker == nil {
		return p
	}
	switch out := logical.MapPlan(p, func(logical.Plan) logical.Plan { return input }, nil).(type) {
	case *logical.Project:
		out.Items = append(slices.Clip(out.Items), logical.Item{Col: marker, Expr: marker})
		return t.registerMarker(out, p, marker)
	case *logical.Distinct:
		return t.aggregateMarkers(&logical.Aggregate{Input: input, Keys: logical.PassThroughItems(p.Columns())}, p)
	case *logical.Aggregate:
		return t.aggregateMarkers(out, p)
	default:
		return t.registerMarker(out, p, marker)
	}
}

func (t *tracer) aggregateMarkers(agg *logical.Aggregate, source logical.Plan) logical.Plan {
	call, _ := fn.BindAggregate(bitwiseDialect, "bit_or", t.markers[agg.Input]) // cannot fail for an integer
	count, _ := fn.BindAggregate(bitwiseDialect, "count", logical.True)
	agg.Aggs, t.groupSizes[agg] = append(slices.Clip(agg.Aggs), count, call), count.Col
	return t.registerMarker(agg, source, call.Col)
}

func (t *tracer) markScan(p *logical.Scan) logical.Plan {
	if !p.Table.IsSameRelation(t.table) || t.scan != nil && p != t.scan {
		return p
	}
	scan, position := t.newNumberedScan(p)
	mask := &logical.Case{Else: logical.NullLiteral(value.BigIntType), DataType: value.BigIntType}
	for bit, rowPosition := range t.positions {
		mask.When = append(mask.When, &logical.Compare{Left: position, Right: logical.IntLiteral(rowPosition)})
		mask.Then = append(mask.Then, logical.IntLiteral(1<<bit))
	}
	return t.addMarker(scan, mask)
}

func (t *tracer) markViewRef(p *logical.ViewRef) logical.Plan {
	if t.references != nil && !t.references[p] {
		return p
	}
	if t.views[p.View] == nil {
		t.views[p.View] = p.View
		if body := t.markPlan(p.View.Plan); body != p.View.Plan {
			cols := append(slices.Clip(p.View.Plan.Columns()), t.markers[body])
			t.views[p.View] = p.View.WithPlan(logical.SelectColumns(body, cols))
		}
	}
	view, marker := t.views[p.View], newMarker()
	if view == p.View {
		return p
	}
	out := &logical.ViewRef{View: view, Cols: append(slices.Clip(p.Cols), marker), Ordinals: append(slices.Clip(p.Ordinals), len(p.View.Plan.Columns()))}
	return t.registerMarker(out, p, marker)
}

func (t *tracer) markJoin(p *logical.Join) logical.Plan {
	out := *p
	out.Left = t.markPlan(p.Left)
	if !p.Kind.OutputsLeftOnly() && !p.Lateral {
		out.Right = t.markPlan(p.Right)
	}
	left, right := t.markers[out.Left], t.markers[out.Right]
	switch {
	case left == nil && right == nil:
		return p
	case left == nil:
		return t.pullUpFilter(&out, p, &out.Left, right)
	case right == nil:
		return t.pullUpFilter(&out, p, &out.Right, left)
	}
	both, _ := fn.Bind(bitwiseDialect, "|", left, right) // both are integers
	either, _ := fn.Bind(bitwiseDialect, "coalesce", both, left, right)
	return t.addMarker(t.registerMarker(&out, p, left), either)
}

// pullUpFilter moves a filter on other, the unmarked input of the inner join out, above the join, so that the trace attributes
// a dropped row to that filter.
func (t *tracer) pullUpFilter(out, source *logical.Join, other *logical.Plan, marker *logical.Column) logical.Plan {
	filter, ok := (*other).(*logical.Filter)
	if !ok || out.Kind != logical.Inner || out.Lateral || logical.IsTrue(out.Cond) {
		return t.registerMarker(out, source, marker)
	}
	*other = filter.Input
	return t.registerMarker(&logical.Filter{Input: t.registerMarker(out, source, marker), Cond: filter.Cond}, filter, marker)
}

func (t *tracer) markSetOp(p *logical.SetOp) logical.Plan {
	if p.Kind != logical.Union { // modelled as a semi join of the left input with the result
		left, right := p.Inputs[0], p.Inputs[1]
		same := make([]logical.Expr, len(p.Cols))
		for i := range same {
			same[i] = &logical.Compare{Op: logical.NullSafeEq, Left: left.Columns()[i], Right: p.Cols[i]}
		}
		kept := &logical.SetOp{Kind: p.Kind, All: p.All, Inputs: []logical.Plan{logical.CloneWithNewColumns(left), right}, Cols: p.Cols}
		join := t.markJoin(&logical.Join{Kind: logical.Semi, Left: left, Right: logical.CloneWithNewColumns(kept), Cond: logical.True})
		marker := t.markers[join]
		if marker == nil {
			return p
		}
		j := join.(*logical.Join)
		j.Cond, t.sources[j] = logical.NewColumnSubstitution(p.Cols, j.Right.Columns()).Apply(logical.And(same...)), p
		items := append(logical.RenameItems(p.Cols, left.Columns()), logical.Item{Col: marker, Expr: marker})
		out := &logical.Project{Input: j, Items: items}
		return t.applyDistinct(t.registerMarker(out, nil, marker), p)
	}
	union, reached := &logical.SetOp{All: true, Cols: append(slices.Clip(p.Cols), newMarker())}, false
	for _, in := range p.Inputs {
		marked := t.markPlan(in)
		reached = reached || marked != in
		if marked == in {
			marked = t.addMarker(in, logical.NullLiteral(value.BigIntType))
		}
		marker := t.markers[marked]
		project := &logical.Project{Input: marked, Items: logical.PassThroughItems(append(slices.Clip(in.Columns()), marker))}
		union.Inputs = append(union.Inputs, t.registerMarker(project, nil, marker))
	}
	if !reached {
		return p
	}
	return t.applyDistinct(t.registerMarker(union, p, union.Cols[len(p.Cols)]), p)
}

func (t *tracer) applyDistinct(out logical.Plan, p *logical.SetOp) logical.Plan {
	if p.All {
		return out
	}
	return t.aggregateMarkers(&logical.Aggregate{Input: out, Keys: logical.PassThroughItems(p.Cols)}, p)
}
