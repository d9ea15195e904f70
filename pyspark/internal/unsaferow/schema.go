package unsaferow

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// scalarTypes maps the name of a Spark type, without its parameters, to its representation.
var scalarTypes = map[string]value.Type{
	"void": value.NullType, "boolean": value.BoolType, "byte": value.TinyIntType, "short": value.SmallIntType, "integer": value.IntType,
	"long": value.BigIntType, "float": value.RealType, "double": value.DoubleType, "binary": value.BinaryType, "string": value.TextType,
	"char": value.TextType, "varchar": value.TextType, "date": value.DateType, "timestamp": value.InstantType, "timestamp_ntz": value.TimestampType,
}

// ParseType returns the representation of the Spark type whose JSON is text. A user-defined type has that of its storage type.
// The error is a *logical.UnmodelledError for a type that DecodeRows does not support.
func ParseType(text jsontext.Value) (value.Type, error) {
	if text.Kind() == jsontext.KindString {
		return parseScalarType(strings.Trim(string(text), `"`))
	}
	type member struct {
		Name string         `json:"name"`
		Type jsontext.Value `json:"type"`
	}
	var nested struct {
		Type    string         `json:"type"`
		Fields  []member       `json:"fields"`
		Element jsontext.Value `json:"elementType"`
		Key     jsontext.Value `json:"keyType"`
		Value   jsontext.Value `json:"valueType"`
		Storage jsontext.Value `json:"sqlType"`
	}
	if err := json.Unmarshal(text, &nested, jsontext.AllowInvalidUTF8(true)); err != nil {
		return value.Type{}, err
	}
	kind, members := value.Struct, nested.Fields
	switch nested.Type {
	case "udt":
		return ParseType(nested.Storage)
	case "array":
		kind, members = value.Array, []member{{"element", nested.Element}}
	case "map":
		kind, members = value.Map, []member{{"key", nested.Key}, {"value", nested.Value}}
	}
	fields := make([]value.Field, len(members))
	for i, m := range members {
		t, err := ParseType(m.Type)
		if err != nil {
			return t, err
		}
		fields[i] = value.Field{Name: m.Name, Type: t}
	}
	return value.NestedType(kind, fields...), nil
}

func parseScalarType(name string) (value.Type, error) {
	var precision, scale int
	if _, err := fmt.Sscanf(name, "decimal(%d,%d)", &precision, &scale); err == nil {
		return value.DecimalType(precision, scale), nil
	}
	base, _, _ := strings.Cut(strings.Replace(name, " collate ", "(", 1), "(")
	t, isSupported := scalarTypes[base]
	if !isSupported {
		return t, &logical.UnmodelledError{Feature: "transferring a value of type " + name}
	}
	return t, nil
}
