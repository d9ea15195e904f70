package ast

// Pivot aggregates Input into one column for each combination of the values of Keys, and each of Aggregates.
type Pivot struct {
	Pos
	Input      TableExpr
	Aggregates []SelectItem
	Keys       []PivotKey
	// GroupBy is nil if the rows are grouped by the columns that Aggregates and Keys do not reference.
	GroupBy []Expr
	Alias   Alias
}

// PivotKey is Expr IN (Values). Expr and each value are a *Row for a key of several columns.
type PivotKey struct {
	Expr Expr
	// Values is nil if the data determines the values.
	Values []SelectItem
}

// Unpivot turns each row of Input into one row for each of Sources.
type Unpivot struct {
	Pos
	Input TableExpr
	// Sources are columns, or rows of as many columns as there are ValueColumns.
	Sources      []SelectItem
	NameColumn   string
	ValueColumns []string
	IncludeNulls bool
	Alias        Alias
}

// FileTable is a reference to a Parquet file, directory or glob. End is the offset after the reference, before its alias.
type FileTable struct {
	Pos
	End   Pos
	Path  string
	Alias Alias
}

// Sample is a random subset of Input: about Percent percent of its rows, or exactly RowCount rows. One of the two is nil.
type Sample struct {
	Pos
	Input             TableExpr
	Percent, RowCount Expr
}

func (*Sample) isTableExpr()    {}
func (*Pivot) isTableExpr()     {}
func (*Unpivot) isTableExpr()   {}
func (*FileTable) isTableExpr() {}
