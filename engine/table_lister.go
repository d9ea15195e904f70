package engine

import "context"

// TableLister is a Live engine that can list its user tables.
type TableLister interface {
	// ListTables returns the names of the user's tables and views, qualified where a query must qualify them.
	// An engine that lists one schema at a time lists qualifier, or the default schema if that is empty.
	ListTables(ctx context.Context, qualifier string) ([]string, error)
}
