package rules_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rules"
)

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// Each rule has a testdata file with a query on which it fires, the expected first step, and a query on which it must not
// fire.
func TestRules(t *testing.T) {
	schema := string(plantest.Must(os.ReadFile("testdata/schema.sql")))
	for _, rule := range rules.ListRules(rules.DefaultBatches()) {
		t.Run(rule.Name, func(t *testing.T) {
			path := "testdata/" + strings.ToLower(wordStart.ReplaceAllString(rule.Name, "_$0")) + ".txtar"
			cases, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			fires, expected, declines := cases.Files[0], &cases.Files[1], cases.Files[2]
			if step := formatFirstStep(t, rule.Name, schema+string(declines.Data)); step != "" {
				t.Errorf("rule fired on the negative case:\n%s", step)
			}
			step := formatFirstStep(t, rule.Name, schema+string(fires.Data))
			if step == "" {
				t.Fatal("rule did not fire on the positive case")
			}
			if *plantest.Update {
				expected.Data = []byte(step)
				plantest.AssertEqual(t, os.WriteFile(path, txtar.Format(cases), 0o644), nil)
			}
			plantest.AssertEqual(t, step, string(expected.Data))
		})
	}
}

// formatFirstStep compares the rows of both paths, and returns the plans before and after rule first fires, or "" if it does
// not.
func formatFirstStep(t *testing.T, rule, script string) string {
	t.Helper()
	q, e := plantest.ParseQuery(t, dialect.Spark, script), plantest.NewBuiltin()
	if r := diff.Check(t.Context(), e, q, diff.Options{}); r.Verdict == diff.Different || r.Verdict == diff.Error {
		t.Errorf("%s: %s: %s %v", q.Text, r.Verdict, r.Summary(), r.Err)
	}
	for _, step := range plantest.Must(e.Plan(q)).Steps {
		if step.Rule == rule {
			return logical.ShallowOutline(step.Before).String() + "=>\n" + logical.ShallowOutline(step.After).String()
		}
	}
	return ""
}

func TestOptimizerReportsInvalidRule(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, "SELECT id FROM range(3) WHERE id > 1")
	for expectedMessage, rewrite := range map[string]func(*logical.Filter, *rules.Env) logical.Plan{
		"Bad": func(f *logical.Filter, _ *rules.Env) logical.Plan {
			return &logical.Filter{Input: logical.OneRow(), Cond: f.Cond}
		},
		"fixed point": func(f *logical.Filter, _ *rules.Env) logical.Plan {
			return &logical.Filter{Input: f.Input, Cond: &logical.Not{Arg: f.Cond}}
		},
	} {
		optimizer := rules.Optimizer{Batches: []rules.Batch{{Name: "only", Rules: []*rules.Rule{{Name: "Bad", OnPlan: rules.On(rewrite)}}}}}
		_, _, err := optimizer.Optimize(q)
		plantest.AssertErrorContains(t, err, expectedMessage)
	}
}

func TestAnyRuleCanBeDisabled(t *testing.T) {
	e, next := plantest.NewBuiltin(), 0
	all := plantest.Must(e.Switches(t.Context(), nil))
	queryCount := 600
	if testing.Short() {
		queryCount = 60
	}
	plantest.ForQueries(t, queryCount, func(q *logical.Query) string {
		next++
		partialEngine := plantest.Must(builtin.New(builtin.Options{Disabled: all[next%len(all):][:1]}))
		if r := diff.Check(t.Context(), partialEngine, q, diff.Options{MaxWork: 20_000}); r.Verdict == diff.Different {
			return "with " + all[next%len(all)] + " disabled: " + r.Summary()
		}
		return ""
	})
}

// The expected value is from MariaDB 10.11, where the quotient keeps more digits than its type shows.
func TestFoldConstantsPreservesHiddenDigits(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.MySQL, "SELECT 1.000000 / 7.000 * 7")
	q.Dialect = q.Dialect.ForRelease("10.11.0-MariaDB")
	plantest.AssertEqual(t, plantest.FormatRows(plantest.Must(plantest.NewBuiltin().Run(t.Context(), q)).Rows), "(1.0000000000)")
}
