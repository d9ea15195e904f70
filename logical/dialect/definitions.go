package dialect

import (
	"maps"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical/value"
)

// Definition is a type or a collation that a script has created.
type Definition struct {
	// Keyword is TYPE, DOMAIN or COLLATION. CREATE, Keyword, Name and Body make up the statement that creates it.
	Keyword, Name, Body string
	// Type is set for a type, and Collation for a collation.
	Type      value.Type
	Collation *value.CustomType
}

// Define returns d with definition, which replaces any earlier one of the same name. If its Body is empty, the name is only removed.
func (d *Dialect) Define(definition Definition) *Dialect {
	out := *d
	isReplaced := func(other Definition) bool {
		return (other.Collation == nil) == (definition.Collation == nil) && d.SameName(other.Name, definition.Name)
	}
	out.Definitions = slices.Clone(d.Definitions)
	switch index := slices.IndexFunc(out.Definitions, isReplaced); {
	case definition.Body == "":
		out.Definitions = slices.DeleteFunc(out.Definitions, isReplaced)
	case index >= 0:
		out.Definitions[index] = definition
	default:
		out.Definitions = append(out.Definitions, definition)
	}
	if definition.Collation == nil {
		out.Types = map[string]value.Type{}
		maps.Copy(out.Types, d.Types)
		out.Types[strings.ToLower(definition.Name)] = definition.Type
		if definition.Body == "" {
			delete(out.Types, strings.ToLower(definition.Name))
		}
	}
	if d.base != nil {
		out.base = d.base.Define(definition)
	}
	return &out
}

// FindDefinedType returns the type called name that a script has created.
func (d *Dialect) FindDefinedType(name string) (value.Type, bool) {
	for _, definition := range d.Definitions {
		if definition.Collation == nil && strings.EqualFold(definition.Name, name) {
			return definition.Type, true
		}
	}
	return value.Type{}, false
}

// FindDefinedCollation returns the collation called name that a script has created, or nil.
func (d *Dialect) FindDefinedCollation(name string) *value.CustomType {
	for _, definition := range d.Definitions {
		if definition.Collation != nil && d.SameName(definition.Name, name) {
			return definition.Collation
		}
	}
	return nil
}

// FormatDefinition returns the statement that creates definition. qualifier is a schema and a dot, or empty.
func (d *Dialect) FormatDefinition(qualifier string, definition Definition) string {
	return "CREATE " + definition.Keyword + " " + qualifier + d.QuoteName(definition.Name) + " " + definition.Body
}
