package ast_test

import (
	"slices"
	"testing"

	"github.com/planlab/planlab/sql/ast"
)

func TestWalkVisitsShiftedNodesInPreorder(t *testing.T) {
	tree := &ast.Case{Pos: 0, Whens: []ast.When{{
		Condition: &ast.Name{Pos: 1},
		Result:    &ast.Call{Pos: 2, Args: []ast.Expr{&ast.Interval{Pos: 3}}, OrderBy: []ast.SortItem{{Expr: &ast.Literal{Pos: 4}}}},
	}}}
	ast.ShiftPositions(tree, 10)
	var actual []ast.Pos
	for node := range ast.Walk(tree) {
		actual = append(actual, node.Position())
	}
	if expected := []ast.Pos{10, 11, 12, 13, 14}; !slices.Equal(actual, expected) {
		t.Errorf("positions are %v, expected %v", actual, expected)
	}
}
