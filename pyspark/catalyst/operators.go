package catalyst

import (
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// operator is a node that is being imported.
type operator struct {
	*importer
	*node
	index    int
	position logical.Position
	// outer is the scope of the operator that contains the node as a subquery, or nil.
	outer *scope
}

// importOperator is importNode for a node that is neither shared nor an Input.
func (im *importer) importOperator(index int, outer *scope) relation {
	o := &operator{importer: im, node: &im.Nodes[index], index: index, position: im.getPosition(index), outer: outer}
	r := o.convert()
	output := r.getOutput()
	if len(output) != len(o.Output) {
		throwMalformed("%s has %d output columns, expected %d", o.Class, len(o.Output), len(output))
	}
	for i, column := range output {
		if t := im.types[o.Output[i].Type]; !column.DataType.Equal(t) {
			throwUnmodelled("%s with a column of type %s for %s", o.Class, t, column.DataType)
		}
	}
	return r
}

//nolint:gocyclo // a flat switch with one case for each class
func (o *operator) convert() relation {
	switch o.Class {
	case "OneRowRelation":
		return relation{plan: &logical.Values{Rows: logical.OneRow().Rows, Position: o.position}}
	case "View", "WithCTE", "CollectMetrics", "EventTimeWatermark":
		return o.importChild(0)
	case "Repartition", "RepartitionByExpression", "RebalancePartitions", "CTERelationRef":
		return relation{plan: o.importChild(0).dropOrder()}
	case "SubqueryAlias":
		return o.convertAlias()
	case "ResolvedHint":
		return o.convertHint()
	case "Project":
		return o.convertProject()
	case "Filter":
		return o.convertFilter()
	case "Sort":
		return o.convertSort()
	case "GlobalLimit", "LocalLimit", "Offset", "Tail":
		return o.convertLimit()
	case "Join", "LateralJoin":
		return relation{plan: o.convertJoin()}
	case "Union", "Intersect", "Except":
		return relation{plan: o.convertSetOp()}
	case "Distinct":
		return relation{plan: &logical.Distinct{Input: o.importChild(0).dropOrder(), Position: o.position}}
	case "Deduplicate":
		return relation{plan: o.convertDeduplicate()}
	case "Sample":
		return relation{plan: o.convertSample()}
	case "Aggregate":
		return relation{plan: o.convertAggregate()}
	case "Window":
		return relation{plan: o.convertWindow()}
	case "Generate":
		return relation{plan: o.convertGenerate()}
	case "Expand":
		return relation{plan: o.convertExpand()}
	default:
		throwUnmodelled("the operator %s", o.Class)
		return relation{}
	}
}

func (o *operator) importChild(i int) relation {
	if i >= len(o.Children) {
		throwMalformed("%s has %d children, expected at least %d", o.Class, len(o.Children), i+1)
	}
	return o.importNode(o.Children[i], o.outer)
}

func (o *operator) newScope(columns []*logical.Column) *scope {
	return &scope{importer: o.importer, columns: columns, outer: o.outer, position: o.position, results: map[int]importResult{}}
}

// getExpression returns the index of the only expression in the field called name.
func (o *operator) getExpression(name string) int {
	indexes := o.Operands[name]
	if len(indexes) != 1 {
		throwMalformed("%s has %d expressions in %s, expected 1", o.Class, len(indexes), name)
	}
	return indexes[0]
}

func (o *operator) hasUDF() (found bool) {
	o.visitExpressions(o.index, func(x *expression) { found = found || x.IsUDF })
	return found
}

// nameItems returns items that define the node's output as exprs. A column that keeps its name is passed through.
func (o *operator) nameItems(exprs []logical.Expr, inputs []*logical.Column) []logical.Item {
	if len(exprs) != len(o.Output) {
		throwMalformed("%s has %d expressions for %d output columns", o.Class, len(exprs), len(o.Output))
	}
	available := map[logical.Expr]bool{}
	for _, column := range inputs {
		available[column] = true
	}
	items := make([]logical.Item, len(exprs))
	for i, e := range exprs {
		if column, _ := e.(*logical.Column); available[e] && column.Name == o.Output[i].Name {
			items[i], available[e] = logical.Item{Col: column, Expr: e}, false
		} else {
			items[i] = logical.NewItem(o.Output[i].Name, e)
		}
	}
	return items
}

// projectOutput returns a plan that computes the node's output, exprs, from input.
func (o *operator) projectOutput(input logical.Plan, exprs []logical.Expr) logical.Plan {
	project := &logical.Project{Input: input, Items: o.nameItems(exprs, input.Columns()), Position: o.position}
	if slices.Equal(project.Columns(), input.Columns()) {
		return input
	}
	return project
}

func (o *operator) convertAlias() relation {
	r := o.importChild(0)
	for _, column := range r.getOutput() {
		column.Table = o.Alias // importNode returned columns that no other relation has
	}
	return r
}

func (o *operator) convertHint() relation {
	r := o.importChild(0)
	if strategy, isSet := strings.CutPrefix(o.Attributes["hints"], "(strategy="); isSet {
		r.hint = strings.ToUpper(strings.TrimSuffix(strategy, ")"))
	}
	return r
}

func (o *operator) convertProject() relation {
	r := o.importChild(0)
	exprs := o.newScope(r.getOutput()).importExprs(o.Operands["projectList"])
	return r.dropOrderUnlessPreserved(exprs, o.hasUDF()).project(o.nameItems(exprs, r.getOutput()), o.position)
}

func (o *operator) convertFilter() relation {
	r := o.importChild(0)
	condition := o.newScope(r.getOutput()).importCondition(o.getExpression("condition"))
	r = r.dropOrderUnlessPreserved([]logical.Expr{condition}, o.hasUDF())
	r.plan = &logical.Filter{Input: r.plan, Cond: condition, Position: o.position}
	return r
}

func (o *operator) convertSort() relation {
	input := o.importChild(0).dropOrder()
	order := o.newScope(input.Columns()).importSortKeys(o.Operands["order"])
	if o.Attributes["global"] != "true" || len(order) == 0 {
		return relation{plan: input}
	}
	r := relation{plan: input, order: order, sortPosition: &o.position}
	items := logical.PassThroughItems(input.Columns())
	for i, key := range order {
		if column, _ := key.Expr.(*logical.Column); !slices.Contains(input.Columns(), column) {
			items = append(items, logical.NewItem("sort_key", key.Expr))
			order[i].Expr = items[len(items)-1].Col
			r.hiddenColumnCount++
		}
	}
	if r.hiddenColumnCount > 0 {
		r.plan = &logical.Project{Input: input, Items: items, Position: o.position}
	}
	return r
}

func (o *operator) convertLimit() relation {
	if o.Class == "LocalLimit" {
		throwUnmodelled("a limit for each partition")
	}
	if o.Class == "GlobalLimit" && len(o.Children) == 1 && !o.ForcedInputs[o.Children[0]] {
		local := &o.Nodes[o.Children[0]]
		if local.Class == "LocalLimit" && slices.Equal(local.Operands["limitExpr"], o.Operands["limitExpr"]) {
			o.node = new(*o.node)
			o.Children = local.Children
		}
	}
	r := o.importChild(0)
	limit := &logical.Limit{Input: r.plan, Count: logical.NoLimit, Order: slices.Clone(r.order), Position: o.position}
	if o.Class == "Offset" {
		limit.Offset = o.evaluateRowCount("offsetExpr")
	} else {
		limit.Count = o.evaluateRowCount("limitExpr")
	}
	for i, key := range limit.Order {
		if o.Class == "Tail" {
			limit.Order[i].Desc, limit.Order[i].NullsFirst = !key.Desc, !key.NullsFirst
		}
	}
	r.plan, r.sortPosition = limit, nil
	return r
}

func (o *operator) evaluateRowCount(name string) int64 {
	count := o.newScope(nil).evaluateConstant(o.getExpression(name)).Value
	if !count.IsInt() || count.Int() < 0 || count.Int() > 1<<31 {
		throwMalformed("%s of %s is %s, expected a non-negative 32-bit integer", name, o.Class, count)
	}
	return count.Int()
}

var joinKinds = map[string]logical.JoinKind{
	"Inner": logical.Inner, "Cross": logical.Inner, "LeftOuter": logical.Left, "RightOuter": logical.Right, "FullOuter": logical.Full,
	"LeftSemi": logical.Semi, "LeftAnti": logical.Anti,
}

func (o *operator) convertJoin() logical.Plan {
	kind, isKnown := joinKinds[o.Attributes["joinType"]]
	if !isKnown {
		throwUnmodelled("the join type %s", o.Attributes["joinType"])
	}
	left := o.importChild(0)
	join := &logical.Join{Kind: kind, Left: left.dropOrder(), Cond: logical.True, Lateral: o.Class == "LateralJoin", Position: o.position}
	if join.Lateral {
		join.Right = o.newScope(join.Left.Columns()).importSubplan(&o.Expressions[o.getExpression("right")])
	} else {
		right := o.importChild(1)
		join.Right, join.Hint = right.dropOrder(), logical.Hint{Name: right.hint}
		if right.hint == "" && left.hint != "" {
			join.Hint = logical.Hint{Name: left.hint, Left: true}
		}
	}
	if o.Operands["condition"] != nil {
		join.Cond = o.newScope(slices.Concat(join.Left.Columns(), join.Right.Columns())).importCondition(o.getExpression("condition"))
	}
	return join
}

var setOpKinds = map[string]logical.SetOpKind{"Union": logical.Union, "Intersect": logical.Intersect, "Except": logical.Except}

func (o *operator) convertSetOp() logical.Plan {
	inputs := make([]logical.Plan, max(len(o.Children), 2))
	for i := range inputs {
		inputs[i] = o.importChild(i).dropOrder()
	}
	kind := setOpKinds[o.Class]
	if kind != logical.Union && len(inputs) > 2 {
		throwMalformed("%s has %d children, expected 2", o.Class, len(inputs))
	}
	op := mustBind(fn.BindSetOp(o.Dialect, kind, kind == logical.Union || o.Attributes["isAll"] == "true", inputs...))
	op.Position = o.position
	return op
}

func (o *operator) convertDeduplicate() logical.Plan {
	input := o.importChild(0).dropOrder()
	keys := o.newScope(input.Columns()).importExprs(o.Operands["keys"])
	if len(keys) > 0 && logical.CollectColumnRefs(keys...).ContainsAll(input.Columns()) {
		return &logical.Distinct{Input: input, Position: o.position}
	}
	return &logical.Limit{Input: input, Count: 1, PartitionBy: keys, DistinctOn: true, Position: o.position}
}

// convertSample returns a filter on a random number, so that any subset of the rows is legal.
func (o *operator) convertSample() logical.Plan {
	lowerBound, lowerErr := strconv.ParseFloat(o.Attributes["lowerBound"], 64)
	upperBound, upperErr := strconv.ParseFloat(o.Attributes["upperBound"], 64)
	if o.Attributes["withReplacement"] != "false" || lowerErr != nil || upperErr != nil {
		throwUnmodelled("a sample with replacement")
	}
	return logical.NewFilter(o.importChild(0).dropOrder(), o.position, o.newRandomCondition(upperBound-lowerBound))
}

// newRandomCondition returns a volatile condition that is true with probability.
func (im *importer) newRandomCondition(probability float64) logical.Expr {
	threshold := &logical.Literal{Value: value.NewFloat(probability), DataType: value.DoubleType}
	return &logical.Compare{Op: logical.Lt, Left: abort.Must(fn.Bind(im.Dialect, "rand")), Right: threshold}
}
