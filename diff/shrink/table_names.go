package shrink

import (
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
)

// RenameDuplicateTables returns q with a distinct name for each in-memory table. Copies of the engine's tables have no schema,
// so two of them, or one and a table of the script, may share a name.
func RenameDuplicateTables(q *logical.Query) *logical.Query {
	tables := logical.CollectTables(q.Plan)
	isReserved := func(name string) bool {
		return slices.ContainsFunc(tables, func(t *logical.Table) bool { return strings.EqualFold(t.Name, name) })
	}
	seen := map[string]bool{}
	for i, t := range tables {
		if key := strings.ToLower(t.Name); t.InEngine || !seen[key] {
			seen[key] = true
			continue
		}
		renamed := *t
		for suffix := 2; isReserved(renamed.Name); suffix++ {
			renamed.Name = t.Name + "_" + strconv.Itoa(suffix)
		}
		q, tables[i] = ReplaceTable(q, t, &renamed, nil), &renamed
	}
	return q
}
