package why

import (
	"iter"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// lineage records the definition of each column of a plan, and the consumers of each operator.
type lineage struct {
	definitions map[*logical.Column]definition
	consumers   map[logical.Plan][]logical.Plan
	// isPadded is the set of columns that an outer join pads with NULLs.
	isPadded map[*logical.Column]bool
}

// definition is the operator that defines a column, and the expressions from which it does. A scan's column has none.
type definition struct {
	operator logical.Plan
	sources  []logical.Expr
	// isScalar is true if the column is the value of its only source in the same row.
	isScalar bool
}

func buildLineage(root logical.Plan) *lineage {
	l := &lineage{map[*logical.Column]definition{}, map[logical.Plan][]logical.Plan{}, map[*logical.Column]bool{}}
	logical.Visitor{OnPlan: func(p logical.Plan) {
		for _, in := range logical.Inputs(p) {
			l.consumers[in] = append(l.consumers[in], p)
		}
		l.addOperator(p)
	}}.VisitGraph(root)
	return l
}

func (l *lineage) addOperator(p logical.Plan) {
	var items []logical.Item
	var calls []logical.Aggregation
	switch p := p.(type) {
	case *logical.Scan, *logical.Values:
		for _, c := range p.Columns() {
			l.definitions[c] = definition{operator: p}
		}
	case *logical.ViewRef:
		l.consumers[p.View.Plan] = append(l.consumers[p.View.Plan], p)
		viewColumns := p.View.Plan.Columns()
		for i, c := range p.Cols {
			items = append(items, logical.Item{Col: c, Expr: viewColumns[p.Ordinals[i]]})
		}
	case *logical.Project:
		items = p.Items
	case *logical.Aggregate:
		items, calls = p.Keys, p.Aggs
	case *logical.Window:
		calls = p.Calls
	case *logical.Generate:
		l.definitions[p.Element] = definition{operator: p, sources: []logical.Expr{p.Array}}
	case *logical.SetOp:
		for _, in := range p.Inputs {
			for i, source := range in.Columns() {
				l.definitions[p.Cols[i]] = definition{operator: p, sources: append(l.definitions[p.Cols[i]].sources, source)}
			}
		}
	case *logical.Join:
		for _, input := range listPaddedInputs(p) {
			for _, c := range input.Columns() {
				l.isPadded[c] = true
			}
		}
	default:
	}
	for _, item := range items {
		if item.Expr != logical.Expr(item.Col) {
			l.definitions[item.Col] = definition{p, []logical.Expr{item.Expr}, true}
		}
	}
	for i, call := range calls {
		l.definitions[call.Col] = definition{operator: p, sources: calls[i].Exprs()}
	}
}

// listPaddedInputs returns the inputs of j whose columns it may pad with NULLs.
func listPaddedInputs(j *logical.Join) (inputs []logical.Plan) {
	if j.Kind.PreservesRight() {
		inputs = append(inputs, j.Left)
	}
	if j.Kind.PreservesLeft() && !j.Kind.OutputsLeftOnly() {
		inputs = append(inputs, j.Right)
	}
	return inputs
}

// listAliases returns c, followed by each column that it renames, down to the first that is scanned or computed.
func (l *lineage) listAliases(c *logical.Column) []*logical.Column {
	chain := []*logical.Column{c}
	for l.definitions[c].isScalar {
		c, _ = l.definitions[c].sources[0].(*logical.Column)
		if c == nil {
			break
		}
		chain = append(chain, c)
	}
	return chain
}

func (l *lineage) findOrigin(c *logical.Column) *logical.Column {
	chain := l.listAliases(c)
	return chain[len(chain)-1]
}

// findCall returns the aggregate or window call of which e is the result, and its operator, or nil.
func (l *lineage) findCall(e logical.Expr) (*logical.Aggregation, logical.Plan) {
	c, ok := logical.StripImplicitCasts(e).(*logical.Column)
	if !ok {
		return nil, nil
	}
	origin := l.findOrigin(c)
	var calls []logical.Aggregation
	switch p := l.definitions[origin].operator.(type) {
	case *logical.Aggregate:
		calls = p.Aggs
	case *logical.Window:
		calls = p.Calls
	default:
	}
	if i := slices.IndexFunc(calls, func(call logical.Aggregation) bool { return call.Col == origin }); i >= 0 {
		return &calls[i], l.definitions[origin].operator
	}
	return nil, nil
}

// maxSearchSize bounds the number of operators that a search from one operator visits.
const maxSearchSize = 256

// walkColumn yields p with its column c, and then each operator below p through which the value of c passes, with the column
// that holds it there. It follows an expression that reads only one column.
func (l *lineage) walkColumn(p logical.Plan, c *logical.Column) iter.Seq2[logical.Plan, *logical.Column] {
	return func(yield func(logical.Plan, *logical.Column) bool) {
		for depth := 0; p != nil && depth < maxSearchSize && yield(p, c); depth++ {
			if d := l.definitions[c]; d.operator == p {
				sources := logical.CollectColumnRefs(d.sources...)
				if !d.isScalar || len(sources) != 1 {
					return
				}
				c = sources[0]
			}
			p = findInputWithColumn(p, c)
		}
	}
}

// findInputWithColumn returns the input of p that has column c, or nil. The input of a view reference is the view's plan.
func findInputWithColumn(p logical.Plan, c *logical.Column) logical.Plan {
	if ref, ok := p.(*logical.ViewRef); ok {
		return ref.View.Plan
	}
	inputs := logical.Inputs(p)
	if j, ok := p.(*logical.Join); ok && !slices.Contains(j.Right.Columns(), c) {
		return j.Left // the columns of a deep left input are expensive to list
	}
	for _, input := range slices.Backward(inputs) {
		if slices.Contains(input.Columns(), c) {
			return input
		}
	}
	return nil
}

// paddedInput is an input of an outer join whose columns it may pad with NULLs.
type paddedInput struct {
	join  *logical.Join
	input logical.Plan
}

// listPaddings returns the outer joins at or below p that pad p's column c with NULLs, nearest first.
func (l *lineage) listPaddings(p logical.Plan, c *logical.Column) (paddings []paddedInput) {
	aliases := logical.ColumnSet(l.listAliases(c))
	if !slices.ContainsFunc(aliases, func(alias *logical.Column) bool { return l.isPadded[alias] }) {
		return nil
	}
	for operator, alias := range l.walkColumn(p, c) {
		if _, isAggregate := operator.(*logical.Aggregate); isAggregate || !aliases.Contains(alias) {
			break
		}
		if j, ok := operator.(*logical.Join); ok && slices.Contains(listPaddedInputs(j), findInputWithColumn(j, alias)) {
			paddings = append(paddings, paddedInput{j, findInputWithColumn(j, alias)})
		}
	}
	return paddings
}

// findSourceColumns returns the columns in stop from which e is computed, and the scanned columns that it reads otherwise.
// It ignores the columns of predicates unless includesPredicates is true.
func (l *lineage) findSourceColumns(e logical.Expr, stop logical.ColumnSet, includesPredicates bool) (found logical.ColumnSet) {
	seen := map[*logical.Column]bool{}
	var visit func(logical.Expr) logical.Expr
	visit = func(e logical.Expr) logical.Expr {
		c, isColumn := e.(*logical.Column)
		switch {
		case e.Type().Kind == value.Bool && !includesPredicates || seen[c]:
		case !isColumn:
			logical.MapExpr(e, nil, visit)
		case stop.Contains(c) || len(l.definitions[c].sources) == 0:
			found = found.With(c)
		default:
			seen[c] = true
			for _, source := range l.definitions[c].sources {
				visit(source)
			}
		}
		return e
	}
	visit(e)
	return found
}

// dependsOn reports whether any of exprs is computed from any of cols.
func (l *lineage) dependsOn(exprs []logical.Expr, cols logical.ColumnSet) bool {
	return slices.ContainsFunc(exprs, func(e logical.Expr) bool { return l.findSourceColumns(e, cols, true).Intersects(cols) })
}

// visitConsumers calls visit for each transitive consumer of p, nearest first, with the input through which it is reached.
// The search does not continue above an operator for which visit returns false.
func (l *lineage) visitConsumers(p logical.Plan, visit func(consumer, input logical.Plan) bool) {
	queue := []logical.Plan{p}
	for i := 0; i < len(queue) && len(queue) < maxSearchSize; i++ {
		for _, consumer := range l.consumers[queue[i]] {
			if !slices.Contains(queue, consumer) && visit(consumer, queue[i]) {
				queue = append(queue, consumer)
			}
		}
	}
}
