//go:build unix

package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/planlab/planlab/plantest"
)

// server is a temporary database on a real server, with a connection that is independent of planlab's.
type server struct {
	*sql.DB
	url, kind string
}

func forEachServer(t *testing.T, test func(*testing.T, server)) {
	skipIfShort(t)
	for _, kind := range []string{"postgres", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			address := plantest.Must(url.Parse(os.Getenv(engineVariables[kind])))
			if address.Host == "" {
				t.Skip(engineVariables[kind], " is not set")
			}
			open := func() *sql.DB {
				if kind == "postgres" {
					return plantest.Must(sql.Open("pgx", address.String()))
				}
				return plantest.Must(sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)/%s", address.User, address.Host, strings.TrimPrefix(address.Path, "/"))))
			}
			admin, name := open(), fmt.Sprint("users_", os.Getpid())
			plantest.Must(admin.Exec("CREATE DATABASE " + name))
			address.Path = "/" + name
			s := server{open(), address.String(), kind}
			defer func() {
				plantest.AssertEqual(t, s.Close(), nil)
				plantest.Must(admin.Exec("DROP DATABASE " + name))
			}()
			plantest.Must(s.Exec("CREATE TABLE orders (id INT, amount INT)"))
			plantest.Must(s.Exec("INSERT INTO orders VALUES (1, 10), (2, 20)"))
			sleepPredicates := map[string]string{"postgres": "pg_sleep(20) IS NULL", "mysql": "sleep(20)"}
			plantest.Must(s.Exec("CREATE VIEW slow AS SELECT 1 AS n FROM orders WHERE " + sleepPredicates[kind]))
			test(t, s)
		})
	}
}

func (s server) countRows(from string) (n int) {
	plantest.Must(0, s.QueryRow("SELECT count(*) FROM "+from).Scan(&n))
	return n
}

func TestUserTablesArePreservedAndScratchSchemaIsDropped(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		const scratch = `information_schema.schemata WHERE schema_name LIKE 'planlab%'`
		before := s.countRows(scratch)
		for script, status := range map[string]int{
			"DROP TABLE IF EXISTS orders; CREATE TABLE orders (id INT); INSERT INTO orders VALUES (7); SELECT * FROM orders; DROP TABLE orders": 0,
			"CREATE TABLE t (id INT); INSERT INTO t VALUES (1); SELECT amount FROM orders JOIN t USING (id)":                                    0,
			"CREATE TABLE t (id INT); SELECT * FROM t; SELECT nope FROM t":                                                                      2,
			"INSERT INTO orders VALUES (3, 30); SELECT 1":                                                                                       2,
			"DROP TABLE orders; SELECT 1": 2,
		} {
			runExpectingStatus(t, newCommand(t, "", "diff", "-e", script, "--engine", s.url), status)
		}
		running := newCommand(t, "", "diff", "-e", "CREATE TABLE t (id INT); INSERT INTO t VALUES (1); SELECT count(*) FROM t, slow", "--engine", s.url)
		plantest.AssertEqual(t, running.Start(), nil)
		waitUntil(t, "a scratch schema exists", func() bool { return s.countRows(scratch) != before })
		plantest.AssertEqual(t, running.Process.Signal(os.Interrupt), nil)
		plantest.AssertErrorContains(t, running.Wait(), strconv.Itoa(exitInterrupted))
		plantest.AssertEqual(t, []int{s.countRows("orders"), s.countRows(scratch)}, []int{2, before})
	})
}

func TestConcurrentWritesCauseNoFalsePositive(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		ctx, stop := context.WithCancel(t.Context())
		var writer sync.WaitGroup
		writer.Go(func() {
			for ctx.Err() == nil {
				plantest.Must(s.Exec("UPDATE orders SET amount = amount + 1"))
			}
		})
		defer writer.Wait()
		defer stop()
		script := strings.Repeat("SELECT sum(a.amount) FROM orders a JOIN orders b USING (id);", 100)
		runExpectingStatus(t, newCommand(t, "", "diff", "-e", script, "--engine", s.url), 0)
	})
}
