package engine

import "context"

// SchemaReader is an engine that can describe the tables that it already has.
type SchemaReader interface {
	// ReadSchema returns a script in the engine's dialect that defines its tables, constraints, views and types, with no rows.
	ReadSchema(ctx context.Context) (string, error)
}
