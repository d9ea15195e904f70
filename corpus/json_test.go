package corpus

import (
	"testing"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

func TestSameJSONRows(t *testing.T) {
	for _, c := range []struct {
		query, a, b string
		expected    bool
	}{
		{"SELECT 1D", "[4000000001.0]", "[4000000004.0]", false},
		{"SELECT 1D", "[1.0]", "[1]", true},
		{"SELECT 1D / 3", "[0.3333333333333333]", "[0.33333333333333]", true},
		{"SELECT 1.0 / 3", "[0.33333333333333333333]", "[0.33333333333333333334]", false},
		{"SELECT struct(1D AS x, 1D / 3 AS y)", `[{"x":1,"y":0.3333333333333333}]`, `[{"y":0.33333333333333,"x":1}]`, true},
		{"SELECT struct(1D AS x, 1D / 3 AS y)", `[{"x":1,"y":0.5}]`, `[{"x":1.0000000001,"y":0.5}]`, false},
		{"SELECT struct(1 AS x)", `[{"x":1}]`, `[{"y":1}]`, false},
		{"SELECT map('x', 1)", `[{"x":1,"y":2}]`, `[{"y":2,"x":1}]`, true},
		{"SELECT 1", "[1]", "[1,2]", false},
		{"SELECT 1", "[1]", `[{"x":`, false},
	} {
		q, err := sql.Parse(dialect.Of(dialect.Spark), c.query)
		if err != nil {
			t.Fatal(err)
		}
		if areJSONRowsEqual(q, []string{c.a}, []string{c.b}) != c.expected {
			t.Errorf("%s: %s against %s: expected %v", c.query, c.a, c.b, c.expected)
		}
	}
}
