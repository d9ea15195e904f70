package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical"
)

// The limits of the stage tables without WhyOptions.ShowAll.
const (
	// maxUnfoldedStages is the largest number of stages that are all listed.
	maxUnfoldedStages = 30
	// maxFoldedStages bounds each of the two tables of a report with more stages.
	maxFoldedStages = 14
)

func formatStageKind(kind why.StageKind) string {
	if kind == why.CTEStage {
		return "CTE"
	}
	return string(kind)
}

// describeStage returns a phrase such as "CTE joined of model orders". It is empty for the query itself and for why.NoStage.
func describeStage(r *why.Report, index int) string {
	if index == why.NoStage || index >= len(r.Stages) || r.Stages[index].Kind == why.QueryStage {
		return ""
	}
	stage := r.Stages[index]
	text := formatStageKind(stage.Kind) + " " + stage.Name
	if stage.Owner != index && r.Stages[stage.Owner].Kind != why.QueryStage {
		text += " of " + describeStage(r, stage.Owner)
	}
	return text
}

// formatStageName returns the name of a stage for a table cell. That of a CTE follows the name of its view or model.
func formatStageName(r *why.Report, index int) string {
	if index == why.NoStage || index >= len(r.Stages) {
		return ""
	}
	stage := r.Stages[index]
	if owner := r.Stages[stage.Owner]; stage.Owner != index && owner.Kind != why.QueryStage {
		return truncateText(owner.Name + "/" + stage.Name)
	}
	return truncateText(stage.Name)
}

// listStageTables returns a table of all stages or, if there are many, one of the main path and one of other notable stages.
func listStageTables(r *why.Report, showAll bool) []Block {
	indexes := logical.AllOrdinals(len(r.Stages))
	if showAll || len(indexes) <= maxUnfoldedStages {
		return []Block{newStageTable(r, "Rows in and out", indexes)}
	}
	hasFinding := map[int]bool{}
	for _, f := range r.Findings[:min(len(r.Findings), maxDetailedFindings+maxListedFindings)] {
		hasFinding[f.Stage] = true
	}
	mainPath := findMainPath(r)
	source, result := mainPath[len(mainPath)-1], mainPath[0]
	// selectStages keeps the ends of the path, then the stages with findings, and then the largest changes.
	selectStages := func(candidates []int) []int {
		getPriority := func(i int) int64 {
			switch {
			case i == source || i == result:
				return math.MaxInt64
			case hasFinding[i]:
				return math.MaxInt64 - 1
			default:
				return max(getDrop(r.Stages[i]), -getDrop(r.Stages[i]))
			}
		}
		slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(getPriority(b), getPriority(a)) })
		return candidates[:min(len(candidates), maxFoldedStages)]
	}
	hasModels := r.Stages[result].Kind == why.ModelStage
	others := selectStages(slices.DeleteFunc(indexes, func(i int) bool {
		isNotable := hasFinding[i] || getDrop(r.Stages[i]) != 0 && (!hasModels || r.Stages[i].Kind != why.CTEStage)
		return !isNotable || slices.Contains(mainPath, i)
	}))
	mainPath = selectStages(slices.DeleteFunc(mainPath, func(i int) bool {
		return r.Stages[i].Kind == why.CTEStage && getDrop(r.Stages[i]) == 0 && !hasFinding[i] && i != source
	}))
	blocks := []Block{newStageTable(r, "Rows in and out, from "+describeStage(r, source)+" to the result", mainPath)}
	if len(others) > 0 {
		blocks = append(blocks, newStageTable(r, "Rows in and out of other inputs", others))
	}
	return append(blocks, BlankLine{}, Paragraph(fmt.Sprintf("--all lists the other %d.", len(r.Stages)-len(mainPath)-len(others))))
}

// getDrop returns the number of rows that stage loses, which is negative if it gains rows.
func getDrop(stage why.Stage) int64 {
	if !stage.Counted {
		return 0
	}
	return stage.RowsIn - stage.RowsOut
}

// findMainPath returns the indexes of the stages from the result to a table, following the first relation in each FROM.
func findMainPath(r *why.Report) []int {
	path := []int{len(r.Stages) - 1}
	for inputs := r.Stages[path[0]].Inputs; len(inputs) > 0; inputs = r.Stages[inputs[0]].Inputs {
		path = append(path, inputs[0])
	}
	return path
}

// formatLargestPathDrop returns a line that names the stage of the main path that loses the most rows. It is empty if no stage
// loses any, or if r does not span several models.
func formatLargestPathDrop(r *why.Report) string {
	if len(r.Stages) == 0 || !slices.ContainsFunc(r.Stages[:len(r.Stages)-1], func(s why.Stage) bool { return s.Kind == why.ModelStage }) {
		return ""
	}
	path := findMainPath(r)
	slices.Reverse(path) // a CTE then precedes its model, and is chosen if both lose equally many rows
	index := slices.MaxFunc(path, func(a, b int) int { return cmp.Compare(getDrop(r.Stages[a]), getDrop(r.Stages[b])) })
	if stage := r.Stages[index]; getDrop(stage) > 0 {
		return fmt.Sprintf("\nAfter %s, the row count falls most in %s, from %d to %d.",
			describeStage(r, path[0]), describeStage(r, index), stage.RowsIn, stage.RowsOut)
	}
	return ""
}

// newStageTable returns a line for each stage of indexes, which it sorts so that the CTEs of a view or model directly precede it.
func newStageTable(r *why.Report, title string, indexes []int) TitledTable {
	findings := map[int][]string{}
	for i, f := range r.Findings {
		findings[f.Stage] = append(findings[f.Stage], fmt.Sprintf("%d. %s", i+1, f.Cause))
	}
	table := TitledTable{Title: title}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Or(r.Stages[a].Owner-r.Stages[b].Owner, a-b) })
	table.Cells, table.IsNumeric = [][]string{{"kind", "name", "in", "out", "change", "findings"}}, []bool{false, false, true, true, true, false}
	for _, index := range indexes {
		stage := r.Stages[index]
		rowsIn, rowsOut, change := formatInt(stage.RowsIn), formatInt(stage.RowsOut), ""
		switch {
		case !stage.Counted:
			rowsIn, rowsOut = "", "unknown"
		case stage.Kind == why.TableStage:
			rowsIn = ""
		case stage.RowsIn != stage.RowsOut:
			change = fmt.Sprintf("%+d", stage.RowsOut-stage.RowsIn)
		}
		table.Cells = append(table.Cells, []string{
			formatStageKind(stage.Kind), formatStageName(r, index), rowsIn, rowsOut, change, strings.Join(findings[index], ", "),
		})
	}
	if !slices.ContainsFunc(indexes, func(i int) bool { return findings[i] != nil }) {
		table.IsNumeric = table.IsNumeric[:len(table.IsNumeric)-1]
		for i, row := range table.Cells {
			table.Cells[i] = row[:len(row)-1]
		}
	}
	return table
}
