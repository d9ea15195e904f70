package naive_test

import (
	"context"
	"fmt"
	"log"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

func ExampleEvaluateRows() {
	q, err := sql.Parse(dialect.Of(dialect.Postgres), "SELECT x, x NOT IN (SELECT 1 UNION SELECT NULL) FROM (VALUES (1), (2)) t (x)")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(naive.EvaluateRows(context.Background(), q))
	// Output: [(1, false) (2, NULL)] <nil>
}
