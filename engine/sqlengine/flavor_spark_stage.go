package sqlengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// Optimizations implements engine.Stager.
func (e *Engine) Optimizations(ctx context.Context) ([]string, error) {
	if e.flavor.isStagingSwitch == nil {
		return nil, fmt.Errorf("%s does not support staging results in the engine; only Spark does", e.info)
	}
	names, err := e.Switches(ctx, nil)
	return slices.DeleteFunc(names, func(name string) bool { return !e.flavor.isStagingSwitch(name) }), err
}

// listViewColumnNames returns positional names for the columns of q. A query without columns is printed with one.
func listViewColumnNames(q *logical.Query) (names []string) {
	for i := range max(len(q.Columns()), 1) {
		names = append(names, "c"+strconv.Itoa(i))
	}
	return names
}

// withTemporaryView creates a temporary view of q, calls callback with its name, and drops it.
func (e *Engine) withTemporaryView(ctx context.Context, q *logical.Query, disabled []string, callback func(view string) error) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := errors.Join(e.connect(ctx), e.enterScratch(ctx)); err != nil {
		return err
	}
	text, err := e.prepareQuery(ctx, q, disabled)
	if err != nil {
		return err
	}
	view := &logical.View{Name: e.schema + "_result", Query: text, ColumnNames: listViewColumnNames(q)}
	if err := e.exec(ctx, sql.FormatCreateView(e.dialect, view.Name, view)); err != nil {
		return err
	}
	err = callback(view.Name)
	return cmp.Or(err, e.execDrop(ctx, view.Name, "DROP VIEW IF EXISTS "+view.Name))
}

// Stage implements engine.Stager.
func (e *Engine) Stage(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Table, error) {
	return e.stageResult(ctx, q, "", disabled)
}

// StageBuckets implements engine.Stager.
func (e *Engine) StageBuckets(ctx context.Context, q *logical.Query, buckets []int, disabled ...string) (*logical.Table, error) {
	list := "NULL"
	for _, bucket := range buckets {
		list += ", " + strconv.Itoa(bucket)
	}
	return e.stageResult(ctx, q, " WHERE "+formatBucketIndex(formatRowHash(q))+" IN ("+list+")", disabled)
}

func (e *Engine) stageResult(ctx context.Context, q *logical.Query, whereClause string, disabled []string) (*logical.Table, error) {
	t := &logical.Table{Columns: sql.TableColumns(e.dialect, q.Columns()), InEngine: true}
	t.Source = &liveSource{Engine: e, table: t}
	return t, e.withTemporaryView(ctx, q, disabled, func(view string) error {
		e.stagedCount++
		t.Schema, t.Name = []string{e.schema}, fmt.Sprint(e.schema, "_", e.stagedCount)
		list := listViewColumnNames(q)
		for i, col := range q.Columns() {
			t.Columns[i].Name = list[i]
			if col.DataType.Kind == value.Null { // Parquet has no NULL type
				list[i] = "CAST(NULL AS INT) AS " + list[i]
			}
		}
		query := "SELECT " + strings.Join(list, ", ") + " FROM " + view + whereClause
		isHosted, err := e.callHosted(ctx, func(ctx context.Context, conn HostedConn) error {
			t.Schema = nil
			return conn.MaterializeView(ctx, t.Name, query)
		})
		if isHosted || err != nil {
			return err
		}
		return e.exec(ctx, "CREATE TABLE "+sql.FormatTableName(e.dialect, t)+" USING parquet AS "+query)
	})
}

// Unstage implements engine.Stager.
func (e *Engine) Unstage(ctx context.Context, t *logical.Table) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.execDrop(ctx, t.Name, "DROP TABLE IF EXISTS "+e.qualifyScratchName(t.Name))
}

// formatRowHash returns the SQL expression that hashes a row of the view of q. It encodes NULLs explicitly, since
// xxhash64 skips them at any depth.
func formatRowHash(q *logical.Query) string {
	list := listViewColumnNames(q)
	for i, col := range q.Columns() {
		if col.DataType.Kind >= value.Array {
			list[i] = fillTemplate(sparkJSON, list[i])
		} else {
			list[i] += ", isnull(" + list[i] + ")"
		}
	}
	return "xxhash64(" + strings.Join(list, ", ") + ")"
}

func formatBucketIndex(hash string) string {
	return fmt.Sprintf("pmod(%s, %d)", hash, len(engine.Digest{}.Buckets))
}

// Digest implements engine.Stager. It sums the high and low 32 bits of the hashes separately, to avoid overflow.
func (e *Engine) Digest(ctx context.Context, q *logical.Query, disabled ...string) (digest engine.Digest, err error) {
	err = e.withTemporaryView(ctx, q, disabled, func(view string) error {
		sums, err := e.query(ctx, "SELECT "+formatBucketIndex("h")+", count(*), sum(shiftright(h, 32)), sum(h & 4294967295) FROM (SELECT "+
			formatRowHash(q)+" AS h FROM "+view+") GROUP BY 1",
			slices.Repeat([]value.Field{{Type: value.BigIntType}}, 4))
		for i := 0; err == nil && i < len(sums.Rows); i++ {
			row := sums.Rows[i]
			digest.Rows += row[1].Int()
			digest.Buckets[row[0].Int()] = row.String()
		}
		return err
	})
	return digest, err
}
