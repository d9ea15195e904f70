package report

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
)

// NewExplanationSection returns the rule applications, stages and notes of x.
func NewExplanationSection(x *explain.Explanation) *Section {
	var steps Steps
	for i, step := range x.Steps {
		steps = append(steps, Step{Title: fmt.Sprintf("Rule %d: %s", i+1, step.Title()), Edits: step.Edits})
	}
	s := &Section{Blocks: []Block{steps, Plans{Stages: x.Stages, UseTabs: true}}}
	s.AddNotes(x.Notes)
	return s
}

// WriteExplanation writes the section of x.
func (t *TextWriter) WriteExplanation(x *explain.Explanation) {
	t.WriteSection(NewExplanationSection(x))
}

// FormatStageTitle returns the title of stage, with the unfolded and folded line counts if they differ.
func FormatStageTitle(stage *explain.Stage) string {
	if stage.Outline == nil || stage.Name == explain.Candidates {
		return stage.Title
	}
	lineCount := len(stage.Outline.DrawLines())
	if float64(lineCount) >= stage.OperatorCount {
		return stage.Title
	}
	return fmt.Sprintf("%s: %s lines in full, folded to %d", stage.Title, explain.FormatCount(stage.OperatorCount), lineCount)
}

// WriteStage writes title, the plan of stage, and the hazards that folding has hidden.
func (t *TextWriter) WriteStage(title string, stage *explain.Stage) {
	t.writeLine(t.applyStyle(Bold, "== "+Sanitize(title)+" =="))
	if stage.Outline == nil {
		t.writeTruncated(stage.Text)
		return
	}
	lines := stage.Outline.DrawLines()
	for _, line := range lines {
		t.writePlanLine(line)
	}
	for _, field := range ListFoldedHazards(stage, lines) {
		field.writeText(t, "")
	}
}

// ListFoldedHazards returns a field for each distinct warning of stage that none of lines displays.
func ListFoldedHazards(stage *explain.Stage, lines []logical.Line) (fields []Field) {
	isDisplayed := map[string]bool{}
	for _, line := range lines {
		isDisplayed[line.Warning] = true
	}
	for _, hazard := range stage.Hazards {
		if !isDisplayed[hazard.Warning] {
			isDisplayed[hazard.Warning] = true
			fields = append(fields, Field{Label: "Hazard in a folded subplan", Text: fmt.Sprintf("%s: %s.", hazard.Operator, hazard.Warning)})
		}
	}
	return fields
}

// writePlanLine writes one operator. On a terminal it truncates the label before the note, and writes the warning on a separate line.
func (t *TextWriter) writePlanLine(line logical.Line) {
	if t.width == 0 {
		t.writeLine(Sanitize(line.String()))
		return
	}
	note := ""
	if line.Note != "" {
		note = "  (" + Sanitize(line.Note) + ")"
	}
	label := ansi.Truncate(line.Branch+Sanitize(line.Label()), max(t.width-ansi.StringWidth(note), len(line.Branch)+24), "…")
	t.writeLine(t.truncateLine(label + t.applyStyle(faint, note)))
	if line.Warning != "" {
		t.writeWrapped(strings.Repeat(" ", min(len(line.Branch), t.width/3)), t.applyStyle(Warning, "!")+" "+Sanitize(line.Warning))
	}
}

// WriteEdits writes a line diff after indent, truncated to the terminal width.
func (t *TextWriter) WriteEdits(indent string, edits []explain.Edit) {
	for _, edit := range edits {
		for line := range strings.SplitSeq(Sanitize(edit.Mark+" "+edit.Text), "\n") {
			line = t.truncateLine(indent + line)
			switch edit.Mark {
			case "-":
				line = t.applyStyle(deleted, line)
			case "+":
				line = t.applyStyle(inserted, line)
			}
			t.writeLine(line)
		}
	}
}
