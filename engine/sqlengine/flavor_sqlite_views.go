package sqlengine

import (
	"context"

	"github.com/planlab/planlab/logical"
)

var sqliteViewCatalog = viewCatalog{
	describeView:    describeSQLiteView,
	listTablesQuery: `SELECT '', name FROM main.sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`,
}

func describeSQLiteView(ctx context.Context, e *Engine, t *logical.Table) (*viewMetadata, error) {
	schema := append([]string{"main"}, t.Schema...)[len(t.Schema)]
	rows, err := e.queryStrings(ctx, "SELECT sql FROM "+e.dialect.QuoteName(schema)+".sqlite_master WHERE type = 'view' AND name = "+
		e.dialect.QuoteText(t.Name)+" COLLATE NOCASE")
	if len(rows) == 0 {
		return nil, err
	}
	return &viewMetadata{StoredView: logical.StoredView{Definition: rows[0][0]}, searchPath: [][]string{{schema}}}, nil
}
