package sqlengine

import (
	"context"
	"slices"
	"strings"
)

// IsUserFunction implements logical.FunctionCatalog.
func (e *Engine) IsUserFunction(ctx context.Context, name string) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if query := e.flavor.delegation.userFunctionsQuery; e.userFunctions == nil && query != "" {
		if !e.pinned && !e.inTransaction {
			defer e.endTransaction(ctx) //nolint:errcheck // the catalog has been read
		}
		rows, _ := e.queryStringsRecoverably(ctx, query) // on error the model applies, and confirmation finds any disagreement
		e.userFunctions = strings.Split(joinLastColumn(rows), "\n")
	}
	return name != "" && slices.Contains(e.userFunctions, name)
}
