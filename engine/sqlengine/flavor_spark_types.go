package sqlengine

import (
	"context"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

var sparkTyping = typing{resolveColumns: resolveSparkColumns, formatOutput: formatSparkOutput, needsResultCast: containsKeyed}

func resolveSparkColumns(_ context.Context, e *Engine, _ *logical.Table, columns []columnMetadata) ([]value.Type, error) {
	types := make([]value.Type, len(columns))
	for i, c := range columns {
		types[i] = ResolveSparkType(e.dialect, c.typeName)
	}
	return types, nil
}

// ResolveSparkType returns the type that DESCRIBE calls name.
func ResolveSparkType(d *dialect.Dialect, name string) value.Type {
	if collation, isCollated := strings.CutPrefix(name, "string collate "); isCollated {
		return applyCollation(d, value.TextType, collation)
	}
	if element, isArray := strings.CutPrefix(name, "array<"); isArray {
		return value.ArrayType(ResolveSparkType(d, strings.TrimSuffix(element, ">")))
	}
	switch {
	case name == "void" || name == "null":
		return value.NullType
	case strings.HasPrefix(name, "interval "): // the model does not keep an interval's fields
		return value.OpaqueType(name)
	default:
		return parseTypeOrOpaque(d, name)
	}
}

func isSparkVariant(t value.Type) bool {
	return t.Class() == value.Opaque && t.Custom.Name == "variant"
}

// isSparkOpaqueContainer reports whether t is an opaque map or struct, which a cast to text would not preserve.
func isSparkOpaqueContainer(t value.Type) bool {
	return t.Class() == value.Opaque && strings.HasSuffix(t.Custom.Name, ">")
}

// getSparkWidestInterval returns the interval type with all fields of the class of t, or "" if t is not an opaque interval.
// Values are transferred in that type, since a printed literal may have other fields than the query's.
func getSparkWidestInterval(t value.Type) string {
	switch {
	case t.Class() != value.Opaque || !strings.HasPrefix(t.Custom.Name, "interval "):
		return ""
	case strings.HasSuffix(t.Custom.Name, "year") || strings.HasSuffix(t.Custom.Name, "month"):
		return "INTERVAL YEAR TO MONTH"
	default:
		return "INTERVAL DAY TO SECOND"
	}
}

func formatSparkOutput(d *dialect.Dialect, expression string, t value.Type) (string, value.Type) {
	if widest := getSparkWidestInterval(t); widest != "" {
		expression = "CAST(" + expression + " AS " + widest + ")"
	}
	if isSparkVariant(t) || isSparkOpaqueContainer(t) {
		return "to_json(" + expression + ")", t
	}
	return formatKeyedAsText(d, expression, t)
}

// formatSparkInput returns the inverse of formatSparkOutput for text, or "" if that is a cast.
func formatSparkInput(d *dialect.Dialect, text string, t value.Type) string {
	switch {
	case getSparkWidestInterval(t) != "":
		return "CAST(CAST(" + text + " AS " + getSparkWidestInterval(t) + ") AS " + t.Custom.Name + ")"
	case isSparkVariant(t):
		return "parse_json(" + text + ")"
	case isSparkOpaqueContainer(t):
		return "from_json(" + text + ", " + d.QuoteText(t.Custom.Name) + ")"
	default:
		return ""
	}
}
