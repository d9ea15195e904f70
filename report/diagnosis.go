package report

import (
	"fmt"
	"strings"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// formatOperator returns the faulty operator of d, and on a second line whether the query passes with its inputs checkpointed.
func formatOperator(d *diff.Diagnosis) string {
	text := "not determined."
	if d.Operator != nil {
		text = logical.DescribeWithPosition(d.Operator)
	}
	if d.PassesWithCheckpoint {
		text += "\n  Its inputs are correct, and it passes with them checkpointed (CACHE TABLE)."
	}
	return text
}

// ListBlameFields returns the blame of d, its failure rate if that is below 1, and its incomplete stages if there are any.
func ListBlameFields(d *diff.Diagnosis) []Field {
	fields := []Field{{Label: "Blame", Text: formatBlame(d)}}
	if d.FailureCount < d.RunCount {
		fields = append(fields, Field{Label: "Rate", Text: formatFailureRate(d)})
	}
	if d.Incomplete != nil {
		fields = append(fields, Field{Label: "Diagnosis incomplete", Text: formatIncompleteStages(d)})
	}
	return fields
}

func formatBlame(d *diff.Diagnosis) string {
	switch {
	case d.IsFunctionDispute:
		return "no switch was tested, since a function is in dispute."
	case d.EngineUnavailable:
		return "the engine is unavailable, so no switch was tested."
	case d.TimedOut:
		return "no switch was tested, since each trial could also time out."
	case d.NotReproducible:
		return "not determined, since the failure stopped reproducing with all switches enabled."
	case d.IsIncomplete(diff.StageBlame) && d.Blame == nil:
		return "not determined, since the search is incomplete."
	case d.IsIncomplete(diff.StageBlame):
		return "passes with " + strings.Join(d.Blame, " or ") + " disabled. The search is incomplete, so other switches may also apply."
	case d.BlameIsCombination:
		return "passes with all of " + strings.Join(d.Blame, ", ") + " disabled."
	case len(d.Blame) == 1:
		return "passes with " + d.Blame[0] + " disabled."
	case len(d.Blame) > 1:
		return "passes with any one of " + strings.Join(d.Blame, ", ") + " disabled."
	default:
		return fmt.Sprintf("still fails with any or all of the engine's %d switches disabled.", d.SwitchCount)
	}
}

func formatFailureRate(d *diff.Diagnosis) string {
	if d.FailureCount == 1 {
		return fmt.Sprintf("failed only in the first of %d runs.", d.RunCount)
	}
	return fmt.Sprintf("intermittent, failed in %d of %d runs.", d.FailureCount, d.RunCount)
}

func formatIncompleteStages(d *diff.Diagnosis) string {
	stages := make([]string, len(d.Incomplete))
	for i, stage := range d.Incomplete {
		stages[i] = string(stage)
	}
	return strings.Join(stages, ", ") + " did not finish: " + d.IncompleteReason + "."
}

// pageContextLines is the number of unchanged lines that a page keeps around each change of a plan diff.
const pageContextLines = 100

// NewBlameSteps returns the diff of the reproducer's plans with the blamed switch enabled and disabled. It returns nil if
// the plans are equal or unknown.
func NewBlameSteps(d *diff.Diagnosis) Steps {
	if d.PlanWithBlameDisabled == "" || len(d.Blame) == 0 {
		return nil
	}
	edits := explain.DiffLines(d.PlanWithBlameEnabled, d.PlanWithBlameDisabled, 1)
	if edits == nil {
		return nil
	}
	return Steps{{
		Title: "Plan diff: - with " + d.Blame[0] + " enabled, + disabled", Edits: edits,
		PageEdits: explain.DiffLines(d.PlanWithBlameEnabled, d.PlanWithBlameDisabled, pageContextLines),
	}}
}

func (s *Section) addDiagnosis(d *diff.Diagnosis) {
	s.Add(BlankLine{})
	s.AddField("Operator", formatOperator(d))
	s.AddFields(ListBlameFields(d))
	switch {
	case d.Reproducer != nil:
		if script, err := FormatReproducer(d.Reproducer); err == nil {
			s.Add(Code{"Reproducer", script})
		}
	case d.NotReproducible || d.IsIncomplete(diff.StageShrinking):
		s.AddField("Reproducer", "the original query.")
	default:
		s.AddField("Reproducer", "the original query. The failure does not reproduce on planlab's copy of the case, so it was not shrunk.")
	}
	s.Add(NewBlameSteps(d))
}

// maxReproducerRows is the maximum row count of a table in a printed reproducer.
const maxReproducerRows = 2000

// FormatReproducer returns the case of r as a SQL script. Comments give the engine version and the expected and actual rows.
func FormatReproducer(r *diff.Report) (string, error) {
	for _, table := range logical.CollectTables(r.Query.Plan) {
		if table.Source.Len() > maxReproducerRows {
			return fmt.Sprintf("-- Table %q still has %d rows after shrinking. --save writes the reproducer to a file.\n",
				table.Name, table.Source.Len()), nil
		}
	}
	script, err := sql.FormatScript(r.Query)
	if r.Err != nil {
		return script + "-- " + JoinLines(r.Err.Error()) + "\n", err
	}
	expected, actual := formatRowList(r.Query, r.ExpectedRows), formatRowList(r.Query, r.ActualRows)
	return fmt.Sprintf("%s-- expected: %s\n-- %s: %s\n", script, expected, r.Engine, actual), err
}

var newlineEscaper = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// formatRowList formats the first diff.SampleRows of rows on one line, in the time zone of q.
func formatRowList(q *logical.Query, rows []value.Row) string {
	if len(rows) == 0 {
		return "no rows"
	}
	var texts []string
	for _, row := range rows[:min(len(rows), diff.SampleRows)] {
		texts = append(texts, newlineEscaper.Replace(row.ForDisplay(q.Dialect.Zone).String()))
	}
	if len(rows) > diff.SampleRows {
		return strings.Join(texts, ", ") + " and more"
	}
	return strings.Join(texts, ", ")
}
