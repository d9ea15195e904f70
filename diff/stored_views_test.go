package diff_test

import (
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

func TestFaultInsideStoredViewIsLocated(t *testing.T) {
	columns := []logical.TableColumn{{Name: "id", Type: value.IntType}}
	// The two tables have one name, as copies of tables in two schemas do.
	tables := map[string]*logical.Table{
		"a": {Name: "t", Columns: columns, Source: logical.MemoryRows{{value.NewInt(1)}, {value.NewInt(2)}}},
		"b": {Name: "t", Columns: columns, Source: logical.MemoryRows{{value.NewInt(1)}, {value.Value{}}}},
	}
	session := sql.NewSession(dialect.Of(dialect.Postgres))
	session.Lookup = func([]string) (*logical.Table, error) {
		return &logical.Table{Name: "unpaid", Columns: columns, InEngine: true, View: &logical.StoredView{
			Name: "unpaid", Definition: "SELECT id FROM a.t\nWHERE id NOT IN (SELECT id FROM b.t)",
			ResolveTable: func(name []string) (*logical.Table, error) { return tables[name[0]], nil },
		}}, nil
	}
	q := plantest.Must(session.OneQuery(sql.Source{Text: "SELECT id + 1 FROM unpaid"}))
	e := plantest.NewBuiltin("not-in-as-not-exists")
	r := diff.Check(t.Context(), e, q, diff.Options{})
	plantest.AssertEqual(t, r.Verdict, diff.Different)
	d := diff.Diagnose(t.Context(), e, r, diff.Budget{})
	plantest.AssertEqual(t, d.Operator.Pos().String(), "view unpaid, line 2, column 1")
	replayed := plantest.ParseQuery(t, dialect.Postgres, plantest.Must(sql.FormatScript(d.Reproducer.Query)))
	plantest.AssertEqual(t, diff.Check(t.Context(), e, replayed, diff.Options{}).Verdict, diff.Different)
}
