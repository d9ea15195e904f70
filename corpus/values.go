package corpus

import (
	"crypto/md5"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// convertToNumber casts v to the numeric type t with SQLite's coercion rules, as sqllogictest does.
func convertToNumber(v value.Value, t value.Type) value.Value {
	if !v.Kind().IsNumber() {
		v = value.NewText(v.String())
	}
	cast := &logical.Cast{Arg: &logical.Literal{Value: v}, To: t}
	v, _ = fn.Evaluate(&fn.Env{Dialect: dialect.Of(dialect.SQLite)}, cast) // a numeric cast never fails in SQLite
	return v
}

// formatCell formats v as sqllogictest does for typeCode, which is I, R or T.
func formatCell(v value.Value, typeCode byte) string {
	switch {
	case v.IsNull():
		return "NULL"
	case typeCode == 'I' && (v.IsInt() || v.Kind() == value.Decimal && v.Scale() == 0):
		return v.String()
	case typeCode == 'I':
		return convertToNumber(v, value.BigIntType).String()
	case typeCode == 'R':
		f := convertToNumber(v, value.DoubleType).Float()
		if f == 0 {
			f = math.Abs(f)
		}
		return strconv.FormatFloat(f, 'f', 3, 64)
	}
	text := []byte(v.String())
	for i, c := range text {
		if c < ' ' || c > '~' {
			text[i] = '@'
		}
	}
	if len(text) == 0 {
		return "(empty)"
	}
	return string(text)
}

// formatCells returns the formatted values of rows as a flat list, sorted according to r.Sort.
func (r *Record) formatCells(rows []value.Row) []string {
	texts := make([][]string, len(rows))
	for i, row := range rows {
		for c, v := range row {
			texts[i] = append(texts[i], formatCell(v, r.Types[c]))
		}
	}
	if r.Sort == "rowsort" {
		slices.SortFunc(texts, slices.Compare)
	}
	all := slices.Concat(texts...)
	if r.Sort == "valuesort" {
		slices.Sort(all)
	}
	return all
}

func hashCells(cells []string) string {
	hash := md5.New()
	for _, c := range cells {
		fmt.Fprintln(hash, c)
	}
	return fmt.Sprintf("%d values hashing to %x", len(cells), hash.Sum(nil))
}

// checkCells compares cells with r.Expected. A record with no "----" expects no rows, unless r.Label or r.Rows specifies its result.
func (r *Record) checkCells(cells []string) error {
	if len(r.Expected) == 1 && hashLine.MatchString(r.Expected[0]) {
		cells = []string{hashCells(cells)}
	}
	if r.Expected == nil && (r.Label != "" || r.Rows != nil) || slices.Equal(cells, r.Expected) {
		return nil
	}
	return r.newMismatchError(cells)
}

func (r *Record) newMismatchError(cells []string) error {
	formatTruncated := func(list []string) string {
		const maxShown = 12
		if len(list) > maxShown {
			return "[" + strings.Join(list[:maxShown], ", ") + fmt.Sprintf(" and %d more]", len(list)-maxShown)
		}
		return "[" + strings.Join(list, ", ") + "]"
	}
	return fmt.Errorf("returns %s, expected %s", formatTruncated(cells), formatTruncated(r.Expected))
}

// checkExactRows compares rows with the record's exact rows, if it has any.
func (r *Record) checkExactRows(q *logical.Query, rows []value.Row) error {
	if r.Rows == nil {
		return nil
	}
	columns := logical.ColumnFields(q.Columns())
	actual := formatJSONRows(columns, convertRowsForDisplay(q, rows))
	// r.Rows may omit the UTC offset of an ambiguous local time.
	if areJSONRowsEqual(q, actual, r.Rows) || areJSONRowsEqual(q, formatJSONRows(columns, localizeRows(q, rows)), r.Rows) {
		return nil
	}
	return fmt.Errorf("returns %s, expected %s", strings.Join(actual, " "), strings.Join(r.Rows, " "))
}

// convertRowsForDisplay converts rows to the form of Record.Rows: an instant becomes a local time, with its UTC offset
// if it is ambiguous.
func convertRowsForDisplay(q *logical.Query, rows []value.Row) []value.Row {
	shown := make([]value.Row, len(rows))
	for i, row := range rows {
		shown[i] = row.ForDisplay(q.Dialect.Zone)
	}
	return shown
}

// localizeRows converts rows to the standard sqllogictest form: an instant becomes a local time with no UTC offset.
func localizeRows(q *logical.Query, rows []value.Row) []value.Row {
	local := make([]value.Row, len(rows))
	for i, row := range rows {
		local[i] = localizeValues(row, q.Dialect.Zone)
	}
	return local
}

func localizeValues(values []value.Value, zone *time.Location) []value.Value {
	local := make([]value.Value, len(values))
	for i, v := range values {
		local[i] = v.ToLocal(zone)
		if v.Kind() >= value.Array {
			local[i] = value.NewList(v.Kind(), localizeValues(v.Items(), zone))
		}
	}
	return local
}

func formatJSONRows(columns []value.Field, rows []value.Row) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = string(row.AppendJSON(nil, func(c int) value.Type { return columns[c].Type }))
	}
	return lines
}
