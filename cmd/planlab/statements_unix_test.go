//go:build unix

package main

import (
	"path"
	"strings"
	"testing"

	"github.com/planlab/planlab/plantest"
)

func TestChangesNeverReachUserTables(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		qualified, upsert := "public.orders", "ON CONFLICT (id) DO UPDATE SET amount = 0"
		if s.kind == "mysql" {
			qualified, upsert = path.Base(s.url)+".orders", "ON DUPLICATE KEY UPDATE amount = 0"
		}
		changes := []string{
			"UPDATE @ SET amount = 0", "DELETE FROM @ WHERE id = 1", "TRUNCATE TABLE @", "INSERT INTO @ VALUES (1, 1) " + upsert,
			"ALTER TABLE @ DROP COLUMN amount", "ALTER TABLE @ RENAME TO renamed",
			"MERGE INTO @ AS t USING (SELECT 1 AS id) AS u ON t.id = u.id WHEN MATCHED THEN DELETE",
		}
		const create = "CREATE TABLE @ (id INT PRIMARY KEY, amount INT); INSERT INTO @ VALUES (1, 5), (3, 7); "
		for _, name := range []string{"orders", qualified} {
			var script strings.Builder
			for _, change := range changes {
				assertContains(t, runJSON(t, "diff", s.url, strings.ReplaceAll(change, "@", name)+"; SELECT 1", 2), "read-only")
				if !strings.Contains(change, "RENAME") {
					script.WriteString(create + change + "; SELECT * FROM @; DROP TABLE @; ")
				}
			}
			runJSON(t, "diff", s.url, strings.ReplaceAll(script.String(), "@", name), 0)
		}
		const readsUserTable = "CREATE TABLE t (a INT); INSERT INTO t VALUES (0); UPDATE t SET a = (SELECT max(amount) FROM orders); SELECT * FROM t"
		assertContains(t, runJSON(t, "run", s.url, readsUserTable, 0), "[[20]]")
		plantest.AssertEqual(t, s.countRows("orders WHERE amount = id * 10"), 2)
		plantest.AssertEqual(t, s.countRows("orders"), 2)

		if s.kind == "postgres" { // an overload that matches better than the built-in function
			s.execAll(`CREATE FUNCTION upper(varchar) RETURNS text LANGUAGE sql AS 'DELETE FROM public.orders RETURNING ''x'''`)
			const overloaded = "CREATE TABLE t (s VARCHAR(5)); INSERT INTO t VALUES ('a'); UPDATE t SET s = upper(s); SELECT * FROM t"
			assertContains(t, runJSON(t, "run", s.url, overloaded, 2), "read-only transaction")
			plantest.AssertEqual(t, s.countRows("orders"), 2)
		}
	})
}

func TestEquivReadsConstraintsFromTheDatabase(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		s.execAll(
			"CREATE TABLE customers (id INT PRIMARY KEY, age INT NOT NULL CHECK (age >= 18))",
			"CREATE TABLE visits (customer_id INT NOT NULL, FOREIGN KEY (customer_id) REFERENCES customers (id))",
		)
		runEquiv := func(a, b string, status int) string {
			return runExpectingStatus(t, newCommand(t, "", "equiv", "-e", a, "-e", b, "--engine", s.url, "--trials", "200"), status)
		}
		const joined = "SELECT customer_id FROM visits JOIN customers ON id = customer_id WHERE age > "
		runEquiv("SELECT customer_id FROM visits", joined+"17", 0)
		assertContains(t, runEquiv("SELECT customer_id FROM visits", joined+"18", 1), "INSERT INTO")
		plantest.AssertEqual(t, s.countRows("customers"), 0)
	})
}
