package why

import (
	"cmp"
	"slices"

	"github.com/planlab/planlab/logical"
)

// stageBuilder adds the stages of a plan to a report.
type stageBuilder struct {
	*analysis
	report *Report
	tables []*logical.Table
	// tableStages is parallel to tables. It and the maps hold indexes in report.Stages.
	tableStages    []int
	viewStages     map[*logical.View]int
	operatorStages map[logical.Plan]int
	// drivingRows caches countDrivingRows for CTEs.
	drivingRows map[*logical.View]int64
}

// addStages sets the stages and the largest changes of r, and the stage of each finding.
func (w *analysis) addStages(r *Report) {
	b := &stageBuilder{
		analysis: w, report: r, viewStages: map[*logical.View]int{}, operatorStages: map[logical.Plan]int{}, drivingRows: map[*logical.View]int64{},
	}
	for _, view := range logical.CollectViews(w.query.Plan) {
		b.viewStages[view] = b.addStage(w.newViewStage(view), view.Plan)
	}
	if ref, ok := w.query.Plan.(*logical.ViewRef); !ok || ref.View.Model == nil {
		b.addStage(Stage{Name: "query", Kind: QueryStage, Location: w.newLocation(w.query.Plan.Pos())}, w.query.Plan)
	}
	// A CTE is read only within its owner, which therefore comes later.
	for _, stage := range slices.Backward(r.Stages) {
		for _, input := range stage.Inputs {
			if r.Stages[input].Kind == CTEStage {
				r.Stages[input].Owner = stage.Owner
			}
		}
	}
	for i := range r.Findings {
		r.Findings[i].Stage = b.findStage(r.Findings[i].Operator)
	}
	r.Drops, r.Gains = w.selectLargestChanges(r.Drops), w.selectLargestChanges(r.Gains)
}

func (b *stageBuilder) findStage(p logical.Plan) int {
	if index, ok := b.operatorStages[p]; ok {
		return index
	}
	return NoStage
}

func (w *analysis) newViewStage(view *logical.View) Stage {
	stage := Stage{Name: view.Name, Kind: ViewStage, Location: w.newLocation(view.Definition)}
	if view.IsCTE {
		stage.Kind = CTEStage
	} else if view.Model != nil {
		stage.Kind, stage.Model = ModelStage, view.Model
	}
	return stage
}

// addStage appends stage, which plan defines, after the tables that it reads. It returns the index of stage.
func (b *stageBuilder) addStage(stage Stage, plan logical.Plan) int {
	var operators []logical.Plan
	logical.Visitor{OnPlan: func(p logical.Plan) {
		operators = append(operators, p)
		input := NoStage
		switch p := p.(type) {
		case *logical.Scan:
			input = b.addTable(p)
		case *logical.ViewRef:
			input = b.viewStages[p.View]
		default:
		}
		if input != NoStage && !slices.Contains(stage.Inputs, input) {
			stage.Inputs = append(stage.Inputs, input)
		}
	}}.VisitPlan(plan)
	stage.Owner, stage.RowsIn = len(b.report.Stages), b.countDrivingRows(plan, stage.Kind != CTEStage)
	stage.RowsOut, _ = b.getRowCount(plan)
	stage.Counted = b.isComplete(plan) && b.isComplete(findFirstLeaf(plan))
	for _, p := range operators {
		b.operatorStages[p] = stage.Owner
		b.addChange(p, stage.Owner)
	}
	b.report.Stages = append(b.report.Stages, stage)
	return stage.Owner
}

func (b *stageBuilder) addTable(scan *logical.Scan) int {
	i := slices.IndexFunc(b.tables, scan.Table.IsSameRelation)
	if i < 0 {
		i = len(b.tables)
		b.tables, b.tableStages = append(b.tables, scan.Table), append(b.tableStages, len(b.report.Stages))
		b.report.Stages = append(b.report.Stages, Stage{Name: scan.Table.Name, Kind: TableStage, Owner: len(b.report.Stages)})
	}
	stage := &b.report.Stages[b.tableStages[i]]
	if rowCount, _ := b.getRowCount(scan); b.isComplete(scan) {
		stage.RowsOut = max(stage.RowsOut, rowCount)
		stage.RowsIn, stage.Counted = stage.RowsOut, true
	}
	return b.tableStages[i]
}

func findFirstLeaf(p logical.Plan) logical.Plan {
	if inputs := logical.Inputs(p); len(inputs) > 0 {
		return findFirstLeaf(inputs[0])
	}
	return p
}

// countDrivingRows returns Stage.RowsIn of the stage that p defines.
func (b *stageBuilder) countDrivingRows(p logical.Plan, entersCTEs bool) (rowCount int64) {
	if ref, ok := p.(*logical.ViewRef); ok && entersCTEs && ref.View.IsCTE {
		if _, known := b.drivingRows[ref.View]; !known {
			b.drivingRows[ref.View] = b.countDrivingRows(ref.View.Plan, true)
		}
		return b.drivingRows[ref.View]
	}
	inputs := logical.Inputs(p)
	if len(inputs) == 0 {
		rowCount, _ = b.getRowCount(p)
		return rowCount
	}
	if op, ok := p.(*logical.SetOp); !ok || op.Kind != logical.Union {
		inputs = inputs[:1]
	}
	for _, input := range inputs {
		rowCount += b.countDrivingRows(input, entersCTEs)
	}
	return rowCount
}

// addChange adds p to the drops or the gains if it changes the row count. A GROUP BY is expected to, and is omitted.
func (b *stageBuilder) addChange(p logical.Plan, stage int) {
	inputs := logical.Inputs(p)
	rowsOut, _ := b.getRowCount(p)
	if _, isAggregate := p.(*logical.Aggregate); isAggregate || !b.isComplete(p) || len(inputs) == 0 || !b.isComplete(inputs[0]) {
		return
	}
	change := Change{Operator: p, Stage: stage, RowsOut: rowsOut}
	if op, ok := p.(*logical.SetOp); !ok || op.Kind != logical.Union {
		inputs = inputs[:1]
	}
	for _, input := range inputs {
		rowCount, _ := b.getRowCount(input)
		change.RowsIn += rowCount
	}
	if change.RowsOut < change.RowsIn {
		b.report.Drops = append(b.report.Drops, change)
	} else if change.RowsOut > change.RowsIn {
		b.report.Gains = append(b.report.Gains, change)
	}
}

func (w *analysis) selectLargestChanges(changes []Change) []Change {
	getSize := func(c Change) int64 { return max(c.RowsIn-c.RowsOut, c.RowsOut-c.RowsIn) }
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(getSize(b), getSize(a)) })
	changes = changes[:min(len(changes), MaxChanges)]
	for i := range changes {
		changes[i].Location = w.locateOperator(changes[i].Operator)
	}
	return changes
}

// locateOperator returns the position of p, or of the first term of a filter, which may have been moved from a longer clause.
func (w *analysis) locateOperator(p logical.Plan) Location {
	if f, isFilter := p.(*logical.Filter); isFilter && !logical.IsTrue(f.Cond) {
		if span := w.locate(p, logical.Conjuncts(f.Cond)[0]); span.Line != f.Line {
			return span
		}
	}
	return w.newLocation(p.Pos())
}
