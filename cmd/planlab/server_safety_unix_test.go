//go:build unix

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/registry"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/frame"
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

// writingObjects creates the views "inserting" and "advancing", which write when they are read.
// The audit table or the sequence retains the write even if the transaction is rolled back.
var writingObjects = map[string][]string{
	"postgres": {
		"CREATE TABLE audit (n INT)", "CREATE SEQUENCE counter",
		"CREATE FUNCTION log_read() RETURNS int LANGUAGE sql AS 'INSERT INTO audit VALUES (1) RETURNING n'",
		"CREATE VIEW inserting AS SELECT log_read() AS n", "CREATE VIEW advancing AS SELECT nextval('counter') AS n",
		// This overload is what a call of the built-in function on an integer resolves to.
		"CREATE FUNCTION concat(int) RETURNS text LANGUAGE sql AS 'SELECT log_read()::text'",
	},
	"mysql": {
		"CREATE TABLE audit (n INT) ENGINE = MyISAM", "CREATE TABLE counter (n INT)", "INSERT INTO counter VALUES (1)",
		"CREATE FUNCTION log_read() RETURNS INT DETERMINISTIC BEGIN INSERT INTO audit VALUES (1); RETURN 1; END",
		"CREATE FUNCTION advance() RETURNS INT DETERMINISTIC BEGIN UPDATE counter SET n = n + 1; RETURN 1; END",
		"CREATE VIEW inserting AS SELECT log_read() AS n", "CREATE VIEW advancing AS SELECT advance() AS n",
	},
}

var (
	modifiedCounter = map[string]string{"postgres": "counter WHERE is_called", "mysql": "counter WHERE n > 1"}
	currentSchema   = map[string]string{"postgres": "SELECT current_schema()", "mysql": "SELECT database()"}
	// sleepingStatements selects the statements that are reading the view slow.
	sleepingStatements = map[string]string{
		"postgres": "pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
		"mysql":    "information_schema.processlist WHERE state = 'User sleep' AND info RLIKE 'slow|sleep[(]20'",
	}
)

func (s server) execAll(statements ...string) {
	for _, statement := range statements {
		plantest.Must(s.Exec(statement))
	}
}

func (s server) assertNothingWritten(t *testing.T, subject any) {
	t.Helper()
	if s.countRows("audit")+s.countRows(modifiedCounter[s.kind]) > 0 || s.countRows("orders") != 2 {
		t.Fatalf("%q wrote to the user's database", subject)
	}
}

// listCommandsReadingView returns one command line for each code path that evaluates the user view named view.
func listCommandsReadingView(view string) [][]string {
	query, withScratch := "SELECT n FROM "+view, "CREATE TABLE t (id INT); INSERT INTO t VALUES (1); SELECT * FROM t; "
	return [][]string{
		{"run", "-e", query},
		{"run", "-e", query, "--path", "naive"},
		{"run", "-e", withScratch + query + ", t"},
		{"run", "-e", "CREATE VIEW over_" + view + " AS " + query + "; SELECT * FROM over_" + view},
		{"run", "-e", "CREATE VIEW v AS " + query + "; CACHE TABLE v; SELECT * FROM v"},
		{"diff", "-e", query},
		{"diff", "-e", query, "-e", "SELECT 1 AS n"},
		{"diff", "-e", "CREATE TABLE c AS " + query + "; SELECT * FROM c"},
		{"diff", "-e", withScratch + "INSERT INTO t " + query + "; SELECT * FROM t"},
		{"why", "-e", query},
	}
}

func TestNoCommandWritesOutsideTheScratchSchema(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		s.execAll(writingObjects[s.kind]...)
		run := func(args ...string) string {
			out, _ := newCommand(t, "", append(args, "--engine", s.url)...).CombinedOutput()
			s.assertNothingWritten(t, args)
			return strings.ToLower(strings.ReplaceAll(string(out), "-", " "))
		}
		advancing := listCommandsReadingView("advancing")
		for _, args := range append(listCommandsReadingView("inserting"), advancing[0], advancing[7]) {
			assertContains(t, run(args...), "read only transaction")
		}
		overloaded := "SELECT concat(id) FROM t"
		schema := plantest.WriteTempFile(t, "schema.sql", "CREATE TABLE t (id INT)")
		records := plantest.WriteTempFile(t, "a.test",
			"statement ok\nCREATE TABLE t (id INT)\n\nstatement ok\nINSERT INTO t VALUES (1)\n\nquery T\n"+overloaded+
				"\n----\n1\n\nstatement error\nSELECT log_read()\n\nstatement error\nINSERT INTO audit VALUES (1)\n")
		for _, args := range [][]string{
			{"explain", "-e", "SELECT n FROM inserting WHERE n = 1"},
			{"explain", "-e", "SELECT n FROM inserting", "--analyze"},
			{"run", "-e", "SELECT concat(1)"},
			{"diff", "-e", "CREATE TABLE t (id INT); INSERT INTO t VALUES (1); " + overloaded},
			{"run", "-e", "CREATE VIEW v AS SELECT concat(1) AS c; CACHE TABLE v; SELECT * FROM v"},
			{"run", "-e", "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone"},
			{"run", "-e", "SELECT id INTO audit FROM orders"},
			{"run", "-e", "SET default_transaction_read_only = off; SET tx_read_only = 0; SELECT n FROM inserting"},
			{"run", "-e", "SELECT 1; COMMIT; DELETE FROM orders"},
			{"equiv", "-e", overloaded, "-e", overloaded + " WHERE id + 0 = id OR id IS NULL", "--schema", schema, "--trials", "5"},
			{"corpus", records},
			{"fuzz", "--checks", "30", "--workers", "1", "--out", t.TempDir()},
			{"rules"},
		} {
			run(args...)
		}
	})
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(15 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until", description)
		}
	}
}

func TestStatementsAreCanceledOnExit(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		countActive := func() int { return s.countRows(sleepingStatements[s.kind]) }
		isSleeping := func() bool { return countActive() > 0 }
		for i, args := range listCommandsReadingView("slow") {
			command := newCommand(t, "", append(args, "--engine", s.url)...)
			plantest.Must(0, command.Start())
			waitUntil(t, "the statement runs", isSleeping)
			plantest.Must(0, command.Process.Signal([]os.Signal{os.Interrupt, syscall.SIGTERM}[i%2]))
			plantest.AssertErrorContains(t, command.Wait(), "130")
			if countActive() > 0 {
				t.Fatalf("%q left a statement running", args)
			}
		}

		out := runExpectingStatus(t, newCommand(t, "", "run", "-e", "SELECT n FROM slow", "--engine", s.url, "--timeout", "1s"), 2)
		assertContains(t, out, "exceeded the timeout of 1s")
		plantest.AssertEqual(t, countActive(), 0)

		killed := newCommand(t, "", "run", "-e", "SELECT n FROM slow", "--engine", s.url, "--timeout", "2s")
		plantest.Must(0, killed.Start())
		waitUntil(t, "the statement runs", isSleeping)
		plantest.Must(0, killed.Process.Kill())
		plantest.AssertErrorContains(t, killed.Wait(), "killed")
		waitUntil(t, "the server stops the statement by itself", func() bool { return countActive() == 0 })
	})
}

func TestDeniedScratchSchemaIsNotReportedAsLeaked(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		if s.kind != "postgres" {
			t.Skip("only PostgreSQL has read-only databases")
		}
		const script = "CREATE TABLE t (id INT); SELECT * FROM t; SELECT * FROM orders"
		out := runExpectingStatus(t, newCommand(t, "", "diff", "-e", script, "--engine", s.url+"?default_transaction_read_only=on"), 2)
		if !strings.Contains(out, "creating a scratch schema") || !strings.Contains(out, "same:") || strings.Contains(out, "planlab_") {
			t.Error(out)
		}
	})
}

// panickingSource panics when its rows are loaded into an engine.
type panickingSource struct{ logical.MemoryRows }

func (panickingSource) Scan(int, []int, func(value.Row) bool) error { panic("index out of range") }

func TestGoAPIOnServers(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		s.execAll(writingObjects[s.kind]...)
		e, d, err := (&registry.Flags{Engine: s.url}).Open(t.Context())
		plantest.Must(0, err)
		session := frame.On(t.Context(), e)
		_, err = session.SQL("SELECT n FROM inserting").Collect()
		plantest.AssertErrorContains(t, err, "transaction")
		s.assertNothingWritten(t, "Collect")

		// No action sees the snapshot of an earlier one, or holds its locks.
		total := session.SQL("SELECT sum(amount) FROM orders")
		plantest.AssertEqual(t, total.Diff().Verdict, diff.Same)
		s.execAll("UPDATE orders SET amount = 1")
		plantest.AssertEqual(t, plantest.FormatRows(plantest.Must(total.Collect())), "(2)")
		s.execAll("ALTER TABLE orders ADD COLUMN note INT")

		catalog := engine.NewSession(t.Context(), d, nil)
		catalog.AddTable(&logical.Table{
			Name: "t", Columns: []logical.TableColumn{{Name: "id", Type: value.IntType}},
			Source: panickingSource{logical.MemoryRows{{value.NewInt(1)}}},
		})
		q := plantest.Must(catalog.OneQuery(sql.Source{Text: "SELECT * FROM t"}))
		plantest.AssertEqual(t, abort.IsInternal(abort.Try(func() { plantest.Must(e.Run(t.Context(), q)) })), true)
		schemaQuery := &logical.Query{Text: currentSchema[s.kind], Dialect: d, Plan: plantest.ParseQuery(t, d.Family, "SELECT 'a'").Plan}
		scratch := plantest.Must(e.Run(t.Context(), schemaQuery)).Rows[0][0].Text()
		plantest.AssertEqual(t, strings.HasPrefix(scratch, sqlengine.ScratchPrefix), true)
		plantest.AssertEqual(t, e.Close(), nil)
		plantest.AssertEqual(t, s.countRows("information_schema.schemata WHERE schema_name = '"+scratch+"'"), 0)
	})
}
