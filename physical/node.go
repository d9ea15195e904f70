// Package physical turns an optimized plan into costed candidates, picks the
// cheapest, and runs it on partitions with real exchanges.
//
// It shares no operator, partitioner or shuffle with package rdd.
package physical

import (
	"fmt"
	"slices"

	"github.com/planlab/planlab/logical"
)

// Node is one operator of a physical plan.
type Node struct {
	Op     Operator
	Inputs []*Node
	// Cols is the layout of its rows, which may hold more than the logical operator's columns.
	Cols []*logical.Column
	Partitioning
	// Rows is the estimated cardinality. Cost is the estimated cost, including the inputs.
	Rows, Cost float64
	// Plan is the logical operator that the node implements, if any.
	Plan logical.Plan
	// Strategy names the strategy that proposed the node. Rejected holds the other candidates.
	Strategy string
	Rejected []*Node
}

// Operator is the algorithm that computes a node's rows.
type Operator interface {
	describe(n *Node, formatter *logical.Formatter) string
	compile(n *Node, c *compiler) runner
}

// Partitioning describes how rows are distributed over partitions.
type Partitioning struct {
	// Single is true if there is exactly one partition.
	Single bool
	// Keys holds equivalent key lists: the hash of any one determines a row's partition.
	Keys [][]*logical.Column
}

// IsClusteredBy reports whether rows with equal keys are in the same partition.
func (p Partitioning) IsClusteredBy(keys logical.ColumnSet) bool {
	return p.Single || slices.ContainsFunc(p.Keys, func(own []*logical.Column) bool { return keys.ContainsAll(own) })
}

// IsHashedBy reports whether the rows are hash-partitioned by exactly keys.
func (p Partitioning) IsHashedBy(keys []*logical.Column) bool {
	return slices.ContainsFunc(p.Keys, func(own []*logical.Column) bool { return slices.Equal(own, keys) })
}

// projectKeys returns the partitioning after items rename or drop columns.
func (p Partitioning) projectKeys(items []logical.Item) Partitioning {
	out := Partitioning{Single: p.Single}
	for _, keys := range p.Keys {
		var renamed []*logical.Column
		for _, key := range keys {
			if i := slices.IndexFunc(items, func(item logical.Item) bool { return item.Expr == logical.Expr(key) }); i >= 0 {
				renamed = append(renamed, items[i].Col)
			}
		}
		if len(renamed) == len(keys) {
			out.Keys = append(out.Keys, renamed)
		}
	}
	return out
}

// NewUnaryNode returns a node for op with input's columns, partitioning and cardinality. It adds costPerRow for each input
// row.
func NewUnaryNode(input *Node, op Operator, costPerRow float64) *Node {
	return &Node{
		Op: op, Inputs: []*Node{input}, Cols: input.Cols, Partitioning: input.Partitioning,
		Rows: input.Rows, Cost: input.Cost + costPerRow*input.Rows,
	}
}

// Plan is a query's physical plan.
type Plan struct {
	Root     *Node
	query    *logical.Query
	settings Settings
	// subplans holds the plan of each subquery.
	subplans map[*logical.Subquery]*Node
}

// listChildren returns the inputs of n, or the source that it reuses, and its subqueries.
func (p *Plan) listChildren(n *Node) (inputs []*Node, subqueries []*logical.Subquery) {
	if reuse, ok := n.Op.(*Reuse); ok {
		return []*Node{reuse.Source}, nil
	}
	if holder, ok := n.Op.(interface{ listExprs() []logical.Expr }); ok {
		subqueries = logical.CollectSubqueries(&logical.Values{Rows: [][]logical.Expr{holder.listExprs()}})
	}
	return n.Inputs, subqueries
}

// Walk visits each node once, after its inputs.
func (p *Plan) Walk(visit func(*Node)) {
	seen := map[*Node]bool{}
	var walk func(*Node)
	walk = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		inputs, subqueries := p.listChildren(n)
		for _, in := range inputs {
			walk(in)
		}
		for _, sub := range subqueries {
			walk(p.subplans[sub])
		}
		visit(n)
	}
	walk(p.Root)
}

// Describe returns a node's operator as a line of text.
func (n *Node) Describe() string { return n.Op.describe(n, &logical.Formatter{Plain: true}) }

// Outline returns the plan's outline. annotate, if not nil, may add to each node's line.
func (p *Plan) Outline(annotate func(*Node, *logical.Outline)) *logical.Outline {
	outlines, exchanges := map[*Node]*logical.Outline{}, 0
	p.Walk(func(n *Node) {
		formatter := &logical.Formatter{Plain: true}
		o := &logical.Outline{Text: n.Op.describe(n, formatter), Plan: n.Plan}
		inputs, subqueries := p.listChildren(n)
		for _, in := range inputs {
			o.Inputs = append(o.Inputs, outlines[in])
		}
		for _, sub := range subqueries {
			subplan := outlines[p.subplans[sub]]
			o.Inputs = append(o.Inputs, &logical.Outline{Text: formatter.FormatSubquery(sub) + ":", Inputs: []*logical.Outline{subplan}})
		}
		if reuse, ok := n.Op.(*Reuse); ok && reuse.View != "" {
			o.Inputs[0].Shared = reuse.View
		} else if ok && reuse.Exchange {
			if o.Inputs[0].Shared == "" {
				exchanges++
				o.Inputs[0].Shared = fmt.Sprint("exchange ", exchanges)
			}
			o.Text += " " + o.Inputs[0].Shared
		}
		if annotate != nil {
			annotate(n, o)
		}
		outlines[n] = o
	})
	return outlines[p.Root]
}
