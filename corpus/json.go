package corpus

import (
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// areJSONRowsEqual reports whether two lists of q's rows in JSON are the same bag. Only floats that q computes have a tolerance.
func areJSONRowsEqual(q *logical.Query, a, b []string) bool {
	var rows [2][]value.Row
	rowType := value.NestedType(value.Struct, logical.ColumnFields(q.Columns())...)
	for side, lines := range [2][]string{a, b} {
		for _, line := range lines {
			decoder := jsontext.NewDecoder(strings.NewReader(line), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
			row, err := decodeJSONValue(decoder, rowType)
			if err != nil || row.Kind() != value.Array || len(row.Items()) != len(q.Columns()) {
				return false
			}
			rows[side] = append(rows[side], row.Items())
		}
	}
	return compare.AreSameRows(q, rows[0], rows[1])
}

// decodeJSONValue reads one value of type t. A JSON string is decoded as text, regardless of t.
func decodeJSONValue(decoder *jsontext.Decoder, t value.Type) (value.Value, error) {
	token, err := decoder.ReadToken()
	switch token.Kind() {
	case 't', 'f':
		return value.NewBool(token.Bool()), nil
	case '"':
		return value.NewText(token.String()), nil
	case '0':
		digits := token.String()
		number, ok := value.ParseDecimal(digits)
		if !ok {
			return value.NewText(digits), nil
		}
		if t.Kind == value.Float || strings.ContainsAny(digits, ".eE") && (t.Kind != value.Decimal || t.Affinity) {
			return value.NewFloat(number.Float()), nil
		}
		return number, nil
	case '[':
		var items []value.Value
		for decoder.PeekKind() != ']' {
			item, err := decodeJSONValue(decoder, t.ItemType(len(items)))
			if err != nil {
				return item, err
			}
			items = append(items, item)
		}
		_, err = decoder.ReadToken()
		return value.NewList(value.Array, items), err
	case '{':
		return decodeJSONObject(decoder, t)
	default:
		return value.Value{}, err
	}
}

// decodeJSONObject reads the rest of an object: as a struct if it has exactly the fields of t, and otherwise as a map.
func decodeJSONObject(decoder *jsontext.Decoder, t value.Type) (value.Value, error) {
	var entries []value.Value
	fields, missing := make([]value.Value, len(t.Fields())), logical.AllOrdinals(len(t.Fields()))
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return value.Value{}, err
		}
		name, index := token.String(), 1 // the index of a map's value type
		i := slices.IndexFunc(missing, func(field int) bool { return t.Kind == value.Struct && t.Fields()[field].Name == name })
		if i >= 0 {
			index = missing[i]
			missing = slices.Delete(missing, i, i+1)
		}
		item, err := decodeJSONValue(decoder, t.ItemType(index))
		if err != nil {
			return item, err
		}
		if i >= 0 {
			fields[index] = item
		}
		entries = append(entries, value.NewText(name), item)
	}
	_, err := decoder.ReadToken()
	if t.Kind == value.Struct && len(missing) == 0 && len(entries) == 2*len(fields) {
		return value.NewList(value.Struct, fields), err
	}
	return value.NewList(value.Map, entries), err
}
