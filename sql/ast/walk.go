package ast

import (
	"iter"
	"reflect"
)

// Node is any node of a syntax tree.
type Node interface{ Position() Pos }

var (
	posType     = reflect.TypeFor[Pos]()
	packagePath = posType.PkgPath()
)

// Walk yields root and each node that it references through a pointer, in preorder.
func Walk(root Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		visitValues(reflect.ValueOf(root), func(v reflect.Value) bool {
			if v.Kind() != reflect.Pointer {
				return true
			}
			node, ok := reflect.TypeAssert[Node](v)
			return !ok || yield(node)
		})
	}
}

// ShiftPositions adds offset to each position in tree, which is a pointer to a node or a slice.
// It relocates a separately parsed fragment within a longer source text.
func ShiftPositions[T any](tree T, offset Pos) {
	visitValues(reflect.ValueOf(tree), func(v reflect.Value) bool {
		if v.Type() == posType {
			v.SetInt(v.Int() + int64(offset))
		}
		return true
	})
}

// visitValues calls visit on v and its non-nil descendants until visit returns false, and reports whether it completed.
// It uses reflection so that a new node type or field needs no change here.
func visitValues(v reflect.Value, visit func(reflect.Value) bool) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Interface:
		return visitValues(v.Elem(), visit)
	case reflect.Pointer:
		return v.IsNil() || visit(v) && visitValues(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			if !visitValues(v.Index(i), visit) {
				return false
			}
		}
		return true
	case reflect.Struct:
		if v.Type().PkgPath() != packagePath {
			return true
		}
		for i := range v.NumField() {
			if !visitValues(v.Field(i), visit) {
				return false
			}
		}
		return true
	default:
		return visit(v)
	}
}
