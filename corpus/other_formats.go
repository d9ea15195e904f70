package corpus

import (
	"encoding/hex"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// nativeCell is a value with the text that its engine prints for it.
type nativeCell struct {
	value value.Value
	text  string
}

// newNativeCell formats v, of type t, as DuckDB's runner does.
func newNativeCell(q *logical.Query, v value.Value, t value.Type) nativeCell {
	text := v.ToLocal(q.Dialect.Zone).Format(t)
	switch {
	case v.IsNull():
		return nativeCell{v, "NULL"}
	case v.Kind() == value.Bool:
		return nativeCell{v, strconv.FormatInt(v.Int(), 10)}
	case v.Kind() >= value.Array:
		text = formatNestedValue(q, v, t)
	case v.Kind() != value.Text && !v.IsInt():
		cast := &logical.Cast{Arg: &logical.Literal{Value: v, DataType: t}, To: value.TextType}
		if printed, err := fn.Evaluate(&fn.Env{Dialect: q.Dialect}, cast); err == nil {
			text = printed.Text()
		}
	}
	if text == "" {
		return nativeCell{v, "(empty)"}
	}
	return nativeCell{v, strings.ReplaceAll(text, "\x00", `\0`)}
}

// needsQuotes matches the texts that DuckDB quotes inside a nested value.
var needsQuotes = regexp.MustCompile(`^$|^(?i:null)$|^\s|\s$|["'(),:=\[\]{}]`)

// formatNestedValue formats v, of type t, as DuckDB casts it to text.
func formatNestedValue(q *logical.Query, v value.Value, t value.Type) string {
	items := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		switch items[i] = newNativeCell(q, item, t.ItemType(i)).text; {
		case item.Kind() == value.Bool:
			items[i] = item.String()
		case item.Kind() == value.Text && item.Text() == "":
			items[i] = "''"
		case !item.IsNull() && item.Kind() < value.Array && needsQuotes.MatchString(items[i]):
			items[i] = "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(items[i]) + "'"
		}
	}
	switch {
	case v.Kind() == value.Array:
		return "[" + strings.Join(items, ", ") + "]"
	case v.Kind() == value.Map:
		for i := range len(items) / 2 {
			items[i] = items[2*i] + "=" + items[2*i+1]
		}
		items = items[:len(items)/2]
	case len(t.Fields()) != len(items) || len(items) > 0 && t.Fields()[0].Name == "col1":
		return "(" + strings.Join(items, ", ") + ")"
	default:
		for i, field := range t.Fields() {
			items[i] = "'" + field.Name + "': " + items[i]
		}
	}
	return "{" + strings.Join(items, ", ") + "}"
}

func compareCellTexts(a, b nativeCell) int { return strings.Compare(a.text, b.text) }

// formatNativeRows returns rows in the record's sort order. With valuesort, each value is a row.
func (r *Record) formatNativeRows(q *logical.Query, rows []value.Row) [][]nativeCell {
	cells := make([][]nativeCell, len(rows))
	for i, row := range rows {
		for column, v := range row {
			cells[i] = append(cells[i], newNativeCell(q, v, q.Columns()[column].DataType))
		}
	}
	if r.Sort == "valuesort" {
		cells = slices.Collect(slices.Chunk(slices.Concat(cells...), 1))
	}
	if r.Sort == "rowsort" || r.Sort == "valuesort" {
		slices.SortFunc(cells, func(a, b []nativeCell) int { return slices.CompareFunc(a, b, compareCellTexts) })
	}
	return cells
}

func getCellTexts(rows ...[]nativeCell) (texts []string) {
	for _, cell := range slices.Concat(rows...) {
		texts = append(texts, cell.text)
	}
	return texts
}

// maxUnorderedRows limits the search for a sorted record's rows in any order, which is quadratic.
const maxUnorderedRows = 2000

// matchesNativeRows reports whether rows are the record's result in the format of DuckDB's runner or of sqllogictest-rs.
func (f *File) matchesNativeRows(r *Record, rows [][]nativeCell) bool {
	lines := r.resultLines
	if len(lines) == 1 && hashLine.MatchString(lines[0]) {
		return hashCells(getCellTexts(rows...)) == lines[0]
	}
	if r.HasColumnNames && len(lines) > 0 {
		lines = lines[1:]
	}
	if len(rows) > 0 && len(lines) != len(rows) { // one value on each line
		if len(lines) != len(rows)*len(rows[0]) {
			return false
		}
		var joined []string
		for cells := range slices.Chunk(lines, len(rows[0])) {
			joined = append(joined, strings.Join(cells, "\t"))
		}
		lines = joined
	}
	if slices.EqualFunc(rows, lines, f.matchesLine) {
		return true
	}
	// Another runner sorts by its own text, which may differ from planlab's in the digits of a number.
	if r.Sort == "" || r.Sort == "nosort" || len(rows) != len(lines) || len(rows) > maxUnorderedRows {
		return false
	}
	unmatched := slices.Clone(lines)
	for _, row := range rows {
		index := slices.IndexFunc(unmatched, func(line string) bool { return f.matchesLine(row, line) })
		if index < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, index, index+1)
	}
	return true
}

// matchesLine reports whether line has the cells of row, separated by tabs or else by spaces.
func (f *File) matchesLine(row []nativeCell, line string) bool {
	if len(row) == 1 && f.matchesCell(row[0], line) {
		return true
	}
	if slices.EqualFunc(row, strings.FieldsFunc(line, func(c rune) bool { return c == '\t' }), f.matchesCell) {
		return true
	}
	if f.isFromDuckDB {
		return false
	}
	// sqllogictest-rs ignores the amount of white space, so a cell takes as many words as its text has.
	words := strings.Fields(line)
	for _, cell := range row {
		cell.text = strings.Join(strings.Fields(cell.text), " ")
		count := min(len(strings.Fields(cell.text)), len(words))
		if count > 1 && cell.value.Kind().IsTime() && strings.Contains(words[0], "T") {
			count = 1
		}
		if !f.matchesCell(cell, strings.Join(words[:count], " ")) {
			return false
		}
		words = words[count:]
	}
	return len(words) == 0
}

func (f *File) matchesCell(cell nativeCell, expected string) bool {
	switch kind := cell.value.Kind(); {
	case cell.text == expected:
		return true
	case strings.HasPrefix(expected, "<REGEX>:"), strings.HasPrefix(expected, "<!REGEX>:"):
		prefix, pattern, _ := strings.Cut(expected, ":")
		matches, err := regexp.MatchString("^(?s:"+pattern+")$", cell.text)
		return err == nil && matches == (prefix == "<REGEX>")
	case kind == value.Bool:
		word := strconv.FormatBool(cell.value.IsTrue())
		return strings.EqualFold(expected, word) || expected == word[:1]
	case kind.IsNumber():
		return f.matchesNumber(cell.value, strings.TrimSpace(expected))
	case kind.IsTime():
		parsed, ok := value.ParseDateTime(expected)
		return ok && parsed.Equal(cell.value)
	default:
		return kind == value.Binary && expected == hex.EncodeToString([]byte(cell.value.Text()))
	}
}

// matchesNumber reports whether expected equals v, or is v rounded to the digits that expected has.
func (f *File) matchesNumber(v value.Value, expected string) bool {
	if exact, ok := value.ParseDecimal(expected); ok && v.Kind() != value.Float {
		return value.Bytewise.Equal(exact, v) || exact.Scale() > 0 && value.Bytewise.Equal(exact, value.Rescale(v, exact.Scale(), value.HalfUp))
	}
	number, err := strconv.ParseFloat(expected, 64)
	allowed := 1e-12 * max(math.Abs(number), 1) // sqllogictest-rs runners round to 12 places
	if _, fraction, hasFraction := strings.Cut(expected, "."); hasFraction && !strings.ContainsAny(fraction, "eE") {
		allowed += math.Pow10(-len(fraction)) / 2
	}
	if f.isFromDuckDB {
		allowed = math.Abs(number)/100 + 1e-8 // the tolerance of DuckDB's runner
	}
	actual := v.Float()
	return err == nil && (actual == number || math.IsNaN(actual) && math.IsNaN(number) || !math.IsInf(number, 0) && math.Abs(actual-number) <= allowed)
}
