package sqlengine

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

var mysqlTyping = typing{
	resolveColumns: resolveMySQLColumns, formatUnmodelledTest: formatMySQLUnmodelledTest, formatOutput: formatMySQLOutput,
}

var (
	// mysqlOpaqueTypes matches the types that look like modelled ones, but format or order their values differently.
	mysqlOpaqueTypes = regexp.MustCompile(`^(float|double)\(\d+,|zerofill$`)
	// Of the opaque types, mysqlColumnTypes matches those that JSON_TABLE accepts, mysqlCastTypes those that only CAST
	// accepts, and mysqlBinaryTypes those whose values are bytes.
	mysqlColumnTypes = regexp.MustCompile(`^(\w*int|float|double|decimal|date|datetime|timestamp|time|year|bit)\b`)
	mysqlCastTypes   = regexp.MustCompile(`^(inet4|inet6|uuid|json)$`)
	mysqlBinaryTypes = regexp.MustCompile(`^(geom|vector|(multi)?(point|linestring|polygon))`)
	// mysqlComment matches the note that MariaDB appends to a compressed or an old-format type.
	mysqlComment = regexp.MustCompile(` /\*[^']*\*/$`)
)

func isMySQLBinary(t value.Type) bool {
	return t.Kind == value.Binary || t.Class() == value.Opaque && mysqlBinaryTypes.MatchString(t.Custom.Name)
}

// describeMySQLTable omits invisible columns, as SELECT * does.
func describeMySQLTable(ctx context.Context, e *Engine, t *logical.Table) ([]columnMetadata, error) {
	return e.queryColumnMetadata(ctx, "SELECT column_name, column_type, collation_name FROM information_schema.columns WHERE table_schema = "+
		e.dialect.QuoteText(t.Schema[len(t.Schema)-1])+" AND table_name = "+e.dialect.QuoteText(t.Name)+
		" AND extra NOT LIKE '%INVISIBLE%' ORDER BY ordinal_position", true)
}

func resolveMySQLColumns(ctx context.Context, e *Engine, t *logical.Table, columns []columnMetadata) ([]value.Type, error) {
	// MariaDB's JSON is LONGTEXT with a check constraint.
	var checks [][]string
	if e.dialect.Release.IsMariaDB() && slices.ContainsFunc(columns, func(c columnMetadata) bool { return c.typeName == "longtext" }) {
		var err error
		checks, err = e.queryStrings(ctx, "SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = "+
			e.dialect.QuoteText(t.Schema[len(t.Schema)-1])+" AND table_name = "+e.dialect.QuoteText(t.Name))
		if err != nil {
			return nil, err
		}
	}
	types := make([]value.Type, len(columns))
	for i, c := range columns {
		types[i] = resolveMySQLType(e.dialect, mysqlComment.ReplaceAllString(c.typeName, ""), c.collation)
		if slices.ContainsFunc(checks, func(row []string) bool { return row[0] == "json_valid(`"+c.name+"`)" }) {
			types[i] = markJSONText(types[i])
		}
	}
	return types, nil
}

// markJSONText returns the text type t with the JSON subtype, which a copy of its collation carries if it has one.
func markJSONText(t value.Type) value.Type {
	switch collation := t.Collation(); {
	case t.Kind != value.Text:
	case collation == nil:
		t.Custom = jsonSubtype
	default:
		marked := *collation
		marked.Variant += " " + jsonSubtype.Variant
		t.Custom = value.Intern(marked)
	}
	return t
}

func isJSONText(t value.Type) bool {
	return t.Custom != nil && strings.HasSuffix(t.Custom.Variant, jsonSubtype.Variant)
}

// resolveMySQLType returns the type that information_schema calls name. collation is empty for a type that has none.
func resolveMySQLType(d *dialect.Dialect, name, collation string) value.Type {
	switch labels := parseLabels(strings.ReplaceAll(name, `\\`, `\`)); {
	case mysqlOpaqueTypes.MatchString(name):
		return value.OpaqueType(name)
	case strings.HasPrefix(name, "enum("):
		return value.EnumType("", labels)
	case strings.HasPrefix(name, "set("):
		return value.SetType(labels)
	default:
		return applyCollation(d, parseTypeOrOpaque(d, name), collation)
	}
}

func formatMySQLUnmodelledTest(column string, t value.Type) string {
	if !t.Kind.IsTime() {
		return ""
	}
	return "LAST_DAY(" + column + ") IS NULL AND " + column + " + 0 IS NOT NULL OR DAYOFMONTH(" + column + ") = 0" // a zero month or day
}

func formatMySQLOutput(d *dialect.Dialect, expression string, t value.Type) (string, value.Type) {
	if t.Kind == value.Float { // the text protocol sends only six digits of a FLOAT, and rounds a DOUBLE that has a fixed scale
		return "(" + expression + ") * 1e0", value.DoubleType
	}
	if t.Kind == value.Instant && d.ComputesInLocalTime && !d.HasFixedOffset() {
		return "UNIX_TIMESTAMP(" + expression + ")", t // local time is ambiguous during a DST overlap
	}
	return expression, t
}
