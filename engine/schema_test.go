package engine_test

import (
	"testing"

	"github.com/planlab/planlab/fuzz/equiv"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

func TestEquivUsesTheSchemaOfADatabase(t *testing.T) {
	const setup = `CREATE TABLE users (id INTEGER PRIMARY KEY, email VARCHAR(20) NOT NULL, age INTEGER CHECK (age >= 0))
		CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL, FOREIGN KEY (user_id) REFERENCES users (id))
		CREATE UNIQUE INDEX emails ON users (email)
		CREATE VIEW z_adults AS SELECT id FROM users WHERE age >= 18
		CREATE VIEW a_adults AS SELECT id FROM z_adults`
	for _, name := range []string{"sqlite", "duckdb", "postgres", "mysql"} {
		t.Run(name, func(t *testing.T) {
			e := findTarget(name).OpenAddress(t, createDatabase(t, name, setup))
			schema := sql.Source{Text: plantest.Must(e.ReadSchema(t.Context())), IsDump: true}
			for _, c := range []struct {
				a, b        string
				isDifferent bool
			}{
				{"SELECT email FROM users", "SELECT DISTINCT email FROM users", false},
				{"SELECT id FROM users WHERE age >= 0", "SELECT id FROM users WHERE age IS NOT NULL", false},
				{"SELECT id FROM orders", "SELECT o.id FROM orders o JOIN users u ON u.id = o.user_id", false},
				{"SELECT id FROM a_adults", "SELECT id FROM users WHERE age > 18", true},
			} {
				r, err := equiv.Scripts(t.Context(), e.Dialect(), schema, sql.Source{Text: c.a}, sql.Source{Text: c.b}, equiv.Options{Trials: 300})
				if err != nil || r.Verdict == equiv.Different != c.isDifferent {
					t.Errorf("%s and %s: got %+v, %v", c.a, c.b, r, err)
				}
			}
		})
	}
}
