package compare

import (
	"slices"

	"github.com/planlab/planlab/logical/value"
)

// WidenTypes returns columns, which are some of the matched ones, with types that hold the values of both sides. convert
// changes a row to those types in place.
func (c *Matcher) WidenTypes(columns []value.Field) (widened []value.Field, convert func(value.Row) value.Row) {
	widened, conversions := slices.Clone(columns), make([]conversion, len(columns))
	for i, column := range columns {
		index := slices.IndexFunc(c.Rules.Columns, func(f value.Field) bool { return f.Name == column.Name })
		if c.hasOpaqueValues[index] {
			widened[i].Type, conversions[i] = value.TextType, formatAsText
		} else {
			widened[i].Type, conversions[i] = widenType(column.Type, c.getColumnTypes(index))
		}
	}
	return widened, func(row value.Row) value.Row { return convertRow(row, conversions) }
}

// widenType returns a type for the values of a column that has types on the two sides, and is compared as common.
func widenType(common value.Type, types [2]value.Type) (value.Type, conversion) {
	a, b := types[0].Kind, types[1].Kind
	switch areNumbers := a.IsNumber() && b.IsNumber() && a != value.Bool && b != value.Bool; {
	case types[0].Equal(types[1]) || a == value.Null || b == value.Null || common.Kind == value.Any:
		return common, nil
	case a == value.Int && b == value.Int:
		return value.BigIntType, nil
	case a == value.Float && b == value.Float:
		return value.DoubleType, nil
	case areNumbers && a != value.Float && b != value.Float:
		return value.NumericType, func(v value.Value) value.Value { return value.AddDecimals(v, value.NewDecimal(0, 0)) }
	case a.IsTime() && b.IsTime(), a == b && (a == value.Binary || a == value.Bool):
		return value.Type{Kind: common.Kind}, nil
	default:
		return value.TextType, func(v value.Value) value.Value {
			if v.Kind() >= value.Array {
				return value.NewText(string(v.AppendJSON(nil, common)))
			}
			return formatAsText(v)
		}
	}
}
