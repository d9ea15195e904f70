package diff_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

// hookedEngine counts its runs and calls beforeRun before each. If beforeRun returns an error, Run returns it.
type hookedEngine struct {
	engine.Engine
	runCount  int
	beforeRun func(ctx context.Context, runCount int) error
}

func (e *hookedEngine) Run(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Result, error) {
	e.runCount++
	if e.beforeRun != nil {
		if err := e.beforeRun(ctx, e.runCount); err != nil {
			return nil, err
		}
	}
	return e.Engine.Run(ctx, q, disabled...)
}

const wrongCount = `CREATE TABLE t (k INT, x INT); INSERT INTO t VALUES (1, 2), (1, NULL), (2, 3), (3, NULL);
	SELECT k, n + 1 FROM (SELECT k, count(x) AS n FROM t WHERE k < 3 GROUP BY k) WHERE k > 0 ORDER BY k`

func diagnoseWrongCount(t *testing.T, e *hookedEngine, budget diff.Budget) *diff.Report {
	t.Helper()
	e.Engine = plantest.NewBuiltin("count-ignores-nulls")
	r := diff.Check(t.Context(), e, plantest.ParseQuery(t, dialect.Spark, wrongCount), diff.Options{})
	r.Diagnosis = diff.Diagnose(t.Context(), e, r, budget)
	return r
}

// assertCorrectOrIncomplete asserts that each field of d is either correct or marked as incomplete.
func assertCorrectOrIncomplete(t *testing.T, d *diff.Diagnosis) {
	t.Helper()
	_, isAggregate := d.Operator.(*logical.Aggregate)
	if d.IsIncomplete(diff.StageLocation) != (d.Operator == nil) || d.Operator != nil && !isAggregate {
		t.Errorf("Operator is %T, and the incomplete stages are %v", d.Operator, d.Incomplete)
	}
	if d.Blame != nil || !d.IsIncomplete(diff.StageBlame) {
		plantest.AssertEqual(t, d.Blame, []string{"count-ignores-nulls"})
	}
	plantest.AssertEqual(t, d.IncompleteReason != "", d.Incomplete != nil)
}

func TestExecutionBudgetCoversAllStages(t *testing.T) {
	for _, executions := range []int{1, 2, 3, 5, 8, 13, 17, 21, diff.DefaultExecutions} {
		e := &hookedEngine{}
		d := diagnoseWrongCount(t, e, diff.Budget{MaxExecutions: executions}).Diagnosis
		if e.runCount > 1+executions {
			t.Errorf("a budget of %d executions allowed %d runs", executions, e.runCount-1)
		}
		assertCorrectOrIncomplete(t, d)
		plantest.AssertEqual(t, d.Incomplete == nil, executions == diff.DefaultExecutions)
	}
}

func TestTimeBudgetCancelsARunningStatement(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the grace period of 1s")
	}
	e := &hookedEngine{beforeRun: func(ctx context.Context, runCount int) error {
		if runCount > 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	}}
	r := diagnoseWrongCount(t, e, diff.Budget{Timeout: 200 * time.Millisecond})
	plantest.AssertEqual(t, r.Verdict, diff.Different)
	plantest.AssertEqual(t, r.Diagnosis.IncompleteReason, "the time budget of 200ms was too small")
	plantest.AssertEqual(t, e.runCount <= 2, true)
	assertCorrectOrIncomplete(t, r.Diagnosis)
}

func TestUnavailableEngineEndsTheDiagnosis(t *testing.T) {
	const lastRun = 13 // the rate takes at most 12 runs
	e := &hookedEngine{beforeRun: func(_ context.Context, runCount int) error {
		if runCount > lastRun {
			return fmt.Errorf("connection refused: %w", engine.ErrUnavailable)
		}
		return nil
	}}
	d := diagnoseWrongCount(t, e, diff.Budget{}).Diagnosis
	plantest.AssertEqual(t, e.runCount <= lastRun+2, true)
	plantest.AssertEqual(t, d.IsIncomplete(diff.StageShrinking), true)
	assertCorrectOrIncomplete(t, d)
}

func TestOneLostConnectionIsNotBlamed(t *testing.T) {
	e := &hookedEngine{Engine: plantest.NewBuiltin(), beforeRun: func(_ context.Context, runCount int) error {
		if runCount == 1 {
			return &engine.Failure{Kind: "crash", Detail: "the connection was lost"}
		}
		return nil
	}}
	r := diff.Check(t.Context(), e, plantest.ParseQuery(t, dialect.Spark, "SELECT 1 + 1"), diff.Options{})
	r.Diagnosis = diff.Diagnose(t.Context(), e, r, diff.Budget{})
	if d := r.Diagnosis; e.runCount != 12 || !d.NotReproducible || d.Blame != nil || d.Operator != nil {
		t.Errorf("after %d runs the diagnosis is %+v", e.runCount, d)
	}
}

func TestPanicIsAnErrorVerdictWithAReproducer(t *testing.T) {
	e := &hookedEngine{beforeRun: func(context.Context, int) error { panic("index out of range") }}
	r := diagnoseWrongCount(t, e, diff.Budget{})
	plantest.AssertEqual(t, r.Verdict, diff.Error)
	plantest.AssertErrorContains(t, r.Err, "index out of range", "please report it")
	plantest.AssertEqual(t, r.Diagnosis.Reproducer.FailureSignature(), "panic in planlab: index out of range")
	_, rowCount := r.Diagnosis.ReproducerSize()
	plantest.AssertEqual(t, rowCount, 0)
}
