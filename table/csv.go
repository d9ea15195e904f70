package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// csvFile holds the layout and the columns of one CSV file, or of one sheet of a workbook.
type csvFile struct {
	*Options
	*file
	// sheet is nil for a CSV file.
	sheet     *sheet
	separator rune
	// hasSpaceAfterSeparator is true if the header shows that a space follows each separator.
	hasSpaceAfterSeparator bool
	// quotesAll is true if the file quotes even plain column names, so its quotes do not indicate types.
	quotesAll bool
	header    []string
	// headerLine is the line that the header starts on, or 0 if there is no header.
	headerLine int
	// hasHeaderEvidence is true if the types of the first rows show that the line above them is a header.
	hasHeaderEvidence bool
	// inferences, which the files of a table share by name, and columns correspond to header.
	inferences []*columnInference
	columns    []column
}

// forEachRecord calls f for each record starting at from, until f returns errStopIteration. It returns the offset reached.
func (c *csvFile) forEachRecord(from position, f func(cells []cell, at position) error) (end int64, err error) {
	if c.sheet != nil {
		if err := c.sheet.forEachRecord(from, f); err != nil && !errors.Is(err, errStopIteration) {
			return noOffset, fmt.Errorf("%s%w", c.path, err)
		}
		return noOffset, nil
	}
	r := recordReader{separator: string(c.separator), escape: strings.Trim(c.Escape, `"`), hasSpaceAfterSeparator: c.hasSpaceAfterSeparator}
	err = c.readText(c.file, from.offset, func(text io.Reader) (err error) {
		r.lines = newLineReader(text, c.file, from)
		for err == nil {
			var cells []cell
			at := r.lines.next
			if cells, err = r.readRecord(); err == nil {
				err = f(cells, at)
			}
		}
		if end = r.lines.next.offset; errors.Is(err, io.EOF) || errors.Is(err, errStopIteration) {
			return nil
		}
		return err
	})
	return end, err
}

func checkCells(cells []cell, line int) error {
	for _, c := range cells {
		if !utf8.ValidString(c.text) {
			return newEncodingError(line)
		}
	}
	return nil
}

// isQuotedText reports whether a cell's quotes mark it as text: neither its content nor the file's style requires them.
func (c *csvFile) isQuotedText(field cell) bool {
	return field.isQuoted && !c.quotesAll && !requiresQuotes(field.text, c.separator)
}

// isNullValue reports whether a cell is one of NullValues. Quotes make it text, unless the file quotes every cell.
func (c *csvFile) isNullValue(field cell) bool {
	return (!field.isQuoted || c.quotesAll) && slices.Contains(c.NullValues, field.text)
}

// applyNullValues returns the cell as a file with no NullValues would have it: NULL as an empty cell, and empty text as "".
func (c *csvFile) applyNullValues(field cell) cell {
	switch {
	case c.isNullValue(field):
		return cell{}
	case field.text == "" && c.sheet == nil:
		return cell{isQuoted: true}
	default:
		return field
	}
}

// forEachRow is forEachRecord for the data rows. It checks their width against the header.
func (c *csvFile) forEachRow(from position, f func(cells []cell, at position) error) (int64, error) {
	return c.forEachRecord(from, func(cells []cell, at position) error {
		switch {
		case at.line < c.headerLine || c.SkipEmptyRows && countNonEmptyCells(cells) == 0:
			return nil
		case len(cells) == len(c.header):
			return f(cells, at)
		case isBlankLine(cells) || countNonEmptyCells(cells) == 0:
			return nil
		default:
			return newLineError(at.line+1, "the row has %d fields, and line %d has %d", len(cells), max(c.headerLine, 1), len(c.header))
		}
	})
}

func (c *csvFile) scanRows(from position, rows int64, ordinals []int, yield func(value.Row) bool) error {
	out := make(value.Row, len(ordinals))
	_, err := c.forEachRow(from, func(cells []cell, _ position) error {
		for i, ordinal := range ordinals {
			field := cells[ordinal]
			if len(c.NullValues) > 0 {
				field = c.applyNullValues(field)
			}
			out[i] = c.columns[ordinal].readCell(field)
		}
		rows--
		if !yield(out) || rows == 0 {
			return errStopIteration
		}
		return nil
	})
	return err
}

// inspectRows reads the file once to validate it, find its splits, and add its cells to each column's inference.
func (c *csvFile) inspectRows(source *recordSource) error {
	emptyRowCount, isEscapeAmbiguous := 0, c.Escape == "" && c.isSparkPart()
	end, err := c.forEachRow(position{}, func(cells []cell, at position) error {
		source.addRecord(at)
		for i, field := range cells {
			if isEscapeAmbiguous && mayHaveEscapes(field) {
				c.inferences[i].markUnsupported(c.inferences[i].name, c.newEscapeError(field, at.line+1))
			}
			if len(c.NullValues) == 0 || !c.isNullValue(field) {
				c.inferences[i].addCell(field.text, c.isQuotedText(field), c.path, at.line+1)
			}
		}
		if len(cells) > 1 && cells[0].text == "" && countNonEmptyCells(cells) == 0 || len(cells) == 1 && cells[0] == (cell{}) && len(c.NullValues) == 0 {
			emptyRowCount++
		}
		return checkCells(cells, at.line+1)
	})
	source.finalizeSplits(c.file, end, c.Options)
	if emptyRowCount > 0 {
		c.addNote("%s: rows with no values are kept, as rows of NULLs (%d); --skip-empty-rows drops them", c.path, emptyRowCount)
	}
	return err
}

// openCSV opens CSV files or workbooks.
func (r *opener) openCSV(files []*file) (parts []*part, err error) {
	layouts, err := r.findLayouts(files)
	if err != nil {
		return nil, err
	}
	inferenceByName := map[string]*columnInference{}
	for _, c := range layouts {
		for i, name := range c.header {
			name = cmp.Or(name, generateColumnName(i))
			key := strings.ToLower(name)
			if inferenceByName[key] == nil {
				inferenceByName[key] = r.newInference(name)
			}
			c.inferences = append(c.inferences, inferenceByName[key])
			if c.sheet != nil && c.sheet.columnErrors[i] != nil {
				r.markUnsupported(name, c.sheet.columnErrors[i])
			}
		}
		source := &recordSource{scan: c.scanRows}
		if err := c.inspectRows(source); err != nil {
			return nil, err
		}
		parts = append(parts, &part{file: c.file, source: source})
	}
	for i, c := range layouts {
		parts[i].columns = c.resolveColumns()
	}
	return parts, nil
}

// findLayouts returns the layout of each of files that has records.
func (r *opener) findLayouts(files []*file) (layouts []*csvFile, err error) {
	for _, f := range files {
		c := &csvFile{Options: r.Options, file: f}
		if f.format == workbookFormat {
			if c.sheet, err = r.readSheet(f); err != nil {
				return nil, err
			}
		}
		if err := c.findLayout(); err != nil {
			return nil, err
		}
		if c.header == nil {
			continue
		}
		usesGeneratedNames := slices.ContainsFunc(r.declared, func(column logical.TableColumn) bool { return slices.Contains(c.header, column.Name) })
		if r.NoHeader && len(r.declared) == len(c.header) && !usesGeneratedNames {
			for i, column := range r.declared {
				c.header[i] = column.Name
			}
		}
		layouts = append(layouts, c)
	}
	if layouts == nil {
		return nil, nil
	}
	return layouts, checkSparkHeader(layouts)
}

// resolveColumns sets c.columns once every file of the table is inspected, and returns their names and types.
func (c *csvFile) resolveColumns() (fields []value.Field) {
	mark := c.findDecimalMark()
	for i, g := range c.inferences {
		resolved, err := g.resolveColumn(mark, c.separator)
		if err != nil {
			g.markUnsupported(g.name, err)
			resolved = g.newTextColumn()
		}
		c.columns = append(c.columns, resolved)
		// A separator at the end of each line makes a last column with no name and no values.
		if g.cellCount == 0 && !slices.ContainsFunc(c.header[i:], func(name string) bool { return name != "" }) {
			break
		}
		fields = append(fields, resolved.Field)
	}
	return fields
}

// findDecimalMark returns the decimal mark that the file's columns determine, or "".
func (c *csvFile) findDecimalMark() string {
	if c.sheet != nil {
		return cmp.Or(c.Decimal, ".")
	}
	found := ""
	for _, g := range c.inferences {
		switch mark := g.getDecimalMark(); {
		case mark == "" || mark == string(c.separator):
		case found != "" && mark != found:
			return ""
		default:
			found = mark
		}
	}
	return found
}
