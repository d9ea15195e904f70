package sqlengine

import (
	"context"
	"strings"

	"github.com/planlab/planlab/logical"
)

var duckDBViewCatalog = viewCatalog{
	describeView: describeDuckDBView,
	listTablesQuery: `SELECT nullif(table_schema, 'main'), table_name FROM information_schema.tables
		WHERE NOT starts_with(table_catalog, '` + ScratchPrefix + "')",
}

func describeDuckDBView(ctx context.Context, e *Engine, t *logical.Table) (*viewMetadata, error) {
	formatMatch := func(column, name string) string {
		return "lower(" + column + ") = lower(" + e.dialect.QuoteText(name) + ")"
	}
	var location string
	switch len(t.Schema) {
	case 0:
		location = formatDuckDBHomeTest(e)
	case 1: // the qualifier is a schema or a catalog
		location = formatMatch("schema_name", t.Schema[0]) + " OR schema_name = 'main' AND " + formatMatch("database_name", t.Schema[0])
	default:
		location = formatMatch("database_name", t.Schema[0]) + " AND " + formatMatch("schema_name", t.Schema[1])
	}
	rows, err := e.queryStrings(ctx, "SELECT database_name, schema_name, sql, CASE WHEN internal THEN 'system' END FROM duckdb_views() WHERE "+
		formatMatch("view_name", t.Name)+" AND database_name <> "+e.dialect.QuoteText(e.schema)+" AND ("+location+")")
	if len(rows) == 0 {
		return nil, err
	}
	catalog, schema := rows[0][0], rows[0][1]
	view := &viewMetadata{
		StoredView: logical.StoredView{Definition: stripViewSchema(rows[0][2], schema)},
		searchPath: [][]string{{catalog, schema}, {catalog, "main"}},
		catalog:    catalog,
	}
	switch {
	case rows[0][3] != "":
		view.UncheckedReason = systemViewReason
	case len(rows) > 1:
		view.UncheckedReason = "several catalogs have a view of this name"
	}
	return view, nil
}

// stripViewSchema returns the CREATE VIEW statement definition without the qualifier schema in the view's name.
func stripViewSchema(definition, schema string) string {
	const keywords = "CREATE VIEW "
	for _, qualifier := range []string{schema, `"` + strings.ReplaceAll(schema, `"`, `""`) + `"`} {
		if rest, found := strings.CutPrefix(definition, keywords+qualifier+"."); found {
			return keywords + rest
		}
	}
	return definition
}
