//go:build unix

package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/planlab/planlab/plantest"
)

// startPgBouncer starts a pooler with one connection to s, and returns its URL and a function that stops it.
func startPgBouncer(t *testing.T, s server, poolMode string) (address string, stop func()) {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		t.Skip("pgbouncer is not installed")
	}
	listener := plantest.Must(net.Listen("tcp", "127.0.0.1:0"))
	host := listener.Addr().String()
	plantest.Must(0, listener.Close())
	upstream := plantest.Must(url.Parse(s.url))
	connection := fmt.Sprintf("host=%s port=%s user=%s", upstream.Hostname(), cmp.Or(upstream.Port(), "5432"), upstream.User.Username())
	if password, hasPassword := upstream.User.Password(); hasPassword {
		connection += " password=" + password
	}
	directory := plantest.Must(os.MkdirTemp("", "pgbouncer")) // unlike t.TempDir, its parent is readable by the user nobody
	t.Cleanup(func() { plantest.Must(0, os.RemoveAll(directory)) })
	plantest.Must(0, os.Chmod(directory, 0o755))
	config := filepath.Join(directory, "pgbouncer.ini")
	plantest.Must(0, os.WriteFile(config, fmt.Appendf(nil,
		"[databases]\n* = %s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\n"+
			"pool_mode = %s\ndefault_pool_size = 1\n", connection, strings.TrimPrefix(host, "127.0.0.1:"), poolMode), 0o644))
	pooler := exec.Command(program, config)
	if os.Geteuid() == 0 { // it refuses to run as root
		pooler.Args = append(pooler.Args, "--user", "nobody")
	}
	plantest.Must(0, pooler.Start())
	stop = func() {
		plantest.Must(0, pooler.Process.Kill())
		_ = pooler.Wait() // it was killed
		waitUntil(t, "the pooler's connections are closed", func() bool {
			return s.countRows("pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'") <= s.Stats().OpenConnections
		})
	}
	waitUntil(t, "the pooler listens", func() bool {
		conn, err := net.Dial("tcp", host)
		return err == nil && conn.Close() == nil
	})
	upstream.Host = host
	return upstream.String(), stop
}

// querySessionSettings returns the settings of the server session that the pooler at address assigns to a new client.
func querySessionSettings(address string) (settings string) {
	client := plantest.Must(sql.Open("pgx", address+"?default_query_exec_mode=simple_protocol"))
	defer func() { _ = client.Close() }()
	plantest.Must(0, client.QueryRow("SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings").Scan(&settings))
	return settings
}

func TestPgBouncer(t *testing.T) {
	for _, poolMode := range []string{"session", "transaction"} {
		t.Run(poolMode, func(t *testing.T) {
			forEachServer(t, func(t *testing.T, s server) {
				if s.kind != "postgres" {
					t.Skip("PgBouncer is a pooler for PostgreSQL")
				}
				s.execAll(writingObjects[s.kind]...)
				s.execAll("CREATE TABLE durations AS SELECT INTERVAL '1 day 2 hours' AS span, 0.1::float8 + 0.2 AS f, 'ab'::bytea AS b")
				for _, setting := range []string{"IntervalStyle = iso_8601", "extra_float_digits = 0", "bytea_output = escape"} {
					s.execAll("ALTER DATABASE " + filepath.Base(s.url) + " SET " + setting)
				}
				address, stop := startPgBouncer(t, s, poolMode)
				defer stop()
				before := querySessionSettings(address)

				assertContains(t, runJSON(t, "run", address, "SELECT * FROM durations", 0), "0.30000000000000004")
				const withScratch = "SET enable_hashjoin = off; SET timezone = 'Asia/Tokyo'; CREATE TABLE t (id INT); INSERT INTO t VALUES (1); "
				runJSON(t, "diff", address, withScratch+"SELECT * FROM t JOIN orders USING (id), durations; SELECT * FROM t", 0)
				local := runJSON(t, "run", address, withScratch+"SELECT CAST(TIMESTAMPTZ '2024-01-01 00:00+00' AS TEXT) FROM t", 0)
				assertContains(t, local, "09:00:00+09")
				for _, query := range []string{"SELECT n FROM inserting", "SELECT * FROM t; SELECT concat(id) FROM t"} {
					assertContains(t, runJSON(t, "run", address, withScratch+query, 2), "read-only transaction")
				}
				s.assertNothingWritten(t, poolMode)
				plantest.AssertEqual(t, querySessionSettings(address), before)

				out := runExpectingStatus(t, newCommand(t, "", "run", "-e", "SELECT n FROM slow", "--engine", address, "--timeout", "1s"), 2)
				assertContains(t, out, "exceeded the timeout of 1s")
				waitUntil(t, "the statement is canceled", func() bool { return s.countRows(sleepingStatements[s.kind]) == 0 })
				plantest.AssertEqual(t, s.countRows("pg_namespace WHERE nspname LIKE 'planlab%'"), 0)
			})
		})
	}
}

func TestLibpqParameters(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		if s.kind != "postgres" {
			t.Skip("the parameters are libpq's")
		}
		s.execAll(`CREATE SCHEMA "my schema"`, `CREATE TABLE "my schema".only_here AS SELECT 'é' AS name`)
		const parameters = "?keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000&gssencmode=prefer" +
			"&sslcompression=0&ssl_min_protocol_version=TLSv1.2&fallback_application_name=a%20b&channel_binding=prefer&client_encoding=LATIN1" +
			"&load_balance_hosts=disable&target_session_attrs=any&connect_timeout=5&options=-c%20work_mem%3D8MB&search_path=%22my%20schema%22"
		assertContains(t, runJSON(t, "run", s.url+parameters, "SELECT * FROM only_here", 0), `[["é"]]`)
		// A parameter that requests a protection is never ignored.
		for parameter, message := range map[string]string{
			"gssencmode=require": "gssencmode", "sslcrl=list.pem": "sslcrl", "requirepeer=postgres": "requirepeer", "keepalives_idle=x": "integer",
		} {
			assertContains(t, runJSON(t, "run", s.url+"?"+parameter, "SELECT 1", 2), message)
		}
	})
}

func TestPostgresEncodings(t *testing.T) {
	forEachServer(t, func(t *testing.T, s server) {
		if s.kind != "postgres" {
			t.Skip("the encodings are PostgreSQL's")
		}
		for encoding, rows := range map[string]string{"LATIN1": "('é'), ('Z'), ('ÿ')", "WIN1252": "('é'), ('€'), ('Š')"} {
			suffix := "_" + strings.ToLower(encoding)
			s.execAll("CREATE DATABASE " + filepath.Base(s.url) + suffix + " ENCODING " + encoding + " LOCALE 'C' TEMPLATE template0")
			defer s.execAll("DROP DATABASE " + filepath.Base(s.url) + suffix)
			const query = "SELECT s, octet_length(s), md5(s), ascii(s), upper(s) FROM t WHERE s LIKE '_' ORDER BY s"
			runJSON(t, "diff", s.url+suffix, "CREATE TABLE t (s TEXT); INSERT INTO t VALUES "+rows+"; "+query, 0)
		}
	})
}
