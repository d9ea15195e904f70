package catalyst

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/sql"
)

// maxTreeSize bounds the size of a type or an expression once its shared parts are expanded.
const maxTreeSize = sql.MaxRepeatedNodes

// validate checks that every index is in range and that the graph is acyclic. It also computes the unexported fields.
func (e *Export) validate() error {
	if e.Format != formatVersion {
		return fmt.Errorf("format is %d, expected %d", e.Format, formatVersion)
	}
	if err := checkIndexes("root node", len(e.Nodes), e.Root); err != nil {
		return err
	}
	if err := e.validateTypes(); err != nil {
		return err
	}
	summaries := make([]expressionSummary, len(e.Expressions))
	for i := range e.Expressions {
		if err := e.validateExpression(i, summaries); err != nil {
			return fmt.Errorf("expression %d: %w", i, err)
		}
	}
	for i := range e.Nodes {
		if err := e.validateNode(i, summaries); err != nil {
			return fmt.Errorf("node %d: %w", i, err)
		}
	}
	return nil
}

// checkIndexes returns an error unless each of indexes is in [0, end).
func checkIndexes(kind string, end int, indexes ...int) error {
	for _, index := range indexes {
		if index < 0 || index >= end {
			return fmt.Errorf("%s index %d is outside [0, %d)", kind, index, end)
		}
	}
	return nil
}

func checkFieldTypes(fields []field, end int) error {
	for _, f := range fields {
		if err := checkIndexes("type", end, f.Type); err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) validateTypes() error {
	fieldCounts := map[string]int{"": 0, "array": 1, "map": 2, "udt": 1}
	sizes := make([]int, len(g.Types))
	for i := range g.Types {
		t := &g.Types[i]
		if count, isKnown := fieldCounts[t.Kind]; t.Kind != "struct" && (!isKnown || count != len(t.Fields)) {
			return fmt.Errorf("type %d: kind %q cannot have %d fields", i, t.Kind, len(t.Fields))
		}
		if err := checkFieldTypes(t.Fields, i); err != nil {
			return fmt.Errorf("type %d: %w", i, err)
		}
		sizes[i], t.isStoredOnly = 1, t.Kind == "udt" || strings.HasPrefix(t.Name, "time(")
		for _, f := range t.Fields {
			sizes[i] += sizes[f.Type]
			t.isStoredOnly = t.isStoredOnly || g.Types[f.Type].isStoredOnly
		}
		if sizes[i] > maxTreeSize {
			return fmt.Errorf("type %d expands to more than %d fields", i, maxTreeSize)
		}
	}
	return nil
}

// expressionSummary describes an expression with its descendants.
type expressionSummary struct {
	size int
	// planEnd exceeds the node index of each subquery.
	planEnd int
}

// validateExpression checks the expression at index, and sets its element of summaries.
func (g *graph) validateExpression(index int, summaries []expressionSummary) error {
	x, summary := &g.Expressions[index], &summaries[index]
	if err := checkIndexes("type", len(g.Types), x.Type); err != nil {
		return err
	}
	if err := checkIndexes("child", index, x.Children...); err != nil {
		return err
	}
	if err := checkIndexes("argument", index, x.Arguments...); err != nil {
		return err
	}
	for _, f := range x.Functions {
		if f.Arity < 0 || f.Arity > len(x.Children) {
			return fmt.Errorf("function %s has arity %d, but there are %d children", f.Name, f.Arity, len(x.Children))
		}
	}
	if x.Depth < 0 {
		return fmt.Errorf("depth is %d, expected a non-negative number", x.Depth)
	}
	if x.Plan != nil {
		if err := checkIndexes("plan", len(g.Nodes), *x.Plan); err != nil {
			return err
		}
		summary.planEnd = *x.Plan + 1
	}
	summary.size = 1
	for _, child := range slices.Concat(x.Children, x.Arguments) {
		summary.planEnd = max(summary.planEnd, summaries[child].planEnd)
	}
	summary.size += max(sumSizes(summaries, x.Children), sumSizes(summaries, x.Arguments))
	if summary.size > maxTreeSize {
		return fmt.Errorf("it expands to more than %d nodes", maxTreeSize)
	}
	return nil
}

func sumSizes(summaries []expressionSummary, indexes []int) (size int) {
	for _, index := range indexes {
		size += summaries[index].size
	}
	return size
}

func (g *graph) validateNode(index int, summaries []expressionSummary) error {
	n := &g.Nodes[index]
	if err := checkFieldTypes(n.Output, len(g.Types)); err != nil {
		return err
	}
	if err := checkIndexes("child", index, n.Children...); err != nil {
		return err
	}
	for name, indexes := range n.Operands {
		if err := checkIndexes("expression", len(g.Expressions), indexes...); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if slices.ContainsFunc(indexes, func(i int) bool { return summaries[i].planEnd > index }) {
			return fmt.Errorf("%s has a subquery whose plan index is not below %d", name, index)
		}
	}
	for _, child := range n.Children {
		n.outerDepth = max(n.outerDepth, g.Nodes[child].outerDepth)
		n.height = max(n.height, g.Nodes[child].height+1)
	}
	g.visitExpressions(index, func(x *expression) {
		switch {
		case x.Plan != nil:
			n.outerDepth = max(n.outerDepth, g.Nodes[*x.Plan].outerDepth-1)
		case x.Class == "OuterReference":
			n.outerDepth = max(n.outerDepth, x.Depth, 1)
		}
	})
	return nil
}
