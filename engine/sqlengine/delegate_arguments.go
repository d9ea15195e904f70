package sqlengine

import (
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// indexColumn is the first column of a relation of arguments. It identifies the call or group that a row belongs to.
const indexColumn = "planlab_0"

// getColumnName returns the name of the column at ordinal in a relation of arguments.
func getColumnName(ordinal int) string { return "planlab_" + strconv.Itoa(ordinal) }

// joinColumns joins with commas the results of format for each of types, which it calls with the column's name.
func joinColumns(types []value.Type, format func(ordinal int, name string, t value.Type) string) string {
	parts := make([]string, len(types))
	for i, t := range types {
		parts[i] = format(i, getColumnName(i), t)
	}
	return strings.Join(parts, ", ")
}

func joinColumnNames(types []value.Type) string {
	return joinColumns(types, func(_ int, name string, _ value.Type) string { return name })
}

// estimateEncodedBytes returns the approximate size of values in a statement, before any escaping.
func estimateEncodedBytes(values []value.Value) (byteCount int) {
	const bytesPerValue = 16
	for _, v := range values {
		byteCount += bytesPerValue + len(v.Text()) + estimateEncodedBytes(v.Items())
	}
	return byteCount
}

// formatScalarText returns the text that a cast to t converts to v, which is not NULL, binary or nested.
func formatScalarText(v value.Value, t value.Type) string {
	if v.Kind() == value.Instant {
		return v.String() + "+00:00"
	}
	return v.Format(t)
}

// formatCastType returns the SQL name of t without its collation, which a cast does not accept.
func formatCastType(d *dialect.Dialect, t value.Type) string {
	return d.TypeName(t.MapLeaves(func(leaf value.Type) value.Type { return leaf.WithCollation(nil) }))
}

// formatCollate returns the COLLATE clause of t, or "" if t has the default collation.
func formatCollate(t value.Type) string {
	if t.Collation() == nil {
		return ""
	}
	return " COLLATE " + t.Collation().Name
}

// formatTypedLiteral returns an expression for v that has exactly the type t, apart from its collation.
func formatTypedLiteral(d *dialect.Dialect, v value.Value, t value.Type) string {
	var text string
	switch kind := v.Kind(); {
	case kind == value.Interval || v.IsNull() && t.Kind == value.Null:
		return sql.FormatLiteral(d, v, t) // the literal has the subtype, in an engine with several interval types
	case v.IsNull():
		text = "NULL"
	case kind == value.Binary:
		text, _ = d.FormatBinary(v.Text())
	case kind == value.Text:
		text = sql.FormatLiteral(d, value.NewText(v.Text()), value.TextType)
	case t.IsNested():
		items := make([]string, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = formatTypedLiteral(d, item, t.ItemType(i))
		}
		text = d.FormatNested(d, t, items)
	default:
		text = d.QuoteText(formatScalarText(v, t))
	}
	if t.ContainsKind(value.Null) || t.ContainsKind(value.Interval) && d.UnitIntervals {
		return text
	}
	return "CAST(" + text + " AS " + formatCastType(d, t) + ")"
}

// formatValuesRelation is a delegation.formatRelation that uses a VALUES list, whose cells formatCell formats.
func formatValuesRelation(d *dialect.Dialect, types []value.Type, rows []value.Row,
	formatCell func(*dialect.Dialect, value.Value, value.Type) string,
) string {
	tuples := make([]string, len(rows))
	for r, row := range rows {
		tuples[r] = "(" + joinColumns(types, func(i int, _ string, t value.Type) string { return formatCell(d, row[i], t) }) + ")"
	}
	list := joinColumns(types, func(_ int, name string, t value.Type) string { return name + formatCollate(t) + " AS " + name })
	return "SELECT " + list + " FROM (VALUES " + strings.Join(tuples, ", ") + ") AS planlab_values(" + joinColumnNames(types) + ")"
}

// The control characters that delimit the cells of a packed column, and that denote NULL in it.
const packedSeparator, packedNull = "\x1f", "\x1e"

// packColumns returns each column of rows as one string literal, which an engine parses much faster than a VALUES list.
// It returns nil if a type is binary, an interval or nested, or if a cell contains a delimiter or NUL.
func packColumns(d *dialect.Dialect, types []value.Type, rows []value.Row) (literals []string) {
	for i, t := range types {
		if t.IsNested() || t.Kind == value.Binary || t.Kind == value.Interval {
			return nil
		}
		cells := make([]string, len(rows))
		for r, row := range rows {
			cells[r] = packedNull
			if row[i].IsNull() {
				continue
			}
			cells[r] = formatScalarText(row[i], t)
			if strings.ContainsAny(cells[r], packedSeparator+packedNull+"\x00") {
				return nil
			}
		}
		literals = append(literals, d.QuoteText(strings.Join(cells, packedSeparator)))
	}
	return literals
}

// formatUnpackedColumns returns the select list that converts the cells of packColumns to types.
func formatUnpackedColumns(d *dialect.Dialect, types []value.Type) string {
	return joinColumns(types, func(_ int, name string, t value.Type) string {
		return "CAST(nullif(" + name + ", '" + packedNull + "') AS " + formatCastType(d, t) + ")" + formatCollate(t) + " AS " + name
	})
}
