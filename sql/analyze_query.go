package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// relation is a query's plan, and the ORDER BY keys that are not yet part of that plan.
type relation struct {
	plan logical.Plan
	// hiddenColumnCount is the number of trailing columns that are only sort or DISTINCT ON keys.
	hiddenColumnCount int
	order             []logical.SortKey
}

// buildPlan returns r.plan sorted by r.order, without the hidden columns.
func (r relation) buildPlan(position logical.Position) logical.Plan {
	plan, columns := r.plan, r.plan.Columns()
	if limit, ok := plan.(*logical.Limit); len(r.order) > 0 && (!ok || limit.PartitionBy != nil) {
		plan = &logical.Sort{Input: plan, Order: r.order, Position: position}
	}
	return logical.SelectColumns(plan, columns[:len(columns)-r.hiddenColumnCount])
}

func (a *analyzer) newQuery(p logical.Plan) *logical.Query {
	return a.session.Delegation.Attach(&logical.Query{Plan: p, Dialect: a.Dialect, Now: a.session.Now})
}

func (a *analyzer) analyzeTopLevelQuery(tree *ast.Query, text string) *logical.Query {
	r := a.analyzeQuery(tree, nil)
	q := a.newQuery(r.plan)
	a.checkColumnsSupported(q.Plan, tree.Pos)
	if !a.needsPrinting {
		q.Text = a.replaceFileReferences(tree, a.removeLockingClauses(tree, text))
	}
	q.HiddenColumnCount, q.Order = r.hiddenColumnCount, r.order
	q.UnusedPlans = a.unusedPlans
	return q
}

// removeLockingClauses returns text, the source of tree, with spaces for each locking clause. A check takes no row locks.
func (a *analyzer) removeLockingClauses(tree *ast.Query, text string) string {
	for _, q := range a.lockingQueries {
		if start, end := int(q.LockPos-tree.Pos), int(q.LockEnd-tree.Pos); start >= 0 && end <= len(text) {
			text = text[:start] + strings.Repeat(" ", end-start) + text[end:]
		}
	}
	return text
}

// analyzeNestedQuery returns the plan of a subquery, a view definition or an operand of a set operation.
func (a *analyzer) analyzeNestedQuery(body ast.QueryBody, outer *scope) logical.Plan {
	return a.analyzeQueryBody(body, body.Position(), outer).buildPlan(a.resolvePos(body.Position()))
}

// analyzeQueryBody analyzes body, and assigns pos to the operator of a VALUES list or a set operation.
func (a *analyzer) analyzeQueryBody(body ast.QueryBody, pos ast.Pos, outer *scope) relation {
	switch body := body.(type) {
	case *ast.Select:
		return a.analyzeSelect(body, nil, outer)
	case *ast.Values:
		return relation{plan: a.analyzeValues(body, pos, outer)}
	case *ast.SetOp:
		return relation{plan: a.analyzeSetOp(body, pos, outer)}
	case *ast.Query:
		return a.analyzeQuery(body, outer)
	default:
		a.failf(pos, "query type %T is not supported", body)
		return relation{}
	}
}

func hasOrderOrLimit(q *ast.Query) bool { return q.OrderBy != nil || q.Limit != nil || q.Offset != nil }

func (a *analyzer) analyzeQuery(q *ast.Query, outer *scope) relation {
	if q.LockEnd > 0 {
		a.lockingQueries = append(a.lockingQueries, q)
	}
	a.pushCTEs(q, outer)
	var r relation
	if block, ok := q.Body.(*ast.Select); ok {
		r = a.analyzeSelect(block, q.OrderBy, outer)
	} else {
		r = a.analyzeQueryBody(q.Body, q.Pos, outer)
		if q.OrderBy != nil {
			input := r.buildPlan(a.resolvePos(q.Pos))
			selectAll := &ast.Select{Pos: q.Pos, Items: []ast.SelectItem{{Expr: &ast.Star{Pos: q.Pos}}}}
			r = a.analyzeClauses(selectAll, q.OrderBy, input, &scope{parent: outer, bindings: bindColumns("", input.Columns())})
		}
	}
	if q.LocalOrder {
		r = relation{plan: r.buildPlan(a.resolvePos(q.Pos))}
	}
	count, offset := a.evaluateRowCount(q.Limit, logical.NoLimit), a.evaluateRowCount(q.Offset, 0)
	if count != logical.NoLimit || offset > 0 {
		r.plan = &logical.Limit{
			Input: r.plan, Count: count, Offset: offset, Order: r.order, WithTies: q.WithTies, Position: a.resolvePos(q.LimitPos),
		}
	}
	a.popCTEs(q)
	return r
}

// evaluateRowCount returns the value of a LIMIT or OFFSET clause, or defaultCount if the clause is absent or has no effect.
func (a *analyzer) evaluateRowCount(e ast.Expr, defaultCount int64) int64 {
	const maxRowCount = 1 << 61 // count + offset must not overflow
	if e == nil {
		return defaultCount
	}
	v := a.evaluateConstant(e).Value
	if v.IsNull() && a.NullLimitIsNone || v.IsInt() && v.Int() < 0 && a.NegativeLimitIsNone {
		return defaultCount
	}
	if !v.IsInt() || v.Int() < 0 {
		a.failf(e.Position(), "LIMIT and OFFSET must be non-negative integers, got %s", v.Quoted())
	}
	return min(v.Int(), maxRowCount)
}

func (a *analyzer) analyzeValues(tree *ast.Values, pos ast.Pos, outer *scope) logical.Plan {
	values, s := &logical.Values{Position: a.resolvePos(pos)}, &scope{parent: outer}
	columnCount := len(tree.Rows[0].Items)
	for _, row := range tree.Rows {
		if len(row.Items) != columnCount {
			a.rejectf(row.Pos, "expected %d values as in the first row of VALUES, got %d", columnCount, len(row.Items))
		}
		values.Rows = append(values.Rows, a.analyzeExprs(row.Items, s))
	}
	cells := make([]logical.Expr, len(values.Rows))
	for ordinal := range columnCount {
		for i, row := range values.Rows {
			cells[i] = row[ordinal]
		}
		t := a.withPos(pos).unwrap(fn.UnifyTypes(a.Dialect, cells))
		values.Cols = append(values.Cols, &logical.Column{Name: a.ValuesColumn + strconv.Itoa(a.FirstValuesColumn+ordinal), DataType: t})
		for i, row := range values.Rows {
			row[ordinal] = cells[i]
		}
	}
	return values
}

// analyzeSetOp analyzes a set operation. A left-deep chain of unions of one kind becomes a single operator.
func (a *analyzer) analyzeSetOp(tree *ast.SetOp, pos ast.Pos, outer *scope) logical.Plan {
	operands, first := []ast.QueryBody{tree.Right}, tree.Left
	for tree.Kind == logical.Union {
		union, ok := first.(*ast.SetOp)
		if !ok || union.Kind != tree.Kind || union.All != tree.All || union.ByName != tree.ByName {
			break
		}
		operands = append(operands, union.Right)
		first = union.Left
	}
	var inputs []logical.Plan
	for _, operand := range slices.Backward(append(operands, first)) {
		inputs = append(inputs, a.analyzeNestedQuery(operand, outer))
	}
	return a.bindSetOp(tree, pos, inputs...)
}

func (a *analyzer) bindSetOp(tree *ast.SetOp, pos ast.Pos, inputs ...logical.Plan) logical.Plan {
	if tree.ByName {
		inputs = a.alignColumnsByName(tree.Pos, inputs)
	}
	if a.SetOpPrefersText {
		a.castColumnsToText(pos, inputs)
	} else if a.UntypedLiterals {
		coerceStringLiterals(inputs)
	}
	op := a.withPos(tree.Right.Position()).unwrap(fn.BindSetOp(a.Dialect, tree.Kind, tree.All, inputs...))
	op.Position = a.resolvePos(pos)
	return op
}

// castColumnsToText replaces each of inputs by a projection that casts a column to text if another input has text there.
func (a *analyzer) castColumnsToText(pos ast.Pos, inputs []logical.Plan) {
	isText := map[int]bool{}
	for _, input := range inputs {
		for ordinal, column := range input.Columns() {
			isText[ordinal] = isText[ordinal] || column.DataType.Kind == value.Text
		}
	}
	for i, input := range inputs {
		items := logical.PassThroughItems(input.Columns())
		for ordinal, column := range input.Columns() {
			if kind := column.DataType.Kind; isText[ordinal] && kind != value.Text && kind != value.Null {
				items[ordinal] = logical.NewItem(column.Name, a.withPos(pos).unwrap(fn.BindCast(a.Dialect, column, value.TextType, logical.Explicit)))
				inputs[i] = &logical.Project{Input: input, Items: items}
			}
		}
	}
}

// coerceStringLiterals coerces each string literal in a select list to the type that another of inputs has in that column.
func coerceStringLiterals(inputs []logical.Plan) {
	for _, input := range inputs {
		project, ok := input.(*logical.Project)
		if !ok {
			continue
		}
		for ordinal := range project.Items {
			item := &project.Items[ordinal]
			for _, other := range inputs {
				if v, _ := logical.LiteralValue(item.Expr); v.Kind() != value.Text {
					break
				}
				columns := other.Columns()
				if ordinal >= len(columns) {
					continue
				}
				if t := columns[ordinal].DataType; t.Kind != value.Text && t.Kind != value.Null {
					*item = logical.NewItem(item.Col.Name, fn.Coerce(item.Expr, t))
				}
			}
		}
	}
}

// renameColumns assigns names to the leading columns of p in place. table identifies p in errors.
func (a *analyzer) renameColumns(p logical.Plan, pos ast.Pos, table string, names []string) {
	columns := p.Columns()
	if len(names) > len(columns) {
		a.failf(pos, "%s has %d columns, but its column list has %d names", table, len(columns), len(names))
	}
	for i, name := range names {
		columns[i].Name = name
	}
}
