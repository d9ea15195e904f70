package engine_test

import (
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/sql"
)

func TestPrintedExtensionsAgreeWithEngine(t *testing.T) {
	const setup = "CREATE TABLE t (id int, doc json)\n" + `INSERT INTO t VALUES (1, '{"a": [4, 5]}'), (2, '{"b": 3}'), (3, NULL)`
	const numbers = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 99) "
	const graph = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT id FROM t, r WHERE id <> n) "
	for _, test := range []struct {
		name                    string
		queries, mariaDBQueries []string
	}{
		{name: "postgres", queries: []string{
			"SELECT id, r.* FROM t LEFT JOIN json_to_record(doc) AS r(a int[], b text) ON true",
			"SELECT id, f.* FROM t, ROWS FROM (json_to_record(doc) AS (b int), json_each_text(doc), unnest(ARRAY[id, 7])) WITH ORDINALITY f",
			"SELECT id, (id, 2) < ALL (SELECT 2, id FROM t) FROM t",
			graph + "SEARCH DEPTH FIRST BY n SET o CYCLE n SET c USING p SELECT n, c FROM r ORDER BY o",
			graph + "SEARCH BREADTH FIRST BY n SET o CYCLE n SET c USING p SELECT * FROM r ORDER BY o",
		}},
		{name: "mysql", queries: []string{
			"SET @low = 4; SELECT id, j.* FROM t, JSON_TABLE(doc, '$.a[*]' COLUMNS (n FOR ORDINALITY, v int PATH '$')) j WHERE v > @low",
		}, mariaDBQueries: []string{
			numbers + "SELECT group_concat(n ORDER BY n DESC SEPARATOR ';' LIMIT 1, 3), json_arrayagg(n ORDER BY -n) FROM r GROUP BY n % 4 DESC",
			"SELECT median(id * 1.5) OVER (), percentile_disc(0.3) WITHIN GROUP (ORDER BY id DESC) OVER () FROM t",
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			e, queries := findTarget(test.name).OpenAddress(t, createDatabase(t, test.name, setup)), test.queries
			if e.Dialect().Release.IsMariaDB() {
				queries = append(queries, test.mariaDBQueries...)
			}
			for _, text := range queries {
				q, err := engine.NewSession(t.Context(), e.Dialect(), e).OneQuery(sql.Source{File: "query", Text: text})
				if err != nil {
					t.Errorf("%s: %v", text, err)
					continue
				}
				q.Text = ""
				if report := diff.Check(t.Context(), e, q, diff.Options{}); report.Verdict != diff.Same {
					t.Errorf("%s: %s; missing %v, extra %v; error: %v", text, report.Verdict, report.Missing, report.Extra, report.Err)
				}
			}
		})
	}
}
