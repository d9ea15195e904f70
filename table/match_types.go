package table

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/table/arrowconv"
)

// Operand is one of two results that are compared.
type Operand struct {
	// Path is that of a table's files, or "" for a query.
	Path    string
	Columns []value.Field
}

// NewOperand returns the operand for the table that Open returned for path.
func NewOperand(path string, t *logical.Table) Operand {
	operand := Operand{Path: path}
	for _, c := range t.Columns {
		operand.Columns = append(operand.Columns, value.Field{Name: c.Name, Type: c.Type})
	}
	return operand
}

// getFormat returns the format of the operand's files, or the first that records as much of their types.
// A query's types are as definite as Parquet's.
func (o Operand) getFormat() (format, error) {
	if o.Path == "" {
		return parquetFormat, nil
	}
	_, f, err := findFiles(o.Path)
	if f == workbookFormat {
		f = csvFormat
	}
	return min(f, parquetFormat), err
}

// OpenMatchingTypes opens own's files again, with each column in the type that it has in other, as far as own's format
// leaves the type open and the values fit it exactly. It returns nil if own is a query or no column's type would change.
// Files with no rows and no columns get the columns of other.
func OpenMatchingTypes(own, other Operand, options Options, d *dialect.Dialect) (*logical.Table, error) {
	if own.Path == "" {
		return nil, nil
	}
	options.Note = nil // the first reading has reported them
	if len(own.Columns) == 0 {
		return openEmptyTable(own.Path, other.Columns, options, d)
	}
	ownFormat, err := own.getFormat()
	if err != nil {
		return nil, err
	}
	otherFormat, err := other.getFormat()
	if err != nil {
		return nil, err
	}
	expected := map[string]value.Type{}
	for i, index := range pairColumns(own.Columns, other.Columns) {
		if index < 0 || !shouldAdoptType(ownFormat, otherFormat, own.Columns[i].Type, other.Columns[index].Type) {
			continue
		}
		expected[strings.ToLower(own.Columns[i].Name)] = other.Columns[index].Type.MapLeaves(removeLength)
	}
	if len(expected) == 0 {
		return nil, nil
	}
	return (&opener{Options: &options, dialect: d, expected: expected}).openTable(own.Path)
}

// openEmptyTable returns a table of columns and no rows if the files at path have no rows, and otherwise nil.
func openEmptyTable(path string, columns []value.Field, options Options, d *dialect.Dialect) (*logical.Table, error) {
	t, err := Open(path, options, d, nil)
	if err != nil || t.Source.Len() > 0 {
		return nil, err
	}
	for _, c := range columns {
		t.Columns = append(t.Columns, logical.TableColumn{Name: c.Name, Type: c.Type})
	}
	return t.WithRows(nil), nil
}

func removeLength(t value.Type) value.Type {
	t.Length, t.FixedLength = 0, false
	return t
}

// pairColumns is matchFields, with the unmatched columns paired in order.
func pairColumns(own, other []value.Field) []int {
	indexes := matchFields(own, other)
	for index := range other {
		if unmatched := slices.Index(indexes, -1); unmatched >= 0 && !slices.Contains(indexes, index) {
			indexes[unmatched] = index
		}
	}
	return indexes
}

// shouldAdoptType reports whether a column of type own should be read as type other. The formats are
// ordered by how much of a type they record, and the less definite side adapts.
func shouldAdoptType(ownFormat, otherFormat format, own, other value.Type) bool {
	switch {
	case other.Kind == value.Null || other.Kind == value.Any || own.Equal(other),
		own.Kind == value.Text && other.Kind == value.Text,
		own.Kind.IsTime() && other.Kind.IsTime(),
		isExactNumber(own) && isExactNumber(other):
		return false
	case ownFormat == parquetFormat: // which holds as text the types that it lacks
		return own.Kind == value.Text && (arrowconv.ArrowType(other) == nil || other.IsNested() && otherFormat == jsonFormat)
	case ownFormat < otherFormat:
		return true
	default:
		return other.Kind == value.Text && (ownFormat == otherFormat || otherFormat == textFormat && ownFormat == csvFormat)
	}
}

// convertedSource is a source with a function applied to the values, other than NULL, of one column.
type convertedSource struct {
	logical.Source
	ordinal int
	convert func(value.Value) value.Value
}

func (c convertedSource) Scan(split int, ordinals []int, yield func(value.Row) bool) error {
	out := make(value.Row, len(ordinals))
	return c.Source.Scan(split, ordinals, func(row value.Row) bool {
		for i, ordinal := range ordinals {
			if out[i] = row[i]; ordinal == c.ordinal && !row[i].IsNull() {
				out[i] = c.convert(row[i])
			}
		}
		return yield(out)
	})
}

// containsColumnValue reports whether a column has a value, at any depth, that satisfies predicate.
func containsColumnValue(source logical.Source, ordinal int, predicate func(value.Value) bool) (found bool, err error) {
	for split := 0; !found && err == nil && split < source.SplitCount(); split++ {
		err = source.Scan(split, []int{ordinal}, func(row value.Row) bool {
			found = containsValue(row[0], predicate)
			return !found
		})
	}
	return found, err
}

// parseExpectedColumns gives each text column of a Parquet or text file its expected type, if every value is one of it.
func (r *opener) parseExpectedColumns(t *logical.Table) error {
	t.Columns = slices.Clone(t.Columns) // the source keeps the original types
	for i, c := range t.Columns {
		expected, ok := r.expected[strings.ToLower(c.Name)]
		if !ok {
			continue
		}
		hasMismatch, err := containsColumnValue(t.Source, i, func(v value.Value) bool {
			_, ok := parseTypedText(v.Text(), expected, r.dialect.Zone)
			return !ok && !v.IsNull()
		})
		if err != nil {
			return err
		}
		if !hasMismatch {
			t.Columns[i].Type, t.Source = expected, convertedSource{t.Source, i, func(v value.Value) value.Value {
				parsed, _ := parseTypedText(v.Text(), expected, r.dialect.Zone)
				return parsed
			}}
		}
	}
	return nil
}
