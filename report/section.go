package report

import (
	"fmt"
	"slices"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/explain"
)

// Section describes one report, such as that of a query, a model or a finding. TextWriter.WriteSection and the command's
// HTML page both render it. Its strings are plain text, which each renderer escapes.
type Section struct {
	// Name identifies the subject, such as a model or an action. It is optional, and titles the section and its index entry.
	Name string
	// Label is the outcome, such as a verdict or a cause, in Style. Summary follows it.
	Label   string
	Style   Style
	Summary string
	// SQL, if not empty, is the subject's query. A page shows it after the blocks, and its start in the index.
	SQL    string
	Blocks []Block
}

// Block is a part of a Section. A *Section is itself a Block, which is rendered as an indented subsection.
type Block interface {
	writeText(t *TextWriter, indent string)
}

// Add appends blocks to s.
func (s *Section) Add(blocks ...Block) { s.Blocks = append(s.Blocks, blocks...) }

// AddField appends the field "label: text" to s.
func (s *Section) AddField(label, text string) { s.Add(Field{Label: label, Text: text}) }

// AddFields appends fields to s.
func (s *Section) AddFields(fields []Field) {
	for _, field := range fields {
		s.Add(field)
	}
}

// AddNotes appends each of notes to s as a field labeled "Note".
func (s *Section) AddNotes(notes []string) {
	for _, note := range notes {
		s.AddField("Note", note+".")
	}
}

// Paragraph is text that is wrapped to the available width.
type Paragraph string

// BlankLine separates blocks in text. A page ignores it.
type BlankLine struct{}

// PageOnly holds blocks that a page renders and text omits.
type PageOnly []Block

// Field is a labeled line.
type Field struct {
	Label, Text string
	// Detail, if not empty, follows on indented lines. A terminal then truncates Text instead of wrapping it.
	Detail string
}

// Code is text that can be copied, so a terminal neither wraps nor truncates it. Title is optional.
type Code struct{ Title, Text string }

// TitledTable is a table with an optional title. If it omits records, its title says how many it shows.
type TitledTable struct {
	Title string
	Table
	// TotalCount, if not zero, is the number of records of which the table is a sample.
	TotalCount int64
	// TextLimit, if not zero, is the maximum number of records in text. A page shows all.
	TextLimit int
	// RecordEnds, if not nil, is the number of data rows up to the end of each record. By default each row is one record.
	RecordEnds []int
	// ComparedColumns is nil, or the indexes of two columns whose difference a page highlights in each row.
	ComparedColumns []int
}

// CountRecords returns the number of records that table shows.
func (table TitledTable) CountRecords() int {
	if table.RecordEnds != nil {
		return len(table.RecordEnds)
	}
	return len(table.Cells) - 1
}

// FormatTitle returns the title, with the number of records shown if that is less than TotalCount.
func (table TitledTable) FormatTitle() string {
	switch shownCount := table.CountRecords(); {
	case int64(shownCount) >= table.TotalCount:
		return table.Title
	case table.Title == "":
		return fmt.Sprintf("%d of %d shown", shownCount, table.TotalCount)
	default:
		return fmt.Sprintf("%s (%d shown)", table.Title, shownCount)
	}
}

// applyTextLimit returns table with at most TextLimit records.
func (table TitledTable) applyTextLimit() TitledTable {
	recordCount := table.CountRecords()
	if table.TextLimit == 0 || recordCount <= table.TextLimit {
		return table
	}
	table.TotalCount = max(table.TotalCount, int64(recordCount))
	rowCount := table.TextLimit
	if table.RecordEnds != nil {
		table.RecordEnds = slices.Clip(table.RecordEnds[:table.TextLimit])
		rowCount = table.RecordEnds[table.TextLimit-1]
	}
	table.Cells = slices.Clip(table.Cells[:rowCount+1])
	return table
}

// Plans holds plans that a page displays side by side, or one at a time if UseTabs is true.
type Plans struct {
	Stages  []*explain.Stage
	UseTabs bool
}

// RowFlow is the graph of the stages of Report beside their SQL. Only a page renders it.
type RowFlow struct{ Report *why.Report }

// Steps holds line diffs, which a page displays one at a time.
type Steps []Step

// Step is one titled line diff.
type Step struct {
	Title string
	Edits []explain.Edit
	// PageEdits, if not nil, is the same diff with more unchanged lines, for a page.
	PageEdits []explain.Edit
}
