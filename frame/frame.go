package frame

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql"
)

// Frame is a logical plan with its columns and sort order, or an error.
type Frame struct {
	session *Session
	err     error
	// view holds the plan, which all derived frames share. Its first visibleCount columns are the frame's.
	// The rest are hidden: an earlier projection dropped them, but Filter and OrderBy can still reference them.
	view         *logical.View
	visibleCount int
	// order holds sort keys over the columns of view.
	order []logical.SortKey
	// sqlQuery is the original query of a frame that Session.SQL returned, and otherwise nil.
	sqlQuery *logical.Query
}

func (s *Session) newErrorFrame(err error) *Frame { return &Frame{session: s, err: err} }

// newFrame wraps p in a view that is named after operation.
func (s *Session) newFrame(operation string, p logical.Plan, visibleCount int, order []logical.SortKey) *Frame {
	s.frameCount++
	view := &logical.View{Name: operation + "_" + strconv.Itoa(s.frameCount), Plan: p}
	return &Frame{session: s, view: view, visibleCount: visibleCount, order: order}
}

// newUnorderedFrame is newFrame with all columns visible and no sort order.
func (s *Session) newUnorderedFrame(operation string, p logical.Plan) *Frame {
	return s.newFrame(operation, p, len(p.Columns()), nil)
}

// Err returns the error of the first failed method in the chain that produced f.
func (f *Frame) Err() error { return f.err }

// deriveFrame returns the result of build. If f or build has an error, it returns a frame with that error.
func (f *Frame) deriveFrame(build func() (*Frame, error)) *Frame {
	if f.err != nil {
		return f
	}
	derived, err := build()
	if err != nil {
		return f.session.newErrorFrame(err)
	}
	return derived
}

// reference is a reference to a frame's view, with its own copies of the columns and the sort keys.
type reference struct {
	plan            *logical.ViewRef
	visible, hidden []*logical.Column
	order           []logical.SortKey
}

func (f *Frame) newReference() reference {
	viewColumns := f.view.Plan.Columns()
	columns := logical.CopyColumns(viewColumns)
	order := slices.Clone(f.order)
	for i, key := range order {
		order[i].Expr = columns[slices.Index(viewColumns, key.Expr.(*logical.Column))]
	}
	return reference{
		plan:    &logical.ViewRef{View: f.view, Cols: columns, Ordinals: logical.AllOrdinals(len(columns))},
		visible: slices.Clip(columns[:f.visibleCount]),
		hidden:  columns[f.visibleCount:],
		order:   order,
	}
}

// exposeVisible and exposeAll return r as analyzer input, without and with its hidden columns.
func (r reference) exposeVisible() sql.Input { return sql.Input{Plan: r.plan, Visible: r.visible} }
func (r reference) exposeAll() sql.Input {
	return sql.Input{Plan: r.plan, Visible: r.visible, Hidden: r.hidden}
}

// buildVisiblePlan returns a plan of only the visible columns. It includes the sort, though no consumer may rely on that order.
func (f *Frame) buildVisiblePlan() logical.Plan {
	ref := f.newReference()
	if len(ref.order) == 0 {
		return &logical.ViewRef{View: f.view, Cols: ref.visible, Ordinals: ref.plan.Ordinals[:f.visibleCount]}
	}
	return logical.SelectColumns(&logical.Sort{Input: ref.plan, Order: ref.order}, ref.visible)
}

// findColumns returns all of columns that match name.
func (s *Session) findColumns(columns []*logical.Column, name string) []*logical.Column {
	matches, _ := logical.Partition(columns, func(c *logical.Column) bool { return s.sql.Dialect().SameName(c.Name, name) })
	return matches
}

// resolveColumns returns all of columns that match one of names. It fails if a name has no match.
func (s *Session) resolveColumns(columns []*logical.Column, names []string) ([]*logical.Column, error) {
	var resolved []*logical.Column
	for _, name := range names {
		matches := s.findColumns(columns, name)
		if matches == nil {
			candidates := make([]string, len(columns))
			for i, column := range columns {
				candidates[i] = column.Name
			}
			return nil, fmt.Errorf("unknown column %s; the columns are %s", name, strings.Join(candidates, ", "))
		}
		resolved = append(resolved, matches...)
	}
	return resolved, nil
}

// Checkpoint computes the frame once, regardless of how often it is referenced, and truncates its lineage.
func (f *Frame) Checkpoint() *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		ref := f.newReference()
		checkpoint := f.session.newFrame("checkpoint", ref.plan, f.visibleCount, ref.order)
		checkpoint.view.Cached = true
		return checkpoint, nil
	})
}

// CreateTempView registers the frame under name for the session's SQL. It replaces any table or view with that name.
func (f *Frame) CreateTempView(name string) error {
	if f.err != nil {
		return f.err
	}
	view := &logical.View{Name: name, Plan: f.buildVisiblePlan()}
	f.session.sql.AddView(view)
	f.session.frameViews[view] = true
	return nil
}
