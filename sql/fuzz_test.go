package sql_test

import (
	"os"
	"strings"
	"testing"

	"github.com/planlab/planlab/fuzz/gen"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

// FuzzFrontEnd checks that each script either fails with an error or yields valid plans that print and optimize without a panic.
func FuzzFrontEnd(f *testing.F) {
	for i, d := range dialect.All() {
		for seed := range uint64(20) {
			f.Add(plantest.Must(sql.FormatScript(gen.Draw[*logical.Query](gen.Cases(d), gen.NewParameters(seed, 0)))), uint8(i))
		}
		for _, line := range strings.Split(string(plantest.Must(os.ReadFile("testdata/semantics.txt"))), "\n") {
			if strings.HasPrefix(line, "SELECT") || strings.HasPrefix(line, "WITH") {
				f.Add(semanticsTables+line, uint8(i))
			}
		}
	}
	f.Fuzz(func(t *testing.T, script string, dialectIndex uint8) {
		all := dialect.All()
		for q, err := range sql.NewSession(all[int(dialectIndex)%len(all)]).Queries(sql.Source{Text: script}) {
			if err != nil {
				continue
			}
			if err := logical.ValidateGraph(q.Plan); err != nil {
				t.Fatal(err)
			}
			_, _ = sql.Print(q) // printing and planning may return an error
			_, _ = plantest.NewBuiltin().Plan(q)
		}
	})
}
