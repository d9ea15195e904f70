package sqlengine

import (
	"context"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

var sqliteTyping = typing{resolveColumns: resolveSQLiteColumns}

func getSQLiteSchema(t *logical.Table) string {
	return append([]string{"main"}, t.Schema...)[len(t.Schema)]
}

func describeSQLiteTable(ctx context.Context, e *Engine, t *logical.Table) ([]columnMetadata, error) {
	quote := e.dialect.QuoteText
	return e.queryColumnMetadata(ctx,
		"SELECT name, type FROM pragma_table_xinfo("+quote(t.Name)+", "+quote(getSQLiteSchema(t))+") WHERE hidden <> 1", false)
}

var sqliteCollationTests = []collationTest{{"NOCASE", "A"}, {"RTRIM", "a "}}

func resolveSQLiteColumns(ctx context.Context, e *Engine, t *logical.Table, columns []columnMetadata) ([]value.Type, error) {
	d, names := e.dialect, make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	qualified := &logical.Table{Schema: []string{getSQLiteSchema(t)}, Name: t.Name}
	collations, err := e.detectCollations(ctx, qualified, names, sqliteCollationTests)
	if err != nil {
		return nil, err
	}
	// A release without this pragma has no STRICT tables.
	rows, _ := e.queryStringsRecoverably(ctx, "SELECT type, strict FROM pragma_table_list("+d.QuoteText(t.Name)+
		") WHERE schema = "+d.QuoteText(qualified.Schema[0])+" COLLATE NOCASE")
	isView, isStrict := len(rows) > 0 && rows[0][0] == "view", len(rows) > 0 && rows[0][1] == "1"
	types := make([]value.Type, len(columns))
	for i, c := range columns {
		switch {
		case isView && c.typeName == "": // an expression has no affinity
			types[i] = value.AnyType
		case isStrict && strings.EqualFold(c.typeName, "ANY"):
			types[i] = parseTypeOrOpaque(d, "")
		default:
			types[i] = parseTypeOrOpaque(d, c.typeName)
		}
		types[i] = applyCollation(d, types[i], strings.Join(collations[i], ""))
	}
	return types, nil
}
