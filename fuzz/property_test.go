package fuzz_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/leanovate/gopter"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/fuzz"
	"github.com/planlab/planlab/fuzz/gen"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/plantest"
)

func TestPropertyPassesOnSoundEngine(t *testing.T) {
	result := fuzz.NewProperty(t.Context(), plantest.NewBuiltin()).Check(gen.NewTestParameters(1, plantest.ScaleCount(3000)))
	plantest.AssertEqual(t, result.Status, gopter.TestPassed)
}

func TestPropertyShrinksWithGopterDeterministically(t *testing.T) {
	checkProperty := func() *gopter.TestResult {
		return fuzz.NewProperty(t.Context(), plantest.NewBuiltin("count-ignores-nulls")).Check(gen.NewTestParameters(1, 20_000))
	}
	result := checkProperty()
	if result.Status != gopter.TestFailed || result.Args[0].Shrinks == 0 || !strings.Contains(result.Labels[0], "blame: count-ignores-nulls") {
		t.Fatalf("expected a shrunk and blamed failure, got %+v", result)
	}
	plantest.AssertEqual(t, checkProperty().Labels, result.Labels)
}

// failingEngine returns err from every Run, and counts the calls.
type failingEngine struct {
	engine.Engine
	err      error
	runCount int
}

func (e *failingEngine) Run(context.Context, *logical.Query, ...string) (*logical.Result, error) {
	e.runCount++
	return nil, e.err
}

func TestPropertyStopsIfEngineIsUnavailable(t *testing.T) {
	e := &failingEngine{Engine: plantest.NewBuiltin(), err: engine.ErrUnavailable}
	result := fuzz.NewProperty(t.Context(), e).Check(gen.NewTestParameters(1, 100))
	if !errors.Is(result.Error, engine.ErrUnavailable) || e.runCount != 1 {
		t.Errorf("expected ErrUnavailable after 1 run, got %v after %d", result.Error, e.runCount)
	}
}

func TestTestFailsIfEngineRejectsMostQueries(t *testing.T) {
	if testing.Short() {
		t.Skip("runs 20,000 checks")
	}
	recorder := &plantest.Recorder{TB: t}
	fuzz.Test(recorder, func(context.Context) (engine.Engine, error) {
		return &failingEngine{Engine: plantest.NewBuiltin(), err: errors.New("syntax error")}, nil
	})
	plantest.AssertErrorContains(t, errors.New(recorder.Messages), "engine rejected", "syntax error")
}
