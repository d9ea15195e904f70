package ast

import "strings"

// Statement is one statement of a script. A *Query is one too.
//
//sumtype:decl
type Statement interface {
	Position() Pos
	isStatement()
}

// ObjectName is the name of a catalog object. Schema is empty if the name is unqualified.
type ObjectName struct{ Schema, Name string }

// NewObjectName returns the name that consists of parts, without a leading catalog.
func NewObjectName(parts []string) ObjectName {
	name := ObjectName{Name: parts[len(parts)-1]}
	if len(parts) > 1 {
		name.Schema = parts[len(parts)-2]
	}
	return name
}

func (n ObjectName) String() string { return strings.TrimPrefix(n.Schema+"."+n.Name, ".") }

// Assignment is one item of a SET clause. Value is nil for DEFAULT.
type Assignment struct {
	Pos
	Column string
	Value  Expr
}

// ConflictAction is what INSERT does with a row that has a duplicate key.
type ConflictAction uint8

// The conflict actions.
const (
	// DoNothing is ON CONFLICT DO NOTHING. Ignore is INSERT IGNORE or INSERT OR IGNORE.
	DoNothing ConflictAction = iota
	Ignore
	DoUpdate
	Replace
)

// OnConflict is the upsert clause of an INSERT.
type OnConflict struct {
	Pos
	Action ConflictAction
	// Columns or Constraint select the key. If both are empty, the clause applies to every key.
	Columns    []string
	Constraint string
	// RowAlias names the rejected row in Assignments and Where.
	RowAlias    string
	Assignments []Assignment
	Where       Expr
}

// Insert adds a query's rows to a table. Query is nil for DEFAULT VALUES. In its VALUES list, DEFAULT is a Name.
type Insert struct {
	Pos
	Table      ObjectName
	Alias      string
	Columns    []string
	Overwrite  bool
	Query      *Query
	QueryText  string
	OnConflict *OnConflict
}

// Copy is COPY FROM STDIN in text format.
type Copy struct {
	Pos
	Table   ObjectName
	Columns []string
	// Data is the lines between the statement and the terminator, and DataPos their position.
	Data    string
	DataPos Pos
}

// Selection selects the rows of Table that satisfy Where, joined with From if that is not nil.
type Selection struct {
	Table ObjectName
	Alias string
	From  TableExpr
	Where Expr
}

// Delete removes the selected rows.
type Delete struct {
	Pos
	Selection
}

// Update changes the selected rows.
type Update struct {
	Pos
	Selection
	Assignments []Assignment
}

// Merge is MERGE INTO Table USING From ON Where.
type Merge struct {
	Pos
	Selection
	Clauses []MergeClause
}

// MergeMatch is the set of rows to which a WHEN clause of MERGE applies.
type MergeMatch uint8

// The row sets of MERGE.
const (
	Matched MergeMatch = iota
	NotMatchedByTarget
	NotMatchedBySource
)

// MergeAction is the action of a WHEN clause of MERGE.
type MergeAction uint8

// The actions of MERGE.
const (
	MergeNothing MergeAction = iota
	MergeUpdate
	MergeDelete
	MergeInsert
)

// MergeClause is one WHEN clause. An INSERT without a column list has Assignments with no Column.
type MergeClause struct {
	Pos
	Match     MergeMatch
	Condition Expr
	Action    MergeAction
	// AllColumns is true for UPDATE SET * and INSERT *, which assign each column from the source column of that name.
	AllColumns  bool
	Assignments []Assignment
}

// Change is an Insert, Update, Delete or Merge with a WITH or RETURNING clause.
type Change struct {
	Pos
	With      []*CTE
	Recursive bool
	Statement Statement
	// Returning selects the RETURNING list from the statement's tables. It is nil without that clause.
	Returning *Select
}

// Truncate removes all rows of Tables.
type Truncate struct {
	Pos
	Tables                   []ObjectName
	RestartIdentity, Cascade bool
}

// Analyze requests statistics on Table, or on all tables if its name is empty.
type Analyze struct {
	Pos
	Table ObjectName
}

// Set changes a setting, or restores its default if Reset is true. A Name or Value that begins with @ is a user variable.
type Set struct {
	Pos
	Name, Value string
	Reset       bool
	// VariableValue is the expression that is assigned to a user variable. It is nil if Value does not parse.
	VariableValue Expr
}

// SetSearchPath sets the schemas in which unqualified names are resolved, as USE does.
type SetSearchPath struct {
	Pos
	Schemas []string
}

// Compound is a statement that is equivalent to several, such as DROP TABLE a, b.
type Compound struct {
	Pos
	Statements []Statement
}

// NoOp is a statement that cannot affect any query's rows, such as BEGIN.
type NoOp struct{ Pos }

func (*Query) isStatement()         {}
func (*Insert) isStatement()        {}
func (*Copy) isStatement()          {}
func (*Delete) isStatement()        {}
func (*Update) isStatement()        {}
func (*Merge) isStatement()         {}
func (*Change) isStatement()        {}
func (*Truncate) isStatement()      {}
func (*Analyze) isStatement()       {}
func (*Set) isStatement()           {}
func (*SetSearchPath) isStatement() {}
func (*Compound) isStatement()      {}
func (*NoOp) isStatement()          {}
