package sqlengine_test

import (
	"context"
	dbsql "database/sql"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/fuzz"
	"github.com/planlab/planlab/logical/dialect"
)

// FromDB accepts any database/sql driver whose SQL dialect planlab supports.
func ExampleFromDB() {
	db, err := dbsql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	open := func(ctx context.Context) (engine.Engine, error) {
		return sqlengine.FromDB(ctx, db, dialect.SQLite, sqlengine.Options{})
	}
	summary, err := fuzz.Campaign{Open: open, Seed: 1, Checks: 1000}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Checks, "checks,", len(summary.Findings), "findings")
	// Output: 1000 checks, 0 findings
}
