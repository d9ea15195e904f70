package report

import (
	"encoding/json/jsontext"
	"strconv"

	"github.com/planlab/planlab/diff"
)

// maxSampleRows is the maximum number of missing or extra rows in a text report.
const maxSampleRows = 5

// ListRowDifferences returns the tables of the changed, missing and extra rows of r, if its verdict is diff.Different.
func ListRowDifferences(r *diff.Report) (blocks []Block) {
	if r.Verdict != diff.Different {
		return nil
	}
	if r.Changed.Count > 0 {
		blocks = append(blocks, newColumnChangeTable(r), newChangeTable(r))
	}
	if r.Missing.Count > 0 {
		blocks = append(blocks, newSampleTable("Missing from "+r.ActualName(), r, r.Missing))
	}
	if r.Extra.Count > 0 {
		blocks = append(blocks, newSampleTable("Extra in "+r.ActualName(), r, r.Extra))
	}
	return blocks
}

func newSampleTable(title string, r *diff.Report, rows diff.Rows) TitledTable {
	return TitledTable{
		Title: title + ": " + FormatCount(rows.Count, "row"), Table: NewTable(r.Columns, LocalizeSample(r, rows)),
		TotalCount: rows.Count, TextLimit: maxSampleRows,
	}
}

// newColumnChangeTable returns a table with one row for each column that changed.
func newColumnChangeTable(r *diff.Report) TitledTable {
	table := Table{
		Cells:     [][]string{{"column", "rows changed", "largest difference", "to NULL", "from NULL"}},
		IsNumeric: []bool{false, true, true, true, true},
	}
	for _, c := range r.Changed.Columns {
		var difference string
		if !c.LargestDifference.IsNull() {
			difference = c.LargestDifference.String()
		}
		table.Cells = append(table.Cells, []string{
			Sanitize(r.Columns[c.Column].Name), strconv.FormatInt(c.Count, 10), difference,
			strconv.FormatInt(c.ToNullCount, 10), strconv.FormatInt(c.FromNullCount, 10),
		})
	}
	return TitledTable{Title: "Changes by column", Table: table}
}

func formatPart(part jsontext.Value) string {
	if part == nil {
		return "(absent)"
	}
	return Sanitize(string(part))
}

// newChangeTable returns a table with one row for each changed cell of r.Changed.Sample.
func newChangeTable(r *diff.Report) TitledTable {
	table := TitledTable{
		Title:      "Changed: " + FormatCount(r.Changed.Count, "row"),
		Table:      Table{Cells: [][]string{{"key", "column", Sanitize(r.ExpectedName()), Sanitize(r.ActualName())}}, IsNumeric: make([]bool, 4)},
		TotalCount: r.Changed.Count, TextLimit: 2 * maxSampleRows, ComparedColumns: []int{2, 3},
	}
	for _, change := range r.Changed.Sample {
		for _, cell := range change.Cells {
			column := r.Columns[cell.Column]
			addRow := func(path, expected, actual string) {
				table.Cells = append(table.Cells, []string{Sanitize(change.Key.String()), Sanitize(column.Name + path), expected, actual})
			}
			for _, part := range cell.Parts {
				addRow(part.Path, formatPart(part.Expected), formatPart(part.Actual))
			}
			expected, actual := formatCell(cell.Expected, column.Type), formatCell(cell.Actual, column.Type)
			if expected == actual { // their types differ
				expected, actual = Sanitize(cell.Expected.Quoted()), Sanitize(cell.Actual.Quoted())
			}
			if cell.Parts == nil {
				addRow("", expected, actual)
			}
		}
		table.RecordEnds = append(table.RecordEnds, len(table.Cells)-1)
	}
	return table
}
