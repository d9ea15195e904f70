package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

var (
	logicKeywords      = [...]string{ast.And: " AND ", ast.Or: " OR ", ast.Xor: " XOR "}
	isTestKeywords     = [...]string{ast.IsNull: "NULL", ast.IsTrue: "TRUE", ast.IsFalse: "FALSE"}
	quantifierKeywords = [...]string{ast.NoQuantifier: "", ast.Any: "ANY", ast.All: "ALL"}
)

func joinExprs(list []ast.Expr, separator string, format func(ast.Expr) string) string {
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = format(e)
	}
	return strings.Join(texts, separator)
}

func (b *outlineBuilder) formatExprs(list []ast.Expr) string {
	return joinExprs(list, ", ", b.formatExpr)
}

func (b *outlineBuilder) formatSortItems(items []ast.SortItem) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = b.formatExpr(item.Expr) + formatIf(item.Desc, " DESC")
	}
	return strings.Join(texts, ", ")
}

// formatOperand formats e, in parentheses if it is an operator.
func (b *outlineBuilder) formatOperand(e ast.Expr) string {
	switch e.(type) {
	case *ast.Unary, *ast.Binary, *ast.Logic, *ast.Compare, *ast.QuantifiedCompare, *ast.Is, *ast.Between, *ast.In, *ast.Match,
		*ast.Operation:
		return "(" + b.formatExpr(e) + ")"
	default:
		return b.formatExpr(e)
	}
}

// formatSubquery adds the outline of q to b.subqueries, and returns its label.
func (b *outlineBuilder) formatSubquery(q *ast.Query) string {
	label := fmt.Sprint("subquery ", len(b.subqueries)+1)
	b.subqueries = append(b.subqueries, &logical.Outline{Text: label + ":", Inputs: []*logical.Outline{buildOutline(b.dialect, q)}})
	return label
}

// formatType and formatLiteral fall back to the source text if resolution fails, as it may in an unreferenced CTE.
func (b *outlineBuilder) formatType(t *ast.Type) string {
	if resolved, err := resolveCastType(b.dialect, t); err == nil {
		return resolved.String()
	}
	return t.Name
}

func (b *outlineBuilder) formatLiteral(e *ast.Literal) string {
	if literal, err := resolveLiteral(b.dialect, e); err == nil {
		return logical.ExprString(literal)
	}
	return e.Text
}

// formatInfix formats the left operand and the keyword of an infix operator, with a trailing space.
func (b *outlineBuilder) formatInfix(left ast.Expr, negated bool, operator string) string {
	return b.formatOperand(left) + formatIf(negated, " NOT") + " " + strings.ToUpper(operator) + " "
}

//nolint:gocyclo // a flat switch with one case for each node type
func (b *outlineBuilder) formatExpr(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Name:
		return strings.Join(e.Parts, ".")
	case *ast.Star:
		return strings.Join(append(slices.Clip(e.Qualifier), "*"), ".")
	case *ast.Literal:
		return b.formatLiteral(e)
	case *ast.TypedLiteral:
		return "CAST(" + logical.ExprString(logical.TextLiteral(e.Text)) + " AS " + b.formatType(e.Type) + ")"
	case *ast.Interval:
		if e.Amount == nil {
			return logical.ExprString(newIntervalLiteral(e.Span))
		}
		return b.formatOperand(e.Amount) + " * " + logical.ExprString(newIntervalLiteral(e.Span))
	case *ast.Unary:
		return strings.ToUpper(unaryOperators[e.Op]) + " " + b.formatOperand(e.Operand)
	case *ast.Binary:
		return b.formatInfix(e.Left, false, getOperatorName(b.dialect, e.Op)) + b.formatOperand(e.Right)
	case *ast.Logic:
		return joinExprs(e.Operands, logicKeywords[e.Op], b.formatOperand)
	case *ast.Compare:
		return b.formatInfix(e.Left, e.Negated, e.Op.String()) + b.formatOperand(e.Right)
	case *ast.QuantifiedCompare:
		return b.formatInfix(e.Left, false, e.Op.String()) + quantifierKeywords[e.Quantifier] + " " + b.formatSubquery(e.Query)
	case *ast.Is:
		return b.formatInfix(e.Operand, false, "IS") + formatIf(e.Negated, "NOT ") + isTestKeywords[e.Test]
	case *ast.Between:
		return b.formatInfix(e.Operand, e.Negated, "BETWEEN") + "(" + b.formatOperand(e.Low) + ", " + b.formatOperand(e.High) + ")"
	case *ast.In:
		prefix := b.formatInfix(e.Operand, e.Negated, "IN")
		if e.Query != nil {
			return prefix + b.formatSubquery(e.Query)
		}
		return prefix + "(" + joinExprs(e.List, ", ", b.formatOperand) + ")"
	case *ast.Match:
		return b.formatMatch(e)
	case *ast.Case:
		return b.formatCase(e)
	case *ast.Cast:
		return formatIf(e.Try, "TRY_") + "CAST(" + b.formatExpr(e.Operand) + " AS " + b.formatType(e.Type) + ")"
	case *ast.Collate:
		return "(" + b.formatExpr(e.Operand) + " COLLATE " + e.Collation + ")"
	case *ast.Row:
		return "(" + b.formatExprs(e.Items) + ")"
	case *ast.FieldAccess:
		return b.formatOperand(e.Operand) + "." + e.Field
	case *ast.Subscript:
		return b.formatOperand(e.Operand) + "[" + b.formatExpr(e.Index) + "]"
	case *ast.Subquery:
		return b.formatSubquery(e.Query)
	case *ast.Exists:
		return "EXISTS " + b.formatSubquery(e.Query)
	case *ast.Operation:
		text := e.Fragments[0]
		for i, operand := range e.Operands {
			text += b.formatOperand(operand) + e.Fragments[i+1]
		}
		return text
	case *ast.NamedArgument:
		return e.Name + " => " + b.formatExpr(e.Value)
	case *ast.Lambda:
		return "(" + strings.Join(e.Parameters, ", ") + ") -> " + b.formatExpr(e.Body)
	case *ast.QuantifiedOperand:
		if e.Query != nil {
			return quantifierKeywords[e.Quantifier] + " " + b.formatSubquery(e.Query)
		}
		return quantifierKeywords[e.Quantifier] + "(" + b.formatExpr(e.Array) + ")"
	case *ast.ArraySubquery:
		return "ARRAY(" + b.formatSubquery(e.Query) + ")"
	case *ast.Grouping:
		return strings.ToLower(groupingKindNames[e.Kind]) + "(" + b.formatExprs(e.Elements) + ")"
	case *ast.Call:
		text := e.Name + "(" + formatIf(e.Distinct, "DISTINCT ") + b.formatExprs(e.Args) + ")"
		if e.Over != nil {
			text += " OVER (PARTITION BY [" + b.formatExprs(e.Over.PartitionBy) + "] ORDER BY [" + b.formatSortItems(e.Over.OrderBy) + "])"
		}
		return text
	default:
		return fmt.Sprintf("%T", e)
	}
}

func (b *outlineBuilder) formatMatch(e *ast.Match) string {
	text := b.formatInfix(e.Operand, e.Negated, matchOperators[e.Op])
	if e.Quantifier == ast.NoQuantifier {
		text += b.formatOperand(e.Patterns[0])
	} else {
		text += quantifierKeywords[e.Quantifier] + "(" + b.formatExprs(e.Patterns) + ")"
	}
	if e.Escape != nil {
		text += " ESCAPE " + b.formatOperand(e.Escape)
	}
	return text
}

func (b *outlineBuilder) formatCase(e *ast.Case) string {
	var operands []ast.Expr
	if e.Operand != nil {
		operands = append(operands, e.Operand)
	}
	for _, when := range e.Whens {
		operands = append(operands, when.Condition, when.Result)
	}
	if e.Else != nil {
		operands = append(operands, e.Else)
	}
	return "CASE(" + b.formatExprs(operands) + ")"
}
