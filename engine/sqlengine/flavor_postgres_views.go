package sqlengine

import (
	"context"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql"
)

var postgresViewCatalog = viewCatalog{
	describeView: describePostgresView, hasPrivileges: true, relationIDQuery: "SELECT to_regclass(%s)::oid::text",
	listTablesQuery: `SELECT CASE WHEN nspname = ANY (current_schemas(false)) AND nspname NOT LIKE 'planlab\_%' THEN '' ELSE nspname END, relname
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')`,
}

// postgresViewQuery selects a view's kind and definition, whether it is a system view, an input table whose rows depend on the
// role that reads it if that role is not this user, and a hash of the stored query. The view's OID is appended to it.
const postgresViewQuery = `SELECT v.relkind::text, pg_get_viewdef(v.oid),
	CASE WHEN v.relnamespace::regnamespace::text IN ('pg_catalog', 'information_schema') THEN 'system' END,
	(SELECT min(t.relname::text) FROM pg_catalog.pg_rewrite r
		JOIN pg_catalog.pg_depend d ON d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.objid = r.oid
			AND d.refclassid = 'pg_catalog.pg_class'::regclass
		JOIN pg_catalog.pg_class t ON t.oid = d.refobjid
		WHERE r.ev_class = v.oid AND pg_get_userbyid(v.relowner) <> current_user
		AND (t.relkind = 'f' OR t.relrowsecurity AND EXISTS (SELECT FROM pg_catalog.pg_roles
			WHERE (oid = v.relowner OR rolname = current_user) AND NOT rolsuper AND NOT rolbypassrls))
		AND NOT EXISTS (SELECT FROM pg_options_to_table(v.reloptions)
			WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::boolean END)),
	(SELECT min(md5(ev_action::text)) FROM pg_catalog.pg_rewrite WHERE ev_class = v.oid AND ev_type = '1')
	FROM pg_catalog.pg_class v WHERE v.relkind IN ('v', 'm') AND v.oid = `

func describePostgresView(ctx context.Context, e *Engine, t *logical.Table) (*viewMetadata, error) {
	rows, err := e.queryStrings(ctx, postgresViewQuery+"to_regclass("+e.dialect.QuoteText(sql.FormatTableName(e.dialect, t))+")")
	if len(rows) == 0 {
		return nil, err
	}
	row := rows[0]
	view := &viewMetadata{StoredView: logical.StoredView{IsMaterialized: row[0] == "m", Definition: row[1]}, version: row[4]}
	switch {
	case row[2] != "":
		view.UncheckedReason = systemViewReason
	case row[3] != "":
		view.UncheckedReason = "it reads " + row[3] + " as its owner, for whom row security or a user mapping may select other rows"
	}
	// pg_get_viewdef qualifies each name that the current search path would resolve to another relation.
	schemas, err := e.queryStrings(ctx, "SELECT unnest(current_schemas(true))::text")
	for _, schema := range schemas {
		if schema[0] != e.schema {
			view.searchPath = append(view.searchPath, schema)
		}
	}
	return view, err
}
