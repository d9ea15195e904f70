package ast

import "github.com/planlab/planlab/logical"

// Query is a body with the WITH, ORDER BY and LIMIT clauses around it.
type Query struct {
	Pos
	With      []*CTE
	Recursive bool
	Body      QueryBody
	OrderBy   []SortItem
	// LocalOrder is true for SORT BY and CLUSTER BY, which order each partition only.
	LocalOrder    bool
	Limit, Offset Expr
	LimitPos      Pos
	WithTies      bool
	// LockPos and LockEnd delimit the locking clauses, such as FOR UPDATE. Both are zero if there are none.
	LockPos, LockEnd Pos
}

// CTE is one definition in WITH.
type CTE struct {
	Pos
	Name    string
	Columns []string
	Query   *Query
	// Search and Cycle are nil without those clauses.
	Search *SearchClause
	Cycle  *CycleClause
}

// SearchClause is SEARCH DEPTH FIRST or BREADTH FIRST BY Keys SET OrderColumn.
type SearchClause struct {
	Pos
	BreadthFirst bool
	Keys         []string
	OrderColumn  string
}

// CycleClause is CYCLE Keys SET MarkColumn TO CycleValue DEFAULT DefaultValue USING PathColumn.
type CycleClause struct {
	Pos
	Keys                     []string
	MarkColumn, PathColumn   string
	CycleValue, DefaultValue Expr
}

// QueryBody is a *Select, *Values, *SetOp, or a *Query in parentheses.
//
//sumtype:decl
type QueryBody interface {
	Position() Pos
	isQueryBody()
}

// Select is one query block. From is nil without a FROM clause.
type Select struct {
	Pos
	// Hints is the text of the /*+ ... */ comment.
	Hints      string
	Distinct   bool
	DistinctOn []Expr
	Items      []SelectItem
	From       TableExpr
	Where      Expr
	GroupBy    []Expr
	// DistinctGroupingSets is true for GROUP BY DISTINCT.
	DistinctGroupingSets bool
	// GroupDescending has the direction of each element of GroupBy. It is nil if none has ASC or DESC.
	GroupDescending []bool
	Having          Expr
	Windows         []*WindowSpec
	Qualify         Expr
	// WherePos, GroupByPos and HavingPos are the positions of these keywords.
	WherePos, GroupByPos, HavingPos Pos
}

// SelectItem is one entry of a select list.
type SelectItem struct {
	Expr Expr
	// Aliases has several names for a generator, as in explode(m) AS (k, v).
	Aliases []string
	// Text is the expression as written, which names a column that has no alias.
	Text string
}

// Values is a VALUES list.
type Values struct {
	Pos
	Rows []*Row
}

// SetOp is UNION, INTERSECT or EXCEPT. Its position is the keyword's.
type SetOp struct {
	Pos
	Kind        logical.SetOpKind
	All, ByName bool
	Left, Right QueryBody
}

// TableExpr is an element of a FROM clause.
//
//sumtype:decl
type TableExpr interface {
	Position() Pos
	isTableExpr()
}

// Alias renames a table expression and its leading columns. The zero Alias renames nothing.
type Alias struct {
	Name    string
	Columns []string
}

// TableName names a table, a view or a CTE.
type TableName struct {
	Pos
	Parts []string
	Alias Alias
	// Only excludes the rows of the tables that inherit from this one.
	Only bool
}

// DerivedTable is a subquery in FROM.
type DerivedTable struct {
	Pos
	Lateral bool
	Query   *Query
	Alias   Alias
}

// TableFunction is a function call in FROM, or the generator of a LATERAL VIEW.
type TableFunction struct {
	Pos
	Call *Call
	// Outer is true for LATERAL VIEW OUTER.
	Outer          bool
	WithOrdinality bool
	Alias          Alias
	// Declaration is not nil if the query declares the function's columns.
	Declaration *ColumnDeclaration
	// Zipped lists the functions after the first in ROWS FROM.
	Zipped []*TableFunction
}

// ColumnDeclaration is a column definition list, or the path and the COLUMNS clause of JSON_TABLE.
type ColumnDeclaration struct {
	Names []string
	// SQL is the text of the declaration, with its parentheses.
	SQL string
}

// NestedTable is a join or a table in parentheses.
type NestedTable struct {
	Pos
	Inner TableExpr
	Alias Alias
}

// Join combines two table expressions. A comma and CROSS JOIN are inner joins with no condition.
// Its position is that of the comma or the first keyword.
type Join struct {
	Pos
	Kind          logical.JoinKind
	Left, Right   TableExpr
	Natural, AsOf bool
	Using         []string
	UsingAlias    string
	On            Expr
}

func (*Query) isQueryBody()  {}
func (*Select) isQueryBody() {}
func (*Values) isQueryBody() {}
func (*SetOp) isQueryBody()  {}

func (*TableName) isTableExpr()     {}
func (*DerivedTable) isTableExpr()  {}
func (*TableFunction) isTableExpr() {}
func (*NestedTable) isTableExpr()   {}
func (*Join) isTableExpr()          {}
