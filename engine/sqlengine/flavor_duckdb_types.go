package sqlengine

import (
	"context"
	"regexp"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

var duckdbTyping = typing{
	resolveColumns: resolveDuckDBColumns, formatUnmodelledTest: formatDuckDBUnmodelledTest,
	formatOutput: formatDuckDBOutput, needsResultCast: func(t value.Type) bool { return containsKeyed(t) || sql.HasDefaultFieldNames(t) },
}

// formatDuckDBOutput also names the fields of a row constructor, since the Go driver rejects a struct without names.
func formatDuckDBOutput(d *dialect.Dialect, expression string, t value.Type) (string, value.Type) {
	if containsKeyed(t) || !sql.HasDefaultFieldNames(t) {
		return formatKeyedAsText(d, expression, t)
	}
	return "CAST(" + expression + " AS " + formatCastType(d, t) + ")", t
}

func resolveDuckDBType(d *dialect.Dialect, name string) value.Type {
	switch {
	case name == `"NULL"` || name == "NULL":
		return value.NullType
	case strings.HasPrefix(name, "ENUM(") && strings.HasSuffix(name, ")"):
		return value.EnumType("", parseLabels(name))
	default:
		return parseTypeOrOpaque(d, name)
	}
}

var (
	duckdbCollationTests = []collationTest{{"NOCASE", "A"}, {"NOACCENT", "á"}}
	// duckdbCollatedColumn matches the name and the collation of a column in the catalog's text of CREATE TABLE.
	duckdbCollatedColumn = regexp.MustCompile(`(?:\(|, )(?:"((?:[^"]|"")*)"|([^\s",(]+)) VARCHAR COLLATE ([\w.]+)`)
)

// resolveDuckDBColumns takes collations from a table's definition, since DESCRIBE omits them, and detects those of a view.
func resolveDuckDBColumns(ctx context.Context, e *Engine, t *logical.Table, columns []columnMetadata) ([]value.Type, error) {
	definition, err := e.queryScalar(ctx, "SELECT sql FROM duckdb_tables() WHERE "+formatDuckDBTableTest(e, t))
	collations := map[string]string{}
	for _, match := range duckdbCollatedColumn.FindAllStringSubmatch(definition, -1) {
		collations[strings.ReplaceAll(match[1], `""`, `"`)+match[2]] = match[3]
	}
	types := make([]value.Type, len(columns))
	for i := 0; i < len(columns) && err == nil; i++ {
		c := columns[i]
		if definition == "" && c.typeName == "VARCHAR" {
			var detected [][]string
			if detected, err = e.detectCollations(ctx, t, []string{c.name}, duckdbCollationTests); err == nil {
				collations[c.name] = strings.Join(detected[0], ".")
			}
		}
		types[i] = applyCollation(e.dialect, resolveDuckDBType(e.dialect, c.typeName), collations[c.name])
	}
	return types, err
}

// formatDuckDBHomeTest returns a predicate on a catalog function that selects the schemas of the initial search path.
func formatDuckDBHomeTest(e *Engine) string {
	return "in_search_path(database_name, schema_name) AND (schema_name IN ('main', 'pg_catalog') OR list_contains(" +
		`regexp_split_to_array(lower(` + e.dialect.QuoteText(e.defaultSchema) + `), '[.,"]'), lower(schema_name)))`
}

// formatDuckDBTableTest returns a predicate that selects t from duckdb_tables().
func formatDuckDBTableTest(e *Engine, t *logical.Table) string {
	inSchema := formatDuckDBHomeTest(e)
	if t.Schema != nil {
		qualifier := "lower(" + e.dialect.QuoteText(t.Schema[len(t.Schema)-1]) + ")"
		inSchema = "(lower(schema_name) = " + qualifier + " OR schema_name = 'main' AND lower(database_name) = " + qualifier + ")"
	}
	return "lower(table_name) = lower(" + e.dialect.QuoteText(t.Name) + ") AND " + inSchema
}

func formatDuckDBUnmodelledTest(column string, t value.Type) string {
	const maxDecimal = "99999999999999999999999999999999999999"
	switch {
	case t.Kind.IsTime():
		return "NOT isfinite(" + column + ") OR year(" + column + ") NOT BETWEEN 1 AND 9999"
	case t == value.HugeIntType:
		return column + " NOT BETWEEN -" + maxDecimal + " AND " + maxDecimal
	default:
		return ""
	}
}
