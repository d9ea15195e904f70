package explain

import (
	"fmt"
	"regexp"

	"github.com/planlab/planlab/logical"
)

var (
	attributeID = regexp.MustCompile(`#\d+`)
	// anonymousSource matches a leaf whose text does not identify its data: it has no name, or its path is truncated.
	anonymousSource = regexp.MustCompile(`ExistingRDD|LogicalRDD|ExternalRDD|LocalTableScan|LocalRelation|(Relation|Scan) ?\[|Location: [^\]]*\.\.\.`)
)

// setSparkKeys sets each operator's Key, in which an attribute id is replaced by the position of its last occurrence in the
// operator's subtree. Two subtrees then have equal keys only if they are equal up to a renumbering of ids. An anonymous source
// keeps its ids, since nothing else identifies it.
func setSparkKeys(root *logical.Outline) {
	// An occurrence is an operator's index in post-order, and the id's index among that operator's ids.
	type occurrence struct{ operator, ordinal int }
	lastSeen, subtreeStart := map[string]occurrence{}, map[*logical.Outline]int{}
	root.Walk(func(o *logical.Outline) {
		index := len(subtreeStart)
		start := index
		for _, in := range o.Inputs {
			start = min(start, subtreeStart[in])
		}
		subtreeStart[o] = start
		ordinal := 0
		o.Key = stripPlannerIDs(o.Text)
		relative := attributeID.ReplaceAllStringFunc(o.Key, func(id string) string {
			last, seen := lastSeen[id]
			lastSeen[id], ordinal = occurrence{index, ordinal}, ordinal+1
			if !seen || last.operator < start {
				return "#new"
			}
			return fmt.Sprintf("#%d.%d", index-last.operator, last.ordinal)
		})
		if len(o.Inputs) > 0 || !anonymousSource.MatchString(o.Text) {
			o.Key = relative
		}
	})
}
