package fuzz_test

import (
	"context"
	"strings"
	"testing"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/fuzz"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/plantest"
)

// panickingEngine recovers from a panic on any query with a join, as an operator with a bug would.
type panickingEngine struct{ engine.Engine }

func (e panickingEngine) Run(ctx context.Context, q *logical.Query, disabled ...string) (result *logical.Result, err error) {
	defer abort.Catch(&err)
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if _, isJoin := p.(*logical.Join); isJoin {
			panic("join bug")
		}
	}}.VisitGraph(q.Plan)
	return e.Engine.Run(ctx, q, disabled...)
}

func TestRecoveredPanicIsAFinding(t *testing.T) {
	open := func(context.Context) (engine.Engine, error) { return panickingEngine{plantest.NewBuiltin()}, nil }
	summary := plantest.Must(fuzz.Campaign{Open: open, Seed: 1, Checks: 100, Workers: 1}.Run(t.Context()))
	if len(summary.Findings) != 1 || !strings.Contains(summary.Findings[0].String(), "join bug") {
		t.Errorf("expected one finding with the panic's value, got %v", summary.Findings)
	}
}
