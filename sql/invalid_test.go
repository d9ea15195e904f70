package sql_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

// Corpus replay accepts only an InvalidError as an expected error, so an unsupported construct must not be one.
func TestErrorPositionAndClass(t *testing.T) {
	for _, c := range []struct {
		// statement has ^ before the token that the error must point at.
		statement string
		isInvalid bool
	}{
		{"SELECT ^nope FROM t", true},
		{"SELECT * FROM ^nowhere", true},
		{"SELECT a FROM t WHERE ^sum(a) > 1", true},
		{"SELECT b, ^a FROM t GROUP BY b", true},
		{"SELECT a FROM t ORDER BY ^2", true},
		{"SELECT ^(SELECT a, b FROM t)", true},
		{"WITH c AS (SELECT 1), ^c AS (SELECT 2) SELECT 3", true},
		{"INSERT INTO t VALUES (1, 1), ^(1, 2)", true},
		{"^DROP INDEX nope", true},
		{"SELECT ^ctid FROM t", false},
		{"SELECT * FROM ^pg_class", false},
		{"SELECT ^frobnicate(a) FROM t", false},
		{"SELECT CAST(a AS ^geometry) FROM t", false},
		{"CREATE TABLE u (a int, g geometry); ^SELECT g FROM u", false},
	} {
		column := strings.Index(c.statement, "^") + 1
		script := "CREATE TABLE t (a int PRIMARY KEY, b int NOT NULL);\n" + strings.Replace(c.statement, "^", "", 1)
		_, err := sql.Parse(dialect.Of(dialect.Postgres), script)
		located, ok := errors.AsType[*sql.Error](err)
		_, isInvalid := errors.AsType[*logical.InvalidError](err)
		if !ok || located.Line != 2 || int(located.Column) != column || isInvalid != c.isInvalid {
			t.Errorf("%s: got %v with isInvalid %t, expected %t", c.statement, err, isInvalid, c.isInvalid)
		}
	}
}

func TestParseOutline(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, `CREATE TABLE t (a INT, s STRING);
		SELECT CAST(a AS long) AS n FROM t WHERE s NOT LIKE 'x%' AND a IN (SELECT 1 UNION ALL VALUES (2)) ORDER BY -a DESC LIMIT 3`)
	var lines []string
	var collectLines func(*logical.Outline, string)
	collectLines = func(node *logical.Outline, indent string) {
		lines = append(lines, indent+node.Text)
		for _, input := range node.Inputs {
			collectLines(input, indent+" ")
		}
	}
	collectLines(plantest.Must(sql.ParseOutline(q)), "")
	plantest.AssertEqual(t, strings.Join(lines, "\n"), `Limit 3
 Sort - a DESC
  Project [CAST(a AS bigint) AS n]
   Filter (s NOT LIKE 'x%') AND (a IN subquery 1)
    Relation t
    subquery 1:
     Union all
      Project [1]
       OneRow
      Values, 1 rows`)
}
