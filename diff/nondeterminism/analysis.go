package nondeterminism

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// level is the extent to which free choices can change a column's value.
type level uint8

const (
	deterministic level = iota
	// equalValue means an equal value in another representation, such as 5.0 for 5.
	equalValue
	// permutedArray means an array of the same elements in another order.
	permutedArray
	nondeterministic
)

// determinismAnalysis computes what the recorded free choices cannot change, without enumerating them.
//
// A plan's rows are deterministic if the rows of any two legal runs can be paired so that each column differs by at most its
// level.
type determinismAnalysis struct {
	dialect *dialect.Dialect
	choices []*naive.Choice
	// includesRounding treats rounding and the clock as free choices.
	includesRounding bool
	// pairsByPosition pairs a window's tied rows by position, so that row numbers are deterministic and the input columns are not.
	pairsByPosition   bool
	levels            map[*logical.Column]level
	deterministicRows map[logical.Plan]bool
	// hasDeterministicRows is true if the rows of the root plan are deterministic.
	hasDeterministicRows bool
}

func analyzeDeterminism(q *logical.Query, choices []*naive.Choice, includesRounding, pairsByPosition bool) *determinismAnalysis {
	c := &determinismAnalysis{
		dialect:           q.Dialect,
		choices:           choices,
		includesRounding:  includesRounding,
		pairsByPosition:   pairsByPosition,
		levels:            map[*logical.Column]level{},
		deterministicRows: map[logical.Plan]bool{},
	}
	for _, view := range logical.CollectViews(q.Plan) {
		c.analyzePlan(view.Plan)
	}
	c.hasDeterministicRows = c.analyzePlan(q.Plan)
	return c
}

// isDeterministic reports whether the choices change nothing that a comparison of q's results detects.
func (c *determinismAnalysis) isDeterministic(q *logical.Query) bool {
	return c.hasDeterministicRows && !slices.ContainsFunc(q.Plan.Columns(), func(col *logical.Column) bool {
		return c.levels[col] > equalValue || c.levels[col] == equalValue && !col.DataType.Kind.IsNumber()
	})
}

func (c *determinismAnalysis) raiseLevel(to level, cols ...*logical.Column) {
	for _, col := range cols {
		c.levels[col] = max(c.levels[col], to)
	}
}

// hasStableComparisons reports whether comparisons of exprs have the same result in every run.
func (c *determinismAnalysis) hasStableComparisons(exprs ...logical.Expr) bool {
	return c.getMaxLevel(exprs) <= equalValue
}

func (c *determinismAnalysis) getMaxLevel(exprs []logical.Expr) (maxLevel level) {
	for _, e := range exprs {
		maxLevel = max(maxLevel, c.getExprLevel(e))
	}
	return maxLevel
}

func (c *determinismAnalysis) getExprLevel(e logical.Expr) level {
	var args level
	logical.MapExpr(e, nil, func(arg logical.Expr) logical.Expr {
		args = max(args, c.getExprLevel(arg))
		return arg
	})
	toleratedLevel := deterministic
	switch e := e.(type) {
	case *logical.Column:
		return c.levels[e]
	case *logical.Compare, *logical.InList, *logical.IsNull:
		toleratedLevel = equalValue
	case *logical.Subquery:
		if !c.analyzePlan(e.Plan) {
			return nondeterministic
		}
		if e.Kind == logical.Scalar {
			return c.levels[e.Plan.Columns()[0]]
		}
		toleratedLevel = equalValue
		if e.Kind == logical.Any {
			args = max(args, c.getMaxLevel(logical.ColumnExprs(e.Plan.Columns())))
		}
	case *logical.Call:
		traits := e.Fn.Traits()
		if traits.Volatile || c.includesRounding && (traits.Approximate || traits.ReadsClock || fn.HasHiddenDigits(c.dialect, e.Fn, e.DataType)) {
			return nondeterministic
		}
		if traits.OrderInsensitive && args == permutedArray {
			toleratedLevel = permutedArray
		}
	case *logical.Literal, *logical.Logic, *logical.Not, *logical.Case, *logical.Cast:
	default:
		return nondeterministic
	}
	if args <= toleratedLevel {
		return deterministic
	}
	return nondeterministic
}

func (c *determinismAnalysis) getChoiceColumns(p logical.Plan, kind naive.ChoiceKind) logical.ColumnSet {
	i := slices.IndexFunc(c.choices, func(choice *naive.Choice) bool { return choice.Operator == p && choice.Kind == kind })
	if i < 0 {
		return nil
	}
	return c.choices[i].Columns
}

// analyzePlan computes the levels of p's columns, and reports whether its rows are deterministic.
func (c *determinismAnalysis) analyzePlan(p logical.Plan) bool {
	if known, seen := c.deterministicRows[p]; seen {
		return known
	}
	hasDeterministicInputs := true
	for _, in := range logical.Inputs(p) {
		hasDeterministicInputs = c.analyzePlan(in) && hasDeterministicInputs
	}
	rows := c.analyzeOperator(p, hasDeterministicInputs)
	c.raiseLevel(equalValue, c.getChoiceColumns(p, naive.RepresentativeChoice)...)
	c.raiseLevel(permutedArray, c.getChoiceColumns(p, naive.ElementOrder)...)
	c.raiseLevel(nondeterministic, c.getChoiceColumns(p, naive.ValueChoice)...)
	c.raiseLevel(nondeterministic, c.getChoiceColumns(p, naive.RowChoice)...)
	c.deterministicRows[p] = rows
	return rows
}

func (c *determinismAnalysis) analyzeOperator(p logical.Plan, hasDeterministicInputs bool) bool {
	switch p := p.(type) {
	case *logical.ViewRef:
		sources := p.View.Plan.Columns()
		for i, col := range p.Cols {
			c.raiseLevel(c.levels[sources[p.Ordinals[i]]], col)
		}
		return c.deterministicRows[p.View.Plan]
	case *logical.Values:
		for _, row := range p.Rows {
			for i, e := range row {
				c.raiseLevel(c.getExprLevel(e), p.Cols[i])
			}
		}
	case *logical.Project:
		c.analyzeItems(p.Items)
	case *logical.Filter, *logical.Join:
		return c.getMaxLevel(logical.OperatorExprs(p)) == deterministic && hasDeterministicInputs
	case *logical.Aggregate:
		return c.analyzeAggregate(p, hasDeterministicInputs)
	case *logical.Window:
		c.analyzeWindow(p, hasDeterministicInputs)
	case *logical.Distinct:
		return hasDeterministicInputs && c.hasStableComparisons(logical.ColumnExprs(p.Columns())...)
	case *logical.SetOp:
		return c.analyzeSetOp(p) && hasDeterministicInputs
	case *logical.Limit:
		if !hasDeterministicInputs || !c.hasStableComparisons(logical.OperatorExprs(p)...) {
			c.raiseLevel(nondeterministic, p.Columns()...)
			return hasDeterministicInputs && c.hasStableComparisons(p.PartitionBy...) && !p.WithTies
		}
	case *logical.Generate:
		return c.analyzeGenerate(p) && hasDeterministicInputs
	case *logical.Recursive:
		return hasDeterministicInputs && c.getMaxLevel(logical.ColumnExprs(slices.Concat(p.Anchor.Columns(), p.Step.Columns()))) == deterministic &&
			!slices.ContainsFunc(c.choices, func(choice *naive.Choice) bool { return choice.Operator == p })
	case *logical.Scan:
		if p.Table.IsVolatile {
			c.raiseLevel(nondeterministic, p.Cols...)
		}
		return !p.Table.IsVolatile
	case *logical.WorkScan, *logical.Sort:
	default:
		c.raiseLevel(nondeterministic, p.Columns()...)
		return false
	}
	return hasDeterministicInputs
}

func (c *determinismAnalysis) analyzeSetOp(p *logical.SetOp) bool {
	for _, in := range p.Inputs {
		for i, col := range in.Columns() {
			c.raiseLevel(c.levels[col], p.Cols[i])
		}
	}
	return p.Kind == logical.Union && p.All || c.hasStableComparisons(logical.ColumnExprs(p.Cols)...)
}

func (c *determinismAnalysis) analyzeGenerate(p *logical.Generate) bool {
	d := c.getExprLevel(p.Array)
	if d != permutedArray {
		c.raiseLevel(d, p.Element)
	} else if p.Ordinal != nil {
		c.raiseLevel(nondeterministic, p.Ordinal)
	}
	return d != nondeterministic
}

func (c *determinismAnalysis) analyzeItems(items []logical.Item) {
	for _, item := range items {
		c.raiseLevel(c.getExprLevel(item.Expr), item.Col)
	}
}

// getCallLevel returns the level of the aggregate or window call a, assuming deterministic input rows.
func (c *determinismAnalysis) getCallLevel(a *logical.Aggregation) level {
	switch d := c.getMaxLevel(a.Exprs()); {
	case c.includesRounding && (fn.HasRoundingError(c.dialect, a) || fn.HasHiddenDigits(c.dialect, a.Fn, a.Col.DataType)):
		return nondeterministic
	case d == deterministic || d == equalValue && a.Fn == fn.Count:
		return deterministic
	case d == equalValue && (a.Fn == fn.Min || a.Fn == fn.Max || a.Fn == fn.Sum):
		return equalValue
	default:
		return nondeterministic
	}
}

func (c *determinismAnalysis) analyzeAggregate(p *logical.Aggregate, hasDeterministicInputs bool) bool {
	c.analyzeItems(p.Keys)
	hasStableGroups := hasDeterministicInputs && c.hasStableComparisons(logical.ItemExprs(p.Keys)...)
	for i := range p.Aggs {
		c.raiseLevel(c.getCallLevel(&p.Aggs[i]), p.Aggs[i].Col)
		if !hasStableGroups {
			c.raiseLevel(nondeterministic, p.Aggs[i].Col)
		}
	}
	return hasStableGroups || len(p.Keys) == 0
}

func (c *determinismAnalysis) analyzeWindow(p *logical.Window, hasDeterministicInputs bool) {
	hasStableOrder := hasDeterministicInputs && c.hasStableComparisons(slices.Concat(p.Partition, logical.KeyExprs(p.Order))...)
	varying := c.getChoiceColumns(p, naive.PeerOrder)
	if c.pairsByPosition {
		c.raiseLevel(nondeterministic, varying...)
	}
	for i := range p.Calls {
		call := &p.Calls[i]
		c.raiseLevel(c.getCallLevel(call), call.Col)
		// Tied rows that were identical in this run may differ in another, if one of their columns is nondeterministic.
		mayReorder := varying != nil || c.getMaxLevel(logical.ColumnExprs(p.Input.Columns())) > deterministic
		if !hasStableOrder || mayReorder && !c.pairsByPosition && naive.DependsOnPeerOrder(call) {
			c.raiseLevel(nondeterministic, call.Col)
		}
	}
}

// projection selects the columns of a result that can be compared despite the free choices.
type projection struct {
	rules    compare.Rules
	ordinals []int
	levels   []level
}

func (c *determinismAnalysis) newProjection(q *logical.Query, rules compare.Rules) projection {
	var v projection
	for i, col := range q.Columns() {
		if d := c.levels[col]; d != nondeterministic {
			v.ordinals, v.levels = append(v.ordinals, i), append(v.levels, d)
		}
	}
	v.rules = rules.SelectColumns(v.ordinals)
	if slices.Contains(v.levels, equalValue) {
		v.rules.Collation = q.Dialect.Collation
	}
	return v
}

func (v projection) projectRows(rows []value.Row) []value.Row {
	var slab value.Slab
	out := make([]value.Row, len(rows))
	for r, row := range rows {
		out[r] = slab.Project(row, v.ordinals)
		for i, d := range v.levels {
			if d == permutedArray && !out[r][i].IsNull() {
				out[r][i] = value.NewList(value.Array, slices.SortedFunc(slices.Values(out[r][i].Items()), value.Bytewise.Compare))
			}
		}
	}
	return out
}

func (v projection) formatColumnNames() string {
	var names []string
	for _, c := range v.rules.Columns {
		names = append(names, c.Name)
	}
	if names == nil {
		return ""
	}
	return ", and " + strings.Join(names, ", ")
}
