package explain

import (
	"regexp"
	"strings"

	"github.com/planlab/planlab/logical"
)

const inputArrow = "->  "

// subplanHeading matches the line that introduces the plan of a CTE or a subquery.
var subplanHeading = regexp.MustCompile(`^(CTE|InitPlan|SubPlan) [^:]*$`)

// readIndentedPlan parses a plan in PostgreSQL's text format, where "->" introduces an input and other lines hold the
// properties of the operator above. It returns nil if text has no such input.
func readIndentedPlan(text string) *logical.Outline {
	if !strings.Contains(text, "  "+inputArrow) {
		return nil
	}
	type openOperator struct {
		*logical.Outline
		column int
	}
	var path []openOperator
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		column := len(line) - len(content)
		content, isInput := strings.CutPrefix(strings.TrimSpace(content), inputArrow)
		if path == nil {
			path = []openOperator{{&logical.Outline{Text: content}, column}}
			continue
		}
		for len(path) > 1 && path[len(path)-1].column >= column {
			path = path[:len(path)-1]
		}
		parent := path[len(path)-1]
		if isInput || subplanHeading.MatchString(content) {
			input := &logical.Outline{Text: content}
			parent.Inputs, path = append(parent.Inputs, input), append(path, openOperator{input, column})
		} else if content != "" {
			parent.Text += "; " + content
		}
	}
	return path[0].Outline
}
