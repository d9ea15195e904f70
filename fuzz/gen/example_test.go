package gen_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/planlab/planlab/fuzz/gen"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/rdd/naive"
)

func ExampleCases() {
	q := gen.Draw[*logical.Query](gen.Cases(dialect.Of(dialect.SQLite)), gen.NewParameters(1, 0))
	fmt.Println(q.Dialect.Name, logical.ValidateGraph(q.Plan))
	// Output: sqlite <nil>
}

// This property claims that the naive path never returns a duplicate row. gopter finds a counterexample and shrinks it.
func ExampleForAll() {
	property := gen.ForAll(gen.Cases(dialect.Of(dialect.Postgres)), func(q *logical.Query) error {
		rows, err := naive.EvaluateRows(context.Background(), q)
		if err != nil {
			return nil // the property does not apply to a query that fails, as on an overflow
		}
		for i, row := range rows {
			if slices.ContainsFunc(rows[:i], row.Equal) {
				return fmt.Errorf("duplicate row %s", row)
			}
		}
		return nil
	})
	// In a test, add the property to gopter.NewProperties(parameters) and call TestingRun(t).
	result := property.Check(gen.NewTestParameters(1, 1000))
	// Args[0].ArgFormatted is the shrunk case as a SQL script.
	shrunk := result.Args[0].Arg.(*logical.Query)
	rows, err := naive.EvaluateRows(context.Background(), shrunk)
	fmt.Println(result.Status, len(rows), "rows", err)
	// Output: FAILED 2 rows <nil>
}
