package sql

import (
	"fmt"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

// ParseType parses and resolves a type name in the syntax of CREATE TABLE.
func ParseType(d *dialect.Dialect, text string) (value.Type, error) {
	if d.DynamicTyping {
		return d.Type(strings.ToLower(text))
	}
	typeName, err := parser.ParseType(d, text)
	if err != nil {
		return value.Type{}, err
	}
	return resolveType(d, typeName)
}

// resolveType returns the data type that t denotes in dialect d. Its error is an *ast.Error.
func resolveType(d *dialect.Dialect, t *ast.Type) (value.Type, error) {
	if len(t.Fields) == 0 {
		scalar, err := resolveScalarType(d, t)
		if err != nil {
			return value.Type{}, &ast.Error{Pos: t.Pos, Cause: err}
		}
		return scalar, nil
	}
	fields := make([]value.Field, len(t.Fields))
	for i, field := range t.Fields {
		fieldType, err := resolveType(d, field.Type)
		if err != nil {
			return value.Type{}, err
		}
		fields[i] = value.Field{Name: field.Name, Type: fieldType}
	}
	switch {
	case t.Name == "array" && len(fields) == 1:
		return value.ArrayType(fields[0].Type), nil
	case t.Name == "map" && len(fields) == 2:
		return value.MapType(fields[0].Type, fields[1].Type), nil
	case t.Name == "struct":
		return value.NestedType(value.Struct, fields...), nil
	default:
		return value.Type{}, ast.Errorf(t.Pos, "type %s does not take %d type arguments", t.Name, len(fields))
	}
}

func resolveScalarType(d *dialect.Dialect, t *ast.Type) (value.Type, error) {
	if t.Name == "enum" && t.Labels != nil && d.EnumsCoerceToText {
		return value.EnumType("", t.Labels), nil
	}
	if t.Name == "set" && t.Labels != nil && len(t.Labels) <= 64 && d.EnumsAreIndexedText {
		return value.SetType(t.Labels), nil
	}
	scalar, err := d.Type(t.Name, t.Parameters...)
	if err != nil || t.Collation == "" {
		return scalar, err
	}
	if scalar.Kind != value.Text {
		return scalar, fmt.Errorf("COLLATE requires a text type, got %s", scalar)
	}
	collation, err := d.LookupCollation(t.Collation)
	return scalar.WithCollation(collation), err
}

// resolveCastType is resolveType for the target of a cast, where BINARY without a length is unbounded and not BINARY(1).
func resolveCastType(d *dialect.Dialect, t *ast.Type) (value.Type, error) {
	if t.Name == "binary" && len(t.Parameters) == 0 && !d.DynamicTyping {
		return value.BinaryType, nil
	}
	return resolveType(d, t)
}

// TableColumns returns the column definitions of a table that can store the values of columns.
func TableColumns(d *dialect.Dialect, columns []*logical.Column) []logical.TableColumn {
	definitions := make([]logical.TableColumn, len(columns))
	for i, column := range columns {
		t := column.DataType
		switch {
		case d.DynamicTyping && !t.Affinity:
			t = value.AnyType.WithCollation(t.Collation())
		case t.Kind == value.Null:
			t = value.IntType
		case t.Kind == value.Bool && d.BoolIsInt:
			t = value.TinyIntType
		case t.Kind == value.Int && t.Bits == 8 && d.LacksTinyInt:
			t = value.SmallIntType
		}
		t.Affinity = d.DynamicTyping
		definitions[i] = logical.TableColumn{Name: column.Name, Type: t}
	}
	return definitions
}
