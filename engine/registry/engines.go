package registry

import (
	"context"
	"os"

	"github.com/planlab/planlab/engine/mysql"
	"github.com/planlab/planlab/engine/postgres"
	"github.com/planlab/planlab/engine/spark"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/engine/sqlite"
	"github.com/planlab/planlab/engine/subprocess"
	"github.com/planlab/planlab/logical/dialect"
)

// openFunc opens the engine at location, which is a URL or a path.
type openFunc func(ctx context.Context, location string, options sqlengine.Options) (*sqlengine.Engine, error)

// entry describes how to open one engine. Every engine also supports --via.
type entry struct {
	// names lists the values of --engine, and schemes the URL schemes. Help texts show the first of each.
	names, schemes []string
	family         dialect.Family
	// openFile, if not nil, opens an embedded engine on the file that the URL names, or in memory if the path is empty.
	openFile openFunc
	// openServer, if not nil, connects to the server at a URL.
	openServer openFunc
	// supportsPython is true if the Python bridge of package subprocess can run the engine.
	supportsPython bool
	// pythonVariable, if not empty, makes the bare name run the engine in Python. It is the environment
	// variable that holds the default of --python.
	pythonVariable string
	// usesAllCores is true if one local instance uses every core, so that a campaign should start only one.
	usesAllCores bool
}

// entries has one entry for each engine except the built-in one.
var entries = []entry{
	{names: []string{"sqlite"}, schemes: []string{"sqlite"}, family: dialect.SQLite, openFile: sqlite.Open, supportsPython: true},
	{names: []string{"duckdb"}, schemes: []string{"duckdb"}, family: dialect.DuckDB, openFile: openDuckDBProcess, supportsPython: true},
	{
		names: []string{"spark"}, schemes: []string{"sc"}, family: dialect.Spark, openServer: spark.Connect,
		supportsPython: true, pythonVariable: "PYSPARK_PYTHON", usesAllCores: true,
	},
	{names: []string{"mysql", "mariadb"}, schemes: []string{"mysql", "mariadb"}, family: dialect.MySQL, openServer: mysql.Open},
	{
		names: []string{"postgres", "postgresql"}, schemes: []string{"postgres", "postgresql"},
		family: dialect.Postgres, openServer: postgres.Open,
	},
}

// ServeDuckDB is the hidden subcommand that runs the embedded DuckDB in a child process, which isolates its crashes.
const ServeDuckDB = "serve-duckdb"

func openDuckDBProcess(ctx context.Context, path string, options sqlengine.Options) (*sqlengine.Engine, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return subprocess.Driver{Family: dialect.DuckDB, Args: []string{executable, ServeDuckDB, path}, Local: true}.Open(ctx, options)
}
