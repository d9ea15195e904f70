package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical"
)

// flowView is the Flow type of row_flow.js: the stages of a why.Report, and their SQL.
type flowView struct {
	Stages []flowStage `json:"stages"`
	// Annotations lists the findings, then the largest drops and gains.
	Annotations []flowAnnotation `json:"annotations"`
	Sources     []*flowSource    `json:"sources"`

	sourceIndexes map[*logical.SourceText]int
}

type flowStage struct {
	Name    string        `json:"name"`
	Kind    why.StageKind `json:"kind"`
	Owner   int           `json:"owner"`
	Inputs  []int         `json:"inputs,omitempty"`
	RowsIn  *int64        `json:"rowsIn,omitempty"`
	RowsOut *int64        `json:"rowsOut,omitempty"`
	Span    *flowSpan     `json:"span,omitempty"`
}

type flowAnnotation struct {
	Label     string `json:"label"`
	Text      string `json:"text"`
	IsFinding bool   `json:"isFinding"`
	// Stage is an index in flowView.Stages, or why.NoStage.
	Stage int       `json:"stage"`
	Span  *flowSpan `json:"span,omitempty"`
}

// flowSpan is a why.Location in the source at index Source.
type flowSpan struct {
	Source    int   `json:"source"`
	Line      int32 `json:"line"`
	Column    int32 `json:"column"`
	EndLine   int32 `json:"endLine"`
	EndColumn int32 `json:"endColumn"`
}

// flowSource holds the statements of a script, view or model that a span refers to.
type flowSource struct {
	Name     string        `json:"name"`
	Excerpts []flowExcerpt `json:"excerpts"`
	// FileLines is logical.Model.SourceLines, if the source is the compiled SQL of the model in the file Name.
	FileLines []int32 `json:"fileLines,omitempty"`

	lines       []string
	linesBefore int
	// isIncluded is true for the index of each line that belongs to an excerpt.
	isIncluded []bool
}

type flowExcerpt struct {
	FirstLine int    `json:"firstLine"`
	Text      string `json:"text"`
}

func newFlowView(r *why.Report) *flowView {
	flow := &flowView{Annotations: []flowAnnotation{}, Sources: []*flowSource{}, sourceIndexes: map[*logical.SourceText]int{}}
	for _, s := range r.Stages {
		stage := flowStage{Name: cmp.Or(s.Name, string(s.Kind)), Kind: s.Kind, Owner: s.Owner, Inputs: s.Inputs, Span: flow.addSpan(s.Location)}
		if s.Counted {
			stage.RowsIn, stage.RowsOut = &s.RowsIn, &s.RowsOut
		}
		flow.Stages = append(flow.Stages, stage)
	}
	for i, f := range r.Findings {
		label := fmt.Sprintf("%d. %s", i+1, f.Cause)
		flow.Annotations = append(flow.Annotations, flowAnnotation{label, f.Description + ".", true, f.Stage, flow.addSpan(f.Location)})
	}
	for _, change := range slices.Concat(r.Drops, r.Gains) {
		kind, _, _ := strings.Cut(logical.DescribeOperator(change.Operator), " ")
		text := fmt.Sprintf("%d → %d rows", change.RowsIn, change.RowsOut)
		flow.Annotations = append(flow.Annotations, flowAnnotation{kind, text, false, change.Stage, flow.addSpan(change.Location)})
	}
	for _, source := range flow.Sources {
		source.buildExcerpts()
	}
	return flow
}

// addSpan adds the statement that contains location to flow.Sources. It returns nil if location is unknown.
func (flow *flowView) addSpan(location why.Location) *flowSpan {
	text := location.Source
	if text == nil || location.Line == 0 {
		return nil
	}
	index, ok := flow.sourceIndexes[text]
	if !ok {
		lines := strings.Split(strings.ReplaceAll(text.Text, "\r\n", "\n"), "\n")
		source := &flowSource{Name: text.Name, lines: lines, linesBefore: text.LinesBefore, isIncluded: make([]bool, len(lines))}
		if view := location.StoredView; view != nil && view.Model != nil {
			source.Name, source.FileLines = cmp.Or(view.Model.File, source.Name), view.Model.SourceLines
		}
		index, flow.Sources = len(flow.Sources), append(flow.Sources, source)
		flow.sourceIndexes[text] = index
	}
	flow.Sources[index].includeStatement(int(location.Line) - text.LinesBefore - 1)
	return &flowSpan{index, location.Line, location.Column, location.EndLine, location.EndColumn}
}

// includeStatement includes the lines of the statement at lineIndex. The others are left out, since they may hold a whole database.
func (s *flowSource) includeStatement(lineIndex int) {
	if lineIndex < 0 || lineIndex >= len(s.lines) || s.isIncluded[lineIndex] {
		return
	}
	endsStatement := func(i int) bool {
		code, _, _ := strings.Cut(s.lines[i], "--")
		return strings.HasSuffix(strings.TrimSpace(code), ";") || strings.HasSuffix(strings.TrimSpace(s.lines[i]), ";") && code != ""
	}
	first, last := lineIndex, lineIndex
	for first > 0 && !endsStatement(first-1) && s.lines[first-1] != copyTerminator {
		first--
	}
	for last < len(s.lines)-1 && !endsStatement(last) {
		last++
	}
	for i := first; i <= last; i++ {
		s.isIncluded[i] = true
	}
}

// copyTerminator is the line that ends the data of COPY FROM stdin.
const copyTerminator = `\.`

// buildExcerpts sets s.Excerpts to the runs of included lines, without their leading and trailing blank lines.
func (s *flowSource) buildExcerpts() {
	for first := 0; first < len(s.lines); first++ {
		if !s.isIncluded[first] || strings.TrimSpace(s.lines[first]) == "" {
			continue
		}
		end := first
		for end < len(s.lines) && s.isIncluded[end] {
			end++
		}
		s.Excerpts = append(s.Excerpts, flowExcerpt{s.linesBefore + first + 1, strings.TrimRight(strings.Join(s.lines[first:end], "\n"), " \t\n")})
		first = end
	}
}
