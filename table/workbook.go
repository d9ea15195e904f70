package table

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
)

// maxWorkbookBytes bounds the decompressed size of a workbook, which is read in memory.
const maxWorkbookBytes = 256 << 20

// sheet holds the cells of a worksheet as the records of a CSV file, so that both have the same layouts and types.
type sheet struct {
	// records has the rows that have values, all of one width.
	records []sampledRecord
	// columnErrors maps the index of a column to the reason that it cannot be read.
	columnErrors map[int]error
}

// splitSheetName splits a path of the form book.xlsx#Sheet. sheetName is empty for any other path.
func splitSheetName(path string) (filePath, sheetName string) {
	for i, c := range path {
		if c == '#' && extensions[getExtension(path[:i])] == workbookFormat && !pathExists(path) {
			return path[:i], path[i+1:]
		}
	}
	return path, ""
}

// checkWorkbookSize returns an error if the parts of a workbook exceed maxWorkbookBytes or, once parsed, the memory limit.
func checkWorkbookSize(archive *zip.Reader) error {
	const heapBytesPerXMLByte = 15
	var totalBytes, largestBytes uint64
	for _, entry := range archive.File {
		totalBytes += min(entry.UncompressedSize64, maxWorkbookBytes+1)
		if strings.HasSuffix(entry.Name, ".xml") {
			largestBytes = max(largestBytes, entry.UncompressedSize64)
		}
	}
	if totalBytes > maxWorkbookBytes {
		return fmt.Errorf("its decompressed size exceeds %d bytes; save the sheet as CSV", maxWorkbookBytes)
	}
	return memory.CheckLimit("a workbook", int64(totalBytes+heapBytesPerXMLByte*largestBytes))
}

// readSheet reads the sheet of f that its path or the options name, or else its only one.
func (o *Options) readSheet(f *file) (s *sheet, err error) {
	opened, err := f.open()
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	var book *excelize.File
	err = tryDecode(func() { // equal limits keep every part out of temporary files, so the workbook needs no Close
		abort.ThrowIfError(checkWorkbookSize(abort.Must(zip.NewReader(opened, f.info.Size()))))
		book = abort.Must(excelize.OpenReader(opened, excelize.Options{UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes}))
	})
	if err != nil {
		return nil, fmt.Errorf("%s is not a readable workbook: %w", f.path, err)
	}
	err = tryDecode(func() {
		reader := newSheetReader(book, selectSheet(book, cmp.Or(f.sheetName, o.Sheet)), o.Decimal)
		s = reader.readRecords(f.path)
		if merged := abort.Must(book.GetMergeCells(reader.name, true)); len(merged) > 0 {
			o.addNote("%s: a merged range such as %s has its value in its first cell, and its other cells are NULL", f.path, merged[0][0])
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return s, nil
}

// selectSheet returns the sheet called name or, if name is empty, the only visible sheet that has values. It throws its errors.
func selectSheet(book *excelize.File, name string) string {
	names := book.GetSheetList()
	if name != "" {
		index := slices.IndexFunc(names, func(candidate string) bool { return strings.EqualFold(candidate, name) })
		if index < 0 {
			abort.Throw(fmt.Errorf("there is no sheet %q; the sheets are %q", name, names))
		}
		return names[index]
	}
	names = slices.DeleteFunc(names, func(candidate string) bool {
		return !abort.Must(book.GetSheetVisible(candidate)) || !hasValues(book, candidate)
	})
	if len(names) == 0 {
		abort.Throw(errors.New("no visible sheet has values"))
	}
	if len(names) > 1 {
		abort.Throw(fmt.Errorf("the sheets %q have values; give --sheet NAME, or end the path in #NAME", names))
	}
	return names[0]
}

func hasValues(book *excelize.File, name string) bool {
	for rows := abort.Must(book.Rows(name)); rows.Next(); {
		if len(abort.Must(rows.Columns(excelize.Options{RawCellValue: true}))) > 0 {
			return true
		}
	}
	return false
}

// readRecords reads the sheet's rows, without the rows and the columns that have no values. It throws its errors.
func (r *sheetReader) readRecords(path string) *sheet {
	var records []sampledRecord
	var isColumnUsed [excelize.MaxColumns]bool
	formulaCells := map[int]string{}
	rows := abort.Must(r.book.Rows(r.name))
	for rowNumber := 1; rows.Next(); rowNumber++ {
		rawValues := abort.Must(rows.Columns(excelize.Options{RawCellValue: true}))
		cells := make([]cell, len(rawValues))
		hasContent := false
		for i, raw := range rawValues {
			reference := abort.Must(excelize.CoordinatesToCellName(i+1, rowNumber))
			lacksResult := raw == "" && r.lacksResult(reference)
			if lacksResult {
				formulaCells[i] = cmp.Or(formulaCells[i], reference)
			}
			if raw != "" || lacksResult {
				cells[i].text, isColumnUsed[i], hasContent = r.formatCell(reference, raw), true, true
			}
		}
		if hasContent {
			records = append(records, sampledRecord{cells, rowNumber})
		}
	}
	abort.ThrowIfError(rows.Close())
	s := &sheet{records: records, columnErrors: map[int]error{}}
	var usedIndexes []int
	for i, isUsed := range isColumnUsed[:] {
		if reference, ok := formulaCells[i]; ok {
			s.columnErrors[len(usedIndexes)] = fmt.Errorf("%s: the formula in cell %s has no saved result; open the workbook in a spreadsheet and save it", path, reference)
		}
		if isUsed {
			usedIndexes = append(usedIndexes, i)
		}
	}
	if len(records)*len(usedIndexes) > maxItemCount {
		abort.Throw(fmt.Errorf("sheet %q has more than %d cells", r.name, maxItemCount))
	}
	for n, record := range records {
		records[n].cells = make([]cell, len(usedIndexes))
		for i, index := range usedIndexes {
			if index < len(record.cells) {
				records[n].cells[i] = record.cells[index]
			}
		}
	}
	return s
}

// forEachRecord is csvFile.forEachRecord. The offset of a position is the index of a record.
func (s *sheet) forEachRecord(from position, visit func(cells []cell, at position) error) error {
	for i := int(from.offset); i < len(s.records); i++ {
		if err := visit(s.records[i].cells, position{int64(i), s.records[i].line - 1}); err != nil {
			return err
		}
	}
	return nil
}
