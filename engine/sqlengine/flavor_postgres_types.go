package sqlengine

import (
	"context"
	"regexp"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

var postgresTyping = typing{resolveColumns: resolvePostgresColumns, formatUnmodelledTest: formatPostgresUnmodelledTest}

func describePostgresTable(ctx context.Context, e *Engine, t *logical.Table) ([]columnMetadata, error) {
	return e.queryColumnMetadata(ctx, `SELECT attname, format_type(atttypid, atttypmod),
		CASE WHEN pg_collation_is_visible(c.oid) THEN '' ELSE collnamespace::regnamespace || '.' END || quote_ident(collname)
		FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation
		WHERE attrelid = to_regclass(`+e.dialect.QuoteText(sql.FormatTableName(e.dialect, t))+`)
		AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, true)
}

func resolvePostgresColumns(ctx context.Context, e *Engine, _ *logical.Table, columns []columnMetadata) (types []value.Type, err error) {
	types = make([]value.Type, len(columns))
	for i := 0; i < len(columns) && err == nil; i++ {
		types[i], err = resolvePostgresType(ctx, e, columns[i].typeName, columns[i].collation)
	}
	return types, err
}

// postgresBuiltinType matches the output of format_type for the built-in types that may be modelled. Any other name
// that the dialect knows, such as "string", is a user's type.
var postgresBuiltinType = regexp.MustCompile(`^(boolean|smallint|integer|bigint|real|double precision|numeric|text|bpchar|` +
	`character|character varying|bytea|date|timestamp|time|interval|uuid|json|jsonb|bit|bit varying)(\([\d,]+\))?( with(out)? time zone)?$`)

// resolvePostgresType returns the type that format_type calls name. collation is a quoted name, or empty.
func resolvePostgresType(ctx context.Context, e *Engine, name, collation string) (value.Type, error) {
	if elementName, isArray := strings.CutSuffix(name, "[]"); isArray {
		element, err := resolvePostgresType(ctx, e, elementName, collation)
		if element.IsNested() || elementName == "box" || element.Collation() != nil { // box has another delimiter
			return value.OpaqueType(name), err
		}
		return value.ArrayType(element), err
	}
	if !postgresBuiltinType.MatchString(name) {
		return resolvePostgresUserType(ctx, e, name, collation)
	}
	t := parseTypeOrOpaque(e.dialect, name)
	if collation == "" || collation == `"default"` || t.Kind != value.Text {
		return t, nil
	}
	// Before version 13 the query fails, and the collation is opaque.
	rows, err := e.queryStringsRecoverably(ctx, "SELECT collname FROM pg_collation WHERE collnamespace = 'pg_catalog'::regnamespace "+
		"AND collisdeterministic AND oid = to_regcollation("+e.dialect.QuoteText(collation)+")")
	switch {
	case err != nil && isEngineFailure(ctx, err):
		return t, err
	case len(rows) == 0:
		return t.WithCollation(value.OpaqueCollation(collation, false)), nil
	default:
		return applyCollation(e.dialect, t, rows[0][0]), nil
	}
}

// resolvePostgresUserType is resolvePostgresType for a type that is a domain, an enum or opaque.
func resolvePostgresUserType(ctx context.Context, e *Engine, name, collation string) (value.Type, error) {
	rows, err := e.queryStringsRecoverably(ctx, `SELECT CAST(typtype AS text), format_type(typbasetype, typtypmod), enumlabel
		FROM pg_type t LEFT JOIN pg_enum ON enumtypid = t.oid
		WHERE t.oid = to_regtype(`+e.dialect.QuoteText(name)+`) ORDER BY enumsortorder`)
	switch {
	case err != nil && isEngineFailure(ctx, err):
		return value.Type{}, err
	case len(rows) > 0 && rows[0][0] == "d":
		return resolvePostgresType(ctx, e, rows[0][1], collation)
	case len(rows) > 0 && rows[0][0] == "e":
		labels := make([]string, len(rows))
		for i, row := range rows {
			labels[i] = row[2]
		}
		return value.EnumType(name, labels), nil
	default:
		return value.OpaqueType(name), nil
	}
}

func formatPostgresUnmodelledTest(column string, t value.Type) string {
	switch {
	case t.Kind == value.Decimal: // NaN or infinite
		return column + " - " + column + " <> 0"
	case t.Kind.IsTime():
		return column + " NOT BETWEEN '0001-01-01' AND '9999-12-31 23:59:59.999999'"
	case t.Kind == value.Interval:
		return "NOT isfinite(" + column + ")"
	case t.Kind != value.Array:
		return ""
	}
	test := "array_ndims(" + column + ") > 1 OR array_lower(" + column + ", 1) <> 1"
	if elementTest := formatPostgresUnmodelledTest("planlab_item", t.ItemType(0)); elementTest != "" {
		test += " OR EXISTS (SELECT 1 FROM unnest(" + column + ") AS planlab_item WHERE " + elementTest + ")"
	}
	return test
}
