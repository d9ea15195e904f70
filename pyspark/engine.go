package pyspark

import (
	"context"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/pyspark/internal/session"
	"github.com/planlab/planlab/sql"
)

// planEngine is the job's Spark. It answers one query from actual, so that Spark's rows are those of the job's own Catalyst
// plan, and runs every other query as printed SQL.
type planEngine struct {
	*sqlengine.Engine
	session *session.Session
	query   *logical.Query
	actual  actualRows
	// view is the name of the temporary view of actual. It is empty until a statement needs that.
	view string
}

func (c *actionCheck) newPlanEngine(q *logical.Query, actual actualRows) *planEngine {
	return &planEngine{Engine: c.engine, session: c.session, query: q, actual: actual}
}

func (e *planEngine) isOwnQuery(q *logical.Query) bool {
	return q.Plan == e.query.Plan && q.HiddenColumnCount == e.query.HiddenColumnCount
}

// translateQuery returns the query that Spark runs for q.
func (e *planEngine) translateQuery(ctx context.Context, q *logical.Query) (_ *logical.Query, err error) {
	if !e.isOwnQuery(q) {
		return q, nil
	}
	if e.view == "" {
		name := e.session.NewViewName()
		if e.actual.isInMemory {
			err = e.session.CreateTableView(ctx, q.Dialect, newTable(name, q.Columns(), e.actual.rows))
		} else {
			err = e.session.CreateView(ctx, name, e.actual.dataFrame)
		}
		if err != nil {
			return nil, err
		}
		e.view = name
	}
	return newViewQuery(q, e.view, q.Columns()), nil
}

func newTable(name string, columns []*logical.Column, rows []value.Row) *logical.Table {
	t := &logical.Table{Name: name, Source: logical.MemoryRows(rows)}
	for i, name := range sql.UniqueColumnNames(columns) {
		t.Columns = append(t.Columns, logical.TableColumn{Name: name, Type: columns[i].DataType})
	}
	return t
}

// newViewQuery returns a query in the dialect of q that reads the temporary view name, whose columns are columns.
func newViewQuery(q *logical.Query, name string, columns []*logical.Column) *logical.Query {
	scan := q.ForSubplan(&logical.Values{Cols: columns})
	scan.Text = "SELECT * FROM " + q.Dialect.QuoteName(name)
	return scan
}

// Run implements engine.Engine.
func (e *planEngine) Run(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Result, error) {
	if e.actual.isInMemory && e.isOwnQuery(q) {
		return &logical.Result{Columns: logical.ColumnFields(q.Columns()), Rows: e.actual.rows}, nil
	}
	return e.callTranslated(ctx, q, disabled, e.Engine.Run)
}

// Switches implements engine.Engine.
func (e *planEngine) Switches(ctx context.Context, q *logical.Query) ([]string, error) {
	q, err := e.translateQuery(ctx, q)
	if err != nil {
		return nil, err
	}
	return e.Engine.Switches(ctx, q)
}

// Explain implements engine.Engine.
func (e *planEngine) Explain(ctx context.Context, q *logical.Query, disabled ...string) (string, error) {
	return e.callTranslated(ctx, q, disabled, e.Engine.Explain)
}

// Snapshot implements engine.Live. Spark has no snapshots.
func (e *planEngine) Snapshot(context.Context, *logical.Query, ...string) error { return nil }

// Stage implements engine.Stager.
func (e *planEngine) Stage(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Table, error) {
	return e.callTranslated(ctx, q, disabled, e.Engine.Stage)
}

func (e *planEngine) callTranslated[T any](ctx context.Context, q *logical.Query, disabled []string,
	method func(context.Context, *logical.Query, ...string) (T, error),
) (result T, err error) {
	if q, err = e.translateQuery(ctx, q); err != nil {
		return result, err
	}
	return method(ctx, q, disabled...)
}
