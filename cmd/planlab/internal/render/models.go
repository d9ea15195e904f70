package render

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/dbt"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/internal/secret"
	"github.com/planlab/planlab/report"
)

// ModelResult is the outcome of checking one model of a project.
type ModelResult struct {
	Name, File string
	// SkipReason is not empty if the model was not checked. The fields below are then zero.
	SkipReason string
	Verdict    diff.Verdict
	RowCount   int64
	Duration   time.Duration
	// Section is the full report. Notes are those of its notes that concern the project, which a summary repeats.
	Section *report.Section
	Notes   dbt.Notes
}

// SetError sets the outcome of r to err.
func (r *ModelResult) SetError(err error) {
	r.Verdict, r.Section = diff.Error, &report.Section{Label: string(diff.Error), Style: report.Failure, Summary: secret.Redact(err.Error())}
}

const skippedStatus = "skipped"

func (r *ModelResult) getStatus() string {
	if r.SkipReason != "" {
		return skippedStatus
	}
	return string(r.Verdict)
}

// ModelSummary holds the outcomes of the selected models of a project.
type ModelSummary struct {
	Engine  engine.Info
	Results []ModelResult
}

// FormatTotals returns a sentence that counts the models by outcome.
func (s *ModelSummary) FormatTotals() string {
	counts := map[string]int{}
	for _, r := range s.Results {
		counts[r.getStatus()]++
	}
	var totals []string
	for _, status := range []string{string(diff.Same), string(diff.Different), string(diff.Undetermined), string(diff.Error), skippedStatus} {
		if counts[status] > 0 {
			totals = append(totals, fmt.Sprint(counts[status], " ", status))
		}
	}
	return fmt.Sprintf("%s on %s: %s.", report.FormatCount(len(s.Results), "model"), s.Engine, strings.Join(totals, ", "))
}

// NewSection returns the totals, and the reason that each skipped model was skipped.
func (s *ModelSummary) NewSection() *report.Section {
	section := &report.Section{Summary: s.FormatTotals()}
	for _, r := range s.Results {
		if r.SkipReason != "" {
			section.AddField("Skipped "+r.Name, r.SkipReason+".")
		}
	}
	return section
}

// WriteText writes a line for each model, the report of each whose verdict is not Same, and the totals. For a single
// model it writes only the report.
func (s *ModelSummary) WriteText(t *report.TextWriter) {
	if len(s.Results) == 1 && s.Results[0].Section != nil {
		t.WriteSection(s.Results[0].copyNamedSection())
		return
	}
	table := report.Table{Cells: [][]string{{"model", "rows", "verdict"}}, IsNumeric: []bool{false, true, false}}
	var notes dbt.Notes
	for _, r := range s.Results {
		rowCount, status := "", r.getStatus()
		if r.SkipReason != "" {
			status += ": " + r.SkipReason
		} else if r.Verdict != diff.Error {
			rowCount = strconv.FormatInt(r.RowCount, 10)
		}
		table.Cells = append(table.Cells, []string{report.Sanitize(r.Name), rowCount, status})
		notes.Merge(r.Notes)
	}
	t.WriteTable("", table)
	for _, r := range s.Results {
		if r.Section != nil && r.Verdict != diff.Same {
			t.WriteBlankLine()
			t.WriteSection(r.copyNamedSection())
		}
	}
	t.WriteBlankLine()
	t.WriteNotes(notes.List())
	t.WriteParagraph("", s.FormatTotals())
}

func (r *ModelResult) copyNamedSection() *report.Section {
	section := *r.Section
	section.Name = r.Name
	return &section
}

// WriteJUnit writes a test case for each model. One whose verdict is Undetermined is skipped, since it neither passes nor fails.
func (s *ModelSummary) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: "planlab diff on " + s.Engine.String(), Tests: len(s.Results)}
	for _, r := range s.Results {
		c := junitCase{Name: r.Name, Class: r.File, File: r.File, Seconds: fmt.Sprintf("%.3f", r.Duration.Seconds())}
		message := &junitMessage{Message: r.SkipReason}
		if r.Section != nil {
			var text strings.Builder
			report.NewTextWriter(&text, nil).WriteSection(r.Section)
			message.Message, _, _ = strings.Cut(text.String(), "\n")
			message.Detail = text.String()
		}
		switch r.Verdict {
		case diff.Same:
			c.Output = message.Detail
		case diff.Different:
			c.Failure = message
			suite.Failures++
		case diff.Error:
			c.Error = message
			suite.Errors++
		default:
			c.Skipped = message
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	return writeJUnit(w, suite)
}

// WriteModelJSON writes the object that writeObject writes, with the additional key "model".
func WriteModelJSON(w io.Writer, model string, writeObject func(io.Writer) error) error {
	var object bytes.Buffer
	if err := writeObject(&object); err != nil {
		return err
	}
	return WriteJSON(w, struct {
		Model  string         `json:"model"`
		Others jsontext.Value `json:",embed"`
	}{model, object.Bytes()})
}
