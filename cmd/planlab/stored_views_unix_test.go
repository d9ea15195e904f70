//go:build unix

package main

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine/registry"
	"github.com/planlab/planlab/frame"
	"github.com/planlab/planlab/plantest"
)

// runJSON runs the subcommand on script with the engine at address, asserts its exit status, and returns its output.
func runJSON(t *testing.T, subcommand, address, script string, status int) string {
	t.Helper()
	return runExpectingStatus(t, newCommand(t, "", subcommand, "-e", script, "--engine", address, "--format", "json"), status)
}

// createReader creates a user who may read only the relations, and returns the URL for that user and a function that drops it.
func (s server) createReader(relations ...string) (address string, dropUser func()) {
	name := fmt.Sprint("reader_", os.Getpid())
	account, create := name, "CREATE USER "+name+" PASSWORD 'secret'"
	if s.kind == "mysql" {
		account = name + "@'127.0.0.1'"
		create = "CREATE USER " + account + " IDENTIFIED BY 'secret'"
	}
	s.execAll(create)
	for _, relation := range relations {
		s.execAll("GRANT SELECT ON " + relation + " TO " + account)
	}
	parsed := plantest.Must(url.Parse(s.url))
	parsed.User = url.UserPassword(name, "secret")
	return parsed.String(), func() {
		if s.kind == "postgres" {
			s.execAll("DROP OWNED BY " + account)
		}
		s.execAll("DROP USER " + account)
	}
}

func TestStoredViewsAreExpanded(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		s.execAll(
			"CREATE TABLE payments (id INT)", "INSERT INTO payments VALUES (1), (NULL)",
			"CREATE VIEW large AS SELECT id FROM orders WHERE amount > 10",
			"CREATE VIEW unpaid AS SELECT id FROM large WHERE id NOT IN (SELECT id FROM payments)",
			"CREATE VIEW any_order AS SELECT id FROM orders LIMIT 1",
		)
		for _, script := range []string{
			"SELECT * FROM large JOIN orders USING (id)",
			"CREATE VIEW v AS SELECT id, id + 1 AS next FROM large; SELECT * FROM v",
			"WITH orders AS (SELECT 7 AS id, 70 AS amount) SELECT * FROM large, (SELECT amount FROM orders) o",
			"CREATE TABLE orders (id INT, amount INT); INSERT INTO orders VALUES (7, 70); SELECT large.id FROM large, orders",
			"CREATE TABLE orders (id INT); SELECT * FROM orders WHERE id IS NULL AND 1 = 0; SELECT * FROM large",
		} {
			out := runJSON(t, "diff", s.url, script, 0)
			assertContains(t, out, `"expected":{"rows":1}`)
			plantest.AssertEqual(t, strings.Contains(out, "unchecked_views"), false)
		}
		assertContains(t, runJSON(t, "why", s.url, "SELECT * FROM unpaid", 0), `"cause":"not-in-null"`, `"view":"unpaid"`)
		assertContains(t, runJSON(t, "diff", s.url, "SELECT * FROM any_order WHERE id > 0", 3), "2 legal answers")
		for rows, expected := range map[string]string{"orders WHERE id = 1": `"view":"`, "large WHERE id = 2": `"copies":1`} {
			follow := newCommand(t, "", "why", "-e", "SELECT * FROM orders JOIN large USING (id)", "--follow", rows, "--engine", s.url, "--format", "json")
			_, followed, _ := strings.Cut(runExpectingStatus(t, follow, 0), `"followed"`)
			assertContains(t, followed, expected)
		}

		const cached = "CREATE VIEW v AS SELECT id, amount / 4 AS part FROM orders; CACHE TABLE v; SELECT * FROM v a JOIN v b USING (id)"
		runJSON(t, "diff", s.url, cached, 0)
	})
}

func TestViewOfUnreadableTableIsUnchecked(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		random := map[string]string{"postgres": "random()", "mysql": "rand()"}[s.kind]
		s.execAll("CREATE VIEW large AS SELECT id FROM orders WHERE amount > 10", "CREATE VIEW noisy AS SELECT "+random+" AS r FROM orders")
		address, dropUser := s.createReader("large", "noisy")
		defer dropUser()
		assertContains(t, runJSON(t, "diff", address, "SELECT * FROM large", 0), `"unchecked_views":["large"]`, "this user")
		assertContains(t, runJSON(t, "diff", address, "SELECT * FROM noisy", 3), `"unchecked_views":["noisy"]`)
		runExpectingStatus(t, newCommand(t, "", "diff", "-e", "SELECT * FROM noisy", "-e", "SELECT r FROM noisy", "--engine", address), 3)
	})
}

func TestPostgresViewsThatReadOtherRows(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		if s.kind != "postgres" {
			t.Skip("only PostgreSQL has row security and materialized views")
		}
		s.execAll(
			"CREATE MATERIALIZED VIEW stale AS SELECT id FROM orders", "INSERT INTO orders VALUES (3, 5)",
			"ALTER TABLE orders ENABLE ROW LEVEL SECURITY", "CREATE POLICY first_only ON orders USING (id = 1)",
			"CREATE VIEW as_owner AS SELECT id FROM orders", "CREATE VIEW as_invoker WITH (security_invoker) AS SELECT id FROM orders",
			"CREATE SCHEMA other", "CREATE TABLE other.orders (id INT)", "CREATE VIEW other.both_orders AS TABLE other.orders UNION SELECT id FROM orders",
		)
		address, dropUser := s.createReader("orders", "stale", "as_owner", "as_invoker")
		defer dropUser()
		assertContains(t, runJSON(t, "diff", address, "SELECT * FROM stale", 0), `"expected":{"rows":2}`, "materialized")
		assertContains(t, runJSON(t, "diff", address, "SELECT * FROM as_owner", 0), `"expected":{"rows":3}`, "row security")
		for _, c := range []struct{ address, view, rowCount string }{
			{address, "as_invoker", "1"}, {s.url, "as_owner", "3"}, {s.url, "other.both_orders", "3"},
		} {
			out := runJSON(t, "diff", c.address, "SELECT * FROM "+c.view, 0)
			assertContains(t, out, `"expected":{"rows":`+c.rowCount+"}")
			plantest.AssertEqual(t, strings.Contains(out, "unchecked_views"), false)
		}
		assertContains(t, runJSON(t, "diff", s.url, "SELECT * FROM both_order", 2), "the tables are other.both_orders, ")
	})
}

func TestRedefinedViewCausesNoFalsePositive(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		s.execAll("CREATE VIEW large AS SELECT id FROM orders WHERE amount > 10", "CREATE VIEW symbol AS SELECT char_length('😀') AS n")
		runJSON(t, "diff", s.url, "SELECT n FROM symbol", 0)
		e, _, err := (&registry.Flags{Engine: s.url}).Open(t.Context())
		plantest.Must(0, err)
		defer func() { _ = e.Close() }()
		session := frame.On(t.Context(), e)
		analyzed := session.SQL("SELECT * FROM large")
		s.execAll("CREATE OR REPLACE VIEW large AS SELECT id FROM orders")
		assertContains(t, analyzed.Diff().Reason, "view large was redefined")
		plantest.AssertEqual(t, session.SQL("SELECT * FROM large").Diff().Verdict, diff.Same)
	})
}

func TestUnknownTableListsTheServerTables(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		assertContains(t, runJSON(t, "diff", s.url, "CREATE TABLE t (id INT); SELECT * FROM t; SELECT * FROM order_s", 2),
			"the tables are t, orders, slow")
	})
}
