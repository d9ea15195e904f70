package builtin_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

func ExampleEngine_Explain() {
	q, err := sql.Parse(dialect.Of(dialect.Spark), "CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2); SELECT a FROM t WHERE NOT a <= 1")
	if err != nil {
		log.Fatal(err)
	}
	e, err := builtin.New(builtin.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, disabled := range [][]string{nil, {"PushNotDown"}} {
		plan, err := e.Explain(context.Background(), q, disabled...)
		fmt.Println(strings.Contains(plan, "NOT"), err)
	}
	// Output:
	// false <nil>
	// true <nil>
}
