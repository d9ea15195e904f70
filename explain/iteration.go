package explain

import (
	"fmt"
	"slices"

	"github.com/planlab/planlab/logical"
)

// Thresholds for detecting an iteration.
const (
	maxPeriod    = 64
	minRounds    = 3
	minOperators = 6
)

// iteration is a sequence of equivalent rounds along the longest path down from a node.
type iteration struct {
	// path runs from the last round's top to the first round's input, with period nodes to a round.
	path   []*node
	period int
}

func (it *iteration) countRounds() int { return (len(it.path) - 1) / it.period }

// extendPath extends path to n nodes along the tallest inputs, and reports whether the plan is tall enough.
func extendPath(path []*node, n int) ([]*node, bool) {
	for len(path) < n && path[len(path)-1].tallest != nil {
		path = append(path, path[len(path)-1].tallest)
	}
	return path, len(path) >= n
}

func findIteration(top *node) *iteration {
	path, _ := extendPath([]*node{top}, min(maxPeriod, top.height/minRounds)+1)
	for period := 1; period < len(path); period++ {
		if path[period].token != top.token {
			continue
		}
		it, rounds := &iteration{slices.Clone(path), period}, 1
		for ; ; rounds++ {
			var isTallEnough bool
			it.path, isTallEnough = extendPath(it.path, (rounds+1)*period+1)
			if !isTallEnough || !it.isEquivalent(top, it.path[rounds*period], rounds, map[[2]int]bool{}) {
				break
			}
		}
		it.path = it.path[:min(rounds*period+1, len(it.path))]
		if rounds >= minRounds && rounds*period >= minOperators {
			return it
		}
	}
	return nil
}

// isPreviousRound reports whether n, a descendant of the last round, belongs to the previous round or to an optimized copy of
// it.
func (it *iteration) isPreviousRound(n *node) bool {
	before := it.path[it.period : 2*it.period]
	return slices.ContainsFunc(before, func(own *node) bool { return own.class == n.class }) ||
		n.height <= before[0].height && n.height > before[0].height-it.period && n.height > it.period &&
			slices.ContainsFunc(before, func(own *node) bool { return own.token == n.token })
}

// isEquivalent reports whether a, a node of the last round, corresponds to b, a node roundOffset rounds earlier.
func (it *iteration) isEquivalent(a, b *node, roundOffset int, seen map[[2]int]bool) bool {
	if a.class == b.class || seen[[2]int{a.class, b.class}] {
		return true
	}
	seen[[2]int{a.class, b.class}] = true
	if it.isPreviousRound(a) {
		return a.height-b.height > (roundOffset-1)*it.period
	}
	if a.token != b.token || len(a.inputs) != len(b.inputs) {
		return false
	}
	for i := range a.inputs {
		if !it.isEquivalent(a.inputs[i], b.inputs[i], roundOffset, seen) {
			return false
		}
	}
	return true
}

// iterationText is the prefix of an iteration's line.
const iterationText = "Iteration: "

func (f *outlineFolder) foldIteration(it *iteration) *logical.Outline {
	top, base, copies := it.path[0], it.path[len(it.path)-1], map[int]builtOutline{}
	start := f.buildOutline(base)
	var round func(*node) *logical.Outline
	round = func(n *node) *logical.Outline {
		switch {
		case it.isPreviousRound(n):
			return &logical.Outline{Text: "(the round before)", Rows: n.Rows, Counted: n.Counted, Omitted: []*logical.Outline{n.Outline}}
		case n.height <= top.height-2*it.period:
			return f.buildOutline(n)
		case copies[n.class].outline == nil || n.size < minSharedSize:
			copies[n.class] = builtOutline{copyNode(n, round), n}
			copies[n.class].outline.Shared = ""
		}
		return copies[n.class].newReference(n)
	}
	out := &logical.Outline{
		Text:   fmt.Sprintf("%s%d equivalent rounds; this is the last", iterationText, it.countRounds()),
		Shared: top.Shared, Rows: top.Rows, Counted: top.Counted,
		Inputs: []*logical.Outline{
			round(top),
			{Text: "(before the first round)", Inputs: []*logical.Outline{start}, Rows: base.Rows, Counted: base.Counted},
		},
	}
	for i, n := range it.path[1 : len(it.path)-1] {
		note := fmt.Sprintf("in round %d of the iteration", it.countRounds()-(i+1)/it.period)
		f.built[n.class] = builtOutline{&logical.Outline{Text: n.Text, Note: note, Rows: n.Rows, Counted: n.Counted, Omitted: n.Inputs}, n}
	}
	f.checkpointCandidate = out // an iteration that is built later is an ancestor or a sibling of this one
	return out
}
