package report

import (
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// VerdictStyle returns the style of verdict.
func VerdictStyle(verdict diff.Verdict) Style {
	switch verdict {
	case diff.Same:
		return Success
	case diff.Undetermined:
		return Warning
	default:
		return Failure
	}
}

// Capitalize returns text with its first letter in upper case.
func Capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// FormatSummary returns the text that follows the verdict of r.
func FormatSummary(r *diff.Report) string {
	switch {
	case r.Verdict == diff.Error:
		return r.Err.Error()
	case r.Verdict == diff.Same:
		return fmt.Sprintf("%s and %s agree on %s.", r.ActualName(), r.ExpectedName(), FormatCount(r.ExpectedCount, "row"))
	case r.Err != nil:
		return fmt.Sprintf("with %s, %s", r.Engine, r.Reason)
	}
	text := fmt.Sprintf("%s returns %s, and %s returns %s.",
		r.ActualName(), FormatCount(r.ActualCount, "row"), r.ExpectedName(), FormatCount(r.ExpectedCount, "row"))
	if r.Reason != "" {
		text += "\n" + Capitalize(r.Reason) + "."
	}
	return text
}

// WriteReport writes the section of r.
func (t *TextWriter) WriteReport(r *diff.Report) { t.WriteSection(NewDiffSection(r)) }

// NewDiffSection returns the verdict, row differences, nondeterministic operators and diagnosis of r.
func NewDiffSection(r *diff.Report) *Section {
	s := &Section{Label: string(r.Verdict), Style: VerdictStyle(r.Verdict), Summary: FormatSummary(r)}
	s.Add(ListRowDifferences(r)...)
	for _, choice := range r.Choices {
		field := Field{Label: "Nondeterministic", Detail: choice.Description + ".\nTo make it deterministic: " + choice.Advice + "."}
		if choice.Operator != nil {
			field.Text = logical.DescribeWithPosition(choice.Operator)
		}
		s.Add(BlankLine{}, field)
	}
	s.AddFields(ListDelegationFields(r))
	if t := r.Transfer; t != nil {
		s.AddField("Compared by checksums", fmt.Sprintf("the engines sent %s and %s", FormatCount(t.ChecksumCount, "checksum"), FormatCount(t.RowCount, "row")))
	}
	if r.Diagnosis != nil {
		s.addDiagnosis(r.Diagnosis)
	}
	s.AddNotes(r.Notes)
	return s
}

// LocalizeSample returns rows.Sample with each instant in the time zone of r.Query, if that is not nil.
func LocalizeSample(r *diff.Report, rows diff.Rows) []value.Row {
	if r.Query == nil {
		return rows.Sample
	}
	localized := make([]value.Row, len(rows.Sample))
	for i, row := range rows.Sample {
		localized[i] = row.ForDisplay(r.Query.Dialect.Zone)
	}
	return localized
}
