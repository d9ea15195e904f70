package sql

import (
	"slices"

	"github.com/planlab/planlab/logical/dialect"
)

// SpecialFunctionNames returns the functions of any dialect that the analyzer binds without package fn.
func SpecialFunctionNames() []string {
	names := []string{"window", "range", "grouping", "grouping_id"}
	for _, d := range dialect.All() {
		for _, name := range d.Generators {
			names = append(names, name, name+"_outer")
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
