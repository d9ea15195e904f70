package postgres

import (
	"cmp"
	"encoding/hex"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical/value"
)

var typesByOID = map[uint32]value.Type{
	pgtype.BoolOID: value.BoolType, pgtype.Int2OID: value.BigIntType, pgtype.Int4OID: value.BigIntType, pgtype.Int8OID: value.BigIntType,
	pgtype.Float4OID: value.RealType, pgtype.Float8OID: value.DoubleType, pgtype.NumericOID: value.NumericType,
	pgtype.DateOID: value.DateType, pgtype.TimestampOID: value.TimestampType, pgtype.TimestamptzOID: value.InstantType,
	pgtype.IntervalOID: value.IntervalType, pgtype.ByteaOID: value.BinaryType,
}

// resolveResultType returns the type to parse the cells of field as.
func resolveResultType(field pgconn.FieldDescription, expected value.Type) value.Type {
	t, known := typesByOID[field.DataTypeOID]
	if !known && expected.IsNested() || expected.Kind == value.Keyed {
		return expected
	}
	return t
}

// parseCell parses the output syntax of a value of type t.
func parseCell(text string, t value.Type) (value.Value, error) {
	switch {
	case t.Kind == value.Binary:
		bytes, err := hex.DecodeString(strings.TrimPrefix(text, `\x`))
		return value.NewBinary(string(bytes)), err
	case t.Kind == value.Array && strings.HasPrefix(text, "{"), t.Kind == value.Struct && strings.HasPrefix(text, "("):
		v, _, err := parseList(text, t)
		return v, err
	case t.Kind == value.Decimal && (text == "NaN" || strings.HasSuffix(text, "Infinity")), t.Kind.IsTime() && strings.HasSuffix(text, " BC"):
		return value.Value{}, sqlengine.NewUnmodelledValueError(text, t)
	default:
		return sqlengine.ParseText(text, t)
	}
}

// parseList parses the array or record of type t at the start of text, and returns the text after it.
// A further dimension of an array is a nested array, since a type does not declare its dimensions.
func parseList(text string, t value.Type) (list value.Value, rest string, err error) {
	delimiters, null := ",}", "NULL"
	if t.Kind == value.Struct {
		delimiters, null = ",)", ""
	} else if rest, isEmpty := strings.CutPrefix(text, "{}"); isEmpty {
		return value.NewList(value.Array, nil), rest, nil
	}
	var items []value.Value
	for rest = text; len(rest) > 1 && rest[0] != delimiters[1] && err == nil; {
		var item value.Value
		var itemText string
		itemType := t.ItemType(len(items))
		switch rest = rest[1:]; {
		case t.Kind == value.Array && rest[0] == '{' && itemType.Kind == value.Array:
			item, rest, err = parseList(rest, itemType)
		case t.Kind == value.Array && rest[0] == '{':
			item, rest, err = parseList(rest, t)
		case rest[0] == '"':
			itemText, rest = cutQuoted(rest)
			item, err = parseCell(itemText, itemType)
		default:
			end := max(strings.IndexAny(rest, delimiters), 0)
			if itemText, rest = rest[:end], rest[end:]; itemText != null {
				item, err = parseCell(itemText, itemType)
			}
		}
		items = append(items, item)
	}
	if err != nil || rest == "" || rest[0] != delimiters[1] {
		return value.Value{}, "", cmp.Or(err, sqlengine.NewUnmodelledValueError(text, t))
	}
	return value.NewList(t.Kind, items), rest[1:], nil
}

// cutQuoted returns the content of the double-quoted string at the start of text, and the text after it.
func cutQuoted(text string) (content, rest string) {
	var bytes []byte
	for i := 1; i < len(text); i++ {
		switch {
		case i+1 < len(text) && (text[i] == '\\' || text[i] == '"' && text[i+1] == '"'):
			i++
		case text[i] == '"':
			return string(bytes), text[i+1:]
		}
		bytes = append(bytes, text[i])
	}
	return string(bytes), ""
}
