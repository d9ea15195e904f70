package sql

import (
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

var (
	unquotedNamePattern = regexp.MustCompile(`^[\pL_][\pL\pN_$]*$`)
	operatorPattern     = regexp.MustCompile("^[-+*/<>=~!@#%^&|`?]+$")
)

// keywordOperators are the infix operators that the catalogue knows by a keyword.
var keywordOperators = []string{"div", "like", "ilike", "rlike"}

// newFunctionSyntax returns the syntax sourceName(args).
func newFunctionSyntax(name, sourceName string, args []logical.Expr) callSyntax {
	return newListSyntax(name, sourceName+"(", ")", args)
}

func newListSyntax(name, opener, closer string, args []logical.Expr) callSyntax {
	fragments := slices.Repeat([]string{", "}, len(args)+1)
	fragments[0], fragments[len(args)] = "", ""
	fragments[0] += opener
	fragments[len(args)] += closer
	return callSyntax{name: name, fragments: fragments, args: args}
}

// getCallSyntax returns the SQL syntax of the call that the parser represents as name and args. ok is false if name
// is internal or needs quotes.
func getCallSyntax(d *dialect.Dialect, name string, args []logical.Expr) (call callSyntax, ok bool) {
	withFragments := func(args []logical.Expr, fragments ...string) (callSyntax, bool) {
		return callSyntax{name: name, fragments: fragments, args: args}, len(fragments) == len(args)+1
	}
	isOperator := operatorPattern.MatchString(name) || slices.Contains(keywordOperators, name) && len(args) > 1 && fn.IsScalar(d, name)
	side, isTrim := strings.CutPrefix(name, "trim_")
	unit, hasUnit := getUnitKeyword(args)
	switch {
	case isOperator && len(args) == 1:
		return withFragments(args, "("+name+" ", ")")
	case isOperator && len(args) == 3:
		return withFragments(args, "(", " "+strings.ToUpper(name)+" ", " ESCAPE ", ")")
	case isOperator:
		return withFragments(args, "(", " "+strings.ToUpper(name)+" ", ")")
	case name == "[]":
		return withFragments(args, "((", ")[", "])")
	case name == "extract" && hasUnit:
		return withFragments(args[1:], "EXTRACT("+unit+" FROM ", ")")
	case name == "timestampdiff" && hasUnit:
		return withFragments(args[1:], "timestampdiff("+unit+", ", ", ", ")")
	case name == "position" && len(args) == 2:
		return withFragments(args, "POSITION(", " IN ", ")")
	case isTrim && len(args) == 2 && slices.Contains([]string{"both", "leading", "trailing"}, side):
		return withFragments([]logical.Expr{args[1], args[0]}, "TRIM("+strings.ToUpper(side)+" ", " FROM ", ")")
	case name == "array" && d.FormatNested != nil:
		opener, closer, _ := strings.Cut(d.FormatNested(d, value.ArrayType(value.IntType), []string{placeholderMark}), placeholderMark)
		return newListSyntax(name, opener, closer, args), true
	default:
		return newFunctionSyntax(name, name, args), unquotedNamePattern.MatchString(name)
	}
}

// getUnitKeyword returns the first of args if it is a text literal that is valid as a keyword.
func getUnitKeyword(args []logical.Expr) (unit string, ok bool) {
	if len(args) == 0 {
		return "", false
	}
	v, _ := logical.LiteralValue(args[0])
	return v.Text(), unquotedNamePattern.MatchString(v.Text())
}
