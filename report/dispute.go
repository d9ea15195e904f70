package report

import (
	"fmt"
	"strings"

	"github.com/planlab/planlab/diff"
)

// ListDelegationFields returns a field for each function that is in dispute in r, and one for what the engine evaluated.
func ListDelegationFields(r *diff.Report) (fields []Field) {
	label := "In dispute"
	if r.Verdict == diff.Different {
		label = "Also in dispute"
	}
	for _, d := range r.Disputes {
		text := fmt.Sprintf("%s\n  planlab: %s\n  %s: %s", d.SQL, d.FormatResult(d.Expected), r.Engine, d.FormatResult(d.Actual))
		fields = append(fields, Field{Label: label, Text: text})
	}
	if len(r.Delegated) > 0 {
		fields = append(fields, Field{Label: "Delegated to the engine", Text: strings.Join(r.Delegated, ", ") + "."})
	}
	return fields
}
