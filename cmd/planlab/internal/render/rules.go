package render

import "github.com/planlab/planlab/report"

// Entry is a rule, strategy or fault in a listing.
type Entry struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// WriteEntriesText writes entries as a table whose header is title.
func WriteEntriesText(t *report.TextWriter, title string, entries []Entry) {
	cells := [][]string{{title, ""}}
	for _, entry := range entries {
		cells = append(cells, []string{report.Sanitize(entry.Name), report.Sanitize(entry.Summary)})
	}
	t.WriteTable("", report.Table{Cells: cells, IsNumeric: make([]bool, 2)})
}
