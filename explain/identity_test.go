package explain_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

func foldSparkPlan(text string) string {
	var out strings.Builder
	for _, stage := range plantest.Must(explain.ParseSparkExplanation(text, explain.Options{})).Stages {
		out.WriteString(stage.String())
	}
	return out.String()
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected %q in:\n%s", part, text)
		}
	}
}

func TestInputsThatDifferAreNotFolded(t *testing.T) {
	for mode, expected := range map[string][]string{
		"simple":    {"/data/a", "/data/b", "[k#8L,v#9L]"},
		"cost":      {"sizeInBytes=8.7 KiB", "sizeInBytes=2.8 KiB"},
		"formatted": {"/data/a", "/data/b", "rowCount=1.43E+3", "rowCount=356"},
	} {
		text := foldSparkPlan(readPlanText(t, "two-files-4.1.2-"+mode+".txt"))
		assertContains(t, text, expected...)
		if strings.Contains(text, "same as") {
			t.Errorf("%s: two files are folded as one:\n%s", mode, text)
		}
	}
}

func TestFoldingKeepsAttributeIDs(t *testing.T) {
	const plan = `== Optimized Logical Plan ==
Union false, false
:- Project [v#2]
:  +- Join Inner, (v#1 < v#2)
:     :- Relation db.t[v#1] parquet
:     +- Relation db.t[v#2] parquet
+- Project [v#4]
   +- Join Inner, (v#3 < v#4)
      :- Relation db.t[v#3] parquet
      +- Relation db.t[v#4] parquet
`
	assertContains(t, foldSparkPlan(plan), "[1] Project [v#2]", "db.t[v#1]", "db.t[v#2]", "Project [v#4]  -> same as [1] but for ids")
	for reason, changed := range map[string]string{
		"the other side's column": strings.Replace(plan, "Project [v#4]", "Project [v#3]", 1),
		"swapped operands":        strings.Replace(plan, "v#3 < v#4", "v#4 < v#3", 1),
		"sources with no name":    strings.ReplaceAll(plan, "Relation db.t", "LocalRelation "),
	} {
		if text := foldSparkPlan(changed); strings.Contains(text, "[1] Project") {
			t.Errorf("%s: the branches are folded as one:\n%s", reason, text)
		}
	}
}

func TestComparisonDetectsChangedColumnReference(t *testing.T) {
	const plan = `== Physical Plan ==
Project [v#1]
+- CartesianProduct (v#1 < v#2)
   :- FileScan parquet db.t[v#1]
   +- FileScan parquet db.t[v#2]
`
	options := explain.Options{}.ForComparing()
	sparkStages := func(text string) *explain.Explanation {
		return plantest.Must(explain.ParseSparkExplanation(text, options))
	}
	edits := plantest.Must(explain.Compare(sparkStages(plan), sparkStages(strings.Replace(plan, "Project [v#1]", "Project [v#2]", 1))))[0].Edits
	plantest.AssertEqual(t, edits, []explain.Edit{{Mark: "-", Text: "Project [v#1]"}, {Mark: "+", Text: "Project [v#2]"}})
}

func TestComparisonDetectsOmittedValuesRows(t *testing.T) {
	options := explain.Options{Stages: []string{explain.Analyzed}}.ForComparing()
	sparkStages := func(last string) *explain.Explanation {
		q := plantest.ParseQuery(t, dialect.Spark, "SELECT * FROM VALUES (1), (2), (3), ("+last+")")
		return plantest.Must(explain.BuildExplanation(t.Context(), plantest.NewBuiltin(), q, options))
	}
	for last, differs := range map[string]bool{"4": false, "5": true} {
		plantest.AssertEqual(t, len(plantest.Must(explain.Compare(sparkStages("4"), sparkStages(last)))[0].Edits) > 0, differs)
	}
}

var rowCounts = regexp.MustCompile(`actual (\d+), naive (\d+)`)

// findCountMismatch returns q's analyzed plan if an operator's count differs between the paths, and otherwise "".
func findCountMismatch(t *testing.T, q *logical.Query) string {
	text := plantest.Must(explain.BuildExplanation(t.Context(), plantest.NewBuiltin(), q, explain.Options{Analyze: true, Full: true})).Stages[0].String()
	for _, counts := range rowCounts.FindAllStringSubmatch(text, -1) {
		if counts[1] != counts[2] {
			return counts[0] + " in\n" + text
		}
	}
	return ""
}

func TestAnalyzeCountsAReusedExchangeOnce(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, `SET spark.sql.autoBroadcastJoinThreshold = -1;
		CREATE TABLE t AS SELECT id FROM range(6000); SELECT count(*) FROM t a JOIN t b ON a.id = b.id`)
	text := plantest.Must(explain.BuildExplanation(t.Context(), plantest.NewBuiltin(), q, explain.Options{Analyze: true})).Stages[0].String()
	assertContains(t, text, "Reused", "actual 6000, naive 6000")
	plantest.AssertEqual(t, strings.Contains(text, "12000"), false)
}

func TestAnalyzeCountsAgreeOnCorrectQueries(t *testing.T) {
	plantest.ForQueries(t, 150, func(q *logical.Query) string {
		if r := diff.Check(t.Context(), plantest.NewBuiltin(), q, diff.Options{MaxWork: 20_000}); r.Verdict != diff.Same || r.Choices != nil {
			return ""
		}
		return findCountMismatch(t, q)
	})
}
