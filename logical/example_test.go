package logical_test

import (
	"fmt"
	"log"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

func ExampleNewOutline() {
	q, err := sql.Parse(dialect.Of(dialect.Spark), "CREATE TABLE t (a INT); SELECT a FROM t WHERE a > 1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(logical.NewOutline(q))
	// Output:
	// Project [t.a AS a]
	// +- Filter t.a > 1
	//    +- Scan t [t.a]
}
