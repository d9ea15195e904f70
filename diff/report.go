package diff

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/confirm"
	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Verdict is the outcome of a comparison.
type Verdict string

// The verdicts.
const (
	// Same means that the rows agree, and that no free choice can change them.
	Same Verdict = "same"
	// Different means that no legal choice produces the engine's result.
	Different Verdict = "different"
	// Error means bad input, unsupported SQL or an engine failure.
	Error Verdict = "error"
	// Undetermined means that the query has several legal answers on this data and nothing refutes the engine's, or that
	// a function is in dispute.
	Undetermined Verdict = "undetermined"
)

// ExitCode returns the command's exit status for the verdict.
func (v Verdict) ExitCode() int {
	return map[Verdict]int{Different: 1, Error: 2, Undetermined: 3}[v]
}

// Rows describes the rows that one result has and the other lacks.
type Rows struct {
	Count  int64
	Sample []value.Row
}

// SampleRows is the maximum length of a Sample.
const SampleRows = 20

// Report is the outcome of one check. It holds no reference to the engine.
type Report struct {
	Verdict Verdict
	Engine  engine.Info
	Query   *logical.Query
	// Reason explains a verdict that the rows alone do not.
	Reason string
	// Err is the cause of an Error verdict, or the error that only one path raised.
	Err error
	// NaiveError is the error of the naive path, if it failed.
	NaiveError error
	// ExpectedCount and ActualCount are the row counts of the naive path and of the engine.
	ExpectedCount, ActualCount int64
	// Missing are the rows that the engine lacks, and Extra those that only it has. Both have Columns.
	Missing, Extra Rows
	Columns        []value.Field
	// Changed is set when two sides are compared by a key.
	Changed Changes
	// Transfer is set if two sides were compared by checksums.
	Transfer *Transfer
	// DifferingRows is set by SideOptions.KeepRows.
	DifferingRows *DifferingRows
	// ExpectedRows and ActualRows are the two results. They are nil if the results were not held in memory.
	ExpectedRows, ActualRows []value.Row
	// Choices are the free choices that can change the result.
	Choices []nondeterminism.FreeChoice
	// Sampling is set if the verdict is Undetermined, but repeated runs of the naive path never produced the engine's result.
	Sampling *nondeterminism.Sampling
	// Disputes are calls on whose results planlab and the engine disagree. They cause an Undetermined verdict. With a Different
	// verdict, the rows differ even with the engine's results.
	Disputes []confirm.Dispute
	// Delegated names the functions, operators, casts and orderings that planlab does not model, which the engine evaluated for
	// the naive path.
	Delegated []string
	Notes     []string
	// UncheckedViews names the engine's own views that the query reads. Both paths take their rows from the engine.
	UncheckedViews []string
	// Diagnosis is nil until the caller stores the result of Diagnose in it.
	Diagnosis *Diagnosis

	// SideNames are the names of the two sides of CompareSides.
	SideNames [2]string
	// SideEngines has the engine of each side that has one of its own.
	SideEngines [2]engine.Info
}

// Failure returns the engine's crash, timeout or internal error, or nil if Err is none of those.
func (r *Report) Failure() *engine.Failure {
	failure, _ := errors.AsType[*engine.Failure](r.Err)
	return failure
}

func (r *Report) setError(err error) *Report {
	r.Verdict, r.Err = Error, err
	return r
}

// setEngineError sets the verdict for err, which only the engine raised, and returns r.
func (r *Report) setEngineError(err error) *Report {
	if !plans.IsDataError(err) {
		return r.setError(fmt.Errorf("%s: %w", r.Engine, err))
	}
	r.Verdict, r.Err = Undetermined, err
	r.Reason = "only the engine failed, which it may do on rows that the naive path never evaluates: " + err.Error()
	return r
}

// Summary returns a one-line description of how the results differ.
func (r *Report) Summary() string {
	var parts []string
	if r.ExpectedCount != r.ActualCount {
		parts = append(parts, fmt.Sprintf("%d rows, not %d", r.ActualCount, r.ExpectedCount))
	}
	if r.Changed.Count > 0 {
		parts = append(parts, fmt.Sprintf("%d changed, such as the key %s", r.Changed.Count, r.Changed.Sample[0].Key))
	}
	if r.Missing.Count > 0 {
		parts = append(parts, fmt.Sprintf("%d missing, such as %s", r.Missing.Count, r.Missing.Sample[0]))
	}
	if r.Extra.Count > 0 {
		parts = append(parts, fmt.Sprintf("%d extra, such as %s", r.Extra.Count, r.Extra.Sample[0]))
	}
	if r.Reason != "" {
		parts = append(parts, r.Reason)
	}
	for _, d := range r.Disputes {
		parts = append(parts, d.String())
	}
	return strings.Join(parts, "; ")
}

func (r *Report) setNaiveError(err error) *Report {
	r.NaiveError = err
	return r.setError(err)
}

func (r *Report) isPassing() bool { return r.Verdict != Different && r.Err == nil }

// hasSameResults reports whether both paths returned the same rows in r as in other.
func (r *Report) hasSameResults(other *Report) bool {
	return compare.AreSameRows(r.Query, other.ExpectedRows, r.ExpectedRows) &&
		compare.AreSameRows(r.Query, other.ActualRows, r.ActualRows)
}

func (r *Report) setJudgment(j nondeterminism.Judgment) {
	switch j.Conclusion {
	case nondeterminism.Accepted:
		r.Verdict = Same
	case nondeterminism.Refuted:
		r.Verdict = Different
	default:
		r.Verdict = Undetermined
	}
	r.Reason, r.Columns, r.Choices, r.Sampling = j.Reason, j.Columns, j.Choices, j.Sampling
	r.setSamples(j.Difference, r.Query.Dialect.Zone)
}

// setSamples sets Missing and Extra from d. The samples are sorted, and show instants as local times in zone.
func (r *Report) setSamples(d *compare.Difference, zone *time.Location) {
	takeSample := func(rows []value.Row) []value.Row {
		sorted := slices.SortedFunc(slices.Values(rows[:min(len(rows), SampleRows)]), compare.OrderRows)
		for i, row := range sorted {
			sorted[i] = row.ForDisplay(zone)
		}
		return sorted
	}
	r.Missing = Rows{d.MissingCount, takeSample(d.Missing)}
	r.Extra = Rows{d.ExtraCount, takeSample(d.Extra)}
}

var variableErrorParts = regexp.MustCompile(`(?s)\n.*|".*?"|\B'.*?'|\x60.*?\x60|\(.*?\)|\S*[\d#]\S*`)

// NormalizeError returns the first words of an error's message, without the names and numbers that vary from case to case.
func NormalizeError(message string) string {
	words := strings.Fields(variableErrorParts.ReplaceAllString(message, ""))
	return strings.Join(words[:min(len(words), 14)], " ")
}

// FailureSignature identifies how the check failed: "different", the function in dispute, or the kind and normalized message of
// an engine failure or a panic. It is empty if the check did not fail.
func (r *Report) FailureSignature() string {
	if failure := r.Failure(); failure != nil {
		return failure.Kind + ": " + NormalizeError(failure.Detail) + failure.FormatFrames()
	}
	if internal, ok := errors.AsType[*abort.InternalError](r.Err); ok {
		return "panic in planlab: " + NormalizeError(fmt.Sprint(internal.Value))
	}
	if r.Verdict == Different {
		return string(Different)
	}
	if r.IsFunctionDispute() {
		return "function: " + r.Disputes[0].Function
	}
	return ""
}

// TimedOut reports whether the engine exceeded its timeout.
func (r *Report) TimedOut() bool {
	failure := r.Failure()
	return failure != nil && failure.Kind == "timeout"
}
