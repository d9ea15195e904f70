package logical

import (
	"reflect"
	"slices"

	"github.com/planlab/planlab/logical/value"
)

// EqualExprs reports whether two expressions have the same structure over the same columns.
// It compares the fields that a Fingerprint covers. A volatile call equals only itself.
func EqualExprs(a, b Expr) bool {
	if a == b {
		return true
	}
	if _, isColumn := a.(*Column); isColumn || reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false
	}
	if call, ok := a.(*Call); ok && call.Fn.Traits().Volatile {
		return false
	}
	return equalStructure(reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem())
}

// EqualLists reports whether a and b are elementwise equal by EqualExprs.
func EqualLists(a, b []Expr) bool { return slices.EqualFunc(a, b, EqualExprs) }

// EqualOrders reports whether two orderings have the same structure.
func EqualOrders(a, b []SortKey) bool { return equalStructure(reflect.ValueOf(a), reflect.ValueOf(b)) }

// EqualPlans reports whether two plans differ only in the columns that they define.
func EqualPlans(a, b Plan) bool {
	if a == b {
		return true
	}
	outer := OuterColumns(a)
	return slices.Equal(outer, OuterColumns(b)) && slices.Equal(CollectTables(a), CollectTables(b)) &&
		Fingerprinter{}.Hash(outer, a) == Fingerprinter{}.Hash(outer, b)
}

// EqualCall reports whether two aggregations compute the same values.
func (a *Aggregation) EqualCall(b *Aggregation) bool {
	if a.Fn != b.Fn {
		return false
	}
	renamed := *b
	renamed.Col = a.Col
	return equalStructure(reflect.ValueOf(a).Elem(), reflect.ValueOf(&renamed).Elem())
}

// equalStructure compares two values of one type, and stops at the first difference.
func equalStructure(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Struct:
		if a.Type() == valueType {
			x, _ := reflect.TypeAssert[value.Value](a)
			y, _ := reflect.TypeAssert[value.Value](b)
			return x.Equal(y)
		}
		return !slices.ContainsFunc(getIdentityFields(a.Type()), func(i int) bool { return !equalStructure(a.Field(i), b.Field(i)) })
	case reflect.Slice:
		equal := a.Len() == b.Len()
		for i := 0; equal && i < a.Len(); i++ {
			equal = equalStructure(a.Index(i), b.Index(i))
		}
		return equal
	case reflect.Interface, reflect.Pointer:
		return equalReferences(a, b)
	default:
		return a.Equal(b)
	}
}

func equalReferences(a, b reflect.Value) bool {
	if a.IsNil() || b.IsNil() {
		return a.IsNil() == b.IsNil()
	}
	if a.CanInterface() {
		switch node := a.Interface().(type) {
		case Expr:
			return EqualExprs(node, b.Interface().(Expr))
		case Plan:
			return EqualPlans(node, b.Interface().(Plan))
		case Function:
			return node == b.Interface()
		}
	}
	return a.Elem().Type() == b.Elem().Type() && equalStructure(a.Elem(), b.Elem())
}
