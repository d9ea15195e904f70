package sqlengine

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// omitUnstorableColumns returns t, or, if it has columns of a file whose types the engine cannot store and q reads none
// of them, a copy in which those are text and NULL. The copy is the same for every query, so it is loaded once.
func (e *Engine) omitUnstorableColumns(q *logical.Query, t *logical.Table) *logical.Table {
	isUnstorable := func(c logical.TableColumn) bool {
		return c.Declared == "" && slices.ContainsFunc(e.flavor.unstorableKinds, c.Type.ContainsKind)
	}
	_, isDeferred := t.Source.(logical.DeferredSource)
	if t.InEngine || t.Temporary || t.History != nil || isDeferred || !slices.ContainsFunc(t.Columns, isUnstorable) {
		return t
	}
	reader, _ := logical.FindReadColumn(q.Plan, func(table *logical.Table, ordinal int) bool { return table == t && isUnstorable(t.Columns[ordinal]) })
	if reader != nil {
		return t
	}
	if e.storableTables[t] == nil {
		storable, source := *t, maskedSource{t.Source, make([]bool, len(t.Columns))}
		storable.Columns, storable.Source = slices.Clone(t.Columns), &source
		for ordinal, column := range t.Columns {
			if isUnstorable(column) {
				storable.Columns[ordinal], source.isMasked[ordinal] = logical.TableColumn{Name: column.Name, Type: value.TextType}, true
			}
		}
		e.storableTables[t] = &storable
	}
	return e.storableTables[t]
}

// maskedSource is a source in which the columns whose isMasked is true are NULL.
type maskedSource struct {
	logical.Source
	isMasked []bool
}

func (s *maskedSource) Scan(split int, ordinals []int, yield func(value.Row) bool) error {
	out := make(value.Row, len(ordinals))
	readOrdinals := slices.DeleteFunc(slices.Clone(ordinals), func(ordinal int) bool { return s.isMasked[ordinal] })
	return s.Source.Scan(split, readOrdinals, func(row value.Row) bool {
		for i, ordinal := range ordinals {
			if !s.isMasked[ordinal] {
				out[i], row = row[0], row[1:]
			}
		}
		return yield(out)
	})
}
