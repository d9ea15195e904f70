package sql

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

func (a *analyzer) isTimeWindow(e ast.Expr) bool {
	call, ok := e.(*ast.Call)
	return ok && call.Name == "window" && a.TimeWindows
}

// evaluateWindowDurations returns the size, slide and offset arguments of a window() call, in microseconds.
func (a *analyzer) evaluateWindowDurations(e *ast.Call) (size, slide, offset int64) {
	for i, arg := range e.Args[1:] {
		v := a.evaluateConstant(arg).Value
		span, ok := value.ParseSpan(v.String())
		if !ok || span.Months != 0 || i < 2 && span.TotalMicros() <= 0 {
			a.failf(arg.Position(), "expected a positive duration without months, such as '10 minutes', got %s", v.Quoted())
		}
		switch i {
		case 0:
			size, slide = span.TotalMicros(), span.TotalMicros()
		case 1:
			slide = span.TotalMicros()
		default:
			offset = span.TotalMicros()
		}
	}
	if max(offset, -offset) >= slide {
		a.rejectf(e.Pos, "window: offset must be shorter than slide, got %d and %d microseconds", offset, slide)
	}
	if slide > size {
		a.rejectf(e.Pos, "window: slide must not exceed size, got %d and %d microseconds", slide, size)
	}
	return size, slide, offset
}

// analyzeTimeWindow analyzes window(time, size, slide, offset), which repeats each input row for every window that contains time.
func (a *analyzer) analyzeTimeWindow(e *ast.Call, s *scope) logical.Expr {
	block := s.block
	if block == nil || len(e.Args) < 2 || len(e.Args) > 4 {
		a.failf(e.Pos, "window takes a time, a size, and optionally a slide and an offset, in SELECT or GROUP BY")
	}
	size, slide, offset := a.evaluateWindowDurations(e)
	eventTime := a.analyzeExpr(e.Args[0], s)
	micros := a.withPos(e.Pos).unwrap(fn.ToEpochMicros(a.Dialect, eventTime))
	args := []logical.Expr{micros, newBigIntLiteral(size), newBigIntLiteral(slide), newBigIntLiteral(offset)}
	if block.timeWindow != nil {
		if !logical.EqualLists(block.timeWindowArgs, args) {
			a.failf(e.Pos, "a query block can have only one time window")
		}
		return block.timeWindow
	}

	call := func(name string, args ...logical.Expr) logical.Expr { return a.bindCall(e.Pos, name, args...) }
	convertToTime := func(micros logical.Expr) logical.Expr {
		return a.withPos(e.Pos).unwrap(fn.FromEpochMicros(a.Dialect, micros, eventTime.Type()))
	}
	slideCount := &logical.Column{Name: "slides", DataType: value.BigIntType}
	lastStart := call("-", micros, call("pmod", call("-", micros, newBigIntLiteral(offset)), newBigIntLiteral(slide)))
	start := call("-", lastStart, call("*", slideCount, newBigIntLiteral(slide)))
	end := call("+", start, newBigIntLiteral(size))
	item := logical.NewItem("window", fn.BindStruct([]string{"start", "end"}, []logical.Expr{convertToTime(start), convertToTime(end)}))

	slideCounts := call("sequence", newBigIntLiteral(0), newBigIntLiteral((size-1)/slide))
	candidates := &logical.Generate{Input: block.plan, Array: slideCounts, Element: slideCount, Position: a.resolvePos(e.Pos)}
	containing := logical.NewFilter(candidates, candidates.Position, &logical.Compare{Op: logical.Lt, Left: micros, Right: end})
	block.plan = &logical.Project{Input: containing, Items: append(logical.PassThroughItems(block.plan.Columns()), item)}
	block.timeWindow, block.timeWindowArgs = item.Col, args
	s.bindings = append(s.bindings, binding{name: "window", column: item.Col})
	return item.Col
}
