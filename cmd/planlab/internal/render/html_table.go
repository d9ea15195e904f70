package render

import (
	"unicode"

	"github.com/planlab/planlab/report"
)

// tableView is a report.TitledTable, laid out for the page template.
type tableView struct {
	Title  string
	Header []cellView
	Rows   [][]cellView
	// OmittedCount is the number of records that are not in the sample.
	OmittedCount int64
}

// cellView is a cell whose text is Prefix, Change and Suffix. Change is the part that differs from the compared cell.
type cellView struct {
	Prefix, Change, Suffix string
	// Class is the CSS class: "number", "before", "after" or empty.
	Class string
}

func newTableView(table report.TitledTable) tableView {
	view := tableView{Title: table.FormatTitle(), OmittedCount: max(table.TotalCount-int64(table.CountRecords()), 0)}
	for rowIndex, texts := range table.Cells {
		row := make([]cellView, len(texts))
		for i, text := range texts {
			row[i].Prefix = text
			if table.IsNumeric[i] {
				row[i].Class = "number"
			}
		}
		if rowIndex == 0 {
			view.Header = row
			continue
		}
		if columns := table.ComparedColumns; columns != nil {
			row[columns[0]], row[columns[1]] = compareCells(texts[columns[0]], texts[columns[1]])
		}
		view.Rows = append(view.Rows, row)
	}
	return view
}

// compareCells splits before and after at their longest common prefix and suffix. It keeps a combining mark with its base character.
func compareCells(before, after string) (beforeCell, afterCell cellView) {
	a, b := []rune(before), []rune(after)
	isMarkAt := func(runes []rune, i int) bool { return i < len(runes) && unicode.IsMark(runes[i]) }
	prefixLength, suffixLength := 0, 0
	for prefixLength < min(len(a), len(b)) && a[prefixLength] == b[prefixLength] {
		prefixLength++
	}
	for prefixLength > 0 && (isMarkAt(a, prefixLength) || isMarkAt(b, prefixLength)) {
		prefixLength--
	}
	for prefixLength+suffixLength < min(len(a), len(b)) && a[len(a)-1-suffixLength] == b[len(b)-1-suffixLength] {
		suffixLength++
	}
	for isMarkAt(a, len(a)-suffixLength) {
		suffixLength--
	}
	splitCell := func(runes []rune, class string) cellView {
		end := len(runes) - suffixLength
		return cellView{string(runes[:prefixLength]), string(runes[prefixLength:end]), string(runes[end:]), class}
	}
	return splitCell(a, "before"), splitCell(b, "after")
}
