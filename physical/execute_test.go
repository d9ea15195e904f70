package physical_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/physical"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/reference"
	"github.com/planlab/planlab/rules"
)

// formatResult formats the visible columns of rows, sorted unless q has an ORDER BY.
func formatResult(q *logical.Query, rows []value.Row) []string {
	lines, width := make([]string, len(rows)), len(q.Columns())
	for i, r := range rows {
		lines[i] = r[:width].String()
	}
	if len(q.Order) == 0 {
		slices.Sort(lines)
	}
	return lines
}

// assertMatchesReference runs q, analyzed and optimized, with each list of strategies. It returns the outlines of all plans.
func assertMatchesReference(t *testing.T, q *logical.Query, strategyLists [][]*physical.Strategy) (outlines string) {
	t.Helper()
	expected := formatResult(q, plantest.Must(reference.Evaluate(q, 100_000_000)))
	optimized, _, err := (&rules.Optimizer{Batches: rules.DefaultBatches()}).Optimize(q)
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range []*logical.Query{q, optimized} {
		for _, strategies := range strategyLists {
			plan := plantest.Must(physical.NewPlan(input, strategies))
			outline := plan.Outline(nil).String()
			if actual := formatResult(q, plantest.Must(plan.Run(t.Context(), nil))); !slices.Equal(actual, expected) {
				t.Fatalf("%s\n%sgot      %.500s\nexpected %.500s", q.Text, outline, fmt.Sprint(actual), fmt.Sprint(expected))
			}
			outlines += outline
		}
	}
	return outlines
}

func TestOperatorsMatchReference(t *testing.T) {
	strategyLists := [][]*physical.Strategy{nil, physical.DefaultStrategies()}
	for _, strategy := range physical.DefaultStrategies() {
		strategyLists = append(strategyLists, []*physical.Strategy{strategy})
	}
	partitionings := []struct {
		shufflePartitions, parallelism int
		coalesce                       bool
	}{{1, 1, false}, {3, 7, false}, {16, 3, true}, {50, 100, false}}
	if testing.Short() {
		partitionings = partitionings[1:2]
	}
	for line := range strings.Lines(string(plantest.Must(os.ReadFile("testdata/operators.txt")))) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		operator, query, _ := strings.Cut(line, " | ")
		t.Run(operator, func(t *testing.T) {
			var outlines string
			for _, p := range partitionings {
				settings := fmt.Sprintf(`SET spark.sql.shuffle.partitions = %d; SET spark.sql.leafNodeDefaultParallelism = %d;
					SET spark.sql.adaptive.coalescePartitions.enabled = %t;`, p.shufflePartitions, p.parallelism, p.coalesce)
				outlines += assertMatchesReference(t, parseQuery(t, settings+query), strategyLists)
			}
			if !strings.Contains(outlines, operator) {
				t.Errorf("no plan of %q contains the operator %q", query, operator)
			}
		})
	}
}

func TestLargeInputsMatchReference(t *testing.T) {
	if testing.Short() {
		t.Skip("sorts and groups large inputs with the reference interpreter")
	}
	for name, query := range map[string]string{
		"external merge sort":            "SELECT id * 7919 % 1000 AS k, id FROM range(70000) ORDER BY k DESC, id",
		"top-k pruning":                  "SELECT id * 7919 % 1000 AS k, id FROM range(20000) ORDER BY k, id DESC LIMIT 30 OFFSET 5",
		"partial aggregate pass-through": "CREATE TABLE big AS SELECT id FROM range(20000); SELECT id % 4000, sum(id) FROM big GROUP BY 1",
	} {
		t.Run(name, func(t *testing.T) {
			assertMatchesReference(t, parseQuery(t, query), [][]*physical.Strategy{physical.DefaultStrategies()})
		})
	}
}
