package fn

import (
	"slices"
	"strconv"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// returnsExtendedArrayType unifies the element type of the first argument with the type of the last, and returns its array type.
var returnsExtendedArrayType = withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
	last := len(args) - 1
	t := unifyTypes(d, []logical.Expr{&logical.Column{DataType: args[0].Type().ItemType(0)}, args[last]})
	args[0], args[last] = Coerce(args[0], value.ArrayType(t)), Coerce(args[last], t)
	return value.ArrayType(t)
})

// insertItem returns list with item at position, which counts from 1, or from the end if it is negative.
// A position outside list pads it with NULLs.
func insertItem(list value.Value, position int64, item value.Value) value.Value {
	items := list.Items()
	switch {
	case list.IsNull():
		return null
	case position == 0:
		return throwOrReturnNull(dialect.Fails, "the position of array_insert must not be 0")
	}
	checkValueSize(position)
	checkValueSize(-position)
	padding := make([]value.Value, max(max(position, -position)-1-int64(len(items)), 0))
	if position > 0 {
		return newArray(slices.Insert(slices.Concat(items, padding), int(position-1), item))
	}
	padded := slices.Concat(padding, items)
	return newArray(slices.Insert(padded, len(padded)+int(position)+1, item))
}

func init() {
	for id, position := range map[string]int64{"array_prepend": 1, "array_append": -1} {
		defineScalar(id, listParams(array, anyType), array, func(_ *callSite, a []value.Value) value.Value {
			return insertItem(a[0], position, a[1])
		}).withOptions(markNonStrict, returnsExtendedArrayType)
	}
	// Position -1 meant another index before Spark 3.5.
	defineScalar("array_insert", listParams(array, value.IntType, anyType), array, func(_ *callSite, a []value.Value) value.Value {
		if a[1].IsNull() {
			return null
		}
		return insertItem(a[0], a[1].Int(), a[2])
	}).withOptions(markNonStrict, alwaysPrefersEngine, returnsExtendedArrayType)

	defineScalar("get", listParams(array, integer), anyType, func(_ *callSite, a []value.Value) value.Value {
		if index := a[1].Int(); index >= 0 && index < int64(len(a[0].Items())) {
			return a[0].Items()[index]
		}
		return null
	}).withOptions(returnsElementType)
	defineScalar("try_element_at", listParams(array, integer), anyType, func(_ *callSite, a []value.Value) value.Value {
		items, position := a[0].Items(), a[1].Int()
		switch length := int64(len(items)); {
		case position == 0:
			return throwOrReturnNull(dialect.Fails, "the index of try_element_at must not be 0")
		case position > length || position < -length:
			return null
		case position < 0:
			return items[length+position]
		default:
			return items[position-1]
		}
	}).withOptions(returnsElementType)
	defineScalar("elt", listParams(integer, text), text, func(s *callSite, a []value.Value) value.Value {
		if a[0].IsNull() {
			return null
		}
		return getElement(s, a[1:], a[0].Int()-1)
	}).withOptions(markVariadic, markNonStrict)

	defineScalar("arrays_zip", listParams(array), array, zipArrays.eval).withOptions(markVariadic, markNullOnlyOnNullInput,
		alwaysPrefersEngine, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
			fields := make([]value.Field, len(args))
			for i, arg := range args {
				fields[i] = value.Field{Name: getFieldName(arg, strconv.Itoa(i)), Type: arg.Type().ItemType(0)}
			}
			return value.ArrayType(value.NestedType(value.Struct, fields...))
		}))
}
