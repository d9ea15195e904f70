package table

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/planlab/planlab/logical/value"
)

// formulaStarts are the characters with which a spreadsheet takes a cell for a formula.
const formulaStarts = "=+-@\t\r"

var delimiterBytes = newByteSet(csvSeparators + "\"\r\n")

// isFormula reports whether a spreadsheet could run text as a formula. A sign followed only by digits and blanks is none.
func isFormula(text string) bool {
	if text == "" || !strings.Contains(formulaStarts, text[:1]) {
		return false
	}
	return text[0] != '+' && text[0] != '-' || strings.Trim(text[1:], "0123456789 ") != ""
}

// shouldQuoteText reports whether text would be misread without quotes: as NULL, as another type, or as having a separator.
func shouldQuoteText(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	return text == "" || delimiterBytes.containsAny(text) || unicode.IsSpace(first) || unicode.IsSpace(last) ||
		first == '\ufeff' || isDigits(text) || isTypedText(text)
}

// csvWriter formats the records of one file.
type csvWriter struct {
	WriteOptions
	line []byte
	// escapedCount counts the cells that got an apostrophe, and firstEscaped describes the first.
	escapedCount int
	firstEscaped string
}

func (w *csvWriter) appendText(text, columnName string) {
	if !w.ExactCSV && isFormula(text) {
		if w.escapedCount++; w.escapedCount == 1 {
			w.firstEscaped = fmt.Sprintf("%.40q in column %s", text, columnName)
		}
		text = "'" + text
	}
	if shouldQuoteText(text) {
		w.line = append(append(append(w.line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
	} else {
		w.line = append(w.line, text...)
	}
}

func (w *csvWriter) appendValue(v value.Value, column value.Field) {
	switch kind := v.Kind(); {
	case kind == value.Null:
	case kind == value.Text || kind == value.Keyed || kind == value.Interval:
		w.appendText(v.String(), column.Name)
	case kind >= value.Array:
		w.appendText(string(w.formatInstants(v).AppendJSON(nil, column.Type)), column.Name)
	default:
		w.line = append(w.line, w.formatInstants(v).Format(column.Type)...)
	}
}

func (w *csvWriter) formatInstants(v value.Value) value.Value {
	if w.ExactCSV || w.Zone == nil {
		return formatInstantsInUTC(v)
	}
	return v.ForDisplay(w.Zone)
}

// WriteCSV writes a header and the rows. NULL is an empty cell, empty text is "", and a nested value is JSON.
// Text that resembles another type is quoted.
func WriteCSV(out io.Writer, result Rows, separator byte, options WriteOptions) error {
	w := csvWriter{WriteOptions: options}
	writeRow := func(row value.Row) error {
		w.line = w.line[:0]
		for i, v := range row {
			if i > 0 {
				w.line = append(w.line, separator)
			}
			w.appendValue(v, result.Columns[i])
		}
		w.line = append(w.line, '\n')
		_, err := out.Write(w.line)
		return err
	}
	var header value.Row
	for _, name := range makeUniqueNames(result.Columns) {
		header = append(header, value.NewText(name))
	}
	if err := writeRow(header); err != nil {
		return err
	}
	if err := result.forEachRow(writeRow); err != nil {
		return err
	}
	if w.escapedCount > 0 && w.Note != nil {
		w.Note(fmt.Sprintf("text that a spreadsheet could run as a formula is escaped with a leading apostrophe (cells: %d, the first %s); --exact-csv writes it unchanged",
			w.escapedCount, w.firstEscaped))
	}
	return nil
}
