package sqlengine

import (
	"context"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

var sparkViewCatalog = viewCatalog{describeView: describeSparkView, hasPrivileges: true, listTablesQuery: "SHOW TABLES IN {quoted home}"}

func describeSparkView(ctx context.Context, e *Engine, t *logical.Table) (*viewMetadata, error) {
	name := sql.FormatTableName(e.dialect, t)
	rows, err := e.queryStrings(ctx, "DESCRIBE EXTENDED "+name)
	if err != nil {
		return nil, err
	}
	start := slices.IndexFunc(rows, func(row []string) bool { return strings.HasPrefix(row[0], "# Detailed") })
	if start < 0 {
		return &viewMetadata{StoredView: logical.StoredView{UncheckedReason: "Spark does not show the definition of a temporary view"}}, nil
	}
	details := map[string]string{}
	for _, row := range rows[start:] {
		details[row[0]] = row[1]
	}
	if !strings.HasSuffix(details["Type"], "VIEW") {
		return nil, nil
	}
	view := &viewMetadata{StoredView: logical.StoredView{Definition: details["View Text"], IsMaterialized: details["Type"] == "MATERIALIZED_VIEW"}}
	// Names resolve in the namespace that was current when the view was created.
	namespace, _ := parser.ParseExpr(e.dialect, details["View Catalog and Namespace"]) // without it, only qualified names resolve
	if qualifier, ok := namespace.(*ast.Name); ok {
		view.searchPath, view.catalog = [][]string{qualifier.Parts}, qualifier.Parts[0]
	}
	if !e.dialect.Release.Before(3, 1) {
		if view.Semantics, err = querySparkViewSettings(ctx, e, name); err != nil {
			view.UncheckedReason = "it was created with " + err.Error()
		}
	}
	return view, nil
}

// querySparkViewSettings returns the dialect with the settings that Spark stored with the view called name.
func querySparkViewSettings(ctx context.Context, e *Engine, name string) (*dialect.Dialect, error) {
	d := dialect.Of(dialect.Spark).ForRelease(e.dialect.Release)
	for _, setting := range d.ResultSettings() {
		// The list of all properties omits those of views.
		stored, err := e.queryScalar(ctx, "SHOW TBLPROPERTIES "+name+" ("+d.QuoteText("view.sqlConfig."+setting)+")")
		if err != nil {
			return nil, err
		}
		if strings.Contains(stored, "does not have property") {
			if setting != "spark.sql.ansi.enabled" || d.Release.Before(4, 1) {
				continue
			}
			stored = "false" // the default of spark.sql.assumeAnsiFalseIfNotPersisted
		}
		if d, err = d.ApplyConnectionSetting(setting, stored); err != nil {
			return nil, err
		}
	}
	return d, nil
}
