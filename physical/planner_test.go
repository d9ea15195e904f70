package physical_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/physical"
	"github.com/planlab/planlab/plantest"
)

// parseQuery analyzes script against the tables of testdata/schema.sql.
func parseQuery(t *testing.T, script string) *logical.Query {
	t.Helper()
	return plantest.ParseQuery(t, dialect.Spark, string(plantest.Must(os.ReadFile("testdata/schema.sql")))+script)
}

func TestPlanSelection(t *testing.T) {
	const path = "testdata/plans.txtar"
	archive := plantest.Must(txtar.ParseFile(path))
	for i := 0; i < len(archive.Files); i += 2 {
		script, expected := archive.Files[i], &archive.Files[i+1]
		t.Run(script.Name, func(t *testing.T) {
			plan := plantest.Must(physical.NewPlan(parseQuery(t, string(script.Data)), physical.DefaultStrategies()))
			actual := plan.Outline(nil).String()
			if *plantest.Update {
				expected.Data = []byte(actual)
			}
			plantest.AssertEqual(t, actual, string(expected.Data))
		})
	}
	if *plantest.Update {
		plantest.AssertEqual(t, os.WriteFile(path, txtar.Format(archive), 0o644), nil)
	}
}

func TestInvalidSettingsAreRejected(t *testing.T) {
	for setting, expectedMessage := range map[string]string{
		"spark.sql.shuffle.partitions = 0":            "from 1 to 10000",
		"spark.sql.shuffle.partitions = 10001":        "from 1 to 10000",
		"spark.sql.exchange.reuse = maybe":            "true or false",
		"spark.sql.autoBroadcastJoinThreshold = 10XB": "a size such as",
	} {
		_, err := physical.NewPlan(parseQuery(t, "SET "+setting+"; SELECT 1"), nil)
		plantest.AssertErrorContains(t, err, setting, expectedMessage)
	}
}

func TestParseBytes(t *testing.T) {
	for text, expected := range map[string]int64{"-1": -1, "1024": 1024, "10MB": 10 << 20, "2g": 2 << 30, "3 KiB": 3 << 10} {
		plantest.AssertEqual(t, plantest.Must(physical.ParseBytes(text)), expected)
	}
	for _, text := range []string{"", "MB", "1.5g", "9000000t"} {
		_, err := physical.ParseBytes(text)
		plantest.AssertErrorContains(t, err, "expected a size")
	}
}
