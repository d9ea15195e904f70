// Package logical describes queries: expressions, plan nodes, one walker over
// both, and their text form.
//
// Plans and expressions are immutable. A column is identified by its *Column,
// so plans need no ids and a rewrite can create columns freely.
package logical

import "github.com/planlab/planlab/logical/value"

// Expr is a typed scalar expression. The interface is sealed: this file declares every implementation.
//
//sumtype:decl
type Expr interface {
	Type() value.Type
	isExpr()
}

// Column is a column that one operator defines, and the expression that reads it.
// A column that the operator's inputs do not output is an outer reference.
type Column struct {
	// Table and Name are for display only and do not affect identity.
	Table, Name string `identity:"-"`
	DataType    value.Type
}

// Literal is a constant.
type Literal struct {
	Value    value.Value
	DataType value.Type
}

// Logic is an AND or an OR of two or more conditions.
type Logic struct {
	Or   bool
	Args []Expr
}

// Not is three-valued negation.
type Not struct{ Arg Expr }

// IsNull tests for NULL.
type IsNull struct{ Arg Expr }

// CompareOp is a comparison operator.
type CompareOp uint8

// The comparisons. NullSafeEq is null-safe equality, which is never NULL.
const (
	Eq CompareOp = iota
	Ne
	Lt
	Le
	Gt
	Ge
	NullSafeEq
)

// Compare is a comparison of two values.
type Compare struct {
	Op          CompareOp
	Left, Right Expr
}

// InList is Arg IN (List...).
type InList struct {
	Arg  Expr
	List []Expr
}

// Case evaluates to the Then of the first When that is true, or to Else if none is.
type Case struct {
	When, Then []Expr
	Else       Expr
	DataType   value.Type
}

// CastMode is the origin and the error behaviour of a cast.
type CastMode uint8

// The cast modes. The engine inserts those from Implicit on, so printed SQL omits them.
const (
	Explicit CastMode = iota
	// Try returns NULL where Explicit fails.
	Try
	// Collate is a COLLATE clause. It converts nothing.
	Collate
	Implicit
	// Store is the conversion into a column, which in SQLite is applying an affinity.
	Store
	// ImplicitCollate applies the collation that an operation derives from its operands. It converts nothing.
	ImplicitCollate
)

// SetsCollation reports whether a cast of mode m changes only the collation of text.
func (m CastMode) SetsCollation() bool { return m == Collate || m == ImplicitCollate }

// Cast converts Arg to type To.
type Cast struct {
	Arg  Expr
	To   value.Type
	Mode CastMode
}

// Function is an entry in the function catalogue, package fn.
type Function interface{ Traits() *Traits }

// Traits are the properties of a function that rewrites may rely on.
type Traits struct {
	Name string
	// Infix is true for a binary or prefix operator.
	Infix bool
	// Strict functions return NULL when any argument is NULL.
	Strict bool
	// NullOnlyOnNullInput functions return NULL only if an argument is NULL. Such an aggregate never returns NULL.
	NullOnlyOnNullInput bool
	// Volatile functions may return a different value on each call.
	Volatile bool
	// ReadsClock functions return the query's start time.
	ReadsClock bool
	// Approximate functions return a float whose last digits depend on the engine.
	Approximate bool
	// OrderInsensitive aggregates do not depend on the order of their rows, nor do
	// such scalar functions on the order of an array.
	OrderInsensitive bool
	// DuplicateInsensitive aggregates do not depend on how often a row occurs.
	DuplicateInsensitive bool
	// Positional functions need OVER and ignore the frame, as rank and lag do.
	Positional bool
	// Template is the SQL of a function that an engine evaluates. It is nil for a modelled function.
	Template *CallTemplate
	// ReturnsSet is true for a delegated set-returning function, whose value is the array of its rows.
	ReturnsSet bool
}

// Call applies a scalar function.
type Call struct {
	Fn       Function
	Args     []Expr
	DataType value.Type
}

// SubqueryKind determines how a subquery's rows are reduced to a value.
type SubqueryKind uint8

// The subquery kinds. IN is Any with Eq, and ALL is the negation of an Any.
const (
	Scalar SubqueryKind = iota
	Exists
	Any
)

// Subquery is a plan used as a value.
type Subquery struct {
	Kind SubqueryKind
	Plan Plan
	// Any is true if Op holds between Operands and some row. More than one operand needs Eq.
	Op       CompareOp
	Operands []Expr
	Position
}

// Type implements Expr.
func (e *Column) Type() value.Type { return e.DataType }

// Type implements Expr.
func (e *Literal) Type() value.Type { return e.DataType }

// Type implements Expr.
func (*Logic) Type() value.Type { return value.BoolType }

// Type implements Expr.
func (*Not) Type() value.Type { return value.BoolType }

// Type implements Expr.
func (*IsNull) Type() value.Type { return value.BoolType }

// Type implements Expr.
func (*Compare) Type() value.Type { return value.BoolType }

// Type implements Expr.
func (*InList) Type() value.Type { return value.BoolType }

// Type implements Expr.
func (e *Case) Type() value.Type { return e.DataType }

// Type implements Expr.
func (e *Cast) Type() value.Type { return e.To }

// Type implements Expr.
func (e *Call) Type() value.Type { return e.DataType }

// Type implements Expr.
func (e *Subquery) Type() value.Type {
	if e.Kind == Scalar {
		return e.Plan.Columns()[0].DataType
	}
	return value.BoolType
}

func (*Column) isExpr()   {}
func (*Literal) isExpr()  {}
func (*Logic) isExpr()    {}
func (*Not) isExpr()      {}
func (*IsNull) isExpr()   {}
func (*Compare) isExpr()  {}
func (*InList) isExpr()   {}
func (*Case) isExpr()     {}
func (*Cast) isExpr()     {}
func (*Call) isExpr()     {}
func (*Subquery) isExpr() {}

// IsImplicit reports whether the engine inserts the cast, so that it is absent from the SQL text.
func (e *Cast) IsImplicit() bool { return e.Mode >= Implicit }

// Accepts reports whether op is true for order, the result of a three-way comparison.
func (op CompareOp) Accepts(order int) bool {
	switch op {
	case Ne:
		return order != 0
	case Lt:
		return order < 0
	case Le:
		return order <= 0
	case Gt:
		return order > 0
	case Ge:
		return order >= 0
	default:
		return order == 0
	}
}

// Negate returns the operator that is true when op is false. op must not be NullSafeEq.
func (op CompareOp) Negate() CompareOp { return [...]CompareOp{Ne, Eq, Ge, Gt, Le, Lt}[op] }

// Commute returns the operator for swapped operands.
func (op CompareOp) Commute() CompareOp {
	return [...]CompareOp{Eq, Ne, Gt, Ge, Lt, Le, NullSafeEq}[op]
}

func (op CompareOp) String() string { return [...]string{"=", "<>", "<", "<=", ">", ">=", "<=>"}[op] }
