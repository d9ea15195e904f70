package render

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/emicklei/dot"

	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/report"
)

// computeEdgeWidth returns a stroke width that is logarithmic in o.Rows.
func computeEdgeWidth(o *logical.Outline) float64 {
	return math.Round(10+12*math.Log10(float64(max(o.Rows, 0)+1))) / 10
}

func (p *Page) writeDOT(w io.Writer) error {
	graph := dot.NewGraph(dot.Directed)
	graph.Attr("rankdir", "BT")
	var stages []*explain.Stage
	for _, s := range p.sections {
		stages = append(stages, collectStages(s)...)
	}
	for i, stage := range stages {
		cluster := graph.Subgraph(fmt.Sprintf("plan%04d", i+1), dot.ClusterOption{})
		cluster.Attr("label", formatDOTLabel(stage.Title))
		drawDOT(cluster, i+1, cmp.Or(stage.Outline, &logical.Outline{Text: stage.Text}))
	}
	_, err := io.WriteString(w, graph.String())
	return err
}

// collectStages returns the plans of s and of its subsections.
func collectStages(s *report.Section) (stages []*explain.Stage) {
	for _, block := range flattenBlocks(s.Blocks) {
		switch block := block.(type) {
		case report.Plans:
			stages = append(stages, block.Stages...)
		case *report.Section:
			stages = append(stages, collectStages(block)...)
		}
	}
	return stages
}

// formatDOTLabel joins and wraps the non-empty lines. It escapes "&", since Graphviz decodes entities even in a quoted string.
func formatDOTLabel(lines ...string) string {
	text := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	return strings.ReplaceAll(ansi.Wrap(report.Sanitize(text), 60, ""), "&", "&amp;")
}

func drawDOT(cluster *dot.Graph, planIndex int, root *logical.Outline) {
	nodes := map[*logical.Outline]dot.Node{}
	root.Walk(func(o *logical.Outline) {
		n := cluster.Node(fmt.Sprintf("%d.%06d", planIndex, len(nodes))).Box()
		n.Label(formatDOTLabel(ansi.Truncate(o.Text, 2000, "…"), o.Note, o.Warning))
		nodes[o] = n
		if o.Warning != "" {
			n.Attr("color", "red")
		}
		for _, in := range o.Inputs {
			edge := cluster.Edge(nodes[in], n)
			if in.Counted {
				edge.Label(strconv.FormatInt(in.Rows, 10)).Attr("penwidth", computeEdgeWidth(in))
			}
		}
	})
	root.Walk(func(o *logical.Outline) {
		if original, ok := nodes[o.SameAs]; ok {
			cluster.Edge(original, nodes[o]).Dashed().Label("equal except for column ids")
		}
	})
}
