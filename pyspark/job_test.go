package pyspark

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/plantest"
)

const sparkDefaults = `spark.master local[2]
spark.ui.enabled false
spark.driver.bindAddress 127.0.0.1
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1
`

// newSparkCommand returns a command that runs the Python with PySpark 4.1.2 in a new directory.
func newSparkCommand(t *testing.T, args ...string) *exec.Cmd {
	python := os.Getenv("PLANLAB_TEST_PYSPARK")
	if python == "" || testing.Short() {
		t.Skip("PLANLAB_TEST_PYSPARK is not set, or the test is short")
	}
	job, configurationDirectory := exec.Command(python, args...), t.TempDir()
	plantest.AssertEqual(t, os.WriteFile(filepath.Join(configurationDirectory, "spark-defaults.conf"), []byte(sparkDefaults), 0o644), nil)
	job.Dir = t.TempDir()
	job.Env = append(os.Environ(), "PYSPARK_PYTHON="+python, "SPARK_CONF_DIR="+configurationDirectory, "SPARK_LOCAL_IP=127.0.0.1",
		"PYTHONDONTWRITEBYTECODE=1", "TZ=America/New_York")
	return job
}

// readExpectations returns the text of each "expect" comment in the file path, by location.
func readExpectations(path string) map[string]string {
	expectations := map[string]string{}
	for i, line := range strings.Split(string(plantest.Must(os.ReadFile(path))), "\n") {
		if _, expected, ok := strings.Cut(line, "# expect: "); ok {
			expectations[fmt.Sprint(path, ":", i+1)] = expected
		}
	}
	return expectations
}

// formatOutcome returns r in the form of an "expect" comment.
func formatOutcome(r *Report) string {
	words := []string{r.Action.Name, string(r.Verdict), string(r.RowSource)}
	if r.IsInSpark {
		words = append(words, "in Spark")
	}
	if r.Verdict == diff.Error {
		words = append(words, r.Err.Error())
	}
	return strings.Join(words, " ")
}

func TestRunJob(t *testing.T) {
	job := newSparkCommand(t, "-m", "pytest", "-q", "-p", "no:cacheprovider", plantest.Must(filepath.Abs("testdata/all_jobs.py")))
	var output strings.Builder
	job.Stdout, job.Stderr = &output, &output
	outcomes, causes := map[string]string{}, map[why.Cause]bool{}
	var bugVerdicts []diff.Verdict
	var notices, advice []string
	analyzedTextCount := 0
	err := RunJob(t.Context(), job, Options{
		MaxInputBytes: 100_000, ExplainsRowLoss: true, Budget: diff.Budget{Timeout: time.Nanosecond},
		OnNotice: func(text string) { notices = append(notices, text) },
		OnReport: func(r *Report) {
			if r.Action.File == "testdata/spark_bugs.py" {
				if r.Action.Name == "collect" {
					bugVerdicts = append(bugVerdicts, r.Verdict)
				}
				return
			}
			outcomes[r.Action.FormatLocation()] = formatOutcome(r)
			analyzedTextCount = max(analyzedTextCount, r.AnalyzedTextCount)
			for _, choice := range r.Choices {
				advice = append(advice, choice.Advice)
			}
			for i := 0; r.Why != nil && i < len(r.Why.Findings); i++ {
				causes[r.Why.Findings[i].Cause] = true
			}
		},
	})
	if err != nil {
		t.Fatalf("%v\n%s", err, output.String())
	}
	plantest.AssertEqual(t, outcomes, readExpectations("testdata/actions.py"))
	plantest.AssertEqual(t, bugVerdicts, slices.Repeat([]diff.Verdict{diff.Different}, 8))
	plantest.AssertEqual(t, analyzedTextCount, 2)
	if len(notices) != 1 || !strings.Contains(notices[0], "calls count_letters again") {
		t.Errorf("got notices %q, expected one about count_letters", notices)
	}
	if expected := `Window.partitionBy("customer").orderBy("amount", "id")`; !strings.Contains(strings.Join(advice, "\n"), expected) {
		t.Errorf("got advice %q, expected %s", advice, expected)
	}
	if !causes[why.Whitespace] {
		t.Errorf("got causes %v, expected whitespace", slices.Sorted(maps.Keys(causes)))
	}
}

func TestRunJobRemovesItsFiles(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("TMPDIR", directory)
	t.Setenv("PYTHONPATH", "/site")
	var output strings.Builder
	job := exec.Command("sh", "-c", `ls -ld "${PYTHONPATH%%:*}" | cut -c 1-10; echo "${PYTHONPATH#*:}"; exit 7`)
	job.Stdout = &output
	plantest.AssertEqual(t, fmt.Sprint(RunJob(t.Context(), job, Options{})), "exit status 7")
	plantest.AssertEqual(t, output.String(), "drwx------\n/site\n")
	plantest.AssertEqual(t, len(plantest.Must(os.ReadDir(directory))), 0)
}

func TestWriteModuleReplacesOnlyItself(t *testing.T) {
	directory := t.TempDir()
	plantest.Must(WriteModule(directory, "old"))
	path := plantest.Must(WriteModule(directory, `/opt/"é"/planlab`))
	if !strings.Contains(string(plantest.Must(os.ReadFile(path))), `EXECUTABLE = "/opt/\"\u00e9\"/planlab"`) {
		t.Error("the module lacks the path of the executable")
	}
	plantest.AssertEqual(t, os.WriteFile(path, []byte("import this\n"), 0o644), nil)
	if _, err := WriteModule(directory, "planlab"); err == nil {
		t.Error("WriteModule replaced another file")
	}
}
