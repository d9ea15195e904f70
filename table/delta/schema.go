package delta

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/planlab/planlab/logical/value"
)

// Field is a column of a table, or a component of a nested one.
type Field struct {
	value.Field
	// PhysicalName is the field's name in data files and in partition values.
	PhysicalName string
	// ID, if not nil, is the Parquet field ID that identifies the field in data files, in place of its name.
	ID *int32
	// Children are a struct's fields, an array's element, or a map's key and value.
	Children    []Field
	IsPartition bool
	// HasCollation is true if the field or a descendant is text under another collation than the default.
	HasCollation bool
	// Err, if not nil, is the reason that the field cannot be read.
	Err error
}

// newUntypedField returns a field of type Any, which is read in the type that it has in a file.
func newUntypedField(name string) Field {
	return Field{Name: name, Type: value.AnyType, PhysicalName: name}
}

func newStructField(name string, children ...Field) Field {
	return Field{Name: name, Type: value.NestedType(value.Struct), PhysicalName: name, Children: children}
}

// maxNesting bounds structs, arrays and maps inside one another.
const maxNesting = 100

var primitiveTypes = map[string]value.Type{
	"string": value.TextType, "long": value.BigIntType, "integer": value.IntType, "short": value.SmallIntType, "byte": value.TinyIntType,
	"float": value.RealType, "double": value.DoubleType, "boolean": value.BoolType, "binary": value.BinaryType, "date": value.DateType,
	"timestamp": value.InstantType, "timestamp_ntz": value.TimestampType, "void": value.NullType, "null": value.NullType,
	"decimal": value.DecimalType(10, 0),
}

// nestedType is the JSON form of a struct, an array, a map or a user-defined type.
type nestedType struct {
	Type        string         `json:"type"`
	Fields      []structField  `json:"fields"`
	ElementType jsontext.Value `json:"elementType"`
	KeyType     jsontext.Value `json:"keyType"`
	ValueType   jsontext.Value `json:"valueType"`
	SQLType     jsontext.Value `json:"sqlType"`
}

type structField struct {
	Name     string         `json:"name"`
	Type     jsontext.Value `json:"type"`
	Metadata struct {
		PhysicalName string            `json:"delta.columnMapping.physicalName"`
		ID           *int32            `json:"delta.columnMapping.id"`
		Collations   map[string]string `json:"__COLLATIONS"`
	} `json:"metadata"`
}

// parseSchema returns the columns of a schemaString, under the column mapping mode none, name or id.
func parseSchema(text, mappingMode string) ([]Field, error) {
	root, err := parseType(jsontext.Value(text), mappingMode, 0)
	if err == nil && root.Type.Kind != value.Struct {
		err = fmt.Errorf("expected a struct, got %.40q", text)
	}
	return root.Children, err
}

// parseType returns an unnamed field of the type that text describes, inside depth other types.
func parseType(text jsontext.Value, mappingMode string, depth int) (Field, error) {
	if text.Kind() == '"' {
		var name string
		err := json.Unmarshal(text, &name, lenientJSON)
		return parsePrimitiveType(name), err
	}
	if depth > maxNesting {
		return Field{}, fmt.Errorf("types are nested more than %d deep", maxNesting)
	}
	var nested nestedType
	if err := json.Unmarshal(text, &nested, lenientJSON); err != nil {
		return Field{}, err
	}
	kind, members := value.Struct, nested.Fields
	switch nested.Type {
	case "struct":
	case "array":
		kind, members = value.Array, []structField{{Name: "element", Type: nested.ElementType}}
	case "map":
		kind, members = value.Map, []structField{{Name: "key", Type: nested.KeyType}, {Name: "value", Type: nested.ValueType}}
	case "udt":
		return parseType(nested.SQLType, mappingMode, depth+1)
	default:
		return Field{Err: newTypeError(nested.Type)}, nil
	}
	var parent Field
	var fields []value.Field
	for _, member := range members {
		child, err := parseType(member.Type, mappingMode, depth+1)
		if err == nil && kind == value.Struct {
			err = child.setPhysicalIdentity(member, mappingMode)
		}
		if err != nil {
			return Field{}, err
		}
		child.Name, child.HasCollation = member.Name, child.HasCollation || len(member.Metadata.Collations) > 0
		parent.Err, parent.HasCollation = cmp.Or(parent.Err, child.Err), parent.HasCollation || child.HasCollation
		parent.Children, fields = append(parent.Children, child), append(fields, child.Field)
	}
	parent.Type = value.NestedType(kind, fields...)
	return parent, nil
}

func (f *Field) setPhysicalIdentity(member structField, mappingMode string) error {
	f.PhysicalName = member.Name
	if mappingMode != "none" {
		f.PhysicalName = member.Metadata.PhysicalName
	}
	if mappingMode == "id" {
		f.ID = member.Metadata.ID
	}
	if mappingMode == "name" && f.PhysicalName == "" || mappingMode == "id" && f.ID == nil {
		return fmt.Errorf("field %s lacks the metadata of the column mapping mode %s", member.Name, mappingMode)
	}
	return nil
}

func parsePrimitiveType(name string) Field {
	if t, ok := primitiveTypes[name]; ok {
		return Field{Type: t}
	}
	const maxPrecision = 38
	var precision, scale uint8
	if _, err := fmt.Sscanf(name, "decimal(%d,%d)", &precision, &scale); err == nil && scale <= precision && precision <= maxPrecision {
		return Field{Type: value.DecimalType(int(precision), int(scale))}
	}
	return Field{Err: newTypeError(name)}
}

func newTypeError(name string) error { return fmt.Errorf("the Delta type %q is not supported", name) }
