package sql_test

import (
	"fmt"
	"log"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

func ExamplePrint() {
	q, err := sql.Parse(dialect.Of(dialect.Postgres), "CREATE TABLE t (a INT); select A from T where a between 1 and 2")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sql.Print(q))
	// Output: SELECT q1.a AS a FROM t AS q1 WHERE q1.a BETWEEN 1 AND 2 <nil>
}
