package sqlengine

import (
	"context"
	"regexp"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
)

var mysqlViewCatalog = viewCatalog{
	describeView: describeMySQLView, hasPrivileges: true,
	listTablesQuery: `SELECT table_schema, table_name FROM information_schema.tables
		WHERE table_schema = {home} OR {home} = '' AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`,
}

var (
	// mysqlDefinerFunction matches the calls that run as the definer in a SQL SECURITY DEFINER view, including stored functions.
	mysqlDefinerFunction = regexp.MustCompile("(?i)\\bcurrent_(user|role)\\(|`\\(")
	// mysqlConnectionString matches the expressions whose result has the collation of the connection.
	mysqlConnectionString = regexp.MustCompile(`(?i)'| as char|concat`)
)

func describeMySQLView(ctx context.Context, e *Engine, t *logical.Table) (*viewMetadata, error) {
	schema := t.Schema[len(t.Schema)-1]
	rows, err := e.queryStrings(ctx, `SELECT view_definition, IF(definer = current_user(), '', security_type),
		collation_connection, @@collation_connection
		FROM information_schema.views WHERE table_schema = `+e.dialect.QuoteText(schema)+" AND table_name = "+e.dialect.QuoteText(t.Name))
	if len(rows) == 0 {
		return nil, err
	}
	row := rows[0]
	// The server stores a definition in a canonical form that does not depend on sql_mode.
	syntax := dialect.Of(dialect.MySQL).ForRelease(e.dialect.Release)
	view := &viewMetadata{StoredView: logical.StoredView{Definition: row[0], Syntax: syntax}, searchPath: [][]string{{schema}}}
	normalizeCollation := strings.NewReplacer("utf8mb3_", "utf8mb4_", "utf8_", "utf8mb4_").Replace
	// The column is utf8mb3, so a supplementary character appears as one question mark, or in MariaDB as one for each byte.
	replacement := "?"
	if e.dialect.Release.IsMariaDB() {
		replacement = "????"
	}
	switch {
	case schema == "sys" || schema == "mysql" || strings.EqualFold(schema, "information_schema"):
		view.UncheckedReason = systemViewReason
	case strings.Contains(row[0], replacement):
		view.UncheckedReason = "information_schema may have replaced a character of its definition with a question mark"
	case row[1] == "DEFINER" && mysqlDefinerFunction.MatchString(row[0]):
		view.UncheckedReason = "it calls functions as its definer, which is another account"
	case normalizeCollation(row[2]) != normalizeCollation(row[3]) && mysqlConnectionString.MatchString(row[0]):
		view.UncheckedReason = "its strings have the collation " + row[2] + ", and the connection's is " + row[3] +
			"; add ?collation=" + row[2] + " to the URL"
	}
	return view, nil
}
