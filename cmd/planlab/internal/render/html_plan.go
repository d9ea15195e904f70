package render

import (
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/report"
)

// plansView is a report.Plans, laid out for the page template.
type plansView struct {
	Plans   []planView
	UseTabs bool
}

// planView is one plan. plan_tree.js draws Nodes, and Text is displayed if there are none or scripts are disabled.
type planView struct {
	Name, Title, Text string
	// Nodes is the plan's graph, whose root has index 0.
	Nodes         []planNode
	HasCounts     bool
	FoldedHazards []report.Field
}

// planNode is the PlanNode type of plan_tree.js.
type planNode struct {
	Text    string `json:"text"`
	Note    string `json:"note,omitempty"`
	Warning string `json:"warning,omitempty"`
	Rows    *int64 `json:"rows,omitempty"`
	// Inputs holds node indexes. If IsFolded is true, they are the subtrees that the text form omits.
	Inputs   []int `json:"inputs,omitempty"`
	IsFolded bool  `json:"isFolded,omitempty"`
	IsShared bool  `json:"isShared,omitempty"`
	IsMarked bool  `json:"isMarked,omitempty"`
}

func newPlansView(plans report.Plans) plansView {
	view := plansView{UseTabs: plans.UseTabs && len(plans.Stages) > 1}
	for _, stage := range plans.Stages {
		plan := planView{Name: stage.Name, Title: report.FormatStageTitle(stage), Text: stage.String()}
		if stage.Outline != nil {
			plan.Nodes = listPlanNodes(stage.Outline)
			plan.FoldedHazards = report.ListFoldedHazards(stage, stage.Outline.DrawLines())
		}
		for _, node := range plan.Nodes {
			plan.HasCounts = plan.HasCounts || node.Rows != nil
		}
		view.Plans = append(view.Plans, plan)
	}
	return view
}

// listPlanNodes returns each node of root once, with those that folding has omitted.
func listPlanNodes(root *logical.Outline) (nodes []planNode) {
	outlines, indexes := []*logical.Outline{root}, map[*logical.Outline]int{root: 0}
	for i := 0; i < len(outlines); i++ {
		o := outlines[i]
		node := planNode{
			Text: o.Text, Note: o.Note, Warning: o.Warning, IsFolded: len(o.Omitted) > 0, IsShared: o.Shared != "", IsMarked: explain.IsMarked(o),
		}
		if o.Counted {
			node.Rows = &o.Rows
		}
		inputs := o.Inputs
		if node.IsFolded {
			inputs = o.Omitted
		}
		for _, input := range inputs {
			if _, ok := indexes[input]; !ok {
				indexes[input], outlines = len(outlines), append(outlines, input)
			}
			node.Inputs = append(node.Inputs, indexes[input])
		}
		nodes = append(nodes, node)
	}
	return nodes
}
