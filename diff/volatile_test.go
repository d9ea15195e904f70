package diff_test

import (
	"fmt"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

func TestVolatileQueriesAreRefutedOrSampled(t *testing.T) {
	const totalsAgree = `SELECT bool_and(part = total) AS agree FROM (
		SELECT sum(id) OVER (PARTITION BY 7) AS part, sum(id) OVER () AS total FROM range(%d) WHERE rand() < 0.4) GROUP BY total`
	for _, c := range []struct {
		name, query, answer string
		expected            diff.Verdict
		expectedSampling    string
	}{
		{"few predicate outcomes", fmt.Sprintf(totalsAgree, 4), "false", diff.Different, ""},
		{"a legal answer among few outcomes", "SELECT sum(id) FROM range(4) WHERE rand() < 2 AND id > 0", "4L", diff.Undetermined, "4 in sum(id)"},
		{"a deterministic conjunct still applies", "SELECT count(*) FROM range(4) WHERE rand() < 0.5 AND id > 0", "4L", diff.Different, ""},
		{"equal rows have independent outcomes", "SELECT count(*) AS n FROM VALUES (1), (1) t (k) WHERE rand() < 2", "1L", diff.Undetermined, "1 in n"},
		{"rows of a join have independent outcomes", "SELECT count(*) AS n FROM range(2) a, range(2) b WHERE rand() < 2", "3L", diff.Undetermined, "3 in n"},
		{"a join may evaluate its input again", "SELECT count(*) AS n FROM range(2) a, (SELECT * FROM range(2) WHERE rand() < 2) b", "3L", diff.Undetermined, "3 in n"},
		{"many predicate outcomes", fmt.Sprintf(totalsAgree, 600), "false", diff.Undetermined, "false in agree"},
		{"the sampled answer", fmt.Sprintf(totalsAgree, 600), "true", diff.Undetermined, ""},
		{"a row count that no run has", "SELECT DISTINCT id % 2 FROM range(600) WHERE rand() < 0.5", "0L", diff.Undetermined, "1 in "},
		{"a random column is no evidence", "SELECT rand()", "0.5D", diff.Undetermined, ""},
	} {
		e := fixedResultEngine{plantest.NewBuiltin(), plantest.ParseQuery(t, dialect.Spark, "SELECT * FROM VALUES "+c.answer)}
		r := diff.Check(t.Context(), e, plantest.ParseQuery(t, dialect.Spark, c.query), diff.Options{})
		sampling := ""
		if r.Sampling != nil {
			sampling = fmt.Sprintf("%s in %s", r.Sampling.Value, r.Sampling.Column)
		}
		if r.Verdict != c.expected || sampling != c.expectedSampling {
			t.Errorf("%s: got %s with sampling %q, expected %s with %q: %s %v", c.name, r.Verdict, sampling, c.expected, c.expectedSampling, r.Reason, r.Err)
		}
	}
}
