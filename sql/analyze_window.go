package sql

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// resolveWindowSpec returns spec merged with the window in definitions that it extends.
func (a *analyzer) resolveWindowSpec(spec *ast.WindowSpec, definitions []*ast.WindowSpec) ast.WindowSpec {
	merged := *spec
	if spec.Base == "" {
		return merged
	}
	index := slices.IndexFunc(definitions, func(w *ast.WindowSpec) bool { return a.SameName(w.Name, spec.Base) })
	if index < 0 {
		a.rejectf(spec.Pos, "unknown window %s", spec.Base)
	}
	base := a.resolveWindowSpec(definitions[index], slices.Delete(slices.Clone(definitions), index, index+1))
	merged.PartitionBy = base.PartitionBy
	if merged.OrderBy == nil {
		merged.OrderBy = base.OrderBy
	}
	if merged.Frame == nil {
		merged.Frame = base.Frame
	}
	return merged
}

func (a *analyzer) analyzeWindowCall(e *ast.Call, s *scope) logical.Expr {
	block := a.findOwningBlock(e, s, nil)
	spec := a.resolveWindowSpec(e.Over, block.Windows)
	call := a.bindAggregation(e, s)
	if call.Fn.Traits().Positional && call.Order != nil {
		a.failf(e.Pos, "ORDER BY in the arguments of %s is not supported", e.Name)
	}
	window := &logical.Window{
		Partition: a.analyzeExprs(spec.PartitionBy, s), Order: a.analyzeSortKeys(spec.OrderBy, s), Position: a.resolvePos(e.Pos),
	}
	if !call.Fn.Traits().Positional {
		call.Frame = a.analyzeFrame(spec.Frame, window.Order)
	}
	call.Col.Name = e.Name
	if column := block.mergeWindowCall(window, call); column != nil {
		return fn.ApplyAggregateCollation(a.Dialect, column, &call)
	}
	window.Calls = []logical.Aggregation{call}
	block.windows = append(block.windows, window)
	if block.generators != nil {
		if logical.CollectColumnRefs(logical.OperatorExprs(window)...).Intersects(block.collectGeneratedColumns()) {
			a.failf(e.Pos, "window function %s cannot contain a generator", e.Name)
		}
	}
	return fn.ApplyAggregateCollation(a.Dialect, call.Col, &call)
}

// mergeWindowCall adds call to an existing operator with the partitioning and order of window, and
// returns its result column. It returns nil if call needs a new operator.
func (b *queryBlock) mergeWindowCall(window *logical.Window, call logical.Aggregation) *logical.Column {
	// A call that references another window's result through an alias must be evaluated above that window.
	if logical.CollectColumnRefs(call.Exprs()...).Intersects(b.collectPostAggregateColumns()) {
		return nil
	}
	for _, existing := range b.windows {
		if !logical.EqualLists(existing.Partition, window.Partition) || !logical.EqualOrders(existing.Order, window.Order) {
			continue
		}
		if i := slices.IndexFunc(existing.Calls, func(c logical.Aggregation) bool { return c.EqualCall(&call) }); i >= 0 {
			return existing.Calls[i].Col
		}
		existing.Calls = append(existing.Calls, call)
		return call.Col
	}
	return nil
}

func (a *analyzer) analyzeFrame(frame *ast.Frame, order []logical.SortKey) logical.Frame {
	switch {
	case frame != nil:
		start, end := a.analyzeFrameBound(frame.Start, frame.Unit, order), a.analyzeFrameBound(frame.End, frame.Unit, order)
		return logical.Frame{Unit: frame.Unit, Start: start, End: end, Exclude: frame.Exclude}
	case len(order) == 0:
		return logical.Frame{}
	default:
		return logical.DefaultFrame
	}
}

func (a *analyzer) analyzeFrameBound(bound ast.FrameBound, unit logical.FrameUnit, order []logical.SortKey) logical.Bound {
	if bound.Offset == nil {
		return logical.Bound{Kind: bound.Kind}
	}
	offset, pos := a.evaluateConstant(bound.Offset), bound.Offset.Position()
	if a.RangeOffsetTakesFloatType && unit == logical.Range && len(order) == 1 && order[0].Expr.Type().Kind == value.Float {
		cast := a.withPos(pos).unwrap(fn.BindCast(a.Dialect, offset, order[0].Expr.Type(), logical.Explicit))
		offset = &logical.Literal{Value: a.withPos(pos).unwrap(fn.Evaluate(a.newEnv(), cast)), DataType: cast.Type()}
	}
	switch v := offset.Value; {
	case unit != logical.Range && !v.IsInt():
		a.failf(pos, "a ROWS or GROUPS frame offset must be an integer, got %s", v.Quoted())
	case v.Kind().IsNumber() && v.Sign() < 0 && !a.NegativeFrameOffsets:
		a.rejectf(pos, "a frame offset must be non-negative, got %s", v.Quoted())
	case unit != logical.Range:
	case len(order) != 1:
		a.failf(pos, "a RANGE frame with an offset requires exactly 1 sort key, got %d", len(order))
	case !isValidRangeOffset(order[0].Expr.Type(), v):
		a.failf(pos, "RANGE offset %s is incompatible with a sort key of type %s", v.Quoted(), order[0].Expr.Type())
	}
	return logical.Bound{Kind: bound.Kind, Offset: offset}
}

func isValidRangeOffset(keyType value.Type, offset value.Value) bool {
	switch keyType.Kind {
	case value.Date:
		return offset.IsInt() || offset.Kind() == value.Interval
	case value.Timestamp, value.Instant:
		return offset.Kind() == value.Interval
	default:
		return (keyType.Kind.IsNumber() || keyType.Kind == value.Any || keyType.Kind == value.Null) && offset.Kind().IsNumber()
	}
}
