package render

import (
	"fmt"
	"io"
	"slices"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/internal/secret"
	"github.com/planlab/planlab/report"
)

// Page collects sections into one HTML or DOT document. The zero Page is empty.
type Page struct {
	// summary, if not nil, precedes the index and titles the document.
	summary  *report.Section
	sections []*report.Section
}

// Add appends s. An HTML page with several sections has an index, and its title counts their labels.
func (p *Page) Add(s *report.Section) { p.sections = append(p.sections, s) }

// SetSummary sets the section that precedes the index and titles the document.
func (p *Page) SetSummary(s *report.Section) { p.summary = s }

// Write writes the document to w. It writes nothing if p is empty, or if format is neither "html" nor "dot".
func (p *Page) Write(w io.Writer, format string) error {
	switch {
	case p.sections == nil && p.summary == nil:
		return nil
	case format == "html":
		return p.writeHTML(w)
	case format == "dot":
		return p.writeDOT(w)
	default:
		return nil
	}
}

// flattenBlocks returns blocks with each report.PageOnly replaced by its content.
func flattenBlocks(blocks []report.Block) (flat []report.Block) {
	for _, block := range blocks {
		if nested, ok := block.(report.PageOnly); ok {
			flat = append(flat, flattenBlocks(nested)...)
		} else {
			flat = append(flat, block)
		}
	}
	return flat
}

// NewErrorSection returns the section of a query that failed with err.
func NewErrorSection(err error) *report.Section {
	message := report.Code{Title: "Message", Text: secret.Redact(err.Error())}
	return &report.Section{Label: string(diff.Error), Style: report.Failure, Blocks: []report.Block{message}}
}

// AddError adds a section for a query that failed with err.
func (p *Page) AddError(err error) { p.Add(NewErrorSection(err)) }

// AddExplanation adds a section with the stages and rule applications of x.
func (p *Page) AddExplanation(x *explain.Explanation) { p.Add(report.NewExplanationSection(x)) }

// AddComparisons adds a section with the last stage of both explanations, and the differences between them.
func (p *Page) AddComparisons(names [2]string, explanations [2]*explain.Explanation, comparisons []explain.Comparison) {
	var plans report.Plans
	for i, x := range explanations {
		lastStage := *x.Stages[len(x.Stages)-1]
		lastStage.Title = names[i]
		plans.Stages = append(plans.Stages, &lastStage)
	}
	var steps report.Steps
	for _, c := range comparisons {
		steps = append(steps, report.Step{Title: formatComparisonTitle(c), Edits: c.Edits})
	}
	p.Add(&report.Section{Summary: fmt.Sprintf("- is %s, and + is %s.", names[0], names[1]), Blocks: []report.Block{plans, steps}})
}

// NewReportSection returns the section of the diff report r, with plans for a page.
func NewReportSection(r *diff.Report, plans []*explain.Stage) *report.Section {
	s := report.NewDiffSection(r)
	s.Blocks = slices.Insert(s.Blocks, 0, report.Block(report.PageOnly{report.Plans{Stages: plans}}))
	if r.Query != nil {
		s.SQL = r.Query.Text
	}
	return s
}

// AddReport adds a section with the diff report r and its plans.
func (p *Page) AddReport(r *diff.Report, plans []*explain.Stage) { p.Add(NewReportSection(r, plans)) }
