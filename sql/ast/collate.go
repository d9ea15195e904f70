package ast

// Collate is Operand COLLATE Collation.
type Collate struct {
	Pos
	Operand Expr
	// Collation is the unquoted name.
	Collation string
}

func (*Collate) isExpr() {}
