package logical

import (
	"fmt"
	"strings"
)

// Line is one line of a drawn outline.
type Line struct {
	*Outline
	// Branch is the tree prefix of the text, and Depth its number of levels. Parent is the index of the parent line, or
	// -1.
	Branch        string
	Depth, Parent int
	// Link is the number of a node that other lines reference, or a reference to such a number.
	Link string
}

// maxIndent is the depth at which a subtree is deferred and continued without indentation.
const maxIndent = 24

type treeRenderer struct {
	lines           []Line
	referenceCounts map[*Outline]int
	numbers         map[*Outline]int
	deferredRoots   []*Outline
	// drawn contains the numbered nodes that have a line. repeated contains the targets of SameAs.
	drawn, repeated map[*Outline]bool
}

// DrawLines draws the outline as a tree, with each shared node in full only once.
func (o *Outline) DrawLines() []Line {
	d := &treeRenderer{referenceCounts: map[*Outline]int{}, deferredRoots: []*Outline{o}, drawn: map[*Outline]bool{}, repeated: map[*Outline]bool{}}
	o.Walk(func(node *Outline) {
		d.repeated[node.SameAs] = true
		for _, in := range node.Inputs {
			d.referenceCounts[in]++
		}
	})
	for i := 0; i < len(d.deferredRoots); i++ {
		link := formatOptional(i > 0, fmt.Sprintf("[%d]", d.numbers[d.deferredRoots[i]]))
		d.drawSubtree(Line{Outline: d.deferredRoots[i], Parent: -1, Link: link}, "")
	}
	return d.lines
}

func (d *treeRenderer) drawNode(line Line, indent string) {
	node := line.Outline
	switch {
	case node.SameAs != nil && d.referenceCounts[node.SameAs] > 0:
		line.Link = fmt.Sprintf("same as [%d] but for ids", assignNumber(&d.numbers, node.SameAs))
	case node.SameAs != nil:
		line.Link = "repeats a subtree that is not shown"
	case d.drawn[node]:
		line.Link = fmt.Sprintf("same as [%d]", d.numbers[node])
	case len(node.Inputs) == 1 && node.Inputs[0].Shared != "" && d.drawn[node.Inputs[0]]:
		line.Link = fmt.Sprintf("see [%d]", d.numbers[node.Inputs[0]])
	case line.Depth >= maxIndent && len(node.Inputs) > 0:
		line.Link = fmt.Sprintf("goes on at [%d]", assignNumber(&d.numbers, node))
		d.deferredRoots = append(d.deferredRoots, node)
		d.drawn[node] = true
	default:
		if d.repeated[node] || d.referenceCounts[node] > 1 && (len(node.Inputs) > 0 || node.Shared != "") {
			line.Link = fmt.Sprintf("[%d]", assignNumber(&d.numbers, node))
			d.drawn[node] = true
		}
		d.drawSubtree(line, indent)
		return
	}
	d.lines = append(d.lines, line)
}

func (d *treeRenderer) drawSubtree(line Line, indent string) {
	parentIndex := len(d.lines)
	d.lines = append(d.lines, line)
	for i, in := range line.Inputs {
		branch, childIndent := ":- ", ":  "
		if i == len(line.Inputs)-1 {
			branch, childIndent = "+- ", "   "
		}
		d.drawNode(Line{Outline: in, Branch: indent + branch, Depth: line.Depth + 1, Parent: parentIndex}, indent+childIndent)
	}
}

// Label returns the line's text, with its link.
func (l Line) Label() string {
	text := strings.ReplaceAll(l.Text, "\n", `\n`)
	if strings.HasPrefix(l.Link, "[") {
		return l.Link + " " + text
	}
	return text + formatOptional(l.Link != "", "  -> "+l.Link)
}

func (l Line) String() string {
	return l.Branch + l.Label() + formatOptional(l.Note != "", "  ("+l.Note+")") + formatOptional(l.Warning != "", "  ! "+l.Warning)
}

func (o *Outline) String() string { return formatList(o.DrawLines(), "\n", Line.String) + "\n" }
