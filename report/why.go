package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/explain"
)

// WhyOptions select the parts of a why report. The zero value gives a summary that fits a few screens.
type WhyOptions struct {
	// Name is the Name of the section.
	Name string
	// ShowAll describes every finding in full, and lists every stage.
	ShowAll bool
	// ShowOperators adds the plan, with the rows in and out of each operator.
	ShowOperators bool
	// Notes are appended to the report.
	Notes []string
}

// The limits of a why report without ShowAll.
const (
	maxDetailedFindings = 3
	maxListedFindings   = 8
	// maxWhyWidth is the line width of output that is not a terminal.
	maxWhyWidth = 160
)

// WriteWhy writes the section of r. Unless it shows operators, its lines are bounded even if the output is not a terminal.
func (t *TextWriter) WriteWhy(r *why.Report, options WhyOptions) {
	if t.width == 0 && !options.ShowOperators {
		t.width = maxWhyWidth
		defer func() { t.width = 0 }()
	}
	t.WriteSection(NewWhySection(r, options))
}

// NewWhySection returns the findings of r, then its traced rows, and then the rows in and out of each stage.
func NewWhySection(r *why.Report, options WhyOptions) *Section {
	s := &Section{Name: options.Name, Summary: formatWhySummary(r) + formatLargestPathDrop(r)}
	s.Add(RowFlow{Report: r})
	detailedCount := len(r.Findings)
	if !options.ShowAll {
		detailedCount = min(detailedCount, maxDetailedFindings)
	}
	for i := range detailedCount {
		s.Add(newFindingSection(r, i))
	}
	if detailedCount < len(r.Findings) {
		s.Add(newFindingTable(r, detailedCount))
	}
	if len(r.Findings) == 0 {
		s.Add(listChangeTables(r)...)
	}
	if e := r.Expectation; e != nil {
		s.Add(&Section{Name: "Expected: " + e.Predicate, Blocks: []Block{Paragraph(e.Summary)}})
	}
	for i := range r.Trails {
		s.Add(newTrailSection(&r.Trails[i]))
	}
	if len(r.Stages) > 0 {
		s.Add(listStageTables(r, options.ShowAll)...)
	}
	if options.ShowOperators {
		stage := &explain.Stage{Name: "funnel", Title: "Rows in and out of each operator", Outline: r.Funnel}
		_ = stage.ApplyFolding(explain.Options{Lines: explain.DefaultLines}) // it fails only if Options.Full is true
		stage.Hazards = nil
		s.Add(Plans{Stages: []*explain.Stage{stage}})
	}
	if options.Notes != nil {
		s.Add(BlankLine{})
		s.AddNotes(options.Notes)
	}
	return s
}

func formatWhySummary(r *why.Report) string {
	subject := "The query"
	if last := len(r.Stages) - 1; last >= 0 && r.Stages[last].Kind == why.ModelStage {
		subject = "Model " + r.Stages[last].Name
	}
	summary := fmt.Sprintf("%s returns %s. ", subject, FormatCount(r.Rows, "row"))
	switch {
	case len(r.Findings) == 1:
		return summary + "1 finding."
	case len(r.Findings) > 1:
		return summary + FormatCount(len(r.Findings), "finding") + ", most likely first."
	case len(r.Drops)+len(r.Gains) > 0:
		return summary + "No known cause was found, so the largest changes in the row count are listed."
	case slices.ContainsFunc(r.Stages, func(s why.Stage) bool { return !s.Counted }):
		return summary + "No known cause was found. Some row counts are unknown, since the result does not need all rows."
	default:
		return summary + "No known cause was found, and no join or filter changes the row count."
	}
}

// newFindingSection describes the finding at index in full.
func newFindingSection(r *why.Report, index int) *Section {
	f := &r.Findings[index]
	s := &Section{Label: fmt.Sprintf("%d. %s", index+1, f.Cause), Style: Failure, Summary: FormatCount(f.Rows, "row")}
	stage, isInModel := describeStage(r, f.Stage), f.Location.StoredView != nil && f.Location.StoredView.Model != nil
	switch {
	case stage == "" && f.Location.SourceLine == "":
		s.Summary += " at " + describeOperator(f.Operator)
	case stage == "":
		s.Summary += " at " + FormatLocation(f.Location)
	case f.Location.SourceLine == "":
		s.Summary += " in " + stage + ", at " + describeOperator(f.Operator)
	case isInModel:
		s.Summary += " in " + stage
		s.Add(Paragraph(FormatLocation(f.Location)))
	default:
		s.Summary += fmt.Sprintf(" in %s, line %d", stage, f.Location.Line)
	}
	if f.Location.CallSite != nil && f.Location.Line > 0 {
		s.Summary += " (" + FormatLocation(f.Location) + ")"
	}
	if f.IsWeak {
		s.Style, s.Summary = Warning, s.Summary+" (may be intended)"
	}
	if f.Location.SourceLine != "" {
		s.Add(Code{Text: formatExcerpt(f.Location)})
	}
	s.Add(Paragraph(f.Description + "."))
	if len(f.Examples) > 0 {
		s.Add(TitledTable{Table: NewTable(f.Columns, f.Examples), Title: "Examples"})
	}
	s.AddField("Fix", f.Advice+".")
	if f.Effect != "" {
		s.AddField("Effect", f.Effect+".")
	}
	return s
}

// newFindingTable lists the findings from the index first, one a line.
func newFindingTable(r *why.Report, first int) TitledTable {
	table := TitledTable{Title: FormatCount(len(r.Findings)-first, "more finding") + ", which --all describes", TextLimit: maxListedFindings}
	table.Cells, table.IsNumeric = [][]string{{"#", "cause", "rows", "in", "line"}}, []bool{true, false, true, false, false}
	for i, f := range r.Findings[first:] {
		table.Cells = append(table.Cells, []string{
			strconv.Itoa(first + i + 1), string(f.Cause), formatInt(f.Rows), formatStageName(r, f.Stage), formatShortLocation(f.Location),
		})
	}
	return table
}

func formatInt(n int64) string { return strconv.FormatInt(n, 10) }

// listChangeTables returns the largest drops and the largest gains of r, omitting an empty table.
func listChangeTables(r *why.Report) (tables []Block) {
	for i, changes := range [][]why.Change{r.Drops, r.Gains} {
		table := TitledTable{Title: []string{"Largest drops", "Largest gains"}[i]}
		table.Cells, table.IsNumeric = [][]string{{"in", "out", "name", "line", "SQL"}}, []bool{true, true, false, false, false}
		for _, change := range changes {
			text := describeOperator(change.Operator)
			if line := []rune(change.Location.SourceLine); len(line) > 0 {
				text = truncateText(string(line[min(max(int(change.Location.Column)-1, 0), len(line)):]))
			}
			table.Cells = append(table.Cells, []string{
				formatInt(change.RowsIn), formatInt(change.RowsOut), formatStageName(r, change.Stage), formatShortLocation(change.Location), text,
			})
		}
		if len(changes) > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}

func newTrailSection(trail *why.Trail) *Section {
	s := &Section{Name: fmt.Sprintf("Row %s of %s", truncateText(trail.Row.String()), trail.Table)}
	for _, e := range trail.Events {
		s.Add(Paragraph(formatTrailEvent(e)))
	}
	s.Add(Paragraph(fmt.Sprintf("It is in %s of the result.", FormatCount(trail.Copies, "row"))))
	return s
}

func formatTrailEvent(e why.Event) string {
	change := fmt.Sprintf("goes from %s to %d", FormatCount(e.In, "row"), e.Out)
	switch e.Out {
	case 0:
		change = "is dropped"
	case e.In:
		change = "is merged"
	}
	var values []string
	for _, v := range e.Values {
		values = append(values, v.Name+" = "+v.Value.Quoted())
	}
	reason := e.Reason
	if values != nil {
		reason += ", with " + strings.Join(slices.Compact(values), ", ")
	}
	operator := describeOperator(e.Operator)
	if e.Location.Line > 0 {
		operator += " (" + FormatLocation(e.Location) + ")"
	}
	return fmt.Sprintf("It %s at %s: %s.", change, operator, reason)
}
