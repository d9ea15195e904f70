package report

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/planlab/planlab/logical/value"
)

// Table is a grid of sanitized text.
type Table struct {
	// Cells holds the header row, and then the data rows.
	Cells [][]string
	// IsNumeric is true for each column that is right-aligned and never truncated.
	IsNumeric []bool
}

// NewTable formats rows under the names of columns.
func NewTable(columns []value.Field, rows []value.Row) Table {
	table := Table{Cells: make([][]string, len(rows)+1), IsNumeric: make([]bool, len(columns))}
	for i, column := range columns {
		table.Cells[0] = append(table.Cells[0], JoinLines(Sanitize(column.Name)))
		table.IsNumeric[i] = column.Type.Kind.IsNumber() && column.Type.Kind != value.Bool
		for r, row := range rows {
			table.Cells[r+1] = append(table.Cells[r+1], formatCell(row[i], column.Type))
		}
	}
	return table
}

var lineBreakPattern = regexp.MustCompile(`\s*[\n\r\t]\s*`)

// JoinLines replaces each line break or tab of text, with the whitespace around it, by one space. Other spaces may be in a literal.
func JoinLines(text string) string { return lineBreakPattern.ReplaceAllString(text, " ") }

// formatCell formats v. It quotes a string that is empty, is "NULL", or has invisible characters or surrounding spaces.
func formatCell(v value.Value, dataType value.Type) string {
	text := v.Format(dataType)
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || r != ' ' && unicode.IsSpace(r) }):
		return strconv.Quote(text)
	case v.Kind() == value.Text && (text == "" || text == "NULL" || text != strings.TrimSpace(text)):
		return v.Quoted()
	default:
		return text
	}
}

// WriteResult writes rows as a table, followed by the row count.
func (t *TextWriter) WriteResult(columns []value.Field, rows []value.Row) {
	t.WriteTable("", NewTable(columns, rows))
	t.writeLine(t.applyStyle(faint, "("+FormatCount(len(rows), "row")+")"))
}

// WriteTable writes table in aligned columns after indent, with a separator line under the header.
func (t *TextWriter) WriteTable(indent string, table Table) {
	widths := table.computeWidths(len(indent), t.width)
	for r, row := range table.Cells {
		t.writeLine(indent + table.formatRow(row, widths))
		if r == 0 {
			separators := make([]string, len(widths))
			for i, width := range widths {
				separators[i] = strings.Repeat("-", width)
			}
			t.writeLine(indent + t.applyStyle(faint, strings.TrimSpace(table.formatRow(separators, widths))))
		}
	}
}

// computeWidths returns the column widths. If maxLineWidth is positive, it narrows the widest non-numeric column until a line fits.
func (table Table) computeWidths(indentWidth, maxLineWidth int) []int {
	widths := make([]int, len(table.IsNumeric))
	lineWidth := indentWidth + 2*len(widths) - 2
	for i := range widths {
		for _, row := range table.Cells {
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
		lineWidth += widths[i]
	}
	const minWidth = 12
	for ; maxLineWidth > 0 && lineWidth > maxLineWidth; lineWidth-- {
		widest := -1
		for i, width := range widths {
			if !table.IsNumeric[i] && width > minWidth && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func (table Table) formatRow(row []string, widths []int) string {
	var line strings.Builder
	for i, width := range widths {
		text := ansi.Truncate(row[i], width, "…")
		padding := strings.Repeat(" ", width-ansi.StringWidth(text))
		if table.IsNumeric[i] {
			line.WriteString(padding + text + "  ")
		} else {
			line.WriteString(text + padding + "  ")
		}
	}
	return line.String()
}
