package frame

import (
	"errors"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

// preservesColumns reports whether all columns of r reach project, which is false above an aggregate.
func (r reference) preservesColumns(project *logical.Project) bool {
	return logical.ColumnSet(project.Input.Columns()).ContainsAll(r.plan.Cols)
}

// newProjectionFrame returns the frame of a projection over input. Unless it aggregates,
// the frame retains the order of input, and the dropped columns as hidden ones.
func (s *Session) newProjectionFrame(operation string, input reference, project *logical.Project, visibleCount int) *Frame {
	if !input.preservesColumns(project) {
		return s.newFrame(operation, project, visibleCount, nil)
	}
	sortKeys := logical.KeyExprs(input.order)
	for _, column := range input.plan.Cols {
		output := project.Columns()
		isShadowed := s.findColumns(output, column.Name) != nil && (column.Table == "" || slices.Contains(input.hidden, column))
		isSortKey := slices.Contains(sortKeys, logical.Expr(column))
		if (isSortKey || !isShadowed) && !slices.Contains(output, column) {
			project.Items = append(project.Items, logical.Item{Col: column, Expr: column})
		}
	}
	return s.newFrame(operation, project, visibleCount, input.order)
}

// Select computes a column for each of exprs, such as "price * 2 AS doubled", "*" or "explode(tags)".
func (f *Frame) Select(exprs ...string) *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		if len(exprs) == 0 {
			return nil, errors.New("frame: Select requires at least 1 expression")
		}
		items, source, err := parseFragments(f.session, parser.ParseSelectItems, exprs)
		if err != nil {
			return nil, err
		}
		ref := f.newReference()
		project, _, err := f.session.sql.AnalyzeProjection(ref.exposeVisible(), items, nil, nil, source)
		if err != nil {
			return nil, err
		}
		return f.session.newProjectionFrame("select", ref, project, len(project.Items)), nil
	})
}

// WithColumn adds a column, or replaces all columns named name. expr may call a window function.
func (f *Frame) WithColumn(name, expr string) *Frame {
	return f.addColumn(name, expr, func(e ast.Expr) ast.Expr { return e })
}

// Explode repeats each row for each element of the expression array, and stores the element in the column name.
func (f *Frame) Explode(array, name string) *Frame {
	return f.addColumn(name, array, func(e ast.Expr) ast.Expr { return &ast.Call{Name: "explode", Args: []ast.Expr{e}} })
}

// addColumn is WithColumn for the expression that wrap builds from the syntax tree of expr.
func (f *Frame) addColumn(name, expr string, wrap func(ast.Expr) ast.Expr) *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		tree, source, err := parseFragment(f.session, parser.ParseExpr, expr)
		if err != nil {
			return nil, err
		}
		ref := f.newReference()
		items := []ast.SelectItem{{Expr: wrap(tree), Aliases: []string{name}}}
		project, _, err := f.session.sql.AnalyzeProjection(ref.exposeVisible(), items, nil, nil, source)
		if err != nil {
			return nil, err
		}
		if !ref.preservesColumns(project) {
			return nil, source.WrapError(ast.Errorf(0, "the expression of column %s must not be an aggregate without OVER", name))
		}
		added, replaced := project.Items[0], f.session.findColumns(ref.visible, name)
		retained := logical.PassThroughItems(logical.ColumnSet(ref.visible).Without(replaced))
		index := len(retained)
		if replaced != nil {
			index = slices.Index(ref.visible, replaced[0])
		}
		project.Items = slices.Insert(retained, index, added)
		return f.session.newProjectionFrame("with_column", ref, project, len(project.Items)), nil
	})
}

// Drop removes all columns that match one of names.
func (f *Frame) Drop(names ...string) *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		ref := f.newReference()
		dropped, err := f.session.resolveColumns(ref.visible, names)
		if err != nil {
			return nil, err
		}
		project := &logical.Project{Input: ref.plan, Items: logical.PassThroughItems(logical.ColumnSet(ref.visible).Without(dropped))}
		return f.session.newProjectionFrame("drop", ref, project, len(project.Items)), nil
	})
}

// As sets the table alias of all columns, by which a join condition and later expressions can qualify them.
func (f *Frame) As(alias string) *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		ref := f.newReference()
		for _, column := range ref.plan.Cols {
			column.Table = alias
		}
		return f.session.newFrame("as", ref.plan, f.visibleCount, ref.order), nil
	})
}
