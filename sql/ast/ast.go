// Package ast declares the syntax tree that every front end builds and the analyzer reads.
//
// A tree records what was written and resolves nothing: names, type names and
// number literals stay text, and the analyzer interprets them by dialect.
// Operator precedence is already applied, and parentheses around an expression
// leave no node.
package ast

import "fmt"

// Limits on one statement.
const (
	// MaxNesting bounds brackets, CASE expressions and joins inside one another.
	MaxNesting = 200
	// MaxDepth bounds the operators on one path through an expression. A chain of ANDs or ORs counts once.
	MaxDepth = 1000
	// MaxTerms bounds the operands of such a chain.
	MaxTerms = 100_000
	// MaxTables bounds one FROM clause, and one chain of set operations.
	MaxTables = 1000
)

// Pos is a byte offset in the source text. Every node embeds one.
type Pos int

// Position returns the offset at which a message about the node points.
func (p Pos) Position() Pos { return p }

// Error is a syntax or analysis error at an offset in the source text.
type Error struct {
	Pos
	Cause error
}

// Errorf returns an *Error whose cause is formatted as by fmt.Errorf.
func Errorf(pos Pos, format string, args ...any) error {
	return &Error{pos, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Type is a type name as written.
type Type struct {
	Pos
	// Name is in lower case with single spaces, such as "timestamp with time zone".
	// It is "array", "map" or "struct" for a type with Fields.
	Name string
	// Parameters are the numbers in parentheses, such as a decimal's precision and scale.
	Parameters []int
	// Fields are a struct's fields, an array's element, or a map's key and value.
	Fields []TypeField
	// Labels are the values of an ENUM or a SET.
	Labels []string
	// Collation is the name after COLLATE, in a dialect whose types have one.
	Collation string
	// SQL is the source text of a type that Name and Parameters do not determine.
	SQL string
}

// TypeField is one component of a nested type. Only a struct's fields have names.
type TypeField struct {
	Name string
	Type *Type
}
