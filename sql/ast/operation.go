package ast

// Operation is an operator, a literal or a call with keyword syntax that has no node type of its own.
// It retains its SQL, so that an engine can evaluate it.
type Operation struct {
	Pos
	// Name is the symbol or the keywords in lower case. A function's name has its keywords in parentheses after it,
	// unless the function also takes the operands as plain arguments.
	Name     string
	Operands []Expr
	// Fragments is the SQL before, between and after the operands. It has one element more than Operands.
	Fragments []string
}

// NamedArgument is the argument Name => Value.
type NamedArgument struct {
	Pos
	Name  string
	Value Expr
}

// Lambda is the argument (Parameters) -> Body, or LAMBDA Parameters: Body.
type Lambda struct {
	Pos
	Parameters []string
	Body       Expr
	HasArrow   bool
}

// QuantifiedOperand is the right operand ANY (Array), ALL (Array) or, after an operator other than a comparison, ANY (Query).
type QuantifiedOperand struct {
	Pos
	Quantifier Quantifier
	Array      Expr
	Query      *Query
}

// ArraySubquery is ARRAY(Query).
type ArraySubquery struct {
	Pos
	Query *Query
}

func (*Operation) isExpr()         {}
func (*NamedArgument) isExpr()     {}
func (*Lambda) isExpr()            {}
func (*QuantifiedOperand) isExpr() {}
func (*ArraySubquery) isExpr()     {}
