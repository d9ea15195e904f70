package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// Trail is the trace of one table row through a query.
type Trail struct {
	Table   string
	Columns []value.Field
	Row     value.Row
	Events  []Event
	// Copies is the number of result rows that derive from Row.
	Copies int64
}

// Event is an operator at which a followed row was dropped, multiplied or merged with others.
type Event struct {
	Operator logical.Plan
	Location Location
	// In and Out are the numbers of input and output rows that derive from the followed row.
	In, Out int64
	// Reason describes the cause, and Values are the values that determined it.
	Reason string
	Values []NamedValue
}

// NamedValue is the value of an expression.
type NamedValue struct {
	Name  string
	Value value.Value
}

// MaxFollowed bounds the rows that are followed. Each has a bit of a marker column.
const MaxFollowed = 20

// Follow traces rows through q and sets r.Trails. rows has the form "NAME WHERE condition", where NAME is a table, a view, a
// CTE or a model that q reads.
func (r *Report) Follow(ctx context.Context, q *logical.Query, rows string) error {
	rows = strings.TrimSpace(rows)
	typedName := rows[:strings.IndexAny(rows+" ", " \t\r\n")]
	name := strings.NewReplacer(`"`, "", "`", "").Replace(typedName)
	if name != "" {
		q = plans.CollapseStoredViews(q, name, "its rows are followed")
	}
	q, table, err := resolveFollowedRelation(ctx, q, name)
	if err != nil {
		return err
	}
	session := newSession(q)
	for _, t := range logical.CollectTables(q.Plan) {
		session.AddTable(t)
	}
	if table != nil { // the session knows only unqualified names
		alias := *table
		alias.Name = name[strings.LastIndexByte(name, '.')+1:]
		session.AddTable(&alias)
		rows = q.Dialect.QuoteName(alias.Name) + rows[len(typedName):]
	}
	chosen, err := session.OneQuery(sql.Source{File: "the rows to follow", Text: "SELECT * FROM " + rows})
	if err != nil {
		return err
	}
	scan, cond := matchFilteredScan(chosen.Plan)
	if scan == nil {
		return errors.New(`the rows to follow must have the form "TABLE WHERE condition"`)
	}
	t := newTracer(cmp.Or(table, scan.Table))
	trails, hasMore, err := t.selectRows(ctx, chosen, scan, cond)
	switch {
	case err != nil:
		return err
	case len(trails) == 0:
		return fmt.Errorf("no row of %s matches %s, so there is none to follow", t.table.Name, formatExprs(cond))
	case hasMore:
		return fmt.Errorf("more than %d rows of %s match %s; choose fewer to follow", MaxFollowed, t.table.Name, formatExprs(cond))
	}
	plan := naive.ReorderFiltersAndJoins(q.Plan)
	t.references = findMainReferences(plan, t.table)
	_, isReached, err := t.traceRows(ctx, q, plan, trails)
	if err == nil && !isReached {
		return fmt.Errorf("the rows of %s do not reach the result: the query reads it only in a subquery, "+
			"a recursion or the right side of a semi join or EXCEPT, or not at all", t.table.Name)
	}
	r.Trails = append(r.Trails, trails...)
	return err
}

// findMainReferences returns the view references through which rows can become rows of the result, if table is read that way.
// Otherwise it returns nil. A project often reads a table again for values, and that use of a row would obscure the main one.
func findMainReferences(plan logical.Plan, table *logical.Table) map[*logical.ViewRef]bool {
	references, readsTable := map[*logical.ViewRef]bool{}, false
	for p := range findMainOperators(plan) {
		switch p := p.(type) {
		case *logical.ViewRef:
			references[p] = true
		case *logical.Scan:
			readsTable = readsTable || p.Table.IsSameRelation(table)
		default:
		}
	}
	if !readsTable {
		return nil
	}
	return references
}

// newSession returns an empty session with the dialect, the clock and the engine of q.
func newSession(q *logical.Query) *sql.Session {
	session := sql.NewSession(q.Dialect)
	session.Delegation, session.Now = q.Delegation, q.Now
	return session
}

// matchFilteredScan returns the scan and the condition of p if it is SELECT * FROM table WHERE cond, or nil.
func matchFilteredScan(p logical.Plan) (scan *logical.Scan, cond logical.Expr) {
	cond = logical.True
	if project, ok := p.(*logical.Project); ok {
		p = project.Input
	}
	if filter, ok := p.(*logical.Filter); ok {
		p, cond = filter.Input, filter.Cond
	}
	scan, _ = p.(*logical.Scan)
	return scan, cond
}

// resolveFollowedRelation returns the table of q that name denotes, with or without its schema, or nil. If name denotes a view,
// it returns a table of the view's rows, and q with that table in its place.
func resolveFollowedRelation(ctx context.Context, q *logical.Query, name string) (*logical.Query, *logical.Table, error) {
	for _, table := range logical.CollectTables(q.Plan) {
		qualified := "." + strings.Join(append(slices.Clip(table.Schema), table.Name), ".")
		if strings.HasSuffix(strings.ToLower(qualified), "."+strings.ToLower(name)) {
			return q, table, nil
		}
	}
	views := slices.DeleteFunc(logical.CollectViews(q.Plan), func(v *logical.View) bool { return !strings.EqualFold(v.Name, name) })
	if named := slices.DeleteFunc(slices.Clone(views), func(v *logical.View) bool { return v.IsCTE }); len(named) > 0 {
		views = named
	}
	if len(views) == 0 {
		return q, nil, nil
	}
	if len(views) > 1 {
		return nil, nil, fmt.Errorf("%s is ambiguous: it is defined at %s and at %s", name, views[0].Definition, views[1].Definition)
	}
	rows, _, err := naive.RunToSource(ctx, q.ForSubplan(views[0].Plan), naive.Options{})
	if err != nil {
		return nil, nil, err
	}
	table := newSourceScan(views[0].Name, rows, views[0].Plan.Columns()).Table
	return q.WithPlan(logical.Rewriter{OnPlan: func(p logical.Plan) logical.Plan {
		if ref, ok := p.(*logical.ViewRef); ok && ref.View == views[0] {
			return &logical.Scan{Table: table, Cols: ref.Cols, Ordinals: ref.Ordinals, Position: ref.Position}
		}
		return p
	}}.RewriteGraph(q.Plan)), table, nil
}
