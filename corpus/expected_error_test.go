package corpus_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/engine/sqlite"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

// replayLast replays text in the SQLite dialect on e, and returns the result of its last record.
func replayLast(t *testing.T, e engine.Engine, text string) (last corpus.Result) {
	t.Helper()
	file := plantest.Must(corpus.Parse("f.test", text))
	plantest.AssertEqual(t, file.Replay(t.Context(), e, dialect.Of(dialect.SQLite), func(r corpus.Result) { last = r }), nil)
	return last
}

func TestExpectedErrors(t *testing.T) {
	const setup = `statement ok
CREATE TABLE t (a INT PRIMARY KEY, b INT NOT NULL CHECK (b > 0)); INSERT INTO t VALUES (1, 1); CREATE VIEW v AS SELECT a FROM t

statement error
`
	realEngine := plantest.Must(sqlite.Open(t.Context(), "", sqlengine.Options{}))
	t.Cleanup(func() { plantest.AssertEqual(t, realEngine.Close(), nil) })
	const passed, failed = corpus.Passed, corpus.Failed
	for _, c := range []struct {
		sql                 string
		onBuiltin, onSQLite corpus.Status
	}{
		// SQLite accepts these statements, which planlab does not support.
		{"UPDATE t SET a = 2 RETURNING a", failed, failed},
		{"VACUUM", failed, failed},
		{"INSERT OR IGNORE INTO t VALUES (1, 1)", failed, failed},
		{"SELECT zeroblob(a), sqlite_version() FROM v", failed, failed},
		{"SELECT rowid FROM t", failed, failed},
		{`SELECT "text" FROM t`, failed, failed},
		{"SELECT * FROM sqlite_master", failed, failed},
		{"SELECT upper('a' COLLATE nocase) GLOB 'A'", failed, failed},
		{"SELECT 1", failed, failed},
		// Only the engine can confirm that these statements are invalid.
		{"SELECT no_such_function(a) FROM t", failed, passed},
		{"SELECT 1 2 3", failed, passed},
		// These are errors by the dialect's rules.
		{"SELECT nope FROM t", passed, passed},
		{"SELECT * FROM nope", passed, passed},
		{"SELECT a FROM t, v", passed, passed},
		{"SELECT 1 UNION SELECT 1, 2", passed, passed},
		{"SELECT a FROM t WHERE sum(a) > 1", passed, passed},
		{"SELECT abs(-9223372036854775807 - a) FROM t", passed, passed},
		{"SELEC 1", passed, passed},
		{"SELECT (1", passed, passed},
		{"SELECT a FROM WHERE", passed, passed},
		{"CREATE TABLE t (a INT)", passed, passed},
		{"DROP TABLE nope", passed, passed},
		{"INSERT INTO nope VALUES (1)", passed, passed},
		{"INSERT INTO t VALUES (1, 1)", passed, passed},
		{"INSERT INTO t VALUES (2, NULL)", passed, passed},
		{"INSERT INTO t VALUES (2, 0)", passed, passed},
		{"INSERT INTO t VALUES (2)", passed, passed},
	} {
		for e, expected := range map[engine.Engine]corpus.Status{plantest.NewBuiltin(): c.onBuiltin, realEngine: c.onSQLite} {
			if r := replayLast(t, e, setup+c.sql); r.Status != expected {
				t.Errorf("%s on %s: %s, expected %s: %s", c.sql, e.Info(), r.Status, expected, r.Message)
			}
		}
	}
}

// failingEngine returns err from every Run.
type failingEngine struct {
	engine.Engine
	err error
}

func (e failingEngine) Run(context.Context, *logical.Query, ...string) (*logical.Result, error) {
	return nil, e.err
}

func TestEngineFailureIsNotAnExpectedError(t *testing.T) {
	unavailableErr := fmt.Errorf("connection lost: %w", engine.ErrUnavailable)
	for _, err := range []error{unavailableErr, &engine.Failure{Kind: "crash"}} {
		r := replayLast(t, failingEngine{plantest.NewBuiltin(), err}, "query error\nSELECT abs(-9223372036854775807 - 1)")
		plantest.AssertEqual(t, r.Status, corpus.Failed)
	}
	r := replayLast(t, failingEngine{plantest.NewBuiltin(), unavailableErr}, "# planlab: known-failure builtin\nquery I\nSELECT 1\n----\n1")
	plantest.AssertEqual(t, r.Status, corpus.Failed)
}

func TestEveryPartOfARecordIsChecked(t *testing.T) {
	const likeQuery = "query I\nSELECT 'a' LIKE 'A'\n----\n0\n"
	for text, expected := range map[string]string{
		"query I\nSELECT 1\n":         "failed",
		"query I\nSELECT 1 WHERE 0\n": "passed",
		"statement ok\nSELECT abs(-9223372036854775807 - 1); SELECT 1\n":                                           "failed",
		"# planlab: several-answers\nquery I\nSELECT 1\n----\n2\n":                                                 "failed",
		"# planlab: setting PRAGMA nope = 1\nstatement error\nSELECT 1\n":                                          "failed",
		"# planlab: setting PRAGMA case_sensitive_like = 1\nskipif sqlite\nstatement ok\nSELECT 1\n\n" + likeQuery: "skipped passed",
	} {
		if actual := replayStatuses(t, text); actual != expected {
			t.Errorf("%s, expected %s:\n%s", actual, expected, text)
		}
	}
	for _, text := range []string{"onlyif\nstatement ok\nSELECT 1", "# planlab: row [1]\nstatement ok\nSELECT 1", "# planlab: row [1]"} {
		_, err := corpus.Parse("f.test", text)
		plantest.AssertErrorContains(t, err, "f.test:")
	}
}

func TestSavingNeverAltersAString(t *testing.T) {
	save := func(query string) (string, error) {
		return corpus.Case{
			Report: diff.Check(t.Context(), plantest.NewBuiltin(), plantest.ParseQuery(t, dialect.SQLite, query), diff.Options{}),
		}.Text()
	}
	_, err := save("SELECT length('a\n\nb')")
	plantest.AssertErrorContains(t, err, "blank line")
	plantest.AssertEqual(t, replayStatuses(t, plantest.Must(save("SELECT\r\n\r\nlength('a\nb')"))), "passed")
}

// Release b20fb1f wrote these files, one for each dialect with a column of each type.
func TestFormat1FilesPass(t *testing.T) {
	for _, d := range dialect.All() {
		file := plantest.Must(corpus.Read("testdata/format1/" + d.Name + ".test"))
		var results []corpus.Result
		plantest.AssertEqual(t, file.Replay(t.Context(), plantest.NewBuiltin(), nil, func(r corpus.Result) { results = append(results, r) }), nil)
		plantest.AssertEqual(t, len(results), len(file.Records))
		for _, r := range results {
			plantest.AssertEqual(t, strings.TrimSpace(string(r.Status)+" "+r.Message), "passed")
		}
	}
}
