package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// unsupportedError is the outcome of a record that only planlab can't run.
type unsupportedError struct{ error }

// inspectionStatement matches the statements that change no table and no setting.
var inspectionStatement = regexp.MustCompile(`(?i)^\s*(explain|describe|show|summarize|checkpoint|analyze|vacuum)\b`)

// classifyRefusal returns the status of r, which should succeed, but which the session rejected with err.
func (p *replayer) classifyRefusal(r *Record, err error) (Status, string) {
	if p.isFromPlanlab || abort.IsInternal(err) {
		return Failed, err.Error()
	}
	q := p.session.WrapUnanalyzed(r.SQL)
	isInvalid := isErrorType[*logical.InvalidError](err) || isErrorType[*logical.DataError](err)
	if isInvalid && q != nil && p.hasRealEngine() && p.checkSetup(q) == nil {
		_, engineErr := p.engine.Explain(p.ctx, q)
		isInvalid = engineErr != nil
	}
	status, message := Unsupported, err.Error()
	if isInvalid {
		status, message = p.excuseFailure(message)
	}
	if q == nil && !inspectionStatement.MatchString(r.SQL) {
		p.markDiverged(r)
	}
	return status, message
}

// markDiverged records that r, which planlab has not run, may have changed tables or settings.
func (p *replayer) markDiverged(r *Record) { p.divergedLine = cmp.Or(p.divergedLine, r.Line) }

// excuseFailure returns the status of a record that contradicts its file. That proves nothing after a statement was left out.
func (p *replayer) excuseFailure(message string) (Status, string) {
	if p.divergedLine == 0 {
		return Failed, message
	}
	return Unsupported, fmt.Sprintf("the record may depend on line %d, which was not run: %s", p.divergedLine, message)
}

// checkAffectedRows compares the row count of the last statement with that of "statement count", or with the single value that
// DuckDB returns for such a statement.
func (p *replayer) checkAffectedRows(r *Record) error {
	count, expected := p.session.AffectedRowCount(), r.Expected
	if r.AffectedRowCount != nil {
		expected = []string{fmt.Sprint(*r.AffectedRowCount)}
	}
	if slices.Equal(expected, []string{fmt.Sprint(count)}) || count == 0 && len(expected) == 0 {
		return nil
	}
	return fmt.Errorf("the statement affects %d rows, expected %v", count, expected)
}

// checkForeignQuery checks a query of a file that planlab did not write. Such a file may rely on the engine's row order and
// free choices, so the engine's rows must match the record, and the naive path must allow them.
func (p *replayer) checkForeignQuery(r *Record, q *logical.Query) (naiveErr, engineErr error) {
	report := diff.Check(p.ctx, p.engine, q, diff.Options{SkipConfirmation: true})
	switch err := report.NaiveError; {
	case abort.IsInternal(err), err != nil && report.Verdict == diff.Error && isErrorType[*logical.DataError](err):
		return fmt.Errorf("fails: %w", err), nil
	case err != nil:
		return unsupportedError{err}, nil
	case report.Err != nil:
		return nil, fmt.Errorf("fails: %w", report.Err)
	case r.AffectedRowCount != nil && *r.AffectedRowCount != report.ActualCount:
		return nil, fmt.Errorf("returns %d rows, expected %d", report.ActualCount, *r.AffectedRowCount)
	case r.IsQuery && int64(len(report.ActualRows)) != report.ActualCount:
		return unsupportedError{fmt.Errorf("the result of %d rows exceeds the memory limit", report.ActualCount)}, nil
	}
	if r.IsQuery {
		engineErr = p.checkForeignRows(r, q, report.ActualRows)
	}
	switch {
	case engineErr != nil && report.Verdict == diff.Undetermined:
		return unsupportedError{errors.New("the query has several legal answers, and the record has another than the engine's")}, nil
	case engineErr == nil && report.Verdict == diff.Different && r.IsQuery:
		return errors.New("differs from the record and the engine: " + report.Summary()), nil
	case report.Verdict == diff.Different && (!r.IsQuery || p.divergedLine != 0):
		return nil, mismatchError{errors.New("differs from the naive path: " + report.Summary())}
	default:
		return nil, engineErr
	}
}

// mismatchError is a difference between the two paths, which is a failure whatever the file expects.
type mismatchError struct{ error }

// checkForeignRows compares rows with the record in any runner's format, and with the first result of its label.
func (p *replayer) checkForeignRows(r *Record, q *logical.Query, rows []value.Row) error {
	if len(r.Types) == len(q.Columns()) && !p.isFromDuckDB && r.checkCells(r.formatCells(localizeRows(q, rows))) == nil {
		return p.checkRows(r, localizeRows(q, rows))
	}
	cells := r.formatNativeRows(q, rows)
	if r.Label != "" && len(r.resultLines) == 0 || p.matchesNativeRows(r, cells) {
		return p.checkLabel(r, getCellTexts(cells...))
	}
	return r.newMismatchError(getCellTexts(cells...))
}
