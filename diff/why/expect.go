package why

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/sql/parser"
)

// maxExpectedSources bounds the scans whose rows Expect traces, since each takes a run of the query.
const maxExpectedSources = 6

// Expect explains why the result of q has no row that satisfies predicate, a condition on its columns. It sets r.Expectation,
// and adds to r.Trails the source rows that could have produced such a row.
func (r *Report) Expect(ctx context.Context, q *logical.Query, predicate string) error {
	source := sql.Source{File: "the expected row", Text: predicate}
	tree, err := parser.ParseExpr(q.Dialect, predicate)
	if err != nil {
		return source.WrapError(err)
	}
	plan, err := convertValuesToTables(ctx, q)
	if err != nil {
		return err
	}
	filter, err := newSession(q).AnalyzeFilter(sql.Input{Plan: plan, Visible: q.Columns()}, tree, source)
	if err != nil {
		return err
	}
	e := &expectation{
		ctx: ctx, query: q.ForSubplan(filter), references: map[*logical.ViewRef]bool{},
		plan: &logical.Filter{Input: naive.ReorderFiltersAndJoins(plan), Cond: filter.Cond, Position: filter.Position},
	}
	matches, err := naive.NewDataset(ctx, e.query)
	if err != nil {
		return err
	}
	rowCount, err := matches.Count()
	if err != nil {
		return err
	}
	if rowCount > 0 {
		e.addSentence("The predicate is true of %s of the result", formatRowCount(rowCount))
	} else {
		e.addSentence("The result has no such row")
	}
	sources := e.pushDownTerms(e.plan.Input, logical.Conjuncts(filter.Cond))
	if len(sources) == 0 {
		e.addSentence("The predicate reads no column that is copied or computed from one table, so no source row can be selected")
	}
	missing, err := e.traceSources(sources)
	if err != nil {
		return err
	}
	// A key that a join lacks may have been removed from the other side earlier.
	var partners []sourceRows
	for _, key := range missing {
		partners = append(partners, e.pushDownTerms(key.plan, []logical.Expr{key.equality})...)
	}
	if _, err := e.traceSources(mergeSources(partners)); err != nil {
		return err
	}
	r.Expectation = &Expectation{Predicate: predicate, Rows: rowCount, Summary: strings.Join(e.sentences, " ")}
	r.Trails = append(r.Trails, e.trails...)
	return nil
}

// expectation is the state of one call of Expect.
type expectation struct {
	ctx context.Context
	// query is the original one below the predicate, and plan its reordered plan.
	query     *logical.Query
	plan      *logical.Filter
	sentences []string
	trails    []Trail
	// references is the set of view references through which a condition has been pushed.
	references map[*logical.ViewRef]bool
}

func (e *expectation) addSentence(format string, args ...any) {
	e.sentences = append(e.sentences, fmt.Sprintf(format, args...)+".")
}

func formatRowCount(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprint(n, " rows")
}

// traceSources follows the rows of sources, and returns the keys that they lack in joins.
func (e *expectation) traceSources(sources []sourceRows) (missing []missingKey, err error) {
	for i, source := range sources {
		if i == maxExpectedSources {
			e.addSentence("Only the first %d of %d sources are traced", i, len(sources))
			break
		}
		t, text := newTracer(source.scan.Table), formatExprs(source.removeQualifiers())
		t.scan, t.references = source.scan, e.references
		trails, hasMore, err := t.selectRows(e.ctx, e.query, source.scan, source.cond)
		switch {
		case err != nil:
			return nil, err
		case len(trails) == 0:
			e.addSentence("No row of %s has %s", t.table.Name, text)
			continue
		case hasMore:
			e.addSentence("More than %d rows of %s have %s, and the first %[1]d are traced", MaxFollowed, t.table.Name, text)
		default:
			e.addSentence("Table %s has %s with %s", t.table.Name, formatRowCount(int64(len(trails))), text)
		}
		keys, isReached, err := t.traceRows(e.ctx, e.query, e.plan, trails)
		if err != nil {
			return nil, err
		}
		if isReached {
			missing, e.trails = append(missing, keys...), append(e.trails, trails...)
		}
	}
	return missing, nil
}

// convertValuesToTables returns the plan of q with each constant VALUES list as a table, whose rows can be followed.
func convertValuesToTables(ctx context.Context, q *logical.Query) (plan logical.Plan, err error) {
	plan = logical.Rewriter{OnPlan: func(p logical.Plan) logical.Plan {
		values, ok := p.(*logical.Values)
		if !ok || len(values.Cols) == 0 || len(logical.OuterColumns(p)) > 0 || err != nil {
			return p
		}
		var rows logical.MemoryRows
		rows, err = naive.EvaluateRows(ctx, q.ForSubplan(p))
		return newSourceScan("VALUES", rows, values.Cols)
	}}.RewriteGraph(q.Plan)
	return plan, err
}

// sourceRows denotes the rows of scan that satisfy cond.
type sourceRows struct {
	scan *logical.Scan
	cond logical.Expr
}

// removeQualifiers returns s.cond with the table's own column names.
func (s sourceRows) removeQualifiers() logical.Expr {
	names := logical.CopyColumns(s.scan.Cols)
	for i, c := range names {
		c.Table, c.Name = "", s.scan.Table.Columns[s.scan.Ordinals[i]].Name
	}
	return logical.NewColumnSubstitution(s.scan.Cols, names).Apply(s.cond)
}

// mergeSources returns one entry for each scan in sources, with the disjunction of its conditions.
func mergeSources(sources []sourceRows) (merged []sourceRows) {
	for _, source := range sources {
		i := slices.IndexFunc(merged, func(other sourceRows) bool { return other.scan == source.scan })
		if i < 0 {
			merged = append(merged, source)
		} else if logical.IndexExpr(logical.Disjuncts(merged[i].cond), source.cond) < 0 {
			merged[i].cond = logical.Or(merged[i].cond, source.cond)
		}
	}
	return merged
}

// pushDownTerms returns the source rows from which a row of p that satisfies terms can derive. A term is ignored from the
// operator on that computes one of its columns from several rows or inputs.
func (e *expectation) pushDownTerms(p logical.Plan, terms []logical.Expr) []sourceRows {
	d := &pushdown{references: e.references, visited: map[*logical.View][]logical.Expr{}}
	d.visit(p, terms)
	return mergeSources(d.sources)
}

// pushdown is the state of pushDownTerms.
type pushdown struct {
	sources    []sourceRows
	references map[*logical.ViewRef]bool
	// visited holds the conditions that have been pushed into each view.
	visited map[*logical.View][]logical.Expr
}

// Limits on a pushdown: the conditions for one view, and the size to which substitution may grow a term.
const (
	maxViewConditions = 8
	maxTermNodes      = 1000
)

func (d *pushdown) visit(p logical.Plan, terms []logical.Expr) {
	cols := logical.ColumnSet(p.Columns())
	terms = slices.DeleteFunc(slices.Clone(terms), func(term logical.Expr) bool {
		used := logical.CollectColumnRefs(term)
		return len(used) == 0 || !cols.ContainsAll(used) || logical.IsVolatile(term) || logical.CountExprNodes(term) > maxTermNodes
	})
	if len(terms) == 0 {
		return
	}
	switch p := p.(type) {
	case *logical.Scan:
		d.sources = append(d.sources, sourceRows{p, logical.And(terms...)})
	case *logical.ViewRef:
		d.references[p] = true
		viewColumns := make([]*logical.Column, len(p.Cols))
		for i, ordinal := range p.Ordinals {
			viewColumns[i] = p.View.Plan.Columns()[ordinal]
		}
		cond := logical.NewColumnSubstitution(p.Cols, viewColumns).Apply(logical.And(terms...))
		if known := d.visited[p.View]; len(known) < maxViewConditions && logical.IndexExpr(known, cond) < 0 {
			d.visited[p.View] = append(known, cond)
			d.visit(p.View.Plan, logical.Conjuncts(cond))
		}
	case *logical.Project:
		d.visit(p.Input, substituteTerms(terms, logical.NewItemSubstitution(p.Items)))
	case *logical.Aggregate:
		d.visit(p.Input, substituteTerms(terms, logical.NewItemSubstitution(p.Keys)))
	case *logical.SetOp:
		for i, input := range p.Inputs {
			if i == 0 || p.Kind == logical.Union {
				d.visit(input, substituteTerms(terms, logical.NewColumnSubstitution(p.Cols, input.Columns())))
			}
		}
	case *logical.Join:
		d.visit(p.Left, selectCoalescedOperands(terms, p.Left))
		if !p.Lateral {
			d.visit(p.Right, selectCoalescedOperands(terms, p.Right))
		}
	case *logical.Recursive:
	default:
		for _, input := range logical.Inputs(p) {
			d.visit(input, terms)
		}
	}
}

func substituteTerms(terms []logical.Expr, substitution logical.Substitution) []logical.Expr {
	return logical.Conjuncts(substitution.Apply(logical.And(terms...)))
}

// selectCoalescedOperands returns terms with each coalesce of both inputs of a join, such as the key of a full join, replaced
// by its operand from input.
func selectCoalescedOperands(terms []logical.Expr, input logical.Plan) []logical.Expr {
	cols := logical.ColumnSet(input.Columns())
	return logical.Conjuncts(logical.Rewriter{OnExpr: func(e logical.Expr) logical.Expr {
		if call, ok := e.(*logical.Call); ok && call.Fn.Traits().Name == "coalesce" && !cols.ContainsAll(logical.CollectColumnRefs(e)) {
			for _, arg := range call.Args {
				if used := logical.CollectColumnRefs(arg); len(used) > 0 && cols.ContainsAll(used) {
					return arg
				}
			}
		}
		return e
	}}.RewriteExpr(logical.And(terms...)))
}
