package dbt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// Analysis is the query of one model.
type Analysis struct {
	Query *logical.Query
	Notes Notes

	session *sql.Session
	// comparable lists the models that Query computes from the engine's own tables, each after its ancestors.
	comparable []computedModel
}

type computedModel struct {
	node *Node
	view *logical.View
}

// AllUpstream is the depth at which Expand computes every upstream model.
const AllUpstream = math.MaxInt

// Analyze returns the query that dbt would run for n: its compiled SQL, over the relations in the engine of session.
// An upstream model that is not built, or whose relation lacks a column that n reads, is computed from its own SQL.
func (n *Node) Analyze(session *sql.Session) (*Analysis, error) {
	return newResolver(session, n, 0).analyzeWithFallback()
}

// Expand returns a query in which n, and the models within maxDepth references upstream of it, are views with the intent that
// the project's tests declare. Other models are read as stored, and so are the tables among boundary. An ephemeral model does
// not count as a level.
func (n *Node) Expand(session *sql.Session, maxDepth int, boundary []*Node) (*Analysis, error) {
	r := newResolver(session, n, maxDepth)
	for _, node := range boundary {
		r.boundary[node] = !node.isView()
	}
	r.isExpanding = true
	return r.analyzeWithFallback()
}

// analyzeWithFallback analyzes r.root. If its SQL is invalid over the stored models, it tries again with all of them computed.
func (r *resolver) analyzeWithFallback() (*Analysis, error) {
	analysis, err := r.analyzeRoot()
	if invalid, ok := errors.AsType[*logical.InvalidError](err); ok && !invalid.MissingTable {
		fallback := newResolver(r.session, r.root, AllUpstream)
		fallback.isExpanding = r.isExpanding
		fallback.notes.add("these models are invalid over the stored upstream models, which are stale, so those are computed from their SQL", r.root)
		if computed, fallbackErr := fallback.analyzeRoot(); fallbackErr == nil {
			return computed, nil
		}
	}
	return analysis, err
}

// CheckRowCounts adds a note for each computed model whose relation in e has another row count.
// rowCounts maps the name of a model to the number of rows that its SQL produced.
func (a *Analysis) CheckRowCounts(ctx context.Context, e engine.Engine, rowCounts map[string]int64) {
	const maxDetailedModels = 3
	detailedCount := 0
	for _, model := range slices.Backward(a.comparable) {
		node := model.node
		computedCount, isKnown := rowCounts[node.Name]
		if !isKnown || !node.isRebuilt() || node.isEphemeral() {
			continue
		}
		storedCount, isBuilt := a.countStoredRows(ctx, e, node)
		if isBuilt && computedCount < storedCount && node.isView() {
			// A reader such as LIMIT may have stopped before the end of the view.
			rows, err := naive.EvaluateRows(ctx, a.Query.ForSubplan(logical.SelectColumns(logical.NewViewRef(model.view, node.Name), nil)))
			if err != nil {
				continue
			}
			computedCount = int64(len(rows))
		}
		switch {
		case !isBuilt || storedCount == computedCount:
		case detailedCount == maxDetailedModels:
			a.Notes.add("the row counts of these models differ too", node)
		default:
			detailedCount++
			a.Notes.add(fmt.Sprintf("the row count of model %s is %d in the engine, but its SQL now gives %d; if it is stale, run `dbt run`",
				node.Name, storedCount, computedCount))
		}
	}
}

// countStoredRows returns the row count of the relation of node. isBuilt is false if e has no such relation or cannot read it.
func (a *Analysis) countStoredRows(ctx context.Context, e engine.Engine, node *Node) (rowCount int64, isBuilt bool) {
	name := node.parseRelationName(a.session.Dialect(), node.record.RelationName)
	if a.session.Lookup == nil || name == nil {
		return 0, false
	}
	t, err := a.session.Lookup(name)
	if t == nil || err != nil {
		return 0, false
	}
	q, err := a.session.Run(sql.Source{File: node.Name, Text: "SELECT count(*) FROM " + sql.FormatTableName(a.session.Dialect(), t)})
	if err != nil {
		return 0, false
	}
	result, err := e.Run(ctx, q)
	if err != nil || len(result.Rows) != 1 {
		return 0, false
	}
	return result.Rows[0][0].Int(), true
}
