package sql

import (
	"cmp"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// depthColumnName names the column that counts the levels of SEARCH BREADTH FIRST. The CTE does not output it.
const depthColumnName = "*DEPTH*"

// traversal adds the columns of SEARCH and CYCLE to a recursive CTE. In order, they are the search order, the
// cycle mark, the cycle path and the depth, each only if a clause needs it.
type traversal struct {
	*analyzer
	cte *cteState
	// columns are the CTE's own columns, and addedColumns the others.
	columns, addedColumns []*logical.Column
	// searchKeys and cycleKeys are ordinals in columns.
	searchKeys, cycleKeys    []int
	cycleValue, defaultValue logical.Expr
}

func (a *analyzer) rejectTraversalClauses(cte *cteState) {
	if cte.Search != nil || cte.Cycle != nil {
		a.rejectf(cte.Pos, "CTE %s has a SEARCH or CYCLE clause, but is not a recursive UNION", cte.Name)
	}
}

// hideTraversalColumns makes * omit the columns of SEARCH and CYCLE, if bindings are those of the CTE's reference to itself.
func (cte *cteState) hideTraversalColumns(bindings []binding) {
	if cte.recursion == nil {
		return
	}
	for i := range cte.traversalColumnCount {
		bindings[len(bindings)-1-i].isHidden = true
	}
}

// beginTraversal adds the columns of cte's clauses to recursion.Anchor and recursion.Cols.
func (a *analyzer) beginTraversal(cte *cteState, recursion *logical.Recursive) *traversal {
	t := &traversal{analyzer: a, cte: cte, columns: recursion.Cols}
	if cte.Search != nil {
		t.searchKeys = t.findKeyOrdinals(cte.Search.Pos, cte.Search.Keys)
	}
	if cycle := cte.Cycle; cycle != nil {
		marks := []logical.Expr{a.evaluateConstant(cycle.CycleValue), a.evaluateConstant(cycle.DefaultValue)}
		a.withPos(cycle.Pos).unwrap(fn.UnifyTypes(a.Dialect, marks))
		t.cycleKeys, t.cycleValue, t.defaultValue = t.findKeyOrdinals(cycle.Pos, cycle.Keys), marks[0], marks[1]
	}
	for _, item := range t.buildItems(t.columns, nil) {
		hasSameName := func(c *logical.Column) bool { return a.SameName(c.Name, item.Col.Name) }
		if slices.ContainsFunc(t.columns, hasSameName) || slices.ContainsFunc(t.addedColumns, hasSameName) {
			a.rejectf(cte.Pos, "SEARCH or CYCLE adds the column %s, which CTE %s already has", item.Col.Name, cte.Name)
		}
		t.addedColumns = append(t.addedColumns, item.Col)
	}
	anchorColumns := recursion.Anchor.Columns()
	items := append(logical.PassThroughItems(anchorColumns), t.buildItems(anchorColumns, nil)...)
	recursion.Anchor, recursion.Cols = &logical.Project{Input: recursion.Anchor, Items: items}, slices.Concat(t.columns, t.addedColumns)
	cte.traversalColumnCount = len(t.addedColumns)
	return t
}

func (t *traversal) findKeyOrdinals(pos ast.Pos, names []string) (ordinals []int) {
	for _, name := range names {
		ordinal := slices.IndexFunc(t.columns, func(c *logical.Column) bool { return t.SameName(c.Name, name) })
		if ordinal < 0 {
			t.rejectf(pos, "CTE %s has no column %s", t.cte.Name, name)
		}
		ordinals = append(ordinals, ordinal)
	}
	return ordinals
}

// buildItems returns the added columns of the row current. parent has those of the row that produced it, and is nil in the anchor.
func (t *traversal) buildItems(current, parent []*logical.Column) (items []logical.Item) {
	pos := t.cte.Pos
	selectKeys := func(ordinals []int) []logical.Expr { return logical.ColumnExprs(selectElements(current, ordinals)) }
	extendPath := func(name string, row logical.Expr) logical.Item {
		path := t.withPos(pos).unwrap(fn.Bind(t.Dialect, "array", row))
		if parent != nil {
			path = t.withPos(pos).unwrap(fn.Bind(t.Dialect, "||", parent[len(items)], path))
		}
		return logical.NewItem(name, path)
	}
	var depth logical.Expr
	if search := t.cte.Search; search != nil && search.BreadthFirst {
		depth = newBigIntLiteral(0)
		if parent != nil {
			depth = t.bindCall(pos, "+", parent[len(parent)-1], newBigIntLiteral(1))
		}
		items = append(items, logical.NewItem(search.OrderColumn, t.bindRow(slices.Insert(selectKeys(t.searchKeys), 0, depth))))
	} else if search != nil {
		items = append(items, extendPath(search.OrderColumn, t.bindRow(selectKeys(t.searchKeys))))
	}
	if cycle := t.cte.Cycle; cycle != nil {
		mark, row := t.defaultValue, t.bindRow(selectKeys(t.cycleKeys))
		if parent != nil {
			isVisited := t.buildPathContains(parent[len(items)+1], row)
			mark = &logical.Case{When: []logical.Expr{isVisited}, Then: []logical.Expr{t.cycleValue}, Else: mark, DataType: mark.Type()}
		}
		items = append(items, logical.NewItem(cycle.MarkColumn, mark))
		items = append(items, extendPath(cycle.PathColumn, row))
	}
	if depth != nil {
		items = append(items, logical.NewItem(depthColumnName, depth))
	}
	return items
}

// buildPathContains returns the predicate that the array path has the element row. As in all records, NULL fields are equal.
func (t *traversal) buildPathContains(path *logical.Column, row logical.Expr) logical.Expr {
	element := &logical.Column{Name: "element", DataType: path.DataType.ItemType(0)}
	elements := &logical.Generate{Input: logical.OneRow(), Array: path, Element: element}
	matches := &logical.Filter{Input: elements, Cond: &logical.Compare{Op: logical.Eq, Left: element, Right: row}}
	one := logical.NewItem("one", &logical.Literal{Value: value.NewInt(1), DataType: value.IntType})
	return &logical.Subquery{Kind: logical.Exists, Plan: &logical.Project{Input: matches, Items: []logical.Item{one}}}
}

// extendStepTree returns a copy of the recursive term that also selects the added columns of the parent row.
func (t *traversal) extendStepTree(step ast.QueryBody) ast.QueryBody {
	if query, ok := step.(*ast.Query); ok && !hasOrderOrLimit(query) {
		extended := *query
		extended.Body = t.extendStepTree(query.Body)
		return &extended
	}
	block, ok := step.(*ast.Select)
	if !ok || block.Distinct || block.GroupBy != nil {
		t.failf(step.Position(), "SEARCH and CYCLE require a recursive term that is a SELECT without DISTINCT, GROUP BY or LIMIT")
	}
	alias := t.findSelfReference(block.From)
	if alias == "" {
		t.failf(block.Pos, "SEARCH and CYCLE require a reference to %s in the outermost FROM clause of the recursive term", t.cte.Name)
	}
	extended := *block
	extended.Items = slices.Clip(block.Items)
	for _, column := range t.addedColumns {
		extended.Items = append(extended.Items, ast.SelectItem{Expr: &ast.Name{Pos: block.Pos, Parts: []string{alias, column.Name}}})
	}
	return &extended
}

// findSelfReference returns the alias of the CTE among the joined tables of from, or "".
func (t *traversal) findSelfReference(from ast.TableExpr) string {
	switch from := from.(type) {
	case *ast.Join:
		return cmp.Or(t.findSelfReference(from.Left), t.findSelfReference(from.Right))
	case *ast.NestedTable:
		return t.findSelfReference(from.Inner)
	case *ast.TableName:
		if len(from.Parts) == 1 && t.SameName(from.Parts[0], t.cte.Name) {
			return cmp.Or(from.Alias.Name, from.Parts[0])
		}
	default:
	}
	return ""
}

// completeRecursion makes recursion.Step, which has the parent's added columns, compute the child's. It returns the CTE's plan.
func (t *traversal) completeRecursion(recursion *logical.Recursive) logical.Plan {
	step, columns := recursion.Step, recursion.Step.Columns()
	current, parent := columns[:len(t.columns)], columns[len(t.columns):]
	if cycle := t.cte.Cycle; cycle != nil {
		mark := parent[slices.IndexFunc(t.addedColumns, func(c *logical.Column) bool { return c.Name == cycle.MarkColumn })]
		step = &logical.Filter{Input: step, Cond: t.bindCompare(cycle.Pos, logical.Ne, mark, t.cycleValue), Position: t.resolvePos(cycle.Pos)}
	}
	recursion.Step = &logical.Project{Input: step, Items: append(logical.PassThroughItems(current), t.buildItems(current, parent)...)}
	if t.cte.Search != nil && t.cte.Search.BreadthFirst {
		return logical.SelectColumns(recursion, recursion.Cols[:len(recursion.Cols)-1])
	}
	return recursion
}
