package logical

// Model is a named query of a project, such as a dbt model, that the project materializes as a table or a view.
type Model struct {
	Name string
	// File is the path of the model's source, and CompiledFile that of the SQL which was generated from it.
	File, CompiledFile string
	// SourceLines maps the index of each line of the generated SQL to its 1-based line in File, or to 0 if it has none.
	SourceLines []int32
}

// LocateLine returns the file and line that correspond to the 1-based line of m's generated SQL.
func (m *Model) LocateLine(line int32) (file string, fileLine int32) {
	if line >= 1 && int(line) <= len(m.SourceLines) && m.SourceLines[line-1] != 0 {
		return m.File, m.SourceLines[line-1]
	}
	return m.CompiledFile, line
}

// Intent is what a project's tests assert about the columns of a table or a model. Unlike a constraint it is not enforced,
// so the data may violate it and no rewrite may rely on it. Columns are identified by ordinal.
type Intent struct {
	// UniqueKeys lists the sets of columns whose values should not repeat.
	UniqueKeys [][]int
	// NotNull lists the columns that should contain no NULL.
	NotNull []int
	// References lists the columns whose non-NULL values should all occur in another relation.
	References []Reference
}

// Reference asserts that each non-NULL value of the column at Ordinal occurs in Column of Relation, which is the Name of a
// model's View or of a Table.
type Reference struct {
	Ordinal          int
	Relation, Column string
}
