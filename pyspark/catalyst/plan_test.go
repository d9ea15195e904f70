package catalyst

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

var deterministicCases = []string{
	"predicates", "arithmetic", "literals", "times", "time window", "nested", "lambdas", "missing values", "joins", "using join",
	"set operations", "aggregates", "rollup", "pivot", "unpivot", "windows", "generators", "order", "subqueries", "lateral join", "CTE",
	"grouping sets",
}

func TestImportedPlanReturnsSparkRows(t *testing.T) {
	forEachRelease(t, func(t *testing.T, captures map[string]*capture) {
		for _, name := range deterministicCases {
			t.Run(name, func(t *testing.T) {
				p := captures[name].importPlan(t, Options{})
				plantest.AssertEqual(t, describeInputs(p), nil)
				rows := captures[name].getRows(p.Query)
				assertVerdict(t, p.Query, rows, diff.Same)
				assertVerdict(t, p.Query, rows[1:], diff.Different)

				reparsed, err := sql.PrintAndReparse(p.Query)
				if err != nil || !IsStandalone(p.Query) {
					t.Fatalf("the plan has no standalone SQL: %v", err)
				}
				assertVerdict(t, reparsed, rows, diff.Same)
			})
		}
	})
}

func TestSessionWindowMergesRanges(t *testing.T) {
	forEachRelease(t, func(t *testing.T, captures map[string]*capture) {
		p := captures["session window"].importPlan(t, Options{})
		plantest.AssertEqual(t, describeInputs(p), nil)
		assertVerdict(t, p.Query, captures["session window"].getRows(p.Query), diff.Same)
	})
}

// Spark returns no row for the empty grouping set of an empty input: SPARK-53565.
func TestRollupOfEmptyInputHasTotal(t *testing.T) {
	c := readCaptures(latestCaptures)["empty rollup"]
	q := c.importPlan(t, Options{}).Query
	assertVerdict(t, q, c.getRows(q), diff.Different)
	assertVerdict(t, q, []value.Row{{{}, value.NewInt(0)}}, diff.Same)
}

func TestFileNameIsDeterministicInput(t *testing.T) {
	c := readCaptures(latestCaptures)["file name"]
	p := c.importPlan(t, Options{})
	plantest.AssertEqual(t, describeInputs(p), []string{"Project: the expression InputFileName is not supported"})
	assertVerdict(t, p.Query, c.getRows(p.Query), diff.Same)
	if plantest.Must(p.ProbeNondeterminism(t.Context())) != nil {
		t.Error("the file name is treated as nondeterministic")
	}
}

func TestOrderIsKeptThroughProjectionsAndLimits(t *testing.T) {
	c := readCaptures(latestCaptures)["order"]
	q := c.importPlan(t, Options{}).Query
	rows := c.getRows(q)
	slices.Reverse(rows)
	assertVerdict(t, q, rows, diff.Different)
}

func TestNondeterministicPlanIsUndetermined(t *testing.T) {
	forEachRelease(t, func(t *testing.T, captures map[string]*capture) {
		for _, name := range []string{"drop duplicates", "unordered limit", "generated values", "sample"} {
			t.Run(name, func(t *testing.T) {
				p := captures[name].importPlan(t, Options{})
				plantest.AssertEqual(t, describeInputs(p), nil)
				rows := captures[name].getRows(p.Query)
				assertVerdict(t, p.Query, rows, diff.Undetermined)
				rows[0][0] = value.NewInt(99)
				assertVerdict(t, p.Query, rows, diff.Different)
			})
		}
	})
}

func TestVolatileInputAllowsAnyRows(t *testing.T) {
	c := readCaptures(latestCaptures)["sample with replacement"]
	q := c.importPlan(t, Options{}).Query
	rows := c.getRows(q)
	assertVerdict(t, q, append(rows, value.Row{value.NewInt(99)}), diff.Undetermined)
	clear(c.Inputs)
	assertVerdict(t, c.importPlan(t, Options{}).Query, rows, diff.Undetermined)
}

func TestUnmodelledOperatorBecomesInput(t *testing.T) {
	forEachRelease(t, func(t *testing.T, captures map[string]*capture) {
		c := captures["unmodelled operator"]
		p := c.importPlan(t, Options{})
		plantest.AssertEqual(t, describeInputs(p), []string{"MapInPandas: the operator MapInPandas is not supported"})
		plantest.AssertEqual(t, len(p.Inputs), 1)
		for _, operator := range p.Operators {
			plantest.AssertEqual(t, operator.IsIndependent, operator.Class == "Aggregate")
		}
		plantest.AssertEqual(t, plantest.Must(Decode(c.Export)).ListUDFs(), []string{"<lambda>"})
		assertVerdict(t, p.Query, c.getRows(p.Query), diff.Same)
	})
}

func TestLineageStaysLinear(t *testing.T) {
	forEachRelease(t, func(t *testing.T, captures map[string]*capture) {
		p := captures["lineage"].importPlan(t, Options{})
		plantest.AssertEqual(t, len(logical.CollectViews(p.Query.Plan)), 10)
		if len(p.Operators) > 60 {
			t.Errorf("10 iterations have %d operators, expected at most 60", len(p.Operators))
		}
		rows := plantest.Must(naive.Run(t.Context(), p.Query, naive.Options{})).Rows
		slices.SortFunc(rows, func(a, b value.Row) int { return value.Bytewise.Compare(a[0], b[0]) })
		plantest.AssertEqual(t, plantest.FormatRows(rows), "(0, 6) (1, 6) (2, 6) (3, 6) (4, 6) (5, 6)")
	})
}

func TestOperatorsMapToCallSites(t *testing.T) {
	p := readCaptures(latestCaptures)["using join"].importPlan(t, Options{})
	plantest.AssertEqual(t, p.FindOperator(p.Query.Plan).Class, "Join")
	plantest.AssertEqual(t, p.FindOperator(logical.OneRow()), nil)

	p = readCaptures(latestCaptures)["joins"].importPlan(t, Options{})
	var joinCount int
	logical.Visitor{OnPlan: func(plan logical.Plan) {
		if _, isJoin := plan.(*logical.Join); isJoin {
			joinCount++
			line := readSourceLine(p.FindOperator(plan))
			if !strings.Contains(line, "people.id == orders.person") || !strings.HasPrefix(plan.Pos().String(), "capture.py:") {
				t.Errorf("the join is at %s, which is %q", plan.Pos(), line)
			}
		}
	}}.VisitGraph(p.Query.Plan)
	plantest.AssertEqual(t, joinCount, 5)
}

func readSourceLine(operator *Operator) string {
	return strings.Split(string(plantest.Must(os.ReadFile("testdata/"+operator.File))), "\n")[operator.Line-1]
}

func TestForcedInputHidesItsSubplan(t *testing.T) {
	c := readCaptures(latestCaptures)["joins"]
	root := plantest.Must(Decode(c.Export)).Root
	p := c.importPlan(t, Options{ForcedInputs: map[int]bool{root: true}})
	plantest.AssertEqual(t, p.Inputs[0].Node, root)
	plantest.AssertEqual(t, logical.CountOperators(p.Query.Plan), 1)
}
