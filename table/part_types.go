package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// findField returns the index of the field with a name, in the same letter case if there is one and else in any, or -1.
func findField(fields []value.Field, name string) int {
	if index := slices.IndexFunc(fields, func(f value.Field) bool { return f.Name == name }); index >= 0 {
		return index
	}
	return slices.IndexFunc(fields, func(f value.Field) bool { return strings.EqualFold(f.Name, name) })
}

// matchFields returns, for each field of target, the index of the field of source with its name, or -1.
// No field of source is matched twice.
func matchFields(target, source []value.Field) []int {
	indexes := make([]int, len(target))
	for i, f := range target {
		if indexes[i] = findField(source, f.Name); indexes[i] >= 0 && findField(target, source[indexes[i]].Name) != i {
			indexes[i] = -1
		}
	}
	return indexes
}

// containsValue reports whether v, or an item at any depth of it, satisfies predicate.
func containsValue(v value.Value, predicate func(value.Value) bool) bool {
	for _, item := range v.Items() {
		if containsValue(item, predicate) {
			return true
		}
	}
	return predicate(v)
}

func isExactNumber(t value.Type) bool { return t.Kind == value.Int || t.Kind == value.Decimal }

// countWholeDigits returns the most digits before the point in a value of an integer or decimal type.
func countWholeDigits(t value.Type) int {
	if t.Kind == value.Decimal {
		return int(t.Precision - t.Scale)
	}
	_, maximum := t.IntRange()
	return value.NewInt(maximum).Digits()
}

// mergeTypes returns a type that holds every value of a and of b exactly, if there is one. Struct fields match by name.
func mergeTypes(a, b value.Type) (merged value.Type, ok bool) {
	switch {
	case a.IsNested() && a.Kind == b.Kind:
		fields, err := mergeFields(a.Fields(), b.Fields())
		return value.NestedType(a.Kind, fields...), err == nil
	case b.Kind == value.Null || a.Equal(b):
		return a, true
	case a.Kind == value.Null:
		return b, true
	}
	a, b = a.ToSigned(), b.ToSigned()
	switch {
	case a.Kind == b.Kind && (a.Kind == value.Int || a.Kind == value.Float):
		return value.Type{Kind: a.Kind, Bits: max(a.Bits, b.Bits)}, true
	case isExactNumber(a) && isExactNumber(b):
		scale := int(max(a.Scale, b.Scale))
		return value.DecimalType(max(countWholeDigits(a), countWholeDigits(b))+scale, scale), true
	case a.Kind == b.Kind && a.Kind.IsTime():
		return a.WithFractionDigits(max(a.FractionDigits(), b.FractionDigits())), true
	case a.Kind == value.Keyed || b.Kind == value.Keyed:
		return value.Type{}, false
	case a.Kind == value.Date && b.Kind == value.Timestamp:
		return b, true
	case a.Kind == value.Timestamp && b.Kind == value.Date:
		return a, true
	default:
		return value.Type{Kind: a.Kind}, a.Kind == b.Kind
	}
}

// mergeFields returns the fields of earlier, widened by those of later that have their names, and then the others of later.
func mergeFields(earlier, later []value.Field) ([]value.Field, error) {
	merged := slices.Clone(earlier)
	for i, index := range matchFields(later, earlier) {
		if index < 0 {
			merged = append(merged, later[i])
			continue
		}
		var ok bool
		if merged[index].Type, ok = mergeTypes(earlier[index].Type, later[i].Type); !ok {
			return nil, fmt.Errorf("column %s is of type %s, and in an earlier file of type %s", later[i].Name, later[i].Type, earlier[index].Type)
		}
	}
	return merged, nil
}

// converter converts a value to another type.
type converter func(value.Value) (value.Value, error)

// newConverter returns the conversion from a file's type to its table's, or nil if values are unchanged. Struct fields match by name.
func newConverter(d *dialect.Dialect, from, to value.Type) converter {
	switch {
	case from.IsNested() && from.Kind == to.Kind:
		return newNestedConverter(d, from, to)
	case from.Equal(to) && (!d.DynamicTyping || to.Kind != value.Decimal),
		from.Kind == to.Kind && to.Kind.IsTime() && from.FractionDigits() <= to.FractionDigits() && !d.DynamicTyping:
		return nil
	case from.Kind == value.Keyed && to.Kind != value.Keyed, from.Kind == value.Interval && d.DynamicTyping: // the dialect may lack the type, and so its casts
		return func(v value.Value) (value.Value, error) {
			if v.IsNull() {
				return v, nil
			}
			return fn.ConvertForAssignment(d, value.NewText(v.String()), value.TextType, to)
		}
	default:
		return func(v value.Value) (value.Value, error) { return fn.ConvertForAssignment(d, v, from, to) }
	}
}

func newNestedConverter(d *dialect.Dialect, from, to value.Type) converter {
	indexes := matchFields(to.Fields(), from.Fields())
	converters := make([]converter, len(indexes))
	isIdentity, hasMatch := len(indexes) == len(from.Fields()), len(from.Fields()) == 0
	for i := range indexes {
		if to.Kind != value.Struct {
			indexes[i] = i
		}
		if indexes[i] >= 0 {
			converters[i], hasMatch = newConverter(d, from.ItemType(indexes[i]), to.ItemType(i)), true
		}
		isIdentity = isIdentity && indexes[i] == i && converters[i] == nil
	}
	if isIdentity {
		return nil
	}
	return func(v value.Value) (_ value.Value, err error) {
		if v.IsNull() {
			return v, nil
		}
		if !hasMatch {
			return v, fmt.Errorf("types %s and %s have no field name in common", from, to)
		}
		items := slices.Clone(v.Items())
		if to.Kind == value.Struct {
			items = make([]value.Value, len(indexes))
			for i, index := range indexes {
				if index >= 0 {
					items[i] = v.Items()[index]
				}
			}
		}
		for i := 0; i < len(items) && err == nil; i++ {
			if convert := converters[i%len(converters)]; convert != nil {
				items[i], err = convert(items[i])
			}
		}
		return value.NewList(to.Kind, items), err
	}
}
