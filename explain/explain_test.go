package explain_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

func readPlanText(t testing.TB, name string) string {
	t.Helper()
	var text io.Reader = bytes.NewReader(plantest.Must(os.ReadFile(filepath.Join("testdata", name))))
	if strings.HasSuffix(name, ".gz") {
		text = plantest.Must(gzip.NewReader(text))
	}
	return string(plantest.Must(io.ReadAll(text)))
}

func TestLargePlansFoldToTheLineLimit(t *testing.T) {
	options := explain.Options{Lines: explain.DefaultLines}
	q := plantest.ParseQuery(t, dialect.Spark, string(plantest.Must(os.ReadFile("../examples/lossy-join.sql"))))
	for name, x := range map[string]*explain.Explanation{
		"built-in":    plantest.Must(explain.BuildExplanation(t.Context(), plantest.NewBuiltin(), q, options)),
		"Spark 3.0.0": plantest.Must(explain.ParseSparkExplanation(readPlanText(t, "big-3.0.0-simple.txt.gz"), options)),
		"Spark 4.1.2": plantest.Must(explain.ParseSparkExplanation(readPlanText(t, "big-4.1.2-simple.txt.gz"), options)),
	} {
		stage := x.Stages[len(x.Stages)-1]
		if text := stage.String(); stage.OperatorCount < 1000 || strings.Count(text, "\n") > 60 || !regexp.MustCompile(`(?s)SortMergeJoin.*Exchange.*Iteration`).MatchString(text) {
			t.Errorf("%s, %v operators:\n%s", name, stage.OperatorCount, text)
		}
	}
}

func TestFullPlanHasALimit(t *testing.T) {
	explainFull := func(views int) error {
		script := "CREATE VIEW v0 AS SELECT 1 AS n;"
		for i := range views {
			script += fmt.Sprintf("CREATE VIEW v%d AS SELECT n FROM v%d UNION ALL SELECT n FROM v%[2]d;", i+1, i)
		}
		q := plantest.ParseQuery(t, dialect.Spark, fmt.Sprint(script, "SELECT n FROM v", views))
		_, err := explain.BuildExplanation(t.Context(), plantest.NewBuiltin(), q, explain.Options{Full: true, Stages: []string{explain.Analyzed}})
		return err
	}
	plantest.AssertEqual(t, explainFull(14), nil)
	plantest.AssertErrorContains(t, explainFull(15), strconv.Itoa(explain.MaxExpandedOperators))
}

func TestHazardsInEachModeOfSpark(t *testing.T) {
	for _, path := range plantest.Must(filepath.Glob("testdata/small-*")) {
		x := plantest.Must(explain.ParseSparkExplanation(readPlanText(t, filepath.Base(path)), explain.Options{}))
		plantest.AssertErrorContains(t, fmt.Errorf("%s: %v", path, x.Stages[len(x.Stages)-1].Hazards), "cast", "monotonically_increasing_id")
	}
}

func TestComparisonIgnoresGeneratedIDs(t *testing.T) {
	text := readPlanText(t, "small-4.1.2-simple.txt")
	countEdits := func(other string) int {
		options := explain.Options{}.ForComparing()
		return len(plantest.Must(explain.Compare(plantest.Must(explain.ParseSparkExplanation(text, options)), plantest.Must(explain.ParseSparkExplanation(other, options))))[0].Edits)
	}
	plantest.AssertEqual(t, countEdits(regexp.MustCompile(`(#|plan_id=)(\d)`).ReplaceAllString(text, "${1}77$2")), 0)
	plantest.AssertEqual(t, countEdits(strings.Replace(text, "Inner", "LeftOuter", 1)) > 0, true)
}

func TestTruncatedAndNonSparkPlans(t *testing.T) {
	for _, name := range []string{"small-4.1.2-simple.txt", "small-3.0.0-formatted.txt"} {
		text := readPlanText(t, name)
		_, err := explain.ParseSparkExplanation(text[:len(text)/2], explain.Options{})
		plantest.AssertErrorContains(t, err, "cut")
	}
	for _, text := range []string{"", "SELECT 1", "Seq Scan on t  (cost=0.00..35.50 rows=2550 width=4)"} {
		_, err := explain.ParseSparkExplanation(text, explain.Options{})
		plantest.AssertErrorContains(t, err, "not a plan that Spark printed")
	}
}

func FuzzSparkPlan(f *testing.F) {
	for _, path := range plantest.Must(filepath.Glob("testdata/*.txt")) {
		text := readPlanText(f, filepath.Base(path))
		if _, err := explain.ParseSparkExplanation(text, explain.Options{}); err != nil {
			f.Fatal(path, err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x, err := explain.ParseSparkExplanation(text, explain.Options{Lines: 20})
		if err == nil && (len(x.Stages) == 0 || x.Stages[0].String() == "") {
			t.Error("no error, and no plan")
		}
	})
}
