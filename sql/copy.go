package sql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// copyRows inserts the data of stmt, which has one row a line and tab-separated fields.
func (a *analyzer) copyRows(stmt *ast.Copy) {
	entry := a.beginChange(stmt.Table, stmt.Pos)
	if entry == nil {
		return
	}
	targets := a.resolveInsertTargets(entry, stmt.Pos, stmt.Columns)
	lines, nextPos := slices.Collect(strings.Lines(stmt.Data)), stmt.DataPos
	a.appendRows(entry, a.buildRows(entry, targets, len(lines), func(rowIndex int, row value.Row) ast.Pos {
		pos := nextPos
		nextPos += ast.Pos(len(lines[rowIndex]))
		fields := strings.Split(strings.TrimRight(lines[rowIndex], "\r\n"), "\t")
		a.checkValueCount(pos, len(fields), targets)
		for i, field := range fields {
			if column := entry.table.Columns[targets[i]]; field != `\N` && column.UnsupportedReason == "" {
				a.loadDumpValue(entry, targets[i], pos, func() {
					row[targets[i]] = a.convertForColumn(value.NewText(decodeCopyField(field)), value.TextType, column, pos)
				})
			}
		}
		return pos
	}))
}

// loadDumpValue calls load, which converts one value for the column at ordinal. An engine has written the values of a dump,
// so there a failure makes the column unsupported, and does not abort.
func (a *analyzer) loadDumpValue(entry *catalogEntry, ordinal int, pos ast.Pos, load func()) {
	err := abort.Try(load)
	if err != nil && (!a.source.isDump || abort.IsInternal(err)) {
		abort.Throw(err)
	}
	if err != nil {
		a.markColumnUnsupported(entry, ordinal, "its value on line "+strconv.Itoa(int(a.resolvePos(pos).Line))+" of "+a.source.File+
			" could not be loaded: "+formatCause(err))
	}
}

// arrayElementPattern matches one quoted or plain element of PostgreSQL's text for an array, and the comma or brace after it.
var (
	arrayElementPattern = regexp.MustCompile(`^\s*(?s:"((?:[^"\\]|\\.)*)"|([^\s{}",\\](?:[^{}",\\]*[^\s{}",\\])?))\s*(,|\}$)`)
	arrayEscapePattern  = regexp.MustCompile(`(?s)\\(.)`)
)

// convertArrayText returns the value for column of text, which must be a one-dimensional array in PostgreSQL's format.
func (a *analyzer) convertArrayText(text string, column logical.TableColumn, pos ast.Pos) value.Value {
	elementColumn := logical.TableColumn{Name: column.Name, Type: column.Type.ItemType(0)}
	var elements []value.Value
	rest, isArray := strings.CutPrefix(text, "{")
	for hasMore := text != "{}"; hasMore; {
		match := arrayElementPattern.FindStringSubmatch(rest)
		if !isArray || match == nil || elementColumn.Type.IsNested() {
			a.failf(pos, "column %s: %q is not a one-dimensional array", column.Name, text)
		}
		var element value.Value
		if !strings.EqualFold(match[2], "NULL") {
			element = value.NewText(arrayEscapePattern.ReplaceAllString(match[1], "$1") + match[2])
		}
		elements = append(elements, a.convertForColumn(element, value.TextType, elementColumn, pos))
		rest, hasMore = rest[len(match[0]):], match[3] == ","
	}
	return value.NewList(value.Array, elements)
}

// decodeCopyField returns field with its backslash escapes decoded.
func decodeCopyField(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	var text strings.Builder
	for {
		before, rest, found := strings.Cut(field, `\`)
		text.WriteString(before)
		if !found || rest == "" {
			return text.String()
		}
		digits, maxLength, base, alphabet := rest, 3, 8, "01234567"
		if rest[0] == 'x' {
			digits, maxLength, base, alphabet = rest[1:], 2, 16, "0123456789abcdefABCDEF"
		}
		length := min(len(digits)-len(strings.TrimLeft(digits, alphabet)), maxLength)
		if code, err := strconv.ParseUint(digits[:length], base, 16); err == nil {
			text.WriteByte(byte(code))
			field = digits[length:]
			continue
		}
		if index := strings.IndexByte("bfnrtv", rest[0]); index >= 0 {
			text.WriteByte("\b\f\n\r\t\v"[index])
		} else {
			text.WriteByte(rest[0])
		}
		field = rest[1:]
	}
}
