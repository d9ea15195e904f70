package table

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// By default Spark writes CSV with no header and with backslash escapes. Such a file often parses as ordinary CSV
// too, with other rows, so in a file that Spark has named both are ambiguous until the contents or a flag decide.

var sparkPartName = regexp.MustCompile(`^part-\d{5}-(tid-\d+-)?[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}[-.]`)

func (f *file) isSparkPart() bool { return sparkPartName.MatchString(filepath.Base(f.path)) }

// mayHaveEscapes reports whether a cell that was read with no escape character would differ with a backslash as one.
func mayHaveEscapes(field cell) bool {
	return field.isQuoted && (strings.Contains(field.text, `\\`) || strings.Contains(field.text, `\"`) || strings.HasSuffix(field.text, `\`))
}

func (c *csvFile) newEscapeError(field cell, line int) error {
	return fmt.Errorf(`%s may have Spark's backslash escapes; give --escape '\' if it does, or --escape '"' if not`, locatedCell{field.text, c.path, line})
}

// checkSparkHeader returns an error if the files are Spark's, and nothing shows that their first line is a header:
// that it is the same in several files, or is above a column of another type than text.
func checkSparkHeader(files []*csvFile) error {
	first := files[0]
	if !first.isSparkPart() || first.NoHeader || first.HeaderRow != 0 {
		return nil
	}
	isRepeated := len(files) > 1 && !slices.ContainsFunc(files, func(c *csvFile) bool { return !slices.Equal(c.header, first.header) })
	if isRepeated || first.hasHeaderEvidence {
		return nil
	}
	return fmt.Errorf("%s:%d: Spark writes no header by default; give --header-row 0 if the file has none, or --header-row %[2]d if this line is one",
		first.path, first.headerLine)
}

// showsHeader reports whether the first of records is a header: it has no empty cell, and a cell of it
// is above a column whose values are all numbers, times or booleans.
func (c *csvFile) showsHeader(records []sampledRecord) bool {
	header := records[0].cells
	if countNonEmptyCells(header) < len(header) {
		return false
	}
	for i, name := range header {
		hasTyped, hasText := false, false
		for _, record := range records[1:] {
			if i < len(record.cells) && record.cells[i].text != "" && !c.isNullValue(record.cells[i]) {
				isTyped := isTypedText(record.cells[i].text) || isDigits(record.cells[i].text)
				hasTyped, hasText = hasTyped || isTyped, hasText || !isTyped
			}
		}
		if hasTyped && !hasText && !c.isNullValue(name) {
			return true
		}
	}
	return false
}
