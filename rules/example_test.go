package rules_test

import (
	"fmt"
	"log"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/rules"
	"github.com/planlab/planlab/sql"
)

func ExampleOptimizer() {
	q, err := sql.Parse(dialect.Of(dialect.Spark), "CREATE TABLE t (x INT); SELECT x FROM t WHERE NOT (x <= 1 + 1)")
	if err != nil {
		log.Fatal(err)
	}
	optimizer := rules.Optimizer{Batches: rules.DefaultBatches(), Trace: func(s rules.Step) { fmt.Println(s.Rule) }}
	if _, _, err := optimizer.Optimize(q); err != nil {
		log.Fatal(err)
	}
	// Output:
	// FoldConstants
	// PushNotDown
}
