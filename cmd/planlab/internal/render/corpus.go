package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/report"
)

// ReplaySummary accumulates the results of a corpus replay.
type ReplaySummary struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Unsupported counts the records that only planlab can't run.
	Unsupported int `json:"unsupported"`
	// Known counts expected failures, which Failed excludes. Fixed counts expected failures that passed, which Passed includes.
	Known             int                `json:"known_failures"`
	Fixed             int                `json:"fixed"`
	UnexpectedResults []UnexpectedResult `json:"remarks,omitempty"`

	suites []junitSuite
	// KeepAllRecords makes Add retain every record, which WriteJUnit requires.
	KeepAllRecords bool `json:"-"`
	// ListsUnsupported adds the unsupported records to UnexpectedResults.
	ListsUnsupported bool `json:"-"`
}

// UnexpectedResult is a record that failed, or an expected failure that passed.
type UnexpectedResult struct {
	File    string        `json:"file"`
	Line    int           `json:"line"`
	Status  corpus.Status `json:"status"`
	Message string        `json:"message"`
}

// Add adds r to the counts.
func (t *ReplaySummary) Add(r corpus.Result) {
	switch r.Status {
	case corpus.Passed:
		t.Passed++
	case corpus.Fixed:
		t.Passed++
		t.Fixed++
	case corpus.Failed:
		t.Failed++
	case corpus.Skipped:
		t.Skipped++
	case corpus.Unsupported:
		t.Unsupported++
	case corpus.Known:
		t.Known++
	}
	if r.Status == corpus.Fixed || r.Status == corpus.Failed || r.Status == corpus.Unsupported && t.ListsUnsupported {
		t.UnexpectedResults = append(t.UnexpectedResults, UnexpectedResult(r))
	}
	if !t.KeepAllRecords {
		return
	}
	if len(t.suites) == 0 || t.suites[len(t.suites)-1].Name != r.File {
		t.suites = append(t.suites, junitSuite{Name: r.File})
	}
	suite := &t.suites[len(t.suites)-1]
	c := junitCase{Name: fmt.Sprint("line ", r.Line), Class: r.File}
	switch r.Status {
	case corpus.Failed:
		c.Failure = &junitMessage{Message: r.Message}
		suite.Failures++
	case corpus.Skipped, corpus.Known, corpus.Unsupported:
		c.Skipped = &junitMessage{Message: r.Message}
		suite.Skipped++
	default:
		c.Output = r.Message
	}
	suite.Tests++
	suite.Cases = append(suite.Cases, c)
}

// WriteJUnit writes a test suite for each file, and a test case for each record.
func (t *ReplaySummary) WriteJUnit(w io.Writer) error { return writeJUnit(w, t.suites...) }

// WriteReplaySummaryText writes the unexpected results and the totals of summary.
func WriteReplaySummaryText(t *report.TextWriter, summary *ReplaySummary) {
	for _, r := range summary.UnexpectedResults {
		if strings.HasPrefix(r.Message, r.File+":") {
			t.WriteVerbatim("", r.Message)
		} else {
			t.WriteParagraph("", fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Message))
		}
	}
	totals := fmt.Sprintf("%d passed, %d failed, %d skipped", summary.Passed, summary.Failed, summary.Skipped)
	if summary.Unsupported > 0 {
		totals += fmt.Sprintf(", %d unsupported", summary.Unsupported)
	}
	if summary.Known+summary.Fixed > 0 {
		totals += fmt.Sprintf("; %s, and %d that now pass", report.FormatCount(summary.Known, "known failure"), summary.Fixed)
	}
	t.WriteVerbatim("", totals)
}
