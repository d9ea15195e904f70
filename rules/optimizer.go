// Package rules is the built-in optimizer: one rule per file, and the driver that
// orders, traces, validates and disables them.
package rules

import (
	"fmt"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/props"
)

// Rule is one rewrite. Exactly one of its four callbacks is set, and returns nil if the rule does not apply. A rule never
// mutates its input, and preserves the plan's output columns.
type Rule struct {
	Name, Summary string
	// OnPlan is called on every operator top-down, and OnExpr on every expression bottom-up.
	OnPlan func(logical.Plan, *Env) logical.Plan
	OnExpr func(logical.Expr, *Env) logical.Expr
	// OnView is called with the root of the query and of each view.
	OnView func(logical.Plan, *Env) logical.Plan
	// OnQuery is called once with the query's root, before any other kind of rule runs.
	OnQuery func(logical.Plan, *Env) logical.Plan
}

// Env is the context available to a rule.
type Env struct {
	*dialect.Dialect
	Eval      *fn.Env
	Estimator *props.Estimator
	// Notes are messages to show to the user.
	Notes []string
}

// On adapts rewrite, which takes one operator or expression type, to a Rule callback.
func On[Node, Tree any](rewrite func(Node, *Env) Tree) func(Tree, *Env) Tree {
	return func(tree Tree, env *Env) (none Tree) {
		if node, ok := any(tree).(Node); ok {
			return rewrite(node, env)
		}
		return none
	}
}

// Batch is a list of rules that run in order, either once or to a fixed point.
type Batch struct {
	Name  string
	Once  bool
	Rules []*Rule
}

// MaxIterations is the iteration limit of a batch. Reaching it is an error.
const MaxIterations = 200

// Step records one rule's change to a view, or to the query itself if View is empty.
type Step struct {
	Batch, Rule, View string
	Before, After     logical.Plan
}

// Optimizer applies batches of rules.
type Optimizer struct {
	Batches []Batch
	// Disabled names the rules to skip.
	Disabled []string
	// Trace, if set, is called after each change.
	Trace func(Step)
}

// Optimize returns a query equivalent to q, and any notes for the user.
func (o *Optimizer) Optimize(q *logical.Query) (optimized *logical.Query, notes []string, err error) {
	d := driver{Optimizer: o, env: &Env{Dialect: q.Dialect, Eval: &fn.Env{Dialect: q.Dialect, Now: q.Now}, Estimator: &props.Estimator{}}}
	d.plan = q.Plan
	for _, batch := range o.Batches {
		for _, rule := range batch.Rules {
			if rule.OnQuery != nil && !slices.Contains(o.Disabled, rule.Name) {
				d.acceptResult(batch.Name, rule, rule.OnQuery(d.plan, d.env))
			}
		}
	}
	plan := logical.MapViews(d.plan, func(view *logical.View, p logical.Plan) logical.Plan {
		d.view, d.plan, d.nodes = "", p, nil
		if view != nil {
			d.view = view.Name
		}
		for i := range o.Batches {
			d.runBatch(&o.Batches[i])
		}
		return d.plan
	})
	return q.WithPlan(plan), d.env.Notes, d.err
}

// driver optimizes one view at a time.
type driver struct {
	*Optimizer
	env  *Env
	view string
	plan logical.Plan
	// nodes and exprs cache the plan's operators and expressions, so that a rule with no match needs no traversal.
	nodes []logical.Plan
	exprs []logical.Expr
	err   error
}

func (d *driver) runBatch(batch *Batch) {
	// The batch is at a fixed point once every rule has run since the last change.
	unchangedCount := 0
	for attempts := 0; unchangedCount < len(batch.Rules) && d.err == nil; attempts++ {
		unchangedCount++
		rule := batch.Rules[attempts%len(batch.Rules)]
		switch iteration := attempts / len(batch.Rules); {
		case batch.Once && iteration == 1:
			return
		case iteration == MaxIterations:
			d.err = fmt.Errorf("optimizer batch %q did not reach a fixed point in %d iterations", batch.Name, MaxIterations)
		case !slices.Contains(d.Disabled, rule.Name) && d.acceptResult(batch.Name, rule, d.applyRule(rule)):
			unchangedCount = 0
		}
	}
}

func (d *driver) applyRule(rule *Rule) logical.Plan {
	if d.nodes == nil {
		d.nodes, d.exprs = make([]logical.Plan, 0, 16), d.exprs[:0]
		logical.Visitor{
			OnPlan: func(p logical.Plan) { d.nodes = append(d.nodes, p) },
			OnExpr: func(e logical.Expr) {
				if _, isColumn := e.(*logical.Column); !isColumn {
					d.exprs = append(d.exprs, e)
				}
			},
		}.VisitPlan(d.plan)
	}
	switch {
	case rule.OnView != nil:
		return rule.OnView(d.plan, d.env)
	case rule.OnPlan != nil && slices.ContainsFunc(d.nodes, func(p logical.Plan) bool { return rule.OnPlan(p, d.env) != nil }):
		return topDownRewriter{rule, d.env}.rewritePlan(d.plan)
	case rule.OnExpr != nil && slices.ContainsFunc(d.exprs, func(e logical.Expr) bool { return rule.OnExpr(e, d.env) != nil }):
		return logical.Rewriter{OnExpr: func(e logical.Expr) logical.Expr {
			if rewritten := rule.OnExpr(e, d.env); rewritten != nil {
				return rewritten
			}
			return e
		}}.RewritePlan(d.plan)
	default:
		return nil
	}
}

type topDownRewriter struct {
	rule *Rule
	env  *Env
}

func (t topDownRewriter) rewritePlan(p logical.Plan) logical.Plan {
	if rewritten := t.rule.OnPlan(p, t.env); rewritten != nil {
		p = rewritten
	}
	return logical.MapPlan(p, t.rewritePlan, t.rewriteExpr)
}

func (t topDownRewriter) rewriteExpr(e logical.Expr) logical.Expr {
	return logical.MapExpr(e, t.rewritePlan, t.rewriteExpr)
}

// acceptResult validates after and makes it the current plan. It reports whether the plan changed.
func (d *driver) acceptResult(batch string, rule *Rule, after logical.Plan) bool {
	if after == nil || after == d.plan || d.err != nil {
		return false
	}
	if !slices.Equal(after.Columns(), d.plan.Columns()) {
		d.err = fmt.Errorf("rule %s changed the plan's columns", rule.Name)
	} else if err := logical.Validate(after); err != nil {
		d.err = fmt.Errorf("rule %s produced an invalid plan: %w", rule.Name, err)
	}
	if d.Trace != nil {
		d.Trace(Step{batch, rule.Name, d.view, d.plan, after})
	}
	d.plan, d.nodes = after, nil
	return true
}

// ListRules returns the distinct rules of batches, in order of first execution.
func ListRules(batches []Batch) (all []*Rule) {
	for _, batch := range batches {
		for _, rule := range batch.Rules {
			if !slices.Contains(all, rule) {
				all = append(all, rule)
			}
		}
	}
	return all
}
