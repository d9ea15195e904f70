package parser

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// enumNames lists the constants of each enumerated type in the tree, in order.
var enumNames = map[string]string{
	"LiteralKind":  "Null True False Number String Binary",
	"UnaryOp":      "Not Negate Plus BitNot",
	"BinaryOp":     "Add Subtract Multiply Divide IntegerDivide Modulo Power Concatenate BitAnd BitOr BitXor ShiftLeft ShiftRight",
	"LogicOp":      "And Or Xor",
	"CompareOp":    "Eq Ne Lt Le Gt Ge NullSafeEq",
	"Quantifier":   "- Any All",
	"IsTest":       "Null True False",
	"MatchOp":      "Like ILike RLike Tilde",
	"GroupingKind": "Rollup Cube Sets Keys",
	"ObjectKind":   "Table View Index",
	"FrameUnit":    "Range Rows Groups",
	"BoundKind":    "Unbounded Preceding CurrentRow Following",
	"Exclusion":    "- CurrentRow Group Ties",
}

// positionalFields are formatted without their names.
var positionalFields = newWordSet(`Op Kind Test Unit Quantifier Left Right Operand Operands Expr Name Parts Args Items Body Rows Elements
	Inner Call Type Text Query Condition Result CreateHeader Span Patterns Parameters Fields`)

// formatTree formats a syntax tree on one line, without positions, source texts and zero fields.
func formatTree(node any) string {
	switch node := node.(type) {
	case *ast.Name:
		return strings.Join(node.Parts, ".")
	case *ast.Literal:
		if node.Kind == ast.NumberLiteral {
			return node.Text
		}
		if node.Kind == ast.StringLiteral {
			return fmt.Sprintf("%q", node.Text)
		}
	case ast.SelectItem:
		return strings.Join(append([]string{formatTree(node.Expr)}, node.Aliases...), " AS ")
	case value.Span:
		return fmt.Sprintf("%+v", node)
	}
	v := reflect.Indirect(reflect.ValueOf(node))
	if names, ok := enumNames[v.Type().Name()]; ok {
		return strings.Fields(names)[v.Uint()]
	}
	switch v.Kind() {
	case reflect.Struct:
		return v.Type().Name() + "(" + strings.Join(formatFields(v), " ") + ")"
	case reflect.Slice:
		elements := make([]string, v.Len())
		for i := range elements {
			elements[i] = formatTree(v.Index(i).Interface())
		}
		return "[" + strings.Join(elements, ", ") + "]"
	default:
		return fmt.Sprint(node)
	}
}

func formatFields(node reflect.Value) (fields []string) {
	for field, v := range node.Fields() {
		if field.Type == reflect.TypeFor[ast.Pos]() || v.IsZero() && v.Kind() != reflect.Uint8 {
			continue
		}
		switch text := formatTree(v.Interface()); {
		case text == "-":
		case v.Kind() == reflect.Bool:
			fields = append(fields, field.Name)
		case positionalFields[field.Name]:
			fields = append(fields, text)
		default:
			fields = append(fields, field.Name+"="+text)
		}
	}
	return fields
}
