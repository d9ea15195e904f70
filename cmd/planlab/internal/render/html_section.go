package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/planlab/planlab/report"
)

// documentView is the data of the page template.
type documentView struct {
	Title string
	// Summary is nil if the page has one section and no summary. Otherwise Index follows it.
	Summary  *sectionView
	Sections []*sectionView
	// Index holds Sections, the most severe first.
	Index []*sectionView
}

// sectionView is a report.Section, laid out for the page template.
type sectionView struct {
	*report.Section
	// ID is the element's id, and BadgeClass the CSS class of its label.
	ID, BadgeClass string
	// Heading is the name, or else the position in a script. Excerpt is one line that tells the section apart in the index.
	Heading, Excerpt string
	// IsOpen is false if a section of the index is collapsed on load.
	IsOpen bool
	Groups []*blockGroup
}

// blockGroup holds, by kind, the blocks of a section up to and including a run of subsections. The page renders the kinds
// in the order of these fields, so that the diagnosis and the plans precede long tables.
type blockGroup struct {
	// Fields holds the fields, and the paragraphs as fields with no label.
	Fields      []report.Field
	Flows       []*flowView
	Plans       []plansView
	Tables      []tableView
	CodeBlocks  []report.Code
	Steps       report.Steps
	Subsections []*sectionView
}

var badgeClasses = map[report.Style]string{report.Success: "success", report.Failure: "failure", report.Warning: "warning"}

// styleSeverities orders a page's index. A style that is absent has severity 0.
var styleSeverities = map[report.Style]int{report.Failure: 2, report.Warning: 1}

// maxOpenSections is the section count above which only failures and warnings are open on load.
const maxOpenSections = 5

func newDocumentView(p *Page) (document documentView) {
	for i, s := range p.sections {
		view := newSectionView(s, fmt.Sprint("section-", i+1))
		if s.Name == "" && p.summary == nil && len(p.sections) > 1 {
			view.Heading = fmt.Sprint("Query ", i+1)
		}
		view.IsOpen = len(p.sections) == 1 || styleSeverities[s.Style] > 0 || s.Style != report.Success && len(p.sections) <= maxOpenSections
		document.Sections = append(document.Sections, view)
	}
	document.Index = slices.SortedStableFunc(slices.Values(document.Sections), func(a, b *sectionView) int {
		return styleSeverities[b.Style] - styleSeverities[a.Style]
	})
	summary := p.summary
	if summary == nil && len(p.sections) > 1 {
		summary = summarizeSections(document.Index)
	}
	if summary == nil {
		document.Title = formatTitle(p.sections[0])
		return document
	}
	document.Title, document.Summary = formatTitle(summary), newSectionView(summary, "summary")
	return document
}

// summarizeSections returns a section that counts the labels of sections, in their order, and has the style of the first.
func summarizeSections(sections []*sectionView) *report.Section {
	var labels []string
	counts := map[string]int{}
	for _, s := range sections {
		counts[s.Label]++
		if counts[s.Label] == 1 && s.Label != "" {
			labels = append(labels, s.Label)
		}
	}
	for i, label := range labels {
		labels[i] = fmt.Sprintf("%d %s", counts[label], label)
	}
	return &report.Section{Label: strings.Join(labels, ", "), Style: sections[0].Style, Summary: report.FormatCount(len(sections), "report")}
}

// maxTitleWidth is the maximum width of a document's title and of an excerpt, in characters.
const maxTitleWidth = 160

// formatTitle returns the title of a document whose first section is s.
func formatTitle(s *report.Section) string {
	summary, _, _ := strings.Cut(s.Summary, "\n")
	parts := slices.DeleteFunc([]string{s.Name, s.Label, summary}, func(part string) bool { return part == "" })
	return ansi.Truncate(cmp.Or(report.Sanitize(strings.Join(parts, ": ")), "plans"), maxTitleWidth, "…")
}

func newSectionView(s *report.Section, id string) *sectionView {
	group := &blockGroup{}
	view := &sectionView{Section: s, ID: id, BadgeClass: badgeClasses[s.Style], Heading: s.Name, Groups: []*blockGroup{group}}
	subsectionCount := 0
	blocks := flattenBlocks(s.Blocks)
	if s.SQL != "" {
		blocks = append(blocks, report.Code{Title: "Query", Text: s.SQL})
	}
	for _, block := range blocks {
		switch block := block.(type) {
		case report.BlankLine:
		case *report.Section:
			subsectionCount++
			group.Subsections = append(group.Subsections, newSectionView(block, fmt.Sprint(id, "-", subsectionCount)))
		default:
			if group.Subsections != nil {
				group = &blockGroup{}
				view.Groups = append(view.Groups, group)
			}
			group.addBlock(block)
		}
	}
	view.Excerpt = ansi.Truncate(view.findExcerpt(), maxTitleWidth, "…")
	return view
}

// findExcerpt returns the SQL of an unnamed section, or else the first field or code of one that did not pass.
func (v *sectionView) findExcerpt() string {
	switch first := v.Groups[0]; {
	case v.Name == "" && v.SQL != "":
		return report.JoinLines(v.SQL)
	case v.Style == report.Success:
		return ""
	case len(first.Fields) > 0:
		return report.JoinLines(strings.TrimPrefix(first.Fields[0].Label+": "+first.Fields[0].Text, ": "))
	case v.Summary == "" && len(first.CodeBlocks) > 0:
		return report.JoinLines(first.CodeBlocks[0].Text)
	default:
		return ""
	}
}

func (g *blockGroup) addBlock(block report.Block) {
	switch block := block.(type) {
	case report.Paragraph:
		g.Fields = append(g.Fields, report.Field{Text: string(block)})
	case report.Field:
		g.Fields = append(g.Fields, block)
	case report.Plans:
		if len(block.Stages) > 0 {
			g.Plans = append(g.Plans, newPlansView(block))
		}
	case report.TitledTable:
		g.Tables = append(g.Tables, newTableView(block))
	case report.RowFlow:
		if len(block.Report.Stages) > 0 {
			g.Flows = append(g.Flows, newFlowView(block.Report))
		}
	case report.Code:
		g.CodeBlocks = append(g.CodeBlocks, block)
	case report.Steps:
		g.Steps = append(g.Steps, block...)
	default:
		panic(fmt.Sprintf("render: no HTML for the block type %T", block))
	}
}
