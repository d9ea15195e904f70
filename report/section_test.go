package report_test

import (
	"os"

	"github.com/planlab/planlab/report"
)

func ExampleTextWriter_WriteSection() {
	table := report.Table{Cells: [][]string{{"key", "column"}, {"1", "a"}, {"1", "b"}, {"20", "a"}}, IsNumeric: []bool{true, false}}
	s := &report.Section{Name: "orders", Label: "different", Style: report.Failure, Summary: "7 rows changed."}
	s.Add(report.TitledTable{Title: "Changed", Table: table, TotalCount: 7, TextLimit: 1, RecordEnds: []int{2, 3}})
	s.Add(report.PageOnly{report.Paragraph("Text omits this.")})
	s.Add(&report.Section{Label: "1. fan-out", Summary: "2 rows", Blocks: []report.Block{report.Field{Label: "Fix", Text: "add a key."}}})
	report.NewTextWriter(os.Stdout, nil).WriteSection(s)
	// Output:
	// orders
	// different: 7 rows changed.
	//
	// Changed (1 shown)
	//   key  column
	//   ---  ------
	//     1  a
	//     1  b
	//
	// 1. fan-out: 2 rows
	//   Fix: add a key.
}
