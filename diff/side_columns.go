package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// ColumnSelection selects the columns of two sides that are compared, and their names.
type ColumnSelection struct {
	// IgnoreColumns names columns that are not compared. Each must be in at least one side.
	IgnoreColumns []string
	// Renames maps the name of a column in one side to its name in the other.
	Renames map[string]string
}

// RenameColumns returns the columns of two sides, with each column that Renames lists under its new name.
func (s ColumnSelection) RenameColumns(columns [2][]value.Field) ([2][]value.Field, error) {
	renamed := [2][]value.Field{slices.Clone(columns[0]), slices.Clone(columns[1])}
	for _, oldName := range slices.Sorted(maps.Keys(s.Renames)) {
		newName := s.Renames[oldName]
		side := slices.IndexFunc([]int{0, 1}, func(side int) bool {
			return len(findColumns(columns[side], oldName)) == 1 && len(findColumns(columns[1-side], newName)) == 1
		})
		if side < 0 {
			return renamed, fmt.Errorf("cannot rename %s to %s: each name must be that of one column, on opposite sides; the columns are %s",
				oldName, newName, formatColumnNames(columns))
		}
		partner := columns[1-side][findColumns(columns[1-side], newName)[0]]
		renamed[side][findColumns(columns[side], oldName)[0]].Name = partner.Name
	}
	return renamed, nil
}

func findColumns(columns []value.Field, name string) []int {
	return compare.FindName(getColumnNames(columns), name)
}

func getColumnNames(columns []value.Field) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

func formatColumnNames(columns [2][]value.Field) string {
	return "[" + strings.Join(getColumnNames(columns[0]), ", ") + "] and [" + strings.Join(getColumnNames(columns[1]), ", ") + "]"
}

// resolveName returns the name by which the column called name is matched.
func (s ColumnSelection) resolveName(name string) string {
	oldNames := slices.Sorted(maps.Keys(s.Renames))
	if indexes := compare.FindName(oldNames, name); len(indexes) > 0 {
		return s.Renames[oldNames[indexes[0]]]
	}
	return name
}

// selectedSide is a Side without its ignored columns.
type selectedSide struct {
	Side
	// ordinals has the index in Side of each of columns.
	ordinals []int
	columns  []value.Field
	// selectedQuery returns only columns, so that a free choice in an ignored column does not count. It is nil for a table.
	selectedQuery *logical.Query
	// hasOwnEngine is false if Engine is that of SideOptions.
	hasOwnEngine bool
}

func (s SideOptions) selectColumns(sides [2]Side) (selected [2]selectedSide, err error) {
	columns, err := s.RenameColumns([2][]value.Field{sides[0].Columns(), sides[1].Columns()})
	if err != nil {
		return selected, err
	}
	var ignored [2][]int
	for _, name := range s.IgnoreColumns {
		a, b := findColumns(columns[0], s.resolveName(name)), findColumns(columns[1], s.resolveName(name))
		if len(a)+len(b) == 0 {
			return selected, fmt.Errorf("unknown column %s cannot be ignored; the columns are %s", name, formatColumnNames(columns))
		}
		ignored = [2][]int{append(ignored[0], a...), append(ignored[1], b...)}
	}
	for i, side := range sides {
		out := selectedSide{Side: side, selectedQuery: side.Query, hasOwnEngine: side.Engine != nil}
		out.Engine = cmp.Or(side.Engine, s.Engine)
		for ordinal, column := range columns[i] {
			if slices.Contains(ignored[i], ordinal) {
				continue
			}
			if side.Table != nil && side.Table.Columns[ordinal].UnsupportedReason != "" {
				return selected, fmt.Errorf("cannot compare column %s: %s", column.Name, side.Table.Columns[ordinal].UnsupportedReason)
			}
			out.ordinals, out.columns = append(out.ordinals, ordinal), append(out.columns, column)
		}
		if ignored[i] != nil && out.ordinals == nil {
			return selected, fmt.Errorf("all columns of %s are ignored", side.Name)
		}
		if side.Query != nil && (ignored[i] != nil || !s.Ordered && side.Query.Order != nil) {
			out.selectedQuery = projectQuery(side.Query, out.ordinals, s.Ordered)
		}
		selected[i] = out
	}
	return selected, nil
}

// projectQuery returns q with only the result columns at ordinals. If keepsOrder is true, the sort keys among the others become
// hidden columns. Otherwise the query guarantees no order.
func projectQuery(q *logical.Query, ordinals []int, keepsOrder bool) *logical.Query {
	projected := q.WithPlan(q.Plan)
	if !keepsOrder {
		projected.Order = nil
	}
	var columns []*logical.Column
	for _, ordinal := range ordinals {
		columns = append(columns, q.Columns()[ordinal])
	}
	for _, index := range compare.GetSortKeyIndexes(projected) {
		if key := q.Plan.Columns()[index]; !slices.Contains(columns, key) {
			columns = append(columns, key)
		}
	}
	projected.Plan = &logical.Project{Input: q.Plan, Items: logical.PassThroughItems(columns)}
	projected.HiddenColumnCount = len(columns) - len(ordinals)
	return projected
}

// projectedSource has the columns of source at ordinals.
type projectedSource struct {
	logical.Source
	ordinals []int
}

// projectSource returns the selected columns of source, which has all columns of the side.
func (s selectedSide) projectSource(source logical.Source) logical.Source {
	if slices.Equal(s.ordinals, logical.AllOrdinals(len(s.ordinals))) {
		return source
	}
	return projectedSource{source, s.ordinals}
}

func (s projectedSource) Scan(split int, ordinals []int, yield func(value.Row) bool) error {
	mapped := make([]int, len(ordinals))
	for i, ordinal := range ordinals {
		mapped[i] = s.ordinals[ordinal]
	}
	return s.Source.Scan(split, mapped, yield)
}

func (s projectedSource) ValueRange(ordinal int) (minValue, maxValue int64, known bool) {
	return s.Source.ValueRange(s.ordinals[ordinal])
}
