package table

import (
	"fmt"
	"slices"
	"strings"
)

// csvSeparators are the separators that a .csv file is tested for.
const csvSeparators = ",;\t|"

// sampledRecord is one of the first records of a file, with its line number.
type sampledRecord struct {
	cells []cell
	line  int
}

func countNonEmptyCells(cells []cell) (n int) {
	for _, c := range cells {
		if c.text != "" {
			n++
		}
	}
	return n
}

func isBlankLine(cells []cell) bool {
	return len(cells) == 1 && !cells[0].isQuoted && strings.TrimSpace(cells[0].text) == ""
}

// sampleRecords returns the first records that have values, as far as they can be read with the separator.
func (c *csvFile) sampleRecords() (records []sampledRecord, err error) {
	const sampleSize = 50
	_, err = c.forEachRecord(position{}, func(cells []cell, at position) error {
		if at.line+1 < c.HeaderRow || countNonEmptyCells(cells) == 0 || isBlankLine(cells) {
			return nil
		}
		if len(records) == 0 && slices.ContainsFunc(cells, func(c cell) bool { return strings.Contains(c.text, "\x00") }) {
			return newEncodingError(at.line + 1) // probably UTF-16
		}
		records = append(records, sampledRecord{slices.Clone(cells), at.line + 1})
		if len(records) == sampleSize {
			return errStopIteration
		}
		return checkCells(cells, at.line+1)
	})
	return records, err
}

// findSeparator selects the separator under which the most rows have the header's width, if that exceeds one.
func (c *csvFile) findSeparator() ([]sampledRecord, error) {
	if c.sheet != nil {
		c.separator = ',' // which decides between a decimal comma and a thousands separator
		return c.sampleRecords()
	}
	if err := c.detectBareCR(c.file, true); err != nil {
		return nil, err
	}
	candidates := []rune(c.Separator)
	if len(candidates) == 0 {
		candidates = []rune(csvSeparators)
		if getExtension(c.path) != ".csv" {
			candidates = []rune("\t")
		}
	}
	var tied []rune
	bestScore := 0
	for _, c.separator = range candidates {
		records, _ := c.sampleRecords()
		records, score := records[c.countTitleRows(records):], 0
		for _, r := range records {
			if width := len(records[0].cells); width > 1 && len(r.cells) == width {
				score++
			}
		}
		if score == 0 || !c.NoHeader && c.HeaderRow == 0 && c.separator == ',' && looksLikeData(records[0].cells) {
			continue
		}
		if score > bestScore {
			bestScore, tied = score, nil
		}
		if score == bestScore {
			tied = append(tied, c.separator)
		}
	}
	c.separator = append(tied, candidates[0])[0]
	if len(tied) > 1 {
		return nil, fmt.Errorf("%s: the separator may be %q or %q; give --separator", c.path, tied[0], tied[1])
	}
	return c.sampleRecords()
}

// countTitleRows counts the leading records that fill one cell, above a table that is wider.
func (c *csvFile) countTitleRows(records []sampledRecord) int {
	const maxTitleRows = 10
	if c.NoHeader || c.HeaderRow != 0 {
		return 0
	}
	return max(slices.IndexFunc(records[:min(len(records), maxTitleRows+1)], func(r sampledRecord) bool { return countNonEmptyCells(r.cells) > 1 }), 0)
}

func isNumeric(c cell) bool { return c.text != "" && strings.Trim(c.text, "0123456789.,:/- ") == "" }

func looksLikeData(cells []cell) bool {
	return !slices.ContainsFunc(cells, func(c cell) bool { return c.text != "" && !isNumeric(c) })
}

func hasData(cells []cell) bool { return slices.ContainsFunc(cells, isNumeric) }

// isHeading reports whether the first record spans groups of columns, which the second one names.
func isHeading(records []sampledRecord) bool {
	return len(records) > 2 && countNonEmptyCells(records[0].cells[1:]) < countNonEmptyCells(records[1].cells)-1 &&
		countNonEmptyCells(records[1].cells) == len(records[0].cells) && !hasData(records[1].cells) && hasData(records[2].cells)
}

func isSpaced(header []cell) bool {
	return len(header) > 1 && header[0].text == strings.TrimSpace(header[0].text) &&
		!slices.ContainsFunc(header[1:], func(c cell) bool { return c.isQuoted || c.text != " "+strings.TrimSpace(c.text) })
}

// findDataCell returns the index of a cell of the supposed header that is a number, a time or a boolean, or -1.
func (c *csvFile) findDataCell(header []cell) int {
	return slices.IndexFunc(header, func(name cell) bool {
		return !c.isQuotedText(name) && (isTypedText(name.text) || isDigits(name.text))
	})
}

// findLayout determines the separator, the quoting style and the column names. It leaves
// the header nil for a part that a finished job wrote with no records.
func (c *csvFile) findLayout() error {
	records, err := c.findSeparator()
	c.hasSpaceAfterSeparator = len(records) > 0 && c.separator != '\t' && c.sheet == nil && !c.NoHeader && isSpaced(records[c.countTitleRows(records)].cells)
	if c.hasSpaceAfterSeparator {
		c.addNote("%s: the blank after each separator is taken to be part of it, as in the header", c.path)
		records, err = c.sampleRecords()
	}
	switch {
	case err != nil:
		return err
	case len(records) == 0 && c.HeaderRow <= 1 && hasSuccessMarker(c.path) && c.isBlank():
		return nil
	case len(records) == 0:
		return fmt.Errorf("%s has no header", c.path)
	}
	skip := c.countTitleRows(records)
	// Rows of data above the first wide one mean that it is ragged, and no header.
	if skip > 0 && (hasData(records[skip].cells) || slices.ContainsFunc(records[skip:], func(r sampledRecord) bool { return len(r.cells) == 1 })) {
		skip = 0
	}
	first := records[skip]
	c.quotesAll = slices.ContainsFunc(first.cells, func(name cell) bool { return name.isQuoted && !shouldQuoteText(name.text) })
	if c.NoHeader {
		for i := range first.cells {
			c.header = append(c.header, generateColumnName(i))
		}
		return nil
	}
	if skip > 0 {
		c.addNote("%s: the header is taken to be line %d, under a title", c.path, first.line)
	}
	return c.setHeader(records[skip:])
}

// setHeader takes the column names from the first of records, unless it may be something other than the header.
func (c *csvFile) setHeader(records []sampledRecord) error {
	first := records[0]
	c.headerLine, c.hasHeaderEvidence = first.line, c.showsHeader(records)
	switch dataIndex := c.findDataCell(first.cells); {
	case c.HeaderRow != 0:
	case dataIndex >= 0:
		return fmt.Errorf("%s:%d: %q looks like a value, not a column name; give --header-row 0 if the file has no header, or --header-row %[2]d if this line is one",
			c.path, c.headerLine, first.cells[dataIndex].text)
	case isHeading(records):
		return fmt.Errorf("%s:%d: the header may be this line or the next; give --header-row %[2]d or --header-row %d", c.path, c.headerLine, records[1].line)
	}
	for _, name := range first.cells {
		if !name.isQuoted || c.quotesAll {
			name.text = strings.TrimSpace(name.text)
		}
		c.header = append(c.header, name.text)
	}
	mayLackSeparator := len(c.header) == 1 && c.sheet == nil && c.Separator == "" && !first.cells[0].isQuoted
	if mayLackSeparator && strings.ContainsAny(c.header[0], csvSeparators) {
		c.addNote("%s has the single column %.40q; if that is several, give --separator", c.path, c.header[0])
	}
	return nil
}

// isBlank reports whether the file has no records at all, not even ones with no values.
func (c *csvFile) isBlank() bool {
	hasRecord := false
	_, err := c.forEachRecord(position{}, func([]cell, position) error {
		hasRecord = true
		return errStopIteration
	})
	return err == nil && !hasRecord
}

func generateColumnName(index int) string { return fmt.Sprint("_c", index) }
