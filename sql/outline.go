package sql

import (
	"fmt"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

// ParseOutline returns the outline of the syntax tree of q's text, before name resolution.
func ParseOutline(q *logical.Query) (*logical.Outline, error) {
	text, err := QueryText(q)
	if err != nil {
		return nil, err
	}
	stmt, _, err := parser.NewReader(text).Next(q.Dialect)
	if err != nil {
		return nil, err
	}
	tree, ok := stmt.(*ast.Query)
	if !ok {
		return nil, fmt.Errorf("expected a query, got %.40q", text)
	}
	return buildOutline(q.Dialect, tree), nil
}

// outlineBuilder converts a syntax tree to a logical.Outline.
type outlineBuilder struct {
	dialect *dialect.Dialect
	// subqueries holds the outlines of the subqueries formatted since the last call of newNode.
	subqueries []*logical.Outline
}

func buildOutline(d *dialect.Dialect, body ast.QueryBody) *logical.Outline {
	b := &outlineBuilder{dialect: d}
	switch body := body.(type) {
	case *ast.Query:
		return b.buildQuery(body)
	case *ast.Select:
		return b.buildSelect(body)
	case *ast.Values:
		return b.newNode(fmt.Sprintf("Values, %d rows", len(body.Rows)))
	case *ast.SetOp:
		return b.newNode(body.Kind.String()+formatIf(body.All, " all"), buildOutline(d, body.Left), buildOutline(d, body.Right))
	default:
		return b.newNode(fmt.Sprintf("%T", body))
	}
}

func formatIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// newNode returns a node whose children are inputs, followed by the pending subqueries.
func (b *outlineBuilder) newNode(text string, inputs ...*logical.Outline) *logical.Outline {
	node := &logical.Outline{Text: text, Inputs: append(inputs, b.subqueries...)}
	b.subqueries = nil
	return node
}

// wrapInClause returns a node for a clause over input, or input itself if e is nil.
func (b *outlineBuilder) wrapInClause(input *logical.Outline, label string, e ast.Expr) *logical.Outline {
	if e == nil {
		return input
	}
	return b.newNode(label+" "+b.formatExpr(e), input)
}

func (b *outlineBuilder) buildQuery(q *ast.Query) *logical.Outline {
	node := buildOutline(b.dialect, q.Body)
	if q.OrderBy != nil {
		node = b.newNode("Sort "+b.formatSortItems(q.OrderBy), node)
	}
	node = b.wrapInClause(node, "Offset", q.Offset)
	node = b.wrapInClause(node, "Limit", q.Limit)
	if q.With == nil {
		return node
	}
	var inputs []*logical.Outline
	for _, cte := range q.With {
		inputs = append(inputs, b.newNode(cte.Name+" AS", buildOutline(b.dialect, cte.Query)))
	}
	return b.newNode("With", append(inputs, node)...)
}

func (b *outlineBuilder) buildSelect(s *ast.Select) *logical.Outline {
	node := b.wrapInClause(b.buildTable(s.From), "Filter", s.Where)
	if s.GroupBy != nil {
		node = b.newNode("GroupBy "+b.formatExprs(s.GroupBy), node)
	}
	node = b.wrapInClause(node, "Having", s.Having)
	node = b.wrapInClause(node, "Qualify", s.Qualify)
	items := make([]string, len(s.Items))
	for i, item := range s.Items {
		items[i] = b.formatExpr(item.Expr) + formatIf(item.Aliases != nil, " AS "+strings.Join(item.Aliases, ", "))
	}
	node = b.newNode("Project ["+strings.Join(items, ", ")+"]", node)
	switch {
	case s.DistinctOn != nil:
		return b.newNode("Distinct on "+b.formatExprs(s.DistinctOn), node)
	case s.Distinct:
		return b.newNode("Distinct", node)
	default:
		return node
	}
}

func (b *outlineBuilder) buildTable(t ast.TableExpr) *logical.Outline {
	formatAlias := func(alias ast.Alias) string { return formatIf(alias.Name != "", " AS "+alias.Name) }
	switch t := t.(type) {
	case nil:
		return b.newNode("OneRow")
	case *ast.TableName:
		return b.newNode("Relation " + strings.Join(t.Parts, ".") + formatAlias(t.Alias))
	case *ast.DerivedTable:
		return b.newNode("Subquery"+formatAlias(t.Alias), buildOutline(b.dialect, t.Query))
	case *ast.TableFunction:
		return b.newNode("Function " + b.formatExpr(t.Call) + formatAlias(t.Alias))
	case *ast.FileTable:
		return b.newNode("File " + t.Path + formatAlias(t.Alias))
	case *ast.Pivot:
		return b.newNode("Pivot"+formatAlias(t.Alias), b.buildTable(t.Input))
	case *ast.Unpivot:
		return b.newNode("Unpivot"+formatAlias(t.Alias), b.buildTable(t.Input))
	case *ast.Sample:
		return b.newNode("Sample", b.buildTable(t.Input))
	case *ast.NestedTable:
		return b.buildTable(t.Inner)
	case *ast.Join:
		left, right := b.buildTable(t.Left), b.buildTable(t.Right)
		text := "Join " + t.Kind.String() + formatIf(t.AsOf, ", asof")
		switch {
		case t.Natural:
			text += ", natural"
		case t.Using != nil:
			text += " using " + strings.Join(t.Using, ", ")
		case t.On != nil:
			text += " on " + b.formatExpr(t.On)
		}
		return b.newNode(text, left, right)
	default:
		return b.newNode(fmt.Sprintf("%T", t))
	}
}
