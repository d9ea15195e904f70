package sql

import (
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// This file holds the entry points for clients that build syntax trees themselves, such as package frame.
// In each, source is the text that the tree's positions refer to.

// Input is an analyzed plan that replaces a FROM clause. Each column is qualified by its Table field.
type Input struct {
	Plan logical.Plan
	// Visible lists the columns of *. A name that matches none of them is resolved in Hidden.
	Visible, Hidden []*logical.Column
}

func (input Input) newScope() *scope {
	return &scope{parent: &scope{bindings: bindQualifiedColumns(input.Hidden)}, bindings: bindQualifiedColumns(input.Visible)}
}

func bindQualifiedColumns(columns []*logical.Column) []binding {
	bindings := bindColumns("", columns)
	for i, column := range columns {
		bindings[i].table = column.Table
	}
	return bindings
}

// Execute executes stmt. It returns the plan of a query, and nil for any other statement.
func (s *Session) Execute(stmt ast.Statement, source Source) (q *logical.Query, err error) {
	defer abort.Catch(&err)
	return s.newAnalyzer(&indexedSource{Source: source}).executeStatement(stmt, ""), nil
}

// AnalyzeProjection analyzes SELECT items FROM input GROUP BY groupBy ORDER BY orderBy.
// The sort keys are columns of the projection, which has a trailing item for each key that is not among items.
func (s *Session) AnalyzeProjection(
	input Input, items []ast.SelectItem, groupBy []ast.Expr, orderBy []ast.SortItem, source Source,
) (project *logical.Project, order []logical.SortKey, err error) {
	defer abort.Catch(&err)
	tree := &ast.Select{Items: items, GroupBy: groupBy}
	r := s.newAnalyzer(&indexedSource{Source: source}).analyzeClauses(tree, orderBy, input.Plan, input.newScope())
	return r.plan.(*logical.Project), r.order, nil // tree has no DISTINCT, so the projection is the root
}

// AnalyzeFilter analyzes predicate as a WHERE clause over input.
func (s *Session) AnalyzeFilter(input Input, predicate ast.Expr, source Source) (filter *logical.Filter, err error) {
	defer abort.Catch(&err)
	a, inputScope := s.newAnalyzer(&indexedSource{Source: source}), input.newScope()
	inputScope.rowLevelClause = "WHERE"
	return &logical.Filter{Input: input.Plan, Cond: a.analyzeCondition(predicate, inputScope), Position: a.resolvePos(0)}, nil
}

// AnalyzeJoin analyzes tree with the plans left and right in place of tree.Left and tree.Right.
// The merged columns of USING are first in the result in every dialect, as in standard SQL.
func (s *Session) AnalyzeJoin(left, right logical.Plan, tree *ast.Join, source Source) (plan logical.Plan, err error) {
	defer abort.Catch(&err)
	a := s.newAnalyzer(&indexedSource{Source: source})
	join := a.newJoin(tree, left, right)
	leftBindings, rightBindings := bindQualifiedColumns(left.Columns()), bindQualifiedColumns(right.Columns())
	if tree.Using == nil && !tree.Natural {
		a.analyzeOn(tree, join, slices.Concat(leftBindings, rightBindings), nil)
		return join, nil
	}
	using := a.analyzeUsing(tree, join, leftBindings, rightBindings)
	project := &logical.Project{Input: using.plan}
	for _, key := range using.keys {
		project.Items = append(project.Items, logical.NewItem(key.name, key.column))
	}
	for _, b := range slices.Concat(using.left, using.right) {
		if !b.qualifiedOnly {
			project.Items = append(project.Items, logical.Item{Col: b.column, Expr: b.column})
		}
	}
	return project, nil
}
