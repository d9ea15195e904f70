package sql_test

import (
	"testing"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

func TestAffectedRowCount(t *testing.T) {
	session := engine.NewSession(t.Context(), dialect.Of(dialect.Postgres), nil)
	for _, c := range []struct {
		statement string
		expected  int64
	}{
		{"CREATE TABLE t (k INT PRIMARY KEY, a INT)", 0},
		{"INSERT INTO t VALUES (1, 1), (2, 1), (3, 2)", 3},
		{"INSERT INTO t VALUES (3, 1), (4, 2) ON CONFLICT DO NOTHING", 1},
		{"CREATE TABLE u AS SELECT a FROM t", 4},
		{"UPDATE t SET a = 1 FROM u WHERE t.k = u.a", 2},
		{"MERGE INTO t USING (VALUES (4), (5)) AS s(k) ON t.k = s.k WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.k, 0)", 2},
		{"DELETE FROM t WHERE a < 2", 3},
		{"SELECT 1", 0},
	} {
		if _, err := session.Run(sql.Source{Text: c.statement}); err != nil || session.AffectedRowCount() != c.expected {
			t.Errorf("%s: got %d, %v; expected %d", c.statement, session.AffectedRowCount(), err, c.expected)
		}
	}
}
