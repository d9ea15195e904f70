package gen_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"

	"github.com/planlab/planlab/fuzz/gen"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

func countJoins(q *logical.Query) (joinCount int) {
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if _, isJoin := p.(*logical.Join); isJoin {
			joinCount++
		}
	}}.VisitGraph(q.Plan)
	return joinCount
}

func TestQueriesShrinkUnderPropForAll(t *testing.T) {
	for _, d := range dialect.All() {
		result := prop.ForAll(func(q *logical.Query) bool { return countJoins(q) < 2 }, gen.Cases(d)).Check(gen.NewTestParameters(1, 1000))
		if result.Status != gopter.TestFailed {
			t.Fatalf("%s: expected status FAILED, got %s", d.Name, result.Status)
		}
		shrunk := result.Args[0].Arg.(*logical.Query)
		plantest.AssertEqual(t, countJoins(shrunk), 2)
		plantest.AssertEqual(t, logical.ValidateGraph(shrunk.Plan), nil)
		for _, table := range logical.CollectTables(shrunk.Plan) {
			plantest.AssertEqual(t, table.Source.Len(), 0)
		}
	}
}

func TestDatabaseShrinksToMinimalCounterexample(t *testing.T) {
	for _, d := range dialect.All() {
		result := gen.ForAll(gen.Databases(d, nil), func(db *gen.Database) error {
			for _, table := range db.Tables {
				if table.Source.Len() >= 3 {
					return errors.New("table has 3 or more rows")
				}
			}
			return nil
		}).Check(gen.NewTestParameters(1, 100))
		db := result.Args[0].Arg.(*gen.Database)
		plantest.AssertEqual(t, len(db.Tables), 1)
		plantest.AssertEqual(t, db.Tables[0].Source.Len(), 3)
		plantest.AssertEqual(t, len(db.Tables[0].Indexes)+len(db.Dialect.Settings), 0)
		plantest.AssertEqual(t, strings.Count(result.Args[0].ArgFormatted, "CREATE TABLE"), 1)
		q := gen.Draw[*logical.Query](db.Queries(), gen.NewParameters(1, 0))
		plantest.AssertEqual(t, logical.ValidateGraph(q.Plan), nil)
	}
}

func TestForAllShrinksAPanic(t *testing.T) {
	result := gen.ForAll(gen.Cases(dialect.Default()), func(q *logical.Query) error {
		if countJoins(q) > 0 {
			panic("join bug")
		}
		return nil
	}).Check(gen.NewTestParameters(1, 100))
	if result.Status != gopter.TestFailed || result.Args[0].Shrinks == 0 || !strings.Contains(result.Labels[0], "join bug") {
		t.Errorf("expected a shrunk failure with the panic value, got %+v", result)
	}
}

func TestForAllReportsAnIntermittentFailure(t *testing.T) {
	callCount := 0
	result := gen.ForAll(gen.Cases(dialect.Default()), func(*logical.Query) error {
		callCount++
		if callCount == 3 {
			return errors.New("intermittent failure")
		}
		return nil
	}).Check(gen.NewTestParameters(1, 10))
	plantest.AssertEqual(t, result.Labels, []string{"intermittent failure"})
}

// formatCounter counts the calls of its String method.
type formatCounter struct{ callCount int }

func (c *formatCounter) String() string {
	c.callCount++
	return "counter"
}

func TestForAllDoesNotFormatPassingValues(t *testing.T) {
	counter := &formatCounter{}
	counters := func(*gopter.GenParameters) *gopter.GenResult { return gopter.NewGenResult(counter, gopter.NoShrinker) }
	result := gen.ForAll(counters, func(*formatCounter) error { return nil }).Check(gen.NewTestParameters(1, 10))
	plantest.AssertEqual(t, []int{result.Succeeded, counter.callCount}, []int{10, 0})
}
