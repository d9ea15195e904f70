package table

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/value"
)

// numberFormat is what a cell's style makes of its number.
type numberFormat uint8

const (
	plainFormat numberFormat = iota
	dateFormat
	dateTimeFormat
	// clockFormat is a time of day or an elapsed time.
	clockFormat
)

// formatLiterals matches the parts of a format code that are no date or time field: quoted and escaped text,
// colours, conditions and locales. Its group matches the unit of an elapsed time, as in [h].
var formatLiterals = regexp.MustCompile(`(?i)"[^"]*"|[\\_*].|\[(h+|m+|s+)\]|\[[^\]]*\]|general|am/pm`)

func classifyNumberFormat(style *excelize.Style) numberFormat {
	if style.CustomNumFmt == nil {
		switch id := style.NumFmt; { // the built-in formats of ECMA-376, 18.8.30
		case id == 22 || id == 77:
			return dateTimeFormat
		case 18 <= id && id <= 21, id == 32, id == 33, 45 <= id && id <= 47, id == 75, id == 76, 78 <= id && id <= 80:
			return clockFormat
		case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 81:
			return dateFormat
		default:
			return plainFormat
		}
	}
	fields := strings.ToLower(formatLiterals.ReplaceAllString(*style.CustomNumFmt, "$1"))
	switch hasDate, hasClock := strings.ContainsAny(fields, "yd"), strings.ContainsAny(fields, "hs"); {
	case hasDate && hasClock:
		return dateTimeFormat
	case hasClock:
		return clockFormat
	case hasDate || strings.Contains(fields, "m"):
		return dateFormat
	default:
		return plainFormat
	}
}

// sheetReader converts the cells of one sheet to text. Its methods throw their errors.
type sheetReader struct {
	book *excelize.File
	name string
	// decimalMark is the mark with which numbers are written.
	decimalMark  string
	usesDate1904 bool
	// isFromExcelize is true if the workbook was last saved by Excelize, which gives an uncalculated formula the type of a text result.
	isFromExcelize bool
	// formats caches the number format of each style ID.
	formats map[int]numberFormat
}

func newSheetReader(book *excelize.File, name, decimalMark string) *sheetReader {
	date1904 := abort.Must(book.GetWorkbookProps()).Date1904
	return &sheetReader{
		book: book, name: name, decimalMark: cmp.Or(decimalMark, "."), usesDate1904: date1904 != nil && *date1904,
		isFromExcelize: abort.Must(book.GetAppProps()).Application == "Go Excelize", formats: map[int]numberFormat{},
	}
}

// lacksResult reports whether an empty cell is a formula that has not been calculated. A result of empty text has a type.
func (r *sheetReader) lacksResult(reference string) bool {
	cellType := abort.Must(r.book.GetCellType(r.name, reference))
	hasResult := cellType != excelize.CellTypeUnset && cellType != excelize.CellTypeNumber && !r.isFromExcelize
	return !hasResult && abort.Must(r.book.GetCellFormula(r.name, reference)) != ""
}

// formatCell returns the value of a cell, which stores raw, as a CSV file would have it: a number with all its digits, and a date in ISO 8601.
func (r *sheetReader) formatCell(reference, raw string) string {
	number, err := strconv.ParseFloat(raw, 64)
	isISOTime := strings.HasSuffix(strings.TrimSuffix(raw, "Z"), "T00:00:00")
	if err != nil && !isISOTime {
		return raw
	}
	switch cellType := abort.Must(r.book.GetCellType(r.name, reference)); {
	case cellType == excelize.CellTypeBool:
		return strconv.FormatBool(number != 0)
	case cellType == excelize.CellTypeDate && isISOTime && r.getNumberFormat(reference) == dateFormat:
		date, _, _ := strings.Cut(raw, "T")
		return date
	case err != nil || cellType != excelize.CellTypeUnset && cellType != excelize.CellTypeNumber:
		return raw
	}
	if text, ok := r.formatSerialTime(number, r.getNumberFormat(reference)); ok {
		return text
	}
	if isDigits(strings.TrimPrefix(raw, "-")) { // some programs write integers that a double would round
		return raw
	}
	notation := byte('f')
	if magnitude := math.Abs(number); magnitude >= 1e18 || magnitude < 1e-18 {
		notation = 'g'
	}
	return strings.Replace(strconv.FormatFloat(number, notation, -1, 64), ".", r.decimalMark, 1)
}

func (r *sheetReader) getNumberFormat(reference string) numberFormat {
	styleID := abort.Must(r.book.GetCellStyle(r.name, reference))
	format, ok := r.formats[styleID]
	if !ok {
		if style, err := r.book.GetStyle(styleID); err == nil { // a workbook may have no styles
			format = classifyNumberFormat(style)
		}
		r.formats[styleID] = format
	}
	return format
}

// formatSerialTime formats a count of days to the millisecond, the precision of a spreadsheet's times.
func (r *sheetReader) formatSerialTime(serial float64, format numberFormat) (text string, ok bool) {
	const (
		millisPerDay = value.MicrosPerDay / 1000
		maxSerial    = 3_000_000 // after the year 9999
		// leapDay1900 is 1900-02-29, which Excel counts though it did not occur.
		leapDay1900 = 60
	)
	if format == plainFormat || !(math.Abs(serial) < maxSerial) {
		return "", false
	}
	millis := int64(math.Round(serial * millisPerDay))
	days := value.FloorDiv(millis, millisPerDay)
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case format == clockFormat && days < 365*10: // a larger value is a timestamp whose date is not shown
		return value.NewTimeOfDay(millis * 1000).Text(), true
	case r.usesDate1904:
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case days == leapDay1900:
		return "1900-02-29", true
	case 0 < days && days < leapDay1900:
		epoch = epoch.AddDate(0, 0, 1)
	}
	t := time.UnixMilli(epoch.UnixMilli() + millis).UTC()
	if format == dateFormat && millis%millisPerDay == 0 {
		return t.Format(time.DateOnly), true
	}
	return t.Format(time.DateTime + ".999"), true
}
