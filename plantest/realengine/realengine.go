// Package realengine opens the real engines for planlab's own tests. It is apart from plantest because it links every driver.
package realengine

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/planlab/planlab/engine/duckdb"
	"github.com/planlab/planlab/engine/mysql"
	"github.com/planlab/planlab/engine/postgres"
	"github.com/planlab/planlab/engine/spark"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/engine/sqlite"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

// Target is an engine that tests run on.
type Target struct {
	// Name identifies the engine in the files of expected results, and Release is the version that they were recorded on.
	Name        string
	Release     dialect.Release
	dialectName string
	// Variable is the environment variable with the server's URL. It is empty for an embedded engine.
	Variable string
	open     func(context.Context, string, sqlengine.Options) (*sqlengine.Engine, error)
}

// Targets lists one engine for each dialect.
var Targets = []Target{
	{"spark", "4.1.2", "spark", "PLANLAB_TEST_SPARK", spark.Connect},
	{"mariadb", "10.11.19-MariaDB", "mysql", "PLANLAB_TEST_MYSQL", mysql.Open},
	{"postgres", "15", "postgres", "PLANLAB_TEST_POSTGRES", postgres.Open},
	{"duckdb", "2.0", "duckdb", "", duckdb.Open},
	{"sqlite", "3.53", "sqlite", "", sqlite.Open},
}

// NewDialect returns the dialect of the recorded release.
func (target Target) NewDialect() *dialect.Dialect {
	return plantest.Must(dialect.Named(target.dialectName)).ForRelease(target.Release)
}

// Open is OpenAddress for the server that the environment names, or for an empty embedded database.
func (target Target) Open(t testing.TB) *sqlengine.Engine {
	t.Helper()
	return target.OpenAddress(t, os.Getenv(target.Variable))
}

// OpenAddress opens the engine at address until t ends, or skips t if the engine is unavailable.
func (target Target) OpenAddress(t testing.TB, address string) *sqlengine.Engine {
	t.Helper()
	if target.Variable != "" && (address == "" || testing.Short()) {
		t.Skipf("requires %s, without -short", target.Variable)
	}
	e, err := target.open(t.Context(), address, sqlengine.Options{})
	if err != nil && strings.Contains(err.Error(), "requires cgo") {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { plantest.AssertEqual(t, e.Close(), nil) })
	return e
}
