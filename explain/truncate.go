package explain

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
)

// truncateOutline omits the deepest parts of root so that it has about lines lines. It favours the paths to an iteration or a
// warning, and the iteration's last round.
func truncateOutline(root *logical.Outline, lines int) *logical.Outline {
	distance, sizes := map[*logical.Outline]int{}, map[*logical.Outline]float64{}
	root.Walk(func(o *logical.Outline) {
		distance[o], sizes[o] = math.MaxInt/2, 1
		for _, in := range o.Inputs {
			distance[o], sizes[o] = min(distance[o], distance[in]+1), sizes[o]+sizes[in]
		}
		if strings.HasPrefix(o.Text, iterationText) || o.Warning != "" {
			distance[o] = 0
		}
	})
	// Each node on the frontier has one line. Expanding it adds one line for each input.
	type entry struct {
		*logical.Outline
		depth       int
		main, round bool
	}
	frontier, expanded, lineCount := []entry{{Outline: root, main: true}}, map[*logical.Outline]bool{}, 1
	for len(frontier) > 0 {
		next := slices.MinFunc(frontier, func(a, b entry) int { return a.depth - b.depth })
		frontier = slices.DeleteFunc(frontier, func(e entry) bool { return e.Outline == next.Outline })
		// A branch that wraps at the right margin takes one more line.
		if expanded[next.Outline] || lineCount+len(next.Inputs)+lineCount/20 > lines {
			continue
		}
		expanded[next.Outline], lineCount = true, lineCount+len(next.Inputs)
		nearestIndex := slices.IndexFunc(next.Inputs, func(in *logical.Outline) bool { return distance[in] < distance[next.Outline] })
		for i, in := range next.Inputs {
			isInRound := next.round || next.main && strings.HasPrefix(next.Text, iterationText) && i == 0
			e := entry{in, next.depth + 8, next.main && i == nearestIndex, isInRound}
			if e.main || e.round {
				e.depth = next.depth + 1
			}
			frontier = append(frontier, e)
		}
	}
	copies := map[*logical.Outline]*logical.Outline{}
	root.Walk(func(o *logical.Outline) {
		out := *o
		out.Inputs, copies[o] = nil, &out
		if !expanded[o] && len(o.Inputs) > 0 {
			out.Note = strings.TrimPrefix(out.Note+"; "+FormatCount(sizes[o]-1)+" more beneath", "; ")
			out.Omitted = o.Inputs
			return
		}
		for _, in := range o.Inputs {
			out.Inputs = append(out.Inputs, copies[in])
		}
	})
	for _, out := range copies {
		if out.SameAs != nil {
			out.SameAs = cmp.Or(copies[out.SameAs], out.SameAs)
		}
	}
	return copies[root]
}
