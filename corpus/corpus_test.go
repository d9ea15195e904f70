package corpus_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

func TestCorpusCasesPass(t *testing.T) { corpus.Test(t, plantest.NewBuiltin(), "cases") }

func replayStatuses(t *testing.T, text string, faultNames ...string) string {
	t.Helper()
	var all []string
	file := plantest.Must(corpus.Parse("f.test", text))
	plantest.AssertEqual(t, file.Replay(t.Context(), plantest.NewBuiltin(faultNames...), dialect.Of(dialect.SQLite),
		func(r corpus.Result) { all = append(all, string(r.Status)) }), nil)
	return strings.Join(all, " ")
}

const twoRowQuery = "SELECT 2, 'b' UNION ALL SELECT 1, ''\n----\n"

var statusByRecord = map[string]string{
	"query IT nosort\n" + twoRowQuery + "2\nb\n1\n(empty)\n":                           "passed",
	"query IT nosort\n" + twoRowQuery + "1\n(empty)\n2\nb\n":                           "failed",
	"query IT rowsort\n" + twoRowQuery + "1\n(empty)\n2\nb\n":                          "passed",
	"query IT valuesort\n" + twoRowQuery + "(empty)\n1\n2\nb\n":                        "passed",
	"query R\nSELECT 1.0 / 3\n----\n0.333\n":                                           "passed",
	"query I\nSELECT 1\n----\n1 values hashing to b026324c6904b2a9cb4b88d6d61c81d1\n":  "passed",
	"query I\nSELECT 2\n----\n1 values hashing to b026324c6904b2a9cb4b88d6d61c81d1\n":  "failed",
	"statement error\nSELECT nope\n\nstatement error\nSELECT 1\n":                      "passed failed",
	"skipif sqlite\nstatement ok\nnonsense\n\nonlyif mysql\nstatement ok\nnonsense\n":  "skipped skipped",
	"onlyif mysql\nhalt\n\nstatement ok\nSELECT 1\n\nhalt\n\nstatement ok\nnonsense\n": "passed",
	"query I nosort a\nSELECT 1\n\nquery I nosort a\nSELECT 2\n":                       "passed failed",
	"# planlab: row [0.3334]\nquery R\nSELECT 0.3333\n----\n0.333\n":                   "failed",
}

func TestRecordStatuses(t *testing.T) {
	for text, expected := range statusByRecord {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			if actual := replayStatuses(t, strings.ReplaceAll(text, "\n", lineEnd)); actual != expected {
				t.Errorf("got %s, expected %s:\n%s", actual, expected, text)
			}
		}
	}
}

func TestKnownFailureIsReportedWhenItPasses(t *testing.T) {
	text := "# planlab: known-failure builtin\nquery I\nSELECT count(x) FROM (SELECT NULL AS x UNION ALL SELECT 1)\n----\n1\n"
	plantest.AssertEqual(t, []string{replayStatuses(t, text, "count-ignores-nulls"), replayStatuses(t, text)}, []string{"known", "fixed"})
}

func TestParseRejectsInvalidFiles(t *testing.T) {
	for text, substring := range map[string]string{"\nquerry I\nSELECT 1\n": "f.test:2", "# planlab: format 99\n": "99",
		"query I sideways-sort x y\n": "f.test:1"} {
		_, err := corpus.Parse("f.test", text)
		plantest.AssertErrorContains(t, err, substring)
	}
}

func TestSavedCasesReplay(t *testing.T) {
	plantest.ForQueries(t, plantest.ScaleCount(300), func(q *logical.Query) string {
		r := diff.Check(t.Context(), plantest.NewBuiltin(), plantest.Must(sql.PrintAndReparse(q)), diff.Options{MaxWork: 20_000})
		if r.Err != nil {
			return ""
		}
		text := plantest.Must(corpus.Case{Report: r}.Text())
		if strings.Contains(replayStatuses(t, text), "failed") {
			return text
		}
		return ""
	})
}

func TestSizeLimit(t *testing.T) {
	for rows, saved := range map[int]bool{corpus.MaxRows: true, corpus.MaxRows + 1: false} {
		q := plantest.ParseQuery(t, dialect.Spark, fmt.Sprintf("CREATE TABLE t AS SELECT * FROM range(%d); SELECT count(*) FROM t", rows))
		_, err := corpus.Case{Report: diff.Check(t.Context(), plantest.NewBuiltin(), q, diff.Options{})}.Text()
		plantest.AssertEqual(t, err == nil, saved)
	}
}

func FuzzParse(f *testing.F) {
	for text := range statusByRecord {
		f.Add(text)
	}
	for text := range statusByOtherRecord {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := corpus.Parse("f.test", text); err != nil && !strings.HasPrefix(err.Error(), "f.test") {
			t.Errorf("error %q does not start with the file name", err)
		}
	})
}
