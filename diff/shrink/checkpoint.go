package shrink

import (
	"context"
	"slices"
	"strconv"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// maxCheckpointRows is the maximum row count of a checkpoint.
const maxCheckpointRows = 2_000_000

// NewScan returns a scan, with p's own columns, of a new table of p's naive rows. p is a subplan of q. It returns nil if the
// rows cannot be computed or stored.
func (c *Checkpointer) NewScan(q *logical.Query, p logical.Plan) logical.Plan {
	cols := p.Columns()
	out, err := naive.Run(c.ctx, q.ForSubplan(p), naive.Options{MaxWork: c.maxWork})
	if err != nil || len(cols) == 0 || len(out.Rows) > maxCheckpointRows {
		return nil
	}
	t := &logical.Table{Columns: sql.TableColumns(q.Dialect, cols), Source: logical.MemoryRows(out.Rows)}
	for i, name := range sql.UniqueColumnNames(cols) {
		t.Columns[i].Name = name
	}
	existingTables := logical.CollectTables(q.Plan)
	for t.Name == "" || slices.ContainsFunc(existingTables, func(other *logical.Table) bool { return other.Name == t.Name }) {
		c.tableCount++
		t.Name = "cut" + strconv.Itoa(c.tableCount)
	}
	if t.Source, err = sql.ConvertRowsForTable(q.Dialect, t, cols); err != nil {
		return nil
	}
	return &logical.Scan{Table: t, Cols: cols, Ordinals: logical.AllOrdinals(len(cols))}
}

// Checkpointer replaces subplans by tables of their naive rows, and names those tables uniquely.
type Checkpointer struct {
	ctx        context.Context
	maxWork    int64
	tableCount int
}

// NewCheckpointer returns a Checkpointer whose runs of the naive path may each scan and join maxWork rows, or any number if 0.
func NewCheckpointer(ctx context.Context, maxWork int64) *Checkpointer {
	return &Checkpointer{ctx: ctx, maxWork: maxWork}
}
