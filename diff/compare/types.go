package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// conversion changes the representation of a value. The nil conversion is the identity.
type conversion func(value.Value) value.Value

func (f conversion) apply(v value.Value) value.Value {
	if f == nil || v.IsNull() {
		return v
	}
	return f(v)
}

// compose returns the conversion that applies f and then next.
func (f conversion) compose(next conversion) conversion {
	if f == nil {
		return next
	}
	return func(v value.Value) value.Value { return next.apply(f.apply(v)) }
}

// operand is a column of one side, or a part of it.
type operand struct {
	value.Type
	tolerance tolerance
}

func (o operand) getPart(i int) operand { return operand{o.ItemType(i), o.tolerance.getPart(i)} }

// commonType is the type in which two operands are compared, and the conversion of each side to it.
type commonType struct {
	operand
	conversions [2]conversion
}

// findKind returns the index of the first of operands that has the kind, or -1.
func findKind(operands [2]operand, kind value.Kind) int {
	return slices.IndexFunc(operands[:], func(o operand) bool { return o.Kind == kind })
}

// haveKinds reports whether operands have the kinds x and y, in either order.
func haveKinds(operands [2]operand, x, y value.Kind) bool {
	a, b := operands[0].Kind, operands[1].Kind
	return a == x && b == y || a == y && b == x
}

// unifyTypes finds the common type of the operands at path. Swapping the operands swaps the conversions.
func (c *Matcher) unifyTypes(path string, operands [2]operand) commonType {
	a, b := operands[0], operands[1]
	common := commonType{operand: operand{a.Type, a.tolerance.merge(b.tolerance)}}
	if c.byValue {
		types := [2]value.Type{a.Type, b.Type}
		c.addPrecisionNote(path, types)
		var isUnified bool
		if common.conversions, isUnified = unifyByValue(types); isUnified {
			if isTextual(a.Type) && !isTextual(b.Type) {
				common.Type = b.Type
			}
			return common
		}
	}
	switch mapSide := findKind(operands, value.Map); {
	case haveKinds(operands, value.Struct, value.Struct):
		return c.unifyStructs(path, operands)
	case haveKinds(operands, value.Struct, value.Map) && operands[mapSide].ItemType(0).Kind == value.Text:
		return c.unifyMapWithStruct(path, operands, mapSide)
	case a.Kind == b.Kind && a.IsNested():
		return c.unifyCollections(path, operands)
	default:
		return c.unifyScalars(path, operands, common)
	}
}

// unifyScalars is unifyTypes for operands that have no parts to match. common is the result if they need no conversion.
func (c *Matcher) unifyScalars(path string, operands [2]operand, common commonType) commonType {
	a, b := operands[0], operands[1]
	switch {
	case haveKinds(operands, value.Any, value.Decimal):
		common.Type, common.conversions = value.AnyType, [2]conversion{convertToDynamicNumber, convertToDynamicNumber}
	case a.Kind == value.Null || a.Kind == value.Any || b.Kind == value.Null || b.Kind == value.Any:
		if a.Kind == value.Null || b.Kind == value.Any {
			common.Type = b.Type
		}
	case haveKinds(operands, value.Interval, value.Interval):
		common.conversions = [2]conversion{formatInterval, formatInterval}
	case haveKinds(operands, value.Float, value.Float):
		common.Bits = max(a.Bits, b.Bits)
	case haveKinds(operands, value.Float, value.Decimal):
		common.Type = operands[findKind(operands, value.Float)].Type
		common.conversions[findKind(operands, value.Decimal)] = newFloatConversion(int(common.Bits))
	case haveKinds(operands, value.Text, value.Text) && c.Rules.Collation.SortKey != nil && cmp.Or(a.Custom, b.Custom) != nil:
		// Rules.Collation applies only to text that has no collation of its own.
		common.conversions = [2]conversion{formatAsText, formatAsText}
	case a.Kind == b.Kind:
	case a.Kind.IsTime() && b.Kind.IsTime():
		common.Type = value.TimestampType
		c.addTypeNote(path, operands, ", and is compared as timestamp")
		for side := range operands {
			if operands[side].Kind != value.Timestamp {
				common.conversions[side] = c.newTimestampConversion(side)
			}
		}
	case !a.Kind.IsNumber() || !b.Kind.IsNumber():
		c.addTypeNote(path, operands, "")
	case findKind(operands, value.Bool) >= 0 && c.layouts[0].Query == nil && c.layouts[1].Query == nil:
		// Only in SQL does TRUE equal 1.
		c.addTypeNote(path, operands, "")
		common.conversions[findKind(operands, value.Bool)] = formatAsText
	}
	return common
}

func formatAsText(v value.Value) value.Value { return value.NewText(v.String()) }

func (c *Matcher) addTypeNote(path string, operands [2]operand, suffix string) {
	c.Notes = append(c.Notes, fmt.Sprintf("column %s is of type %s in %s and %s in %s%s",
		path, operands[0].Type, c.layouts[0].Name, operands[1].Type, c.layouts[1].Name, suffix))
}

// formatInterval converts an interval to text in which one month differs from 30 days, and one day equals 24 hours.
func formatInterval(v value.Value) value.Value {
	if v.Kind() != value.Interval {
		return v
	}
	span := v.Span()
	micros := value.Span{Days: span.Days, Micros: span.Micros}.TotalMicros()
	return value.NewText(value.Span{Months: span.Months, Days: micros / value.MicrosPerDay, Micros: micros % value.MicrosPerDay}.String())
}

// newFloatConversion converts each decimal that is a printed float to that float, so that both have one hash.
func newFloatConversion(bits int) conversion {
	return func(v value.Value) value.Value {
		if v.Kind() == value.Decimal {
			if f := roundToFloat(v, bits); isPrintedFloat(v, f, bits) {
				return value.NewFloat(f)
			}
		}
		return v
	}
}

// newTimestampConversion converts one side's dates and instants to local timestamps.
func (c *Matcher) newTimestampConversion(side int) conversion {
	zone := c.GetZone(side)
	return func(v value.Value) value.Value {
		if v.Kind() == value.Date {
			return value.NewTimestamp(v.Micros())
		}
		return v.ToLocal(zone)
	}
}

// nestTypes returns the common type of nested values from those of their parts. Its conversions keep the order of items.
func nestTypes(kind value.Kind, names []string, parts []commonType) commonType {
	var common commonType
	fields := make([]value.Field, len(parts))
	for i, part := range parts {
		fields[i] = value.Field{Name: names[i], Type: part.Type}
		common.tolerance.parts = append(common.tolerance.parts, part.tolerance)
	}
	common.Type = value.NestedType(kind, fields...)
	for side := range common.conversions {
		if !slices.ContainsFunc(parts, func(part commonType) bool { return part.conversions[side] != nil }) {
			continue
		}
		common.conversions[side] = func(v value.Value) value.Value {
			if v.Kind() != kind {
				return v
			}
			items := slices.Clone(v.Items())
			for i, item := range items {
				items[i] = parts[i%len(parts)].conversions[side].apply(item)
			}
			return value.NewList(kind, items)
		}
	}
	return common
}

// unifyCollections unifies two array types or two map types.
func (c *Matcher) unifyCollections(path string, operands [2]operand) commonType {
	var names []string
	var parts []commonType
	for i, field := range operands[0].Fields() {
		names = append(names, field.Name)
		parts = append(parts, c.unifyTypes(path+"."+field.Name, [2]operand{operands[0].getPart(i), operands[1].getPart(i)}))
	}
	return nestTypes(operands[0].Kind, names, parts)
}

// generatedFieldName matches the names of struct fields that a query leaves unnamed.
var generatedFieldName = regexp.MustCompile(`^col\d+$`)

// unifyStructs matches fields by name. A field that one side lacks is a difference, and shows as NULL on that side.
func (c *Matcher) unifyStructs(path string, operands [2]operand) commonType {
	m := matchFields(operands[0].Fields(), operands[1].Fields())
	hasQuery := c.layouts[0].Query != nil || c.layouts[1].Query != nil
	if err := m.resolveRenames(c.byPosition || hasQuery && m.hasGeneratedNames(generatedFieldName)); err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("fields of column %s: %w", path, err))
	}
	if !m.isComplete() {
		c.SchemaDifference = cmp.Or(c.SchemaDifference, fmt.Sprintf("the fields of column %s differ: only %s has %s, and only %s has %s",
			path, c.layouts[0].Name, m.formatUnmatched(0), c.layouts[1].Name, m.formatUnmatched(1)))
	}
	// sources has, for each side, the index of each common field in that side's struct.
	sources := [2][]int{
		slices.Concat(logical.AllOrdinals(len(m.partners)), slices.Repeat([]int{noPartner}, len(m.unmatched[1]))),
		slices.Concat(m.partners, m.unmatched[1]),
	}
	names := slices.Concat(m.names[0], m.getUnmatchedNames(1))
	parts := make([]commonType, len(names))
	for i, name := range names {
		var fields [2]operand
		for side := range fields {
			if index := sources[side][i]; index != noPartner {
				fields[side] = operands[side].getPart(index)
			}
		}
		parts[i] = c.unifyTypes(path+"."+name, fields)
	}
	common := nestTypes(value.Struct, names, parts)
	for side, indexes := range sources {
		if !slices.IsSorted(indexes) || slices.Contains(indexes, noPartner) {
			common.conversions[side] = newFieldReordering(indexes).compose(common.conversions[side])
		}
	}
	return common
}

func newFieldReordering(indexes []int) conversion {
	return func(v value.Value) value.Value {
		items := make([]value.Value, len(indexes))
		for i, index := range indexes {
			if index != noPartner && index < len(v.Items()) {
				items[i] = v.Items()[index]
			}
		}
		return value.NewList(value.Struct, items)
	}
}

// unifyMapWithStruct compares a map with a struct by key, since JSON represents a map as a struct. A NULL entry equals an
// absent one.
func (c *Matcher) unifyMapWithStruct(path string, operands [2]operand, mapSide int) commonType {
	var names []string
	var parts []commonType
	indexes := map[string]int{}
	for i, field := range operands[1-mapSide].Fields() {
		var fields [2]operand
		fields[mapSide], fields[1-mapSide] = operands[mapSide].getPart(1), operands[1-mapSide].getPart(i)
		names = append(names, field.Name)
		parts = append(parts, c.unifyTypes(path+"."+field.Name, fields))
		indexes[field.Name] = i
	}
	common := nestTypes(value.Struct, names, parts)
	common.conversions[mapSide] = conversion(func(v value.Value) value.Value {
		items := make([]value.Value, len(names))
		for entry := range slices.Chunk(v.Items(), 2) {
			if index, ok := indexes[entry[0].Text()]; ok {
				items[index] = entry[1]
			} else if !entry[1].IsNull() {
				return v
			}
		}
		return value.NewList(value.Struct, items)
	}).compose(common.conversions[mapSide])
	return common
}
