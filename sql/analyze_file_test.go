package sql_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

func TestFileReferencesAreReplacedForTheEngine(t *testing.T) {
	tableName := regexp.MustCompile(`file_[0-9a-f]{8}`)
	for _, c := range []struct{ dialect, query, expected string }{
		{"duckdb", "SELECT 1 FROM read_parquet('d/x.parquet') a, 'd/x.parquet' WHERE x.n = a.n", "SELECT 1 FROM T a, T AS x WHERE x.n = a.n"},
		{"spark", "SET spark.sql.ansi.enabled = true; SELECT (SELECT max(n) FROM parquet.`d/x.parquet` p)", "SELECT (SELECT max(n) FROM T p)"},
	} {
		session := sql.NewSession(plantest.Must(dialect.Named(c.dialect)))
		var openedPaths []string
		session.OpenFile = func(path string) sql.Opener {
			return func(*dialect.Dialect, []logical.TableColumn) (*logical.Table, error) {
				openedPaths = append(openedPaths, path)
				return &logical.Table{Columns: []logical.TableColumn{{Name: "n", Type: value.IntType}}, Source: logical.MemoryRows{}}, nil
			}
		}
		q := plantest.Must(session.OneQuery(sql.Source{Text: c.query}))
		if actual := strings.ReplaceAll(tableName.ReplaceAllString(q.Text, "T"), `"`, ""); actual != c.expected {
			t.Errorf("%s: the engine's text is %s, expected %s", c.query, actual, c.expected)
		}
		if len(openedPaths) != 1 || openedPaths[0] != "d/x.parquet" || logical.CollectTables(q.Plan)[0].Name != tableName.FindString(q.Text) {
			t.Errorf("%s: opened %q for the text %s, expected d/x.parquet once", c.query, openedPaths, q.Text)
		}
	}
}

func TestFileReferenceRequiresOpenFile(t *testing.T) {
	_, err := sql.Parse(dialect.Of(dialect.DuckDB), "FROM read_parquet('x.parquet')")
	if err == nil || !strings.Contains(err.Error(), "cannot read the file x.parquet") {
		t.Errorf("the error is %v, expected one that names the file", err)
	}
}
