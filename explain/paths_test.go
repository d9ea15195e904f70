package explain_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
)

const markTables = `CREATE TABLE a (id INT, x INT); INSERT INTO a VALUES (1, 1), (2, NULL), (3, 3), (4, 3);
CREATE TABLE b (id INT, y INT); INSERT INTO b VALUES (1, 5), (2, 6), (2, 7);
`

func listMarkedLines(stage *explain.Stage) (lines []*logical.Outline) {
	stage.Outline.Walk(func(o *logical.Outline) {
		if explain.IsMarked(o) {
			lines = append(lines, o)
		}
	})
	return lines
}

// describeMarks returns the operator name and the warning of each marked line of stages.
func describeMarks(stages []*explain.Stage) (marks []string) {
	for _, stage := range stages {
		for _, line := range listMarkedLines(stage) {
			name, _, _ := strings.Cut(line.Text, " ")
			marks = append(marks, name+": "+line.Warning)
		}
	}
	return marks
}

func outlineWithOperator(ctx context.Context, e engine.Engine, q *logical.Query, operator logical.Plan) []*explain.Stage {
	return explain.OutlineBothPaths(ctx, e, &diff.Report{Query: q, Diagnosis: &diff.Diagnosis{Operator: operator}}, true)
}

func TestDiagnosedOperatorIsMarkedInBothPlans(t *testing.T) {
	const exact, closest = ": " + explain.DifferenceWarning, ": " + explain.ClosestWarning
	for _, c := range []struct {
		fault, query string
		expected     []string
	}{
		{"count-ignores-nulls", "SELECT count(x) + 1 FROM a", []string{"Aggregate" + exact, "HashAggregate" + exact}},
		{"self-equality-is-true", "SELECT a.id FROM a JOIN b ON a.id = b.id WHERE x = x", []string{"Filter" + exact, "BroadcastHashJoin" + closest}},
		{"self-equality-is-true", "SELECT a.id FROM a, b WHERE a.id = b.id AND x = x", []string{"Join" + exact, "BroadcastHashJoin" + closest}},
		{"join-dropped-without-key", "SELECT x FROM a LEFT JOIN b ON a.id = b.id", []string{"Project" + exact, "Scan" + closest}},
		{"sum-drops-distinct", "WITH v AS (SELECT sum(DISTINCT x) AS s FROM a) SELECT * FROM v, v AS w", []string{"Aggregate" + exact, "HashAggregate" + exact}},
	} {
		t.Run(c.query, func(t *testing.T) {
			e := plantest.NewBuiltin(c.fault)
			r := diff.Check(t.Context(), e, plantest.ParseQuery(t, dialect.Spark, markTables+c.query), diff.Options{})
			r.Diagnosis = diff.Diagnose(t.Context(), e, r, diff.Budget{})
			plantest.AssertEqual(t, describeMarks(explain.OutlineBothPaths(t.Context(), e, r, true)), c.expected)
			plantest.AssertEqual(t, len(describeMarks(explain.OutlineReproducer(t.Context(), e, r))), 2)
		})
	}
}

func TestNondeterministicOperatorIsMarked(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, markTables+"SELECT id FROM a LIMIT 1")
	r := diff.Check(t.Context(), plantest.NewBuiltin(), q, diff.Options{})
	plantest.AssertEqual(t, describeMarks(explain.OutlineBothPaths(t.Context(), plantest.NewBuiltin(), r, true))[0], "Limit: "+explain.ChoiceWarning)
}

// Generated plans have no source positions, and their joins and filters are reordered.
func TestMarkedLineHasTheOperatorsRowCount(t *testing.T) {
	e := plantest.NewBuiltin()
	plantest.ForQueries(t, 30, func(q *logical.Query) string {
		for operator := q.Plan; len(logical.Inputs(operator)) > 0; operator = logical.Inputs(operator)[0] {
			rows, err := naive.EvaluateRows(t.Context(), q.ForSubplan(operator))
			if err != nil {
				return ""
			}
			stage := outlineWithOperator(t.Context(), e, q, operator)[0]
			lines := listMarkedLines(stage)
			if len(lines) != 1 || lines[0].Counted && lines[0].Note == "" && lines[0].Rows != int64(len(rows)) {
				return fmt.Sprintf("expected one marked line with %d rows for %s, got:\n%s", len(rows), logical.DescribeOperator(operator), stage)
			}
		}
		return ""
	})
}

// fixedPlanEngine is an engine whose plan for any query is planText.
type fixedPlanEngine struct {
	engine.Engine
	planText string
}

func (e fixedPlanEngine) Explain(context.Context, *logical.Query, ...string) (string, error) {
	return e.planText, nil
}

func TestEnginePlanIsMarkedOnlyOnAUniqueMatch(t *testing.T) {
	const planText = `Hash Join
  Hash Cond: (%s)
  InitPlan 1 (returns $0)
    ->  Result
  ->  Hash Join
        Hash Cond: (a.id = b.id)
        ->  Seq Scan on a
              Filter: (x > $0)
        ->  Seq Scan on b
  ->  Seq Scan on b c
`
	q := plantest.ParseQuery(t, dialect.Spark, markTables+"SELECT 1 FROM a JOIN b ON a.id = b.id JOIN b AS c ON a.x = c.y")
	outlineEnginePlan := func(condition string) string {
		e := fixedPlanEngine{plantest.NewBuiltin(), fmt.Sprintf(planText, condition)}
		return outlineWithOperator(t.Context(), e, q, logical.Inputs(q.Plan)[0])[1].String()
	}
	plantest.AssertEqual(t, outlineEnginePlan("a.x = c.y"), `Hash Join; Hash Cond: (a.x = c.y)  ! `+explain.ClosestWarning+`
:- InitPlan 1 (returns $0)
:  +- Result
:- Hash Join; Hash Cond: (a.id = b.id)
:  :- Seq Scan on a; Filter: (x > $0)
:  +- Seq Scan on b
+- Seq Scan on b c
`)
	plantest.AssertEqual(t, strings.Contains(outlineEnginePlan("a.p = d.q"), explain.ClosestWarning), false)
}

func TestFoldsKeepWhatTheyOmit(t *testing.T) {
	collectTexts := func(options explain.Options) map[string]bool {
		x := plantest.Must(explain.ParseSparkExplanation(readPlanText(t, "big-4.1.2-simple.txt.gz"), options))
		texts, isVisited := map[string]bool{}, map[*logical.Outline]bool{}
		for queue := []*logical.Outline{x.Stages[0].Outline}; len(queue) > 0; queue = queue[1:] {
			if o := queue[0]; !isVisited[o] {
				texts[o.Text], isVisited[o] = true, true
				queue = append(append(queue, o.Inputs...), o.Omitted...)
			}
		}
		return texts
	}
	reachable := collectTexts(explain.Options{Lines: 20})
	for text := range collectTexts(explain.Options{Full: true}) {
		if !reachable[text] {
			t.Fatalf("no fold contains the operator %s", text)
		}
	}
}
