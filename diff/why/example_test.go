package why_test

import (
	"context"
	"fmt"
	"log"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

func ExampleAnalyze() {
	q, err := sql.Parse(dialect.Of(dialect.Spark), "SELECT id FROM range(5) WHERE id NOT IN (SELECT * FROM VALUES (1), (NULL))")
	if err != nil {
		log.Fatal(err)
	}
	report, err := why.Analyze(context.Background(), q)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Findings[0].Cause, report.Findings[0].Rows)
	// Output: not-in-null 4
}
