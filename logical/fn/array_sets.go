package fn

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// defineArraySetOperation registers a function of two arrays that returns the distinct items for which includes is true.
// The items come from the first array, or from both arrays if both is true.
func defineArraySetOperation(id string, both bool, includes func(inSecond bool) bool) {
	defineScalar(id, listParams(array, array), array, func(s *callSite, a []value.Value) value.Value {
		items, second := a[0].Items(), map[string]bool{}
		for _, v := range a[1].Items() {
			second[string(s.Collation.AppendKey(nil, v))] = true
		}
		if both {
			items = slices.Concat(items, a[1].Items())
		}
		return newArray(slices.DeleteFunc(deduplicateItems(s.Collation, items), func(v value.Value) bool {
			return !includes(second[string(s.Collation.AppendKey(nil, v))])
		}))
	}).withOptions(markNullOnlyOnNullInput, returnsCommonType)
}

func init() {
	defineArraySetOperation("array_union", true, func(bool) bool { return true })
	defineArraySetOperation("array_intersect", false, func(inSecond bool) bool { return inSecond })
	defineArraySetOperation("array_except", false, func(inSecond bool) bool { return !inSecond })
	defineScalar("array_remove", listParams(array, anyType), array, func(s *callSite, a []value.Value) value.Value {
		return newArray(slices.DeleteFunc(slices.Clone(a[0].Items()), func(v value.Value) bool { return s.Collation.Equal(v, a[1]) }))
	}).withOptions(markNullOnlyOnNullInput, withSearchKeyCoercion(func(t value.Type) value.Type { return t }))
	defineScalar("array_compact", listParams(array), array, func(_ *callSite, a []value.Value) value.Value {
		return newArray(slices.DeleteFunc(slices.Clone(a[0].Items()), value.Value.IsNull))
	}).withOptions(markNullOnlyOnNullInput, returnsFirstArgType)
	defineMacro("map_contains_key", listParams(mapType, anyType), func(d *dialect.Dialect, a []logical.Expr) logical.Expr {
		return bindByName(d, "array_contains", bindByName(d, "map_keys", a[0]), a[1])
	})
}
