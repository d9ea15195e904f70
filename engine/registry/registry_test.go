package registry

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/planlab/planlab/plantest"
)

func TestOpenRejectsInvalidFlags(t *testing.T) {
	for _, c := range []struct {
		flags    Flags
		expected string
	}{
		{Flags{Engine: "oracle"}, "builtin, sqlite, duckdb, spark, sqlite://"},
		{Flags{Engine: "spark://"}, "--engine must be"},
		{Flags{Engine: "mariadb"}, "requires --via, or a URL such as mysql://"},
		{Flags{Engine: "postgres", Python: "python3"}, "one of sqlite, duckdb, spark"},
		{Flags{Engine: "sc://", Python: "python3"}, "--python requires"},
		{Flags{Engine: "postgres://", Via: "true"}, "--via cannot be combined"},
		{Flags{Engine: "builtin", Via: "true"}, "other than builtin"},
		{Flags{Engine: "sqlite", Dialect: "mysql"}, "--dialect must be sqlite"},
		{Flags{Engine: "sqlite", Inject: []string{"count-bug"}}, "--inject requires"},
		{Flags{Engine: "sqlite://missing.db"}, "missing.db"},
	} {
		_, _, err := c.flags.Open(t.Context())
		plantest.AssertErrorContains(t, err, c.expected)
	}
}

func TestOnlyLocalSparkUsesAllCores(t *testing.T) {
	for name, expected := range map[string]bool{"spark": true, "sc://": false, "sqlite": false, "builtin": false} {
		plantest.AssertEqual(t, (&Flags{Engine: name}).UsesAllCores(), expected)
	}
}

func TestLibraryPackagesLinkNoDriver(t *testing.T) {
	const module = "github.com/planlab/planlab/"
	command := exec.Command("go", "list", "-deps", module+"fuzz", module+"diff", module+"frame")
	dependencies := string(plantest.Must(command.Output()))
	for _, driver := range []string{"modernc.org/sqlite", "duckdb-go", "go-sql-driver/mysql", "jackc/pgx", "spark-connect-go"} {
		if strings.Contains(dependencies, driver) {
			t.Errorf("fuzz, diff or frame depends on %s", driver)
		}
	}
}
