package logical

// History is the DML that produced a table's rows. A real engine runs it, so that its own storage and indexes are
// exercised. It never refers to a table other than its own and copies of its inputs.
type History struct {
	// Initial is the table before the first change. It has no History.
	Initial *Table
	Changes []*Change
}

// Change is one statement of a History: Prefix, the name of the table, and Suffix. If Index is set, it creates that index instead.
type Change struct {
	Prefix, Suffix string
	Index          *Index
	// Columns are those of the table after the statement.
	Columns []TableColumn
	// Inputs are in-memory copies of the tables that the statement reads, under the unqualified names that Suffix uses.
	Inputs []*Table
}

// CountSharedChanges returns the number of leading changes of h that have produced earlier, or false if earlier is not
// a version of the table in h.
func (h *History) CountSharedChanges(earlier *Table) (count int, isVersion bool) {
	if earlier == nil || earlier.History == nil {
		return 0, earlier == h.Initial
	}
	count = len(earlier.History.Changes)
	return count, count <= len(h.Changes) && h.Changes[count-1] == earlier.History.Changes[count-1]
}

// GeneratedColumn defines the column at Ordinal as Expr over Cols, which are the table's columns.
type GeneratedColumn struct {
	Ordinal int
	Cols    []*Column
	Expr    Expr
	// Stored is false for a virtual column.
	Stored bool
}

// ExpressionKey is a uniqueness constraint on Exprs, among the rows that satisfy Where. Both are over Cols, which are the
// table's columns. planlab enforces it, and does not send it to an engine.
type ExpressionKey struct {
	Name  string
	Cols  []*Column
	Exprs []Expr
	Where Expr
	// NullsNotDistinct is true if NULL values conflict.
	NullsNotDistinct bool
}

// WritableOrdinals returns the ordinals of the columns that an INSERT supplies: those that are neither generated nor unsupported.
func (t *Table) WritableOrdinals() []int {
	ordinals := make([]int, 0, len(t.Columns))
	for ordinal, column := range t.Columns {
		if column.UnsupportedReason == "" && !t.IsGenerated(ordinal) {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

// IsGenerated reports whether the column at ordinal is a generated column.
func (t *Table) IsGenerated(ordinal int) bool {
	for _, generated := range t.Generated {
		if generated.Ordinal == ordinal {
			return true
		}
	}
	return false
}
