package sql

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// sessionWindow is a block's call of session_window(time, gap).
type sessionWindow struct {
	pos    ast.Pos
	column *logical.Column
	// start is the event time and gap the duration, both in microseconds.
	start, gap logical.Expr
}

func (a *analyzer) isSessionWindow(e ast.Expr) bool {
	call, ok := e.(*ast.Call)
	return ok && call.Name == "session_window" && a.TimeWindows
}

// analyzeSessionWindow returns the placeholder of the session, which addSessionOperators defines once the keys are known.
func (a *analyzer) analyzeSessionWindow(e *ast.Call, s *scope) logical.Expr {
	block := s.block
	if block == nil || len(e.Args) != 2 || !slices.ContainsFunc(block.GroupBy, a.isSessionWindow) {
		a.failf(e.Pos, "session_window takes a time and a gap, and must be a key of GROUP BY")
	}
	eventTime := a.analyzeExpr(e.Args[0], s)
	start := a.withPos(e.Pos).unwrap(fn.ToEpochMicros(a.Dialect, eventTime))
	gap := a.convertGapToMicros(e.Args[1].Position(), a.analyzeExpr(e.Args[1], s))
	if block.session != nil {
		if !logical.EqualExprs(block.session.start, start) || !logical.EqualExprs(block.session.gap, gap) {
			a.failf(e.Pos, "a query block can have only one session window")
		}
		return block.session.column
	}
	bound := a.withPos(e.Pos).unwrap(fn.FromEpochMicros(a.Dialect, start, eventTime.Type()))
	column := &logical.Column{Name: e.Name, DataType: fn.BindStruct([]string{"start", "end"}, []logical.Expr{bound, bound}).Type()}
	block.session = &sessionWindow{pos: e.Pos, column: column, start: start, gap: gap}
	s.bindings = append(s.bindings, binding{name: e.Name, column: column})
	return column
}

// convertGapToMicros converts a constant duration, or a CASE that selects one, to microseconds.
func (a *analyzer) convertGapToMicros(pos ast.Pos, gap logical.Expr) logical.Expr {
	switch gap := logical.StripImplicitCasts(gap).(type) {
	case *logical.Literal:
		if gap.Value.IsNull() {
			return logical.NullLiteral(value.BigIntType)
		}
		if span, ok := value.ParseSpan(gap.Value.String()); ok && span.Months == 0 && (span.Days == 0 || a.HasFixedOffset()) {
			return newBigIntLiteral(span.TotalMicros())
		}
	case *logical.Case:
		converted := &logical.Case{When: gap.When, Else: a.convertGapToMicros(pos, gap.Else), DataType: value.BigIntType}
		for _, branch := range gap.Then {
			converted.Then = append(converted.Then, a.convertGapToMicros(pos, branch))
		}
		return converted
	default:
	}
	a.failf(pos, "the gap of session_window must be a constant of fixed length such as '5 minutes', or a CASE of such constants")
	return nil
}

// addSessionOperators defines the session of each row of block.plan. Rows with equal other keys share a session if
// their ranges from time to time + gap touch or overlap, directly or through other rows.
func (a *analyzer) addSessionOperators(block *queryBlock) {
	session, position := block.session, a.resolvePos(block.session.pos)
	keys := slices.DeleteFunc(slices.Clone(block.keys), func(key logical.Expr) bool { return key == session.column })
	if block.sets != nil || block.timeWindow != nil || logical.CollectColumnRefs(keys...).Intersects(logical.ColumnSet{session.column}) {
		a.failf(session.pos, "session_window cannot be combined with grouping sets, window() or a key that references it")
	}
	inputColumns, end := block.plan.Columns(), a.bindCall(session.pos, "+", session.start, session.gap)
	plan := logical.NewFilter(block.plan, position, &logical.Compare{Op: logical.Gt, Left: end, Right: session.start})
	plan, bounds, err := BindSessions(a.Dialect, plan, keys, [2]logical.Expr{session.start, end}, session.column.DataType, position)
	a.checkError(session.pos, err)
	item := logical.Item{Col: session.column, Expr: bounds}
	block.plan = &logical.Project{Input: plan, Items: append(logical.PassThroughItems(inputColumns), item), Position: position}
}

// BindSessions merges the ranges of the rows of input that have equal keys, where they touch or overlap. micros is a row's start and
// end in microseconds. It returns input with additional columns, and over those a row's session as a struct of sessionType.
func BindSessions(d *dialect.Dialect, input logical.Plan, keys []logical.Expr, micros [2]logical.Expr, sessionType value.Type,
	position logical.Position,
) (plan logical.Plan, session logical.Expr, err error) {
	defer abort.Catch(&err)
	plan = input
	start, end := micros[0], micros[1]
	addMaximum := func(arg logical.Expr, partition []logical.Expr, order []logical.SortKey, frame logical.Frame) logical.Expr {
		call := abort.Must(fn.Max.Bind(d, arg))
		call.Frame = frame
		plan = &logical.Window{Input: plan, Partition: partition, Order: order, Calls: []logical.Aggregation{call}, Position: position}
		return call.Col
	}
	byTime := []logical.SortKey{{Expr: start, NullsFirst: true}}
	previousEnd := addMaximum(end, keys, byTime, logical.Frame{End: logical.Bound{Kind: logical.Preceding, Offset: newBigIntLiteral(1)}})
	opensSession := logical.Or(&logical.IsNull{Arg: previousEnd}, &logical.Compare{Op: logical.Gt, Left: start, Right: previousEnd})
	opening := abort.Must(fn.BindCase(d, []logical.Expr{opensSession}, []logical.Expr{start}, nil))
	sessionStart := addMaximum(opening, keys, byTime, logical.DefaultFrame)
	bounds := []logical.Expr{sessionStart, addMaximum(end, append(slices.Clip(keys), sessionStart), nil, logical.Frame{})}
	for i, bound := range bounds {
		bounds[i] = abort.Must(fn.FromEpochMicros(d, bound, sessionType.ItemType(i)))
	}
	return plan, fn.BindStruct([]string{"start", "end"}, bounds), nil
}
