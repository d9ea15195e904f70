package table_test

import (
	"archive/zip"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/table"
)

// newWorkbook returns a workbook whose Sheet1 has rows, from the cell B2 on.
func newWorkbook(rows ...[]any) *excelize.File {
	book := excelize.NewFile()
	for i, row := range rows {
		plantest.Must(0, book.SetSheetRow("Sheet1", fmt.Sprint("B", i+2), &row))
	}
	return book
}

func saveWorkbook(t *testing.T, book *excelize.File) string {
	path := filepath.Join(t.TempDir(), "t.xlsx")
	plantest.Must(0, book.SaveAs(path))
	return path
}

func TestWorkbookCells(t *testing.T) {
	path := saveWorkbook(t, newWorkbook(
		[]any{"Orders"}, nil,
		[]any{"id", "amount", "paid", "code", "at"},
		[]any{1, 1.234, true, "007", time.Date(2024, 3, 15, 9, 30, 1, 0, time.UTC)}, nil,
		[]any{int64(9007199254740993), 1e-7, false, "#N/A"},
	))
	const expected = "id bigint, amount decimal(8,7), paid boolean, code string, at timestamp_ltz, " +
		"(1, 1.2340000, true, '007', 2024-03-15 09:30:01) (9007199254740993, 0.0000001, false, NULL, NULL)"
	for _, mark := range []string{"", ".", ","} {
		assertTable(t, path, table.Options{Decimal: mark, NullValues: []string{"#N/A"}}, expected)
	}
}

func TestWorkbookNumberFormats(t *testing.T) {
	for _, c := range []struct {
		number       float64
		style        excelize.Style
		usesDate1904 bool
		expected     string
	}{
		{45366, excelize.Style{NumFmt: 14}, false, "date, (2024-03-15)"},
		{43904, excelize.Style{NumFmt: 14}, true, "date, (2024-03-15)"},
		{59, excelize.Style{NumFmt: 14}, false, "date, (1900-02-28)"},
		{61, excelize.Style{NumFmt: 14}, false, "date, (1900-03-01)"},
		{45366.5, excelize.Style{NumFmt: 14}, false, "timestamp_ltz, (2024-03-15 12:00:00)"},
		{45366, excelize.Style{NumFmt: 22}, false, "timestamp_ltz, (2024-03-15 00:00:00)"},
		{45366, excelize.Style{CustomNumFmt: new(`[$-407]mmm\ yy;@`)}, false, "date, (2024-03-15)"},
		{0.39583333333333, excelize.Style{CustomNumFmt: new("h:mm AM/PM")}, false, "string, ('09:30:00')"},
		{1.5, excelize.Style{CustomNumFmt: new("[h]:mm")}, false, "string, ('36:00:00')"},
		{1.5, excelize.Style{CustomNumFmt: new(`[Red]0.0 "days"\h`)}, false, "decimal(2,1), (1.5)"},
		{0.125, excelize.Style{NumFmt: 9}, false, "decimal(4,3), (0.125)"},
	} {
		book := newWorkbook([]any{"x"}, []any{c.number})
		plantest.Must(0, book.SetCellStyle("Sheet1", "B3", "B3", plantest.Must(book.NewStyle(&c.style))))
		plantest.Must(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &c.usesDate1904}))
		assertTable(t, saveWorkbook(t, book), table.Options{}, "x "+c.expected)
	}
}

func TestWorkbookSheetSelection(t *testing.T) {
	book := newWorkbook([]any{"n"}, []any{1})
	plantest.Must(book.NewSheet("Other #2"))
	assertTable(t, saveWorkbook(t, book), table.Options{}, "n bigint, (1)")
	plantest.Must(0, book.SetSheetCol("Other #2", "A1", &[]any{"n", 2}))
	path := saveWorkbook(t, book)
	assertReadError(t, path, table.Options{}, "Sheet1", "Other #2", "--sheet")
	assertReadError(t, path, table.Options{Sheet: "missing"}, "no sheet", "Sheet1")
	assertTable(t, path, table.Options{Sheet: "sheet1"}, "n bigint, (1)")
	assertTable(t, path+"#Other #2", table.Options{Sheet: "Sheet1"}, "n bigint, (2)")
	plantest.Must(0, book.SetSheetVisible("Other #2", false))
	assertTable(t, saveWorkbook(t, book), table.Options{}, "n bigint, (1)")
}

func TestWorkbookSizeLimit(t *testing.T) {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	plantest.Must(archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", UncompressedSize64: 256<<20 + 1}))
	plantest.Must(0, archive.Close())
	assertReadError(t, plantest.WriteTempFile(t, "t.xlsx", content.String()), table.Options{}, "decompressed size exceeds")
}

func TestBadWorkbooks(t *testing.T) {
	book := newWorkbook([]any{"n", "twice"}, []any{1})
	plantest.Must(0, book.SetCellFormula("Sheet1", "C3", "2*B3"))
	assertReadError(t, saveWorkbook(t, book), table.Options{}, "column twice", "C3", "no saved result")
	assertReadError(t, saveWorkbook(t, newWorkbook()), table.Options{}, "no visible sheet")
	assertReadError(t, plantest.WriteTempFile(t, "t.xlsx", "a,b\n"), table.Options{}, "t.xlsx is not a readable workbook")
}
