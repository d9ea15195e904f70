package render

import (
	"io"
	"math"
	"slices"

	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/report"
)

func formatComparisonTitle(c explain.Comparison) string {
	if len(c.Edits) == 0 {
		return c.Title + ": the same"
	}
	return c.Title + ": different"
}

// WriteComparisonsText writes the differences between two plans, whose labels are names.
func WriteComparisonsText(t *report.TextWriter, names [2]string, comparisons []explain.Comparison) {
	t.WriteParagraph("", "- "+names[0]+"\n+ "+names[1])
	for _, c := range comparisons {
		t.WriteHeading("== " + formatComparisonTitle(c) + " ==")
		t.WriteEdits("", c.Edits)
	}
}

type jsonLine struct {
	Text    string `json:"text"`
	Parent  int    `json:"parent"`
	Link    string `json:"link,omitempty"`
	Note    string `json:"note,omitempty"`
	Warning string `json:"warning,omitempty"`
	Rows    *int64 `json:"rows,omitempty"`
}

func newJSONLines(o *logical.Outline) (lines []jsonLine) {
	for _, l := range o.DrawLines() {
		line := jsonLine{Text: l.Text, Parent: l.Parent, Link: l.Link, Note: l.Note, Warning: l.Warning}
		if l.Counted {
			line.Rows = &l.Rows
		}
		lines = append(lines, line)
	}
	return lines
}

// WriteExplanationJSON writes the stages, rule applications and notes of x.
func WriteExplanationJSON(w io.Writer, x *explain.Explanation) error {
	type jsonStage struct {
		Name      string           `json:"name"`
		Operators float64          `json:"operators"`
		Plan      string           `json:"plan"`
		Lines     []jsonLine       `json:"lines,omitempty"`
		Hazards   []explain.Hazard `json:"hazards"`
	}
	type jsonStep struct {
		Rule  string         `json:"rule"`
		View  string         `json:"view,omitempty"`
		Edits []explain.Edit `json:"edits"`
	}
	var out struct {
		Stages []jsonStage `json:"stages"`
		Rules  []jsonStep  `json:"rules,omitempty"`
		Notes  []string    `json:"notes,omitempty"`
	}
	for _, s := range x.Stages {
		stage := jsonStage{Name: s.Name, Operators: min(s.OperatorCount, math.MaxFloat64), Plan: s.String(), Hazards: s.Hazards}
		if s.Outline != nil {
			stage.Lines = newJSONLines(s.Outline)
		}
		out.Stages = append(out.Stages, stage)
	}
	for _, s := range x.Steps {
		out.Rules = append(out.Rules, jsonStep{s.Rule, s.View, s.Edits})
	}
	out.Notes = x.Notes
	return WriteJSON(w, out)
}

// WriteComparisonsJSON writes the differences between two plans.
func WriteComparisonsJSON(w io.Writer, comparisons []explain.Comparison) error {
	return WriteJSON(w, struct {
		Same   bool                 `json:"same"`
		Stages []explain.Comparison `json:"stages"`
	}{!slices.ContainsFunc(comparisons, func(c explain.Comparison) bool { return len(c.Edits) > 0 }), comparisons})
}
