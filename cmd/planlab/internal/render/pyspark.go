package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/internal/secret"
	"github.com/planlab/planlab/pyspark"
	"github.com/planlab/planlab/report"
)

var rowSourceDescriptions = map[pyspark.RowSource]string{
	pyspark.ReceivedRows: "the rows that the job received",
	pyspark.WrittenRows:  "the rows that the job wrote",
	pyspark.RerunRows:    "the rows of a second run of the action's plan",
}

func formatCheckedParts(r *pyspark.Report) string {
	text := fmt.Sprintf("%s; %d of %s", rowSourceDescriptions[r.RowSource], r.IndependentCount, report.FormatCount(r.OperatorCount, "operator"))
	if r.IsInSpark {
		text += " run one at a time in Spark"
	} else {
		text += " evaluated independently"
	}
	if r.AnalyzedTextCount > 0 {
		text += "; " + report.FormatCount(r.AnalyzedTextCount, "SQL text") + " analyzed by planlab"
	}
	return text + "."
}

// addActionDetails adds what is particular to a job to s, the section of the diff report in r.
func addActionDetails(s *report.Section, r *pyspark.Report) *report.Section {
	s.Name, s.Summary = r.Action.String(), secret.Redact(s.Summary)
	if r.Workaround != "" {
		s.Add(report.Code{Title: "Workaround", Text: r.Workaround})
	}
	if r.Diagnosis != nil {
		s.Add(report.BlankLine{})
	}
	if r.RowSource != "" {
		s.AddField("Checked", formatCheckedParts(r))
		s.AddField("Taken on trust", strings.Join(r.Trusted, "; ")+".")
	}
	if r.Plan != nil {
		for _, hazard := range r.Plan.Hazards {
			s.AddField("Hazard", fmt.Sprintf("%s: %s.", hazard.Operator, hazard.Warning))
		}
	}
	return s
}

// NewActionSection returns the section of r for a page.
func NewActionSection(r *pyspark.Report) *report.Section {
	s := addActionDetails(NewReportSection(r.Report, r.Paths), r)
	if r.Why != nil {
		s.Add(NewWhySection(r.Why))
	}
	return s
}

// WriteActionText writes r. It includes the folded plan if the rows differ or showsPlan is true.
func WriteActionText(t *report.TextWriter, r *pyspark.Report, showsPlan bool) {
	s := addActionDetails(report.NewDiffSection(r.Report), r)
	if r.Plan != nil && (showsPlan || r.Verdict == diff.Different) {
		s.Add(report.Plans{Stages: []*explain.Stage{r.Plan}})
	}
	t.WriteSection(s)
	if r.Why != nil {
		t.WriteBlankLine()
		t.WriteWhy(r.Why, report.WhyOptions{})
	}
}

// FormatJobSummary returns the number of actions, in total and with each verdict.
func FormatJobSummary(verdictCounts map[diff.Verdict]int) string {
	var parts []string
	total := 0
	for _, verdict := range []diff.Verdict{diff.Different, diff.Error, diff.Undetermined, diff.Same} {
		if count := verdictCounts[verdict]; count > 0 {
			parts, total = append(parts, fmt.Sprint(count, " ", verdict)), total+count
		}
	}
	if total == 0 {
		return "No action was checked."
	}
	return fmt.Sprintf("%s: %s.", report.FormatCount(total, "action"), strings.Join(parts, ", "))
}

type jsonCheckedParts struct {
	RowSource         pyspark.RowSource `json:"rows"`
	OperatorCount     int               `json:"operators"`
	IndependentCount  int               `json:"independent"`
	AnalyzedTextCount int               `json:"sql_texts"`
	IsInSpark         bool              `json:"in_spark"`
}

type jsonAction struct {
	Action   string `json:"action"`
	Location string `json:"location"`
	jsonReport
	Workaround string            `json:"workaround,omitempty"`
	Checked    *jsonCheckedParts `json:"checked,omitzero"`
	Trusted    []string          `json:"trusted,omitempty"`
	FoldedPlan string            `json:"folded_plan,omitempty"`
	Hazards    []explain.Hazard  `json:"hazards,omitempty"`
	// Findings is not nil if they were requested. Why is the whole output of the command why.
	Findings []jsonWhyFinding `json:"findings,omitzero"`
	Why      *jsonWhy         `json:"why,omitzero"`
}

// WriteActionJSON writes r, with the keys of a diff report.
func WriteActionJSON(w io.Writer, r *pyspark.Report) error {
	out := jsonAction{
		Action: r.Action.Name, Location: r.Action.FormatLocation(), jsonReport: newJSONReport(r.Report),
		Workaround: r.Workaround, Trusted: r.Trusted,
	}
	out.Error = secret.Redact(out.Error)
	if r.RowSource != "" {
		out.Checked = &jsonCheckedParts{r.RowSource, r.OperatorCount, r.IndependentCount, r.AnalyzedTextCount, r.IsInSpark}
	}
	if r.Plan != nil {
		out.FoldedPlan, out.Hazards = r.Plan.String(), r.Plan.Hazards
	}
	if r.Why != nil {
		out.Why = new(newJSONWhy(r.Why, nil))
		out.Findings = append([]jsonWhyFinding{}, out.Why.Findings...)
	}
	return WriteJSON(w, out)
}
