package diff_test

import (
	"context"
	"fmt"
	"log"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

func ExampleCheck() {
	q, err := sql.Parse(dialect.Of(dialect.Spark), "SELECT id FROM range(10) ORDER BY id % 2 LIMIT 3")
	if err != nil {
		log.Fatal(err)
	}
	e, err := builtin.New(builtin.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report := diff.Check(context.Background(), e, q, diff.Options{})
	fmt.Println(report.Verdict)
	// Output: undetermined
}
