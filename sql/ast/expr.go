package ast

import (
	"cmp"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Expr is an expression. An operator's position is that of its keyword or symbol,
// except that the NOT before a predicate has the predicate's position.
//
//sumtype:decl
type Expr interface {
	Position() Pos
	isExpr()
}

// Name is a column reference, with its qualifiers and any struct fields after it.
type Name struct {
	Pos
	Parts []string
}

// Star is * or qualifier.*. It also represents ALL in GROUP BY ALL and ORDER BY ALL.
type Star struct {
	Pos
	Qualifier []string
	// Except lists the columns of EXCEPT or EXCLUDE.
	Except []Expr
	// Replace and Rename list the items of those clauses, each with one alias.
	Replace, Rename []SelectItem
}

// LiteralKind is the lexical class of a Literal.
type LiteralKind uint8

// The literal kinds.
const (
	NullLiteral LiteralKind = iota
	TrueLiteral
	FalseLiteral
	// NumberLiteral has its text as written, with any minus sign and suffix.
	NumberLiteral
	// StringLiteral and BinaryLiteral have their decoded contents.
	StringLiteral
	BinaryLiteral
	// RadixLiteral is MySQL's 0x1F or b'101' as written, which is a string or a number depending on its context.
	RadixLiteral
)

// Literal is a constant.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// TypedLiteral is a type name followed by a string, such as DATE '2024-03-01'.
type TypedLiteral struct {
	Pos
	Type *Type
	Text string
}

// Interval is INTERVAL with a constant Span, or with an Amount that multiplies the unit in Span.
type Interval struct {
	Pos
	Amount Expr
	Span   value.Span
	// IsYearMonth is true for a constant of the dialect's year-month interval type.
	IsYearMonth bool
}

// UnaryOp is a prefix operator.
type UnaryOp uint8

// The prefix operators.
const (
	Not UnaryOp = iota
	Negate
	UnaryPlus
	BitNot
)

// Unary applies a prefix operator.
type Unary struct {
	Pos
	Op      UnaryOp
	Operand Expr
}

// BinaryOp is an infix operator that is neither logical nor a comparison.
// The parser chooses by dialect where a symbol has several meanings, as ^ has.
type BinaryOp uint8

// The infix operators.
const (
	Add BinaryOp = iota
	Subtract
	Multiply
	Divide
	IntegerDivide
	Modulo
	Power
	Concatenate
	BitAnd
	BitOr
	BitXor
	ShiftLeft
	ShiftRight
)

// Binary applies an infix operator.
type Binary struct {
	Pos
	Op          BinaryOp
	Left, Right Expr
}

// LogicOp is a logical connective.
type LogicOp uint8

// The connectives.
const (
	And LogicOp = iota
	Or
	Xor
)

// Logic is a chain of two or more operands under one connective. Its position is its first operand's.
type Logic struct {
	Pos
	Op       LogicOp
	Operands []Expr
}

// Compare compares two values or rows. IS DISTINCT FROM is null-safe equality with Negated set.
type Compare struct {
	Pos
	Op          logical.CompareOp
	Negated     bool
	Left, Right Expr
}

// Quantifier specifies how many elements must satisfy a comparison or a pattern.
type Quantifier uint8

// The quantifiers. SOME is Any.
const (
	NoQuantifier Quantifier = iota
	Any
	All
)

// QuantifiedCompare is Left Op ANY (Query) or Left Op ALL (Query).
type QuantifiedCompare struct {
	Pos
	Op         logical.CompareOp
	Quantifier Quantifier
	Left       Expr
	Query      *Query
}

// IsTest is the value that an IS predicate tests for.
type IsTest uint8

// The tests. IS UNKNOWN is IsNull.
const (
	IsNull IsTest = iota
	IsTrue
	IsFalse
)

// Is is Operand IS [NOT] NULL, TRUE or FALSE.
type Is struct {
	Pos
	Test    IsTest
	Negated bool
	Operand Expr
}

// Between is Operand [NOT] BETWEEN Low AND High.
type Between struct {
	Pos
	Negated, Symmetric bool
	Operand, Low, High Expr
}

// In is Operand [NOT] IN, with a Query or else a List.
type In struct {
	Pos
	Negated bool
	Operand Expr
	List    []Expr
	Query   *Query
}

// MatchOp is a pattern-matching operator.
type MatchOp uint8

// The pattern-matching operators. RLike also represents REGEXP, and Tilde is ~.
const (
	Like MatchOp = iota
	ILike
	RLike
	Tilde
)

// Match tests Operand against one pattern, or against several under a Quantifier.
type Match struct {
	Pos
	Op         MatchOp
	Negated    bool
	Quantifier Quantifier
	Operand    Expr
	Patterns   []Expr
	// Escape is nil without an ESCAPE clause.
	Escape Expr
}

// Case is a CASE expression. Operand and Else may be nil.
type Case struct {
	Pos
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one branch of a Case.
type When struct{ Condition, Result Expr }

// Cast is CAST, TRY_CAST, CONVERT or the :: operator.
type Cast struct {
	Pos
	Try     bool
	Operand Expr
	Type    *Type
}

// Row is a parenthesized list of no values or of several, or one row of VALUES.
type Row struct {
	Pos
	Items []Expr
}

// FieldAccess is Operand.Field, where Operand is not a Name.
type FieldAccess struct {
	Pos
	Operand Expr
	Field   string
	// IsStar is true for Operand.*, whose Field is "*".
	IsStar bool
}

// Subscript is Operand[Index].
type Subscript struct {
	Pos
	Operand, Index Expr
}

// Subquery is a query used as a value or a row.
type Subquery struct {
	Pos
	Query *Query
}

// Exists is EXISTS (Query).
type Exists struct {
	Pos
	Query *Query
}

// Call is a call of a scalar, aggregate, window or generator function.
//
// Special syntax becomes plain arguments: EXTRACT(YEAR FROM d) is extract('YEAR', d),
// TRIM(LEADING c FROM s) is trim_leading(s, c), [1, 2] is array(1, 2), and {'a': 1} is row(1 AS a).
type Call struct {
	Pos
	// Name is in lower case.
	Name string
	// SourceName is the name as written if it is quoted or qualified, and otherwise empty.
	SourceName string
	Args       []Expr
	// ArgNames names the leading arguments, as in struct(a AS x). An unnamed one has "".
	ArgNames              []string
	Distinct, IgnoreNulls bool
	OrderBy               []SortItem
	// WithinGroup is true if OrderBy came from WITHIN GROUP.
	WithinGroup bool
	// HasSeparator is true if the last argument followed SEPARATOR.
	HasSeparator bool
	// LimitClause is the LIMIT inside group_concat, as " LIMIT count OFFSET offset", or empty.
	LimitClause string
	Filter      Expr
	Over        *WindowSpec
}

// FormatName returns the SQL of the function's name.
func (c *Call) FormatName() string { return cmp.Or(c.SourceName, c.Name) }

// GroupingKind is ROLLUP, CUBE or GROUPING SETS.
type GroupingKind uint8

// The grouping kinds. GroupingKeys is the list before GROUPING SETS in
// GROUP BY a, b GROUPING SETS (...), which only names the keys.
const (
	Rollup GroupingKind = iota
	Cube
	GroupingSets
	GroupingKeys
)

// Grouping is an element of GROUP BY that expands to grouping sets.
type Grouping struct {
	Pos
	Kind     GroupingKind
	Elements []Expr
}

// SortItem is one term of ORDER BY.
type SortItem struct {
	Expr                  Expr
	Desc                  bool
	NullsFirst, NullsLast bool
}

// WindowSpec is an OVER clause, or the definition of a named window.
type WindowSpec struct {
	Pos
	// Name is set in a WINDOW clause. Base names the window that this one extends.
	Name, Base  string
	PartitionBy []Expr
	OrderBy     []SortItem
	// Frame is nil without a frame clause.
	Frame *Frame
}

// Frame is a window's frame clause.
type Frame struct {
	Unit       logical.FrameUnit
	Start, End FrameBound
	Exclude    logical.Exclusion
}

// FrameBound is one end of a Frame. Offset is set for PRECEDING and FOLLOWING.
type FrameBound struct {
	Kind   logical.BoundKind
	Offset Expr
}

func (*Name) isExpr()              {}
func (*Star) isExpr()              {}
func (*Literal) isExpr()           {}
func (*TypedLiteral) isExpr()      {}
func (*Interval) isExpr()          {}
func (*Unary) isExpr()             {}
func (*Binary) isExpr()            {}
func (*Logic) isExpr()             {}
func (*Compare) isExpr()           {}
func (*QuantifiedCompare) isExpr() {}
func (*Is) isExpr()                {}
func (*Between) isExpr()           {}
func (*In) isExpr()                {}
func (*Match) isExpr()             {}
func (*Case) isExpr()              {}
func (*Cast) isExpr()              {}
func (*Row) isExpr()               {}
func (*FieldAccess) isExpr()       {}
func (*Subscript) isExpr()         {}
func (*Subquery) isExpr()          {}
func (*Exists) isExpr()            {}
func (*Call) isExpr()              {}
func (*Grouping) isExpr()          {}
