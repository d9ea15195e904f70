package sqlengine

import (
	"context"
	"strings"

	"github.com/planlab/planlab/sql"
)

// ReadSchema implements engine.SchemaReader.
func (e *Engine) ReadSchema(ctx context.Context) (string, error) {
	var statements []string
	var err error
	if read := e.flavor.readSchema; read != nil {
		statements, err = e.readSchemaInTransaction(ctx, read)
	} else {
		statements, err = e.describeTables(ctx)
	}
	return strings.Join(statements, "\n;\n"), err
}

func (e *Engine) readSchemaInTransaction(ctx context.Context, read func(context.Context, *Engine) ([]string, error)) ([]string, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := e.beginTransaction(ctx); err != nil {
		return nil, err
	}
	defer e.endTransaction(ctx) //nolint:errcheck // the catalog has been read
	return read(ctx, e)
}

// describeTables returns a CREATE TABLE statement for each table of an engine that has no constraints.
func (e *Engine) describeTables(ctx context.Context) (statements []string, err error) {
	names, err := e.ListTables(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		t, err := e.Table(ctx, strings.Split(name, "."))
		if err != nil {
			return nil, err
		}
		if t != nil && t.View == nil {
			statements = append(statements, sql.FormatCreateTable(e.dialect, t))
		}
	}
	return statements, nil
}

// newSchemaQuery returns a reader whose statements are the rows of query.
func newSchemaQuery(query string) func(context.Context, *Engine) ([]string, error) {
	return func(ctx context.Context, e *Engine) (statements []string, err error) {
		rows, err := e.queryStrings(ctx, query)
		for _, row := range rows {
			statements = append(statements, row[0])
		}
		return statements, err
	}
}
