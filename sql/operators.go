package sql

import (
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

// The names under which package fn binds the operators of the syntax tree.
var (
	unaryOperators = [...]string{ast.Not: "not", ast.Negate: "-", ast.UnaryPlus: "+", ast.BitNot: "~"}
	matchOperators = [...]string{ast.Like: "like", ast.ILike: "ilike", ast.RLike: "rlike", ast.Tilde: "~"}
	// binaryOperators has several names for an operator whose symbol depends on the dialect.
	binaryOperators = [...][]string{
		ast.Add: {"+"}, ast.Subtract: {"-"}, ast.Multiply: {"*"}, ast.Divide: {"/"}, ast.IntegerDivide: {"//", "div"},
		ast.Modulo: {"%"}, ast.Power: {"power"}, ast.Concatenate: {"||"},
		ast.BitAnd: {"&"}, ast.BitOr: {"|"}, ast.BitXor: {"#", "^"}, ast.ShiftLeft: {"<<"}, ast.ShiftRight: {">>"},
	}
)

// getOperatorName returns the first name of op that d defines, or else the last name.
func getOperatorName(d *dialect.Dialect, op ast.BinaryOp) string {
	names := binaryOperators[op]
	for len(names) > 1 && !fn.IsScalar(d, names[0]) {
		names = names[1:]
	}
	return names[0]
}
