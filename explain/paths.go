package explain

import (
	"context"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/diff/blame"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
)

// OutlineBothPaths returns the plan of each path of the check r on e, with the differing or nondeterministic operator marked,
// and with row counts if countsRows is true. A plan that cannot be obtained is omitted.
func OutlineBothPaths(ctx context.Context, e engine.Engine, r *diff.Report, countsRows bool) []*Stage {
	if r.Query == nil {
		return nil
	}
	mark := findMark(r)
	naiveStage, markedLine := outlineNaivePath(ctx, r.Query, mark, countsRows)
	stages := []*Stage{naiveStage}
	_, isBuiltin := e.(*builtin.Engine)
	if x, err := BuildExplanation(ctx, e, r.Query, Options{Analyze: isBuiltin, Stages: []string{Physical}, skipsFolding: true}); err == nil {
		stage := x.Stages[0]
		stage.Title, stages = r.Engine.String(), append(stages, stage)
		if stage.Outline == nil {
			stage.Outline = readIndentedPlan(stage.Text)
		}
		switch {
		case markedLine == nil || stage.Outline == nil:
		case isBuiltin:
			mark.applyByPosition(stage.Outline, markedLine)
		default:
			mark.applyByText(stage.Outline)
		}
	}
	for _, stage := range stages {
		_ = stage.ApplyFolding(Options{}) // it fails only with Options.Full
	}
	return stages
}

// OutlineReproducer returns the plan of each path of the reproducer of r. If e is not nil and the rows always differ, it
// locates and marks the differing operator. Otherwise it runs nothing on the engine, and takes its plan from the diagnosis.
func OutlineReproducer(ctx context.Context, e engine.Engine, r *diff.Report) []*Stage {
	d := r.Diagnosis
	if e != nil && d.Reproducer.Verdict == diff.Different && d.FailureCount == d.RunCount {
		located := *d.Reproducer
		located.Diagnosis = &diff.Diagnosis{Operator: blame.LocateOperator(located.Query, func(q *logical.Query) bool {
			return diff.Check(ctx, e, q, diff.Options{}).Verdict == diff.Different
		})}
		return OutlineBothPaths(ctx, e, &located, true)
	}
	naiveStage, _ := outlineNaivePath(ctx, d.Reproducer.Query, operatorMark{}, true)
	_ = naiveStage.ApplyFolding(Options{}) // it fails only with Options.Full
	if d.PlanWithBlameEnabled == "" {
		return []*Stage{naiveStage}
	}
	return []*Stage{naiveStage, {Name: Physical, Title: r.Engine.String(), Text: d.PlanWithBlameEnabled}}
}

// outlineNaivePath returns the unfolded plan of q in the naive path's join order, and the line of mark.operator or nil.
func outlineNaivePath(ctx context.Context, q *logical.Query, mark operatorMark, countsRows bool) (stage *Stage, markedLine *logical.Outline) {
	if mark.operator != nil {
		q = logical.ReplacePlans(q, map[logical.Plan]logical.Plan{mark.operator: isolateOperator(mark.operator)})
	}
	q = q.WithPlan(naive.ReorderFiltersAndJoins(q.Plan))
	var counters map[logical.Plan]*naive.Counter
	if countsRows {
		counters, _ = countNaiveRows(ctx, q) // if the run fails, the counts are those up to the failure
	}
	root := logical.NewOutline(q)
	root.Walk(func(o *logical.Outline) {
		if counter := counters[o.Plan]; counter != nil {
			o.Rows, o.Counted = counter.Rows()
			if counter.IsPartial() {
				o.Note = "stopped early"
			}
		}
	})
	root, markedLine = removeBarriers(root, mark.operator)
	if markedLine != nil {
		addWarning(markedLine, mark.warning)
	}
	return &Stage{Name: Analyzed, Title: "The naive path", Outline: root}, markedLine
}

// The positions that identify the barriers of isolateOperator.
var (
	outputBarrier = logical.Position{Line: -1}
	inputBarrier  = logical.Position{Line: -2}
)

// isolateOperator puts a barrier, which is a projection of all columns, above operator and above its inputs. Join reordering
// cannot cross one, so operator keeps its own line and row count. An input with a cross join gets none, since operator may
// hold the join's condition.
func isolateOperator(operator logical.Plan) logical.Plan {
	addBarrier := func(p logical.Plan, position logical.Position) logical.Plan {
		return &logical.Project{Input: p, Items: logical.PassThroughItems(p.Columns()), Position: position}
	}
	isolated := logical.MapPlan(operator, func(input logical.Plan) logical.Plan {
		if hasCrossJoin(input) {
			return input
		}
		return addBarrier(input, inputBarrier)
	}, func(e logical.Expr) logical.Expr { return e })
	return addBarrier(isolated, outputBarrier)
}

// hasCrossJoin reports whether the tree of joins at the top of p has an inner join with no condition.
func hasCrossJoin(p logical.Plan) bool {
	join, ok := p.(*logical.Join)
	return ok && join.Kind == logical.Inner && (len(logical.Conjuncts(join.Cond)) == 0 || hasCrossJoin(join.Left) || hasCrossJoin(join.Right))
}

// removeBarriers returns root without the lines of the barriers around operator, and the line of operator or nil.
func removeBarriers(root *logical.Outline, operator logical.Plan) (newRoot, operatorLine *logical.Outline) {
	skipBarrier := func(o *logical.Outline) *logical.Outline {
		if o.Plan == nil || o.Plan.Pos() != inputBarrier && o.Plan.Pos() != outputBarrier {
			return o
		}
		input := o.Inputs[0]
		if o.Shared != "" {
			input.Shared = o.Shared
		}
		if o.Plan.Pos() == outputBarrier {
			operatorLine = input
			if isProject(input.Plan) && !isProject(operator) { // reordering added it to restore the column order
				operatorLine = input.Inputs[0]
			}
		}
		return input
	}
	root.Walk(func(o *logical.Outline) {
		for i, input := range o.Inputs {
			o.Inputs[i] = skipBarrier(input)
		}
	})
	newRoot = skipBarrier(root)
	return newRoot, operatorLine
}

func isProject(p logical.Plan) bool {
	_, ok := p.(*logical.Project)
	return ok
}
