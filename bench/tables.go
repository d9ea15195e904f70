//go:build unix && cgo

package main

import (
	"database/sql"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"regexp"

	driver "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
)

// printSpillTable times diffs in which every row differs, and whose inputs are five times the memory limit.
func (b *bench) printSpillTable() {
	if !b.only.MatchString("All rows differ") {
		return
	}
	const query = "SELECT i AS id, md5(i::VARCHAR) AS hash, 'customer ' || i %% 9973 AS name, i * 7919 %% 100003 + %d AS amount FROM range(5000000) t(i)"
	left, right := b.generateTable("left.csv", fmt.Sprintf(query, 0)), b.generateTable("right.csv", fmt.Sprintf(query, 1))
	database := "duckdb://" + b.generateDatabase("sides.duckdb", "CREATE TABLE a AS "+fmt.Sprintf(query, 0)+"; CREATE TABLE b AS "+fmt.Sprintf(query, 1))
	megabytes := valueOrExit(os.Stat(filepath.Join(b.directory, left))).Size() * 2 >> 20
	fmt.Printf("\n| Every one of 5,000,000 rows differs; %d MB as CSV; `--memory-limit 128MB` | Time, peak memory |\n|---|---|\n", megabytes)
	for _, c := range []struct {
		name string
		args []string
	}{
		{"Two CSV files", []string{left, right}},
		{"Two CSV files, `--key`", []string{left, right, "--key", "id"}},
		{"Two DuckDB tables, `--key`", []string{"a", "b", "--key", "id", "--engine", database}},
	} {
		fmt.Printf("| %s | %s |\n", c.name, b.timeCommand("5000000 rows", append([]string{b.planlab, "diff", "--memory-limit", "128MB"}, c.args...)...))
	}
}

// generateDatabase returns the path of a DuckDB file in which statements have run.
func (b *bench) generateDatabase(name, statements string) string {
	path := filepath.Join(b.directory, name)
	if _, err := os.Stat(path); err != nil {
		b.runGenerator(fmt.Sprintf("ATTACH '%s' AS generated; USE generated; %s", path, statements))
	}
	return path
}

// printChecksumTable times the diff of a PostgreSQL table with a MariaDB table, each of which it creates in the schema planlab_bench.
func (b *bench) printChecksumTable(postgresURL, mariadbURL string) {
	if !b.only.MatchString("Checksums") {
		return
	}
	if postgresURL == "" || mariadbURL == "" {
		log.Print("-postgres or -mariadb is not given, so the comparison by checksums is skipped")
		return
	}
	address, config := valueOrExit(url.Parse(mariadbURL)), driver.NewConfig()
	config.User, config.Net, config.Addr, config.MultiStatements = address.User.Username(), "tcp", address.Host, true
	config.Passwd, _ = address.User.Password()
	postgres, mariadb := valueOrExit(sql.Open("pgx", postgresURL)), valueOrExit(sql.Open("mysql", config.FormatDSN()))
	const create = `CREATE SCHEMA planlab_bench;
		CREATE TABLE planlab_bench.orders (id BIGINT PRIMARY KEY, customer VARCHAR(20), amount DECIMAL(9, 2), day DATE);
		INSERT INTO planlab_bench.orders SELECT seq, concat('customer ', seq % 9973), seq % 100003 / 100.0, `
	valueOrExit(postgres.Exec(create + "DATE '2020-01-01' + seq % 999 FROM generate_series(1, 10000000) seq; ANALYZE planlab_bench.orders"))
	defer func() { valueOrExit(postgres.Exec("DROP SCHEMA planlab_bench CASCADE")) }()
	valueOrExit(mariadb.Exec(create + `DATE '2020-01-01' + INTERVAL seq % 999 DAY FROM planlab_bench.seq_1_to_10000000;
		UPDATE planlab_bench.orders SET amount = amount + 1 WHERE id IN (SELECT seq * 99991 FROM planlab_bench.seq_1_to_100)`))
	defer func() { valueOrExit(mariadb.Exec("DROP SCHEMA planlab_bench")) }()

	args := []string{b.planlab, "diff", "planlab_bench.orders", "--key", "id", "--left-engine", postgresURL, "--right-engine", mariadbURL}
	byChecksums := b.timeCommand("Changed: 100 rows", args...)
	byTransfer := b.timeCommand("Changed: 100 rows", append(args, "--no-checksums")...)
	fmt.Println("\n| 10,000,000 rows in PostgreSQL and in MariaDB, 100 rows apart | Time, peak memory | Transferred |\n|---|---|---|")
	fmt.Printf("| By checksums | %s | %s |\n", byChecksums, transferPattern.Find(byChecksums.output))
	fmt.Printf("| `--no-checksums` | %s | all rows |\n", byTransfer)
}

var transferPattern = regexp.MustCompile(`\d+ checksums and \d+ rows`)
