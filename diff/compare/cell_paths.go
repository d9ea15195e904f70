package compare

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/planlab/planlab/logical/value"
)

// PartChange is a difference inside a nested or JSON cell.
type PartChange struct {
	// Path locates the part within the cell, as in .items[2].price.
	Path string
	// Expected and Actual are the parts as JSON. One is nil if that side has no such part.
	Expected, Actual jsontext.Value
}

// Limits on describing a cell. go-cmp's alignment of two arrays may take time that is quadratic in their length.
const (
	maxPartChanges = 10
	maxJSONDepth   = 32
	maxCellBytes   = 64 << 10
)

// node is a nested value in the form that go-cmp traverses. It has either Fields, Items, or neither.
type node struct {
	Fields map[string]node
	Items  []node
	// json is the whole value.
	json jsontext.Value
	// scalar and tolerance are set for a scalar that is not part of a JSON document.
	scalar    *value.Value
	tolerance tolerance
}

// ListPartChanges returns the first differences inside the cells x and y of the column at index column. It returns nil unless
// both are nested values or JSON documents.
func (b Rules) ListPartChanges(x, y value.Value, column int) []PartChange {
	var roots [2]node
	for side, v := range [2]value.Value{x, y} {
		if len(v.AppendEncoded(nil)) > maxCellBytes {
			return nil
		}
		roots[side] = newNode(v, b.Columns[column].Type, b.getTolerance(column))
	}
	if !haveSameShape(roots[0], roots[1]) {
		return nil
	}
	areLeavesEqual := func(x, y node) bool {
		if x.scalar != nil && y.scalar != nil {
			return b.areValuesEqual(*x.scalar, *y.scalar, x.tolerance)
		}
		return string(x.json) == string(y.json)
	}
	var reporter partReporter
	cmp.Equal(roots[0], roots[1], cmp.Reporter(&reporter),
		cmp.FilterValues(func(x, y node) bool { return !haveSameShape(x, y) }, cmp.Comparer(areLeavesEqual)),
		cmp.FilterPath(func(p cmp.Path) bool {
			field, ok := p.Last().(cmp.StructField)
			return ok && field.Name() != "Fields" && field.Name() != "Items"
		}, cmp.Ignore()))
	return reporter.changes
}

func haveSameShape(x, y node) bool {
	return x.Fields != nil && y.Fields != nil || x.Items != nil && y.Items != nil
}

func newNode(v value.Value, t value.Type, allowed tolerance) node {
	if kind := v.Kind(); (kind == value.Text || kind == value.Keyed) && strings.ContainsAny(v.Text(), "{[") {
		if document := jsontext.Value(v.Text()); document.IsValid() && document.Kind() != '"' {
			return newJSONNode(document, 0)
		}
	}
	n := node{json: v.AppendJSON(nil, t)}
	getItem := func(i int) node { return newNode(v.Items()[i], t.ItemType(i), allowed.getPart(i)) }
	switch {
	case v.Kind() == value.Array:
		n.Items = make([]node, len(v.Items()))
		for i := range n.Items {
			n.Items[i] = getItem(i)
		}
	case v.Kind() == value.Map:
		n.Fields = map[string]node{}
		for i := 0; i < len(v.Items()); i += 2 {
			n.Fields[v.Items()[i].String()] = getItem(i + 1)
		}
	case v.Kind() == value.Struct && len(t.Fields()) == len(v.Items()):
		n.Fields = map[string]node{}
		for i, field := range t.Fields() {
			n.Fields[field.Name] = getItem(i)
		}
	default:
		n.scalar, n.tolerance = &v, allowed
	}
	return n
}

// newJSONNode converts a valid document, which is nested in depth others.
func newJSONNode(document jsontext.Value, depth int) node {
	_ = document.Compact() // it fails only if document is invalid, as do the calls of Unmarshal
	n := node{json: document}
	if depth == maxJSONDepth {
		return n
	}
	switch document.Kind() {
	case '{':
		var fields map[string]jsontext.Value
		_ = json.Unmarshal(document, &fields)
		n.Fields = map[string]node{}
		for name, field := range fields {
			n.Fields[name] = newJSONNode(field, depth+1)
		}
	case '[':
		var items []jsontext.Value
		_ = json.Unmarshal(document, &items)
		n.Items = make([]node, len(items))
		for i, item := range items {
			n.Items[i] = newJSONNode(item, depth+1)
		}
	}
	return n
}

// partReporter is a cmp.Reporter that collects the differing nodes.
type partReporter struct {
	path    cmp.Path
	changes []PartChange
}

func (r *partReporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }

func (r *partReporter) PopStep() { r.path = r.path[:len(r.path)-1] }

var plainFieldName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func (r *partReporter) Report(result cmp.Result) {
	if result.Equal() || len(r.changes) == maxPartChanges {
		return
	}
	var change PartChange
	for _, step := range r.path {
		switch step := step.(type) {
		case cmp.MapIndex:
			if name := step.Key().String(); plainFieldName.MatchString(name) {
				change.Path += "." + name
			} else {
				change.Path += "[" + strconv.Quote(name) + "]"
			}
		case cmp.SliceIndex:
			index, otherIndex := step.SplitKeys()
			if index < 0 {
				index = otherIndex
			}
			change.Path += "[" + strconv.Itoa(index) + "]"
		}
	}
	getJSON := func(v reflect.Value) jsontext.Value {
		if !v.IsValid() {
			return nil
		}
		return v.Interface().(node).json
	}
	x, y := r.path.Last().Values()
	change.Expected, change.Actual = getJSON(x), getJSON(y)
	r.changes = append(r.changes, change)
}
