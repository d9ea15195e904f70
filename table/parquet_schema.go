package table

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/planlab/planlab/logical/value"
)

// parquetNode is a column of a Parquet file, or a component of a nested one.
type parquetNode struct {
	value.Field
	fieldID int32
	// err, if not nil, is the reason that the node or one of its descendants cannot be read.
	err error
	// levels are those of a value that is not NULL. itemLevels are those of the second item of an array or a map.
	levels, itemLevels levels
	// children are a struct's fields, an array's element, or a map's key and value.
	children []*parquetNode
	// presenceField, if not nil, is read only to learn whether a struct is NULL, since the file has none of its children.
	presenceField *parquetNode
	// leaf is nil for a nested type, and for a field that the file lacks.
	leaf *parquetLeaf
}

// levels are Parquet's definition and repetition levels: the numbers of optional or repeated, and of repeated, ancestors.
type levels struct{ definition, repetition int16 }

// descend returns the levels of a value of node, whose parent has the levels l.
func (l levels) descend(node schema.Node) levels {
	if node.RepetitionType() != parquet.Repetitions.Required {
		l.definition++
	}
	if isRepeated(node) {
		l.repetition++
	}
	return l
}

func isRepeated(node schema.Node) bool { return node.RepetitionType() == parquet.Repetitions.Repeated }

// setChildren makes n an Array, Map or Struct of children.
func (n *parquetNode) setChildren(kind value.Kind, children ...*parquetNode) {
	fields := make([]value.Field, len(children))
	n.children, n.err = children, nil
	for i, child := range children {
		fields[i] = child.Field
		if n.err == nil {
			n.err = child.err
		}
	}
	switch kind {
	case value.Array:
		n.Type = value.ArrayType(fields[0].Type)
	case value.Map:
		n.Type = value.MapType(fields[0].Type, fields[1].Type)
	default:
		n.Type = value.NestedType(value.Struct, fields...)
	}
}

// mayHaveNanos reports whether n or a descendant is stored in nanoseconds.
func (n *parquetNode) mayHaveNanos() bool {
	for _, child := range n.children {
		if child.mayHaveNanos() {
			return true
		}
	}
	return n.leaf != nil && n.leaf.isInNanos
}

// getArrowChild returns the type of the child at index of a nested Arrow type, or nil.
func getArrowChild(t arrow.DataType, index int) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		t = extension.StorageType()
	}
	if nested, ok := t.(arrow.NestedType); ok && index < nested.NumFields() {
		return nested.Fields()[index].Type
	}
	return nil
}

// schemaBuilder converts the schema of a Parquet file to parquetNodes, by the rules of the format's LogicalTypes.md.
// Each method's arrowType is the type that the writer stored for the node, or nil.
type schemaBuilder struct {
	schema   *schema.Schema
	calendar legacyCalendar
	// leafCount is the index of the next leaf column.
	leafCount int
}

// buildField converts a field of a group. A repeated field is an array that is never NULL.
func (b *schemaBuilder) buildField(field schema.Node, parent levels, arrowType arrow.DataType) *parquetNode {
	if !isRepeated(field) {
		return b.buildValue(field, parent.descend(field), arrowType)
	}
	n := &parquetNode{Name: field.Name(), fieldID: field.FieldID(), levels: parent, itemLevels: parent.descend(field)}
	n.setChildren(value.Array, b.buildValue(field, n.itemLevels, getArrowChild(arrowType, 0)))
	return n
}

// buildValue converts one value of node, which has the levels own.
func (b *schemaBuilder) buildValue(node schema.Node, own levels, arrowType arrow.DataType) *parquetNode {
	n := &parquetNode{Name: node.Name(), fieldID: node.FieldID(), levels: own}
	group, isGroup := node.(*schema.GroupNode)
	if !isGroup {
		n.setLeaf(parquetLeaf{index: b.leafCount, column: b.schema.Column(b.leafCount), arrowType: arrowType, calendar: b.calendar})
		b.leafCount++
		return n
	}
	_, isList := group.LogicalType().(schema.ListLogicalType)
	_, isMap := group.LogicalType().(schema.MapLogicalType)
	isMap = isMap || group.ConvertedType() == schema.ConvertedTypes.MapKeyValue
	if (isList || isMap) && group.NumFields() == 1 && isRepeated(group.Field(0)) {
		b.buildItems(n, group.Field(0), isMap, getArrowChild(arrowType, 0))
		return n
	}
	n.setChildren(value.Struct, b.buildFields(group, own, arrowType)...)
	if _, isVariant := group.LogicalType().(schema.VariantLogicalType); isVariant || isList || isMap {
		n.err = fmt.Errorf("its Parquet type, a group annotated as %s, is not supported", group.LogicalType())
	}
	return n
}

func (b *schemaBuilder) buildFields(group *schema.GroupNode, own levels, arrowType arrow.DataType) []*parquetNode {
	fields := make([]*parquetNode, group.NumFields())
	for i := range fields {
		fields[i] = b.buildField(group.Field(i), own, getArrowChild(arrowType, i))
	}
	return fields
}

// buildItems makes n the array or the map whose items are the repetitions of item.
func (b *schemaBuilder) buildItems(n *parquetNode, item schema.Node, isMap bool, itemType arrow.DataType) {
	n.itemLevels = n.levels.descend(item)
	group, isGroup := item.(*schema.GroupNode)
	switch {
	case isGroup && isMap && group.NumFields() == 2:
		n.setChildren(value.Map, b.buildFields(group, n.itemLevels, itemType)...)
	case isGroup && group.NumFields() == 1 && !isRepeated(group.Field(0)) && item.Name() != "array" && item.Name() != n.Name+"_tuple":
		n.setChildren(value.Array, b.buildField(group.Field(0), n.itemLevels, itemType))
	default: // a list of two levels, in which the repeated field is the element
		n.setChildren(value.Array, b.buildValue(item, n.itemLevels, itemType))
	}
}
