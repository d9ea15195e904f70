package plantest

import (
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Mutations changes the data that root points to in place, one field at a time, unexported fields included.
// It yields the name of each field, as "Type.Field", while the field is changed, and then restores it.
// It skips the fields named in ignored. Plans share some constants, so the test must not be parallel.
func Mutations(root any, ignored ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		m := mutator{ignored: ignored, visited: map[any]bool{}, yield: yield}
		m.visitValue(reflect.ValueOf(root).Elem(), "root")
	}
}

type mutator struct {
	ignored []string
	visited map[any]bool
	yield   func(string) bool
	stopped bool
}

// visitValue mutates the addressable value v, and then each of its parts.
func (m *mutator) visitValue(v reflect.Value, name string) {
	if m.stopped || slices.Contains(m.ignored, name) {
		return
	}
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // makes an unexported field settable
	if mutated := mutateValue(v); mutated.IsValid() {
		original := reflect.New(v.Type()).Elem()
		original.Set(v)
		v.Set(mutated.Convert(v.Type()))
		m.stopped = !m.yield(name)
		v.Set(original)
	}
	switch v.Interface().(type) {
	case value.Value, *time.Location, logical.Function:
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			m.visitValue(v.Field(i), v.Type().Name()+"."+v.Type().Field(i).Name)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			m.visitValue(v.Index(i), name)
		}
	case reflect.Pointer, reflect.Interface:
		if pointer := v.Interface(); !v.IsNil() && !m.visited[pointer] {
			m.visited[pointer] = true
			m.visitValue(reflect.ValueOf(pointer).Elem(), name)
		}
	default:
	}
}

type otherFunction struct{ traits logical.Traits }

func (f *otherFunction) Traits() *logical.Traits { return &f.traits }

// mutateValue returns a value that differs from v, or the invalid Value if only the parts of v can change.
func mutateValue(v reflect.Value) reflect.Value {
	switch current := v.Addr().Interface().(type) {
	case *value.Value:
		return reflect.ValueOf(value.NewText(current.String() + "x"))
	case *logical.Plan:
		return reflect.ValueOf(&logical.Distinct{Input: *current})
	case *logical.Expr:
		return reflect.ValueOf(&logical.Not{Arg: *current})
	case *logical.Function:
		return reflect.ValueOf(&otherFunction{*(*current).Traits()})
	case **time.Location:
		return reflect.ValueOf(time.FixedZone("+00:01", 60))
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return reflect.ValueOf(!v.Bool())
	case v.CanInt():
		return reflect.ValueOf(v.Int() + 1)
	case v.CanUint():
		return reflect.ValueOf(v.Uint() + 1)
	case v.CanFloat():
		return reflect.ValueOf(v.Float() + 1)
	case kind == reflect.String:
		return reflect.ValueOf(v.String() + "x")
	case kind == reflect.Slice && v.Len() > 0:
		return v.Slice(0, v.Len()-1)
	case kind == reflect.Slice:
		return reflect.MakeSlice(v.Type(), 1, 1)
	case kind == reflect.Map && v.Len() > 0, kind == reflect.Func && !v.IsNil():
		return reflect.Zero(v.Type())
	default:
		return reflect.Value{}
	}
}
