package corpus

import (
	"errors"
	"fmt"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// errNoError is the failure of a record that expects an error and gets none.
var errNoError = errors.New("succeeds, but an error is expected")

func isErrorType[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// isRejection reports whether err is the engine's rejection of the SQL, as opposed to a crash, a timeout or a lost connection.
func isRejection(err error) bool {
	return err != nil && !isErrorType[*engine.Failure](err) && !isErrorType[*logical.UnmodelledError](err) &&
		!errors.Is(err, engine.ErrUnavailable) && !abort.IsInternal(err)
}

// hasRealEngine reports whether the engine parses SQL itself, so that its errors are independent of planlab's limits.
func (p *replayer) hasRealEngine() bool { return p.engine.Dialect() != nil }

// classifyExpectedError returns the status of r, which expects an error, and which the session rejected with analysisErr.
func (p *replayer) classifyExpectedError(r *Record, analysisErr error) (Status, string) {
	switch err := p.checkAnalysisError(r, analysisErr); {
	case err == nil:
		return Passed, ""
	case isErrorType[unsupportedError](err) && !p.isFromPlanlab && p.hasRealEngine():
		return Unsupported, err.Error()
	case abort.IsInternal(err):
		return Failed, err.Error()
	default:
		return p.excuseFailure(err.Error())
	}
}

// checkAnalysisError returns nil if r.SQL, which the session rejected with analysisErr, is also an error in its dialect.
func (p *replayer) checkAnalysisError(r *Record, analysisErr error) error {
	invalid, isInvalid := errors.AsType[*logical.InvalidError](analysisErr)
	switch {
	case abort.IsInternal(analysisErr):
		return analysisErr
	// The engine can't confirm a missing table, because its scratch schema may still hold a dropped one.
	case isErrorType[*logical.DataError](analysisErr), isInvalid && invalid.MissingTable:
		return nil
	}
	if q := p.session.WrapUnanalyzed(r.SQL); q != nil && p.hasRealEngine() {
		if err := p.checkSetup(q); err != nil {
			return err
		}
		_, err := p.engine.Explain(p.ctx, q) // SQL that planlab has not analyzed is never executed
		switch {
		case isRejection(err):
			return nil
		case err != nil:
			return err
		default:
			return fmt.Errorf("an error is expected, but %s accepts the query; only planlab rejects it: %w", p.engine.Info(), analysisErr)
		}
	}
	if isInvalid || sql.IsMalformed(p.session.Dialect(), r.SQL) {
		return nil
	}
	return unsupportedError{p.wrapUnconfirmed(analysisErr)}
}

func (p *replayer) wrapUnconfirmed(analysisErr error) error {
	return fmt.Errorf("an error is expected, but planlab can't confirm that the statement is invalid in the %s dialect: %w",
		p.session.Dialect().Name, analysisErr)
}

// checkSetup loads q's settings, tables and views into a real engine, so that a later error is that of the query itself.
func (p *replayer) checkSetup(q *logical.Query) error {
	if !p.hasRealEngine() {
		return nil
	}
	control := *q
	control.Text = "SELECT 1"
	_, err := p.engine.Explain(p.ctx, &control)
	return err
}

// checkFailingQuery runs q, which is expected to fail. Each result is nil if that path failed as expected.
func (p *replayer) checkFailingQuery(q *logical.Query) (naiveErr, engineErr error) {
	switch _, err := naive.EvaluateRows(p.ctx, q); {
	case err == nil && !p.isFromPlanlab && p.hasRealEngine() && p.checkSetup(q) == nil:
		if _, err := p.engine.Run(p.ctx, q); isRejection(err) {
			return unsupportedError{fmt.Errorf("planlab accepts a query that the engine rejects: %w", err)}, nil
		}
		return nil, errNoError
	case err == nil:
		return errNoError, nil
	case abort.IsInternal(err):
		return err, nil
	case !isErrorType[*logical.DataError](err) && !p.hasRealEngine():
		return fmt.Errorf("fails: %w", p.wrapUnconfirmed(err)), nil
	}
	if err := p.checkSetup(q); err != nil {
		return nil, fmt.Errorf("fails before the query runs: %w", err)
	}
	switch _, err := p.engine.Run(p.ctx, q); {
	case err == nil:
		return nil, errNoError
	case isErrorType[*logical.DataError](err), isRejection(err) && p.hasRealEngine():
		return nil, nil
	default:
		return nil, fmt.Errorf("fails with an error that is not a query error: %w", err)
	}
}
