package equiv_test

import (
	"context"
	"fmt"
	"log"

	"github.com/planlab/planlab/fuzz/equiv"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

func ExampleScripts() {
	report, err := equiv.Scripts(context.Background(), dialect.Of(dialect.Postgres),
		sql.Source{Text: "CREATE TABLE t (x INT)"},
		sql.Source{Text: "SELECT count(x) FROM t"}, sql.Source{Text: "SELECT count(*) FROM t"}, equiv.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, report.Counterexample)
	// Output: different INSERT INTO t VALUES (NULL);
}
