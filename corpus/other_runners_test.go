package corpus_test

import (
	"strings"
	"testing"

	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

const (
	duckDBHeader = "# name: f.test\n# group: [join]\n\n"
	createTable  = "statement ok\nCREATE TABLE t (a INT)\n\n"
)

var statusByOtherRecord = map[string]string{
	"loop i 0 2\n\nforeach a,b 1,x 2,y\n\nquery IT\nSELECT ${i} + {a} - {i}, '{b}'\n----\n{a}\t{b}\n\nendloop\n\nendloop\n": "passed passed passed passed",
	"loop i 0 3\n\nskipif i>=1&&i<>2\nquery I\nSELECT {i}\n----\n0\n\nendloop\n":                                            "passed skipped failed",
	"foreach t <signed> !hugeint\n\nstatement ok\nSELECT 1::{t}\n\nendloop\n":                                               "passed passed passed passed",
	"loop i 0 0\n\nstatement ok\nnonsense\n\nendloop\n":                                                                     "skipped",
	"require json\n\nmode skip\n\nstatement ok\nnonsense\n\nmode unskip\n\nstatement ok\nSELECT 1\n":                        "skipped passed",

	createTable + "statement count 2\nINSERT INTO t VALUES (1), (2)\n\nstatement count 2\nDELETE FROM t WHERE a = 1\n": "passed passed failed",
	createTable + "query I\nINSERT INTO t VALUES (1)\n----\n1\n\nquery I\nUPDATE t SET a = a\n----\n0\n":               "passed passed failed",
	"statement error\nSELECT nope\n----\nfirst\n\nsecond paragraph\n\n\nstatement maybe\nSELECT nope\n----\nany\n":     "passed passed",

	"query T?BP\nSELECT 'a  b', [1, NULL], 1 < 2, TIMESTAMP '2024-03-01 09:30:00'\n----\na b [1, NULL] true 2024-03-01T09:30:00\n": "passed",
	"query II\nSELECT 2, 1\n----\n2 1 0\n\nquery II\nSELECT 2, 1\n----\n1 2\n\nquery I\nSELECT 'hello'\n----\nhallo\n":             "failed failed failed",
	"query R\nSELECT 2 / 3\n----\n0.666666666667\n\nquery R\nSELECT 2 / 3\n----\n0.666\n\nquery R\nSELECT 1.5\n----\n2\n":          "passed failed failed",
	"control sortmode rowsort\n\nquery I colnames\nSELECT 2 a UNION ALL SELECT 1\n----\na\n1\n2\n":                                 "passed",
	duckDBHeader + "query I\nSELECT 2 / 3\n----\n0.666\n\nquery I\nSELECT 2 / 3\n----\n0\n":                                        "passed failed",
	duckDBHeader + "query II\nSELECT {'a': ['x,y', '', 'z']}, 'abc'\n----\n{'a': ['x,y', '', z]}\t<REGEX>:a.*\n":                   "passed",

	// What planlab can't run is neither passed nor failed, and neither is a contradiction that it may have caused.
	"query I\nEXPLAIN SELECT 1\n----\nplan\n\nquery I\nSELECT 1\n----\n2\n":                        "unsupported failed",
	"system ok\nfalse\n\nquery I\nSELECT 1\n----\n2\n\nquery I\nSELECT 1\n----\n1\n":               "unsupported unsupported passed",
	"statement ok\nPREPARE p AS SELECT 1\n\nquery I\nSELECT a FROM t\n----\n1\n":                   "unsupported unsupported",
	"query I\nSELECT a FROM t\n----\n1\n":                                                          "failed",
	"# planlab: format 1\nstatement ok\nPREPARE p AS SELECT 1\n\nquery R\nSELECT 1.5\n----\n1.5\n": "failed failed",
}

func TestOtherRunnersRecords(t *testing.T) {
	for text, expected := range statusByOtherRecord {
		var statuses, messages []string
		err := plantest.Must(corpus.Parse("f.test", text)).Replay(t.Context(), plantest.NewBuiltin(), dialect.Of(dialect.DuckDB), func(r corpus.Result) {
			statuses, messages = append(statuses, string(r.Status)), append(messages, r.Message)
		})
		if actual := strings.Join(statuses, " "); actual != expected || err != nil {
			t.Errorf("got %s, expected %s: %q, %v\n%s", actual, expected, messages, err, text)
		}
	}
}

func TestInvalidLoops(t *testing.T) {
	for text, substring := range map[string]string{
		"endloop\n": "f.test:1: endloop", "\nloop i 0 2\n": "f.test:2: the loop", "loop i a b\nendloop\n": "two integers",
		"loop i 0 9999\nloop j 0 9999\nendloop\nendloop\n": "expand to more than",
	} {
		_, err := corpus.Parse("f.test", text)
		plantest.AssertErrorContains(t, err, substring)
	}
}
