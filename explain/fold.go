package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
)

// node is a subtree of an outline, with its equivalence class.
type node struct {
	*logical.Outline
	// class is equal for the subtrees that differ only in generated ids.
	class   int
	inputs  []*node
	tallest *node
	token   string
	height  int
	// size is the operator count of the unfolded subtree.
	size float64
}

// classifySubtrees returns the graph of nodes for root.
func classifySubtrees(root *logical.Outline) *node {
	nodes, classes := map[*logical.Outline]*node{}, map[string]int{}
	root.Walk(func(o *logical.Outline) {
		n := &node{Outline: o, token: normalizeOperatorText(o.Text) + "\x00" + normalizeOperatorText(o.Warning), height: 1, size: 1}
		key := fmt.Appendf(nil, "%q %q %d %s", cmp.Or(o.Key, o.Text), o.Warning, o.Rows, hashValues(o))
		for _, input := range o.Inputs {
			in := nodes[input]
			n.inputs = append(n.inputs, in)
			n.size += in.size
			key = fmt.Append(key, " ", in.class)
			if in.height >= n.height {
				n.tallest, n.height = in, in.height+1
			}
		}
		n.class = cmp.Or(classes[string(key)], len(classes)+1)
		nodes[o], classes[string(key)] = n, n.class
	})
	return nodes[root]
}

// hashValues returns a hash of the rows of a Values operator whose text omits some, and "" for any other operator.
func hashValues(o *logical.Outline) string {
	if values, ok := o.Plan.(*logical.Values); ok && len(values.Rows) > logical.MaxFormattedRows {
		return logical.Fingerprinter{}.Hash(values.Rows).String()[:16]
	}
	return ""
}

func countOperators(root *logical.Outline) float64 {
	sizes := map[*logical.Outline]float64{}
	root.Walk(func(o *logical.Outline) {
		sizes[o] = 1
		for _, in := range o.Inputs {
			sizes[o] += sizes[in]
		}
	})
	return sizes[root]
}

// FormatCount formats an operator count n, which can be exponential in the length of a query.
func FormatCount(n float64) string {
	if n > 1e15 {
		return "more than 10^15"
	}
	return strconv.FormatFloat(n, 'f', 0, 64)
}

// outlineFolder rebuilds a graph with each repeated subtree once, and each iteration as one round.
type outlineFolder struct {
	findsIterations bool
	// built holds the outline of each class.
	built map[int]builtOutline
	// checkpointCandidate is the best operator found so far for a checkpoint.
	checkpointCandidate *logical.Outline
}

// Limits on a lineage, above which a checkpoint is recommended.
const (
	maxLineageOperators = 500
	maxLineageDepth     = 100
)

// minSharedSize is the operator count from which a repeated subtree is printed as a reference.
const minSharedSize = 3

func foldOutline(root *logical.Outline, advisesCheckpoint bool) *logical.Outline {
	f, graph := &outlineFolder{findsIterations: true, built: map[int]builtOutline{}}, classifySubtrees(root)
	folded := f.buildOutline(graph)
	if advisesCheckpoint && (graph.size > maxLineageOperators || graph.height > maxLineageDepth) {
		candidate := graph
		for f.checkpointCandidate == nil && candidate.height > graph.height/2 && candidate.tallest != nil &&
			f.built[candidate.tallest.class].outline != nil {
			candidate = candidate.tallest
		}
		at := cmp.Or(f.checkpointCandidate, f.built[candidate.class].outline)
		advice := fmt.Sprintf("a lineage of %s operators, %d deep: checkpoint here", FormatCount(graph.size), graph.height)
		at.Warning = strings.TrimPrefix(at.Warning+"; "+advice, "; ")
	}
	return folded
}

// shareSubtrees returns root with each repeated subtree once, and nothing omitted.
func shareSubtrees(root *logical.Outline) *logical.Outline {
	root.Walk(func(o *logical.Outline) { o.Note = cmp.Or(o.Note, hashValues(o)) })
	return (&outlineFolder{built: map[int]builtOutline{}}).buildOutline(classifySubtrees(root))
}

// builtOutline is the outline that was built for one node of a class.
type builtOutline struct {
	outline *logical.Outline
	source  *node
}

// newReference returns the outline for n, another node of b's class. It shows the ids of n, never those of b.source.
func (b builtOutline) newReference(n *node) *logical.Outline {
	if n.Text == b.source.Text {
		return b.outline
	}
	out := *n.Outline
	out.Inputs, out.Omitted, out.Note = nil, n.Inputs, b.outline.Note
	if len(b.outline.Inputs) > 0 {
		out.SameAs = b.outline
	}
	return &out
}

func (f *outlineFolder) buildOutline(n *node) *logical.Outline {
	if known, ok := f.built[n.class]; ok && (n.size >= minSharedSize || n.Shared != "") {
		return known.newReference(n)
	}
	var out *logical.Outline
	if it := findIteration(n); it != nil && f.findsIterations {
		out = f.foldIteration(it)
	} else {
		out = copyNode(n, f.buildOutline)
	}
	f.built[n.class] = builtOutline{out, n}
	return out
}

// copyNode copies n, with build applied to its inputs. The tallest input is built first, since an iteration is detected from
// its top.
func copyNode(n *node, build func(*node) *logical.Outline) *logical.Outline {
	out := *n.Outline
	out.Inputs = make([]*logical.Outline, len(n.inputs))
	first := slices.Index(n.inputs, n.tallest)
	if first >= 0 {
		out.Inputs[first] = build(n.tallest)
	}
	for i, in := range n.inputs {
		if i != first {
			out.Inputs[i] = build(in)
		}
	}
	return &out
}

// MaxExpandedOperators is the maximum operator count of a plan that Options.Full expands.
const MaxExpandedOperators = 200_000

func expandOutline(root *logical.Outline) (*logical.Outline, error) {
	if n := countOperators(root); n > MaxExpandedOperators {
		return nil, fmt.Errorf("the plan has %s operators in full, and at most %d are written out", FormatCount(n), MaxExpandedOperators)
	}
	var expand func(*logical.Outline) *logical.Outline
	expand = func(o *logical.Outline) *logical.Outline {
		out := *o
		out.Shared, out.Inputs = "", nil
		for _, in := range o.Inputs {
			out.Inputs = append(out.Inputs, expand(in))
		}
		return &out
	}
	return expand(root), nil
}
