package engine_test

import (
	"context"
	"crypto/rand"
	stdsql "database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	_ "modernc.org/sqlite"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

// executeAsOwner runs statements, one for each line, with write access to the database of the engine name at address.
func executeAsOwner(t *testing.T, name, address, statements string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	if name == "postgres" {
		conn := plantest.Must(pgconn.Connect(ctx, address))
		plantest.AssertEqual(t, errors.Join(conn.Exec(ctx, strings.ReplaceAll(statements, "\n", ";")).Close(), conn.Close(ctx)), nil)
		return
	}
	if name == "mysql" {
		address = formatMySQLSource(address) + "?sql_mode=''"
	}
	db := plantest.Must(stdsql.Open(name, address))
	defer func() { plantest.AssertEqual(t, db.Close(), nil) }()
	for statement := range strings.Lines(statements) {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

// formatMySQLSource converts a mysql:// URL to the driver's data source name.
func formatMySQLSource(address string) string {
	u := plantest.Must(url.Parse(address))
	password, _ := u.User.Password()
	return u.User.Username() + ":" + password + "@tcp(" + u.Host + ")/" + strings.TrimPrefix(u.Path, "/")
}

// createDatabase returns the address of a new database of the engine name, in which setup has run.
func createDatabase(t *testing.T, name, setup string) string {
	t.Helper()
	address := filepath.Join(t.TempDir(), "shop.db")
	if variable := findTarget(name).Variable; variable != "" {
		server, database := os.Getenv(variable), "test_"+strings.ToLower(rand.Text())
		if server == "" || testing.Short() {
			t.Skipf("requires %s, without -short", variable)
		}
		executeAsOwner(t, name, server, "CREATE DATABASE "+database)
		t.Cleanup(func() { executeAsOwner(t, name, server, "DROP DATABASE "+database) })
		u := plantest.Must(url.Parse(server))
		u.Path = "/" + database
		address = u.String()
	} else if !slices.Contains(stdsql.Drivers(), name) {
		t.Skipf("%s requires cgo", name)
	}
	executeAsOwner(t, name, address, setup)
	return address
}

// readLiveCases returns the setup statements and the queries of the engine name, which a blank line separates in its file.
func readLiveCases(name string) (setup, queries string) {
	setup, queries, _ = strings.Cut(string(plantest.Must(os.ReadFile("testdata/live_"+name+".sql"))), "\n\n")
	return setup, queries
}

func TestLiveColumnsAgreeWithEngine(t *testing.T) {
	for _, name := range []string{"sqlite", "duckdb", "postgres", "mysql"} {
		t.Run(name, func(t *testing.T) {
			setup, queries := readLiveCases(name)
			e := findTarget(name).OpenAddress(t, createDatabase(t, name, setup))
			session := engine.NewSession(t.Context(), e.Dialect(), e)
			for text := range strings.Lines(queries) {
				if name == "mysql" && !e.Dialect().Release.IsMariaDB() && strings.Contains(text, "FROM edge") {
					continue // MySQL's JSON_TABLE rejects zero dates
				}
				q, err := session.OneQuery(sql.Source{File: "query", Text: text})
				if err != nil {
					t.Errorf("%s%v", text, err)
					continue
				}
				report := diff.Check(t.Context(), e, q, diff.Options{})
				if report.Verdict != diff.Same {
					t.Errorf("%s%s: %s; missing %v, extra %v; error: %v", text, report.Verdict, report.Reason, report.Missing, report.Extra, report.Err)
				}
			}
		})
	}
}

// openSnapshot starts a snapshot of e for the query text, and returns that query.
func openSnapshot(t *testing.T, e *sqlengine.Engine, text string) *logical.Query {
	t.Helper()
	q := plantest.Must(engine.NewSession(t.Context(), e.Dialect(), e).OneQuery(sql.Source{File: "query", Text: text}))
	plantest.AssertEqual(t, e.Snapshot(t.Context(), q), nil)
	return q
}

func TestDelegatedCallsShareSnapshotAndCannotWrite(t *testing.T) {
	for name, functions := range map[string]string{
		"postgres": `CREATE FUNCTION add_count(n int) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT n + count(*) FROM t'
			CREATE FUNCTION add_row(n int) RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (n) RETURNING a'`,
		"mysql": `CREATE FUNCTION add_count(n int) RETURNS bigint DETERMINISTIC RETURN (SELECT n + count(*) FROM t)
			CREATE FUNCTION add_row(n int) RETURNS int DETERMINISTIC BEGIN INSERT INTO t VALUES (n); RETURN n; END`,
	} {
		t.Run(name, func(t *testing.T) {
			address := createDatabase(t, name, "CREATE TABLE t (a int)\nINSERT INTO t VALUES (1)\n"+functions)
			e := findTarget(name).OpenAddress(t, address)
			evaluate := func(call string) string {
				args := toRows(value.NewInt(10))
				results, err := e.EvaluateCalls(t.Context(), e.Dialect(), newTemplate(call, value.IntType), value.BigIntType, args)
				if err != nil {
					return "error"
				}
				return formatResults(results)
			}
			plantest.AssertEqual(t, evaluate("add_row(?)"), "error")
			q := openSnapshot(t, e, "SELECT count(*) FROM t")
			plantest.AssertEqual(t, evaluate("add_count(?)"), "11")
			executeAsOwner(t, name, address, "INSERT INTO t VALUES (2)")
			plantest.AssertEqual(t, evaluate("add_row(?)"), "error")
			plantest.AssertEqual(t, evaluate("add_count(?)"), "11")
			plantest.AssertEqual(t, plantest.Must(e.Run(t.Context(), q)).Rows[0][0].Int(), 1)
			plantest.AssertEqual(t, e.EndSnapshot(t.Context()), nil)
			plantest.AssertEqual(t, evaluate("add_count(?)"), "12")
		})
	}
}
