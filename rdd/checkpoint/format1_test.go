package checkpoint_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/checkpoint"
	"github.com/planlab/planlab/rdd/naive"
)

// loadFixture copies a directory of testdata/format1. Release b20fb1f wrote its checkpoint and
// rows.json, with: planlab run script.sql --dialect D --path naive --checkpoint-dir . --format json
func loadFixture(t *testing.T, d *dialect.Dialect) (q *logical.Query, directory, checkpointPath string) {
	t.Helper()
	directory = t.TempDir()
	plantest.AssertEqual(t, os.CopyFS(directory, os.DirFS(filepath.Join("testdata/format1", d.Name))), nil)
	q = plantest.ParseQuery(t, d.Family, string(plantest.Must(os.ReadFile(filepath.Join(directory, "script.sql")))))
	return q, directory, listCheckpoints(directory)[0]
}

func listCheckpoints(directory string) []string {
	return plantest.Must(filepath.Glob(filepath.Join(directory, "*.arrow")))
}

func TestFormat1CheckpointsOpen(t *testing.T) {
	for _, d := range dialect.All() {
		q, directory, path := loadFixture(t, d)
		key, _, _ := strings.Cut(filepath.Base(path), "-")
		columns := logical.ColumnFields(q.Columns())
		rows, found, err := checkpoint.Directory(directory).Store(key, columns).Load()
		if !found || err != nil {
			t.Fatal(d.Name, found, err)
		}
		var actual []jsontext.Value
		for row := range rows {
			actual = append(actual, row.AppendJSON(nil, func(i int) value.Type { return columns[i].Type }))
		}
		var expected struct {
			Rows []jsontext.Value `json:"rows"`
		}
		plantest.AssertEqual(t, json.Unmarshal(plantest.Must(os.ReadFile(filepath.Join(directory, "rows.json"))), &expected), nil)
		plantest.AssertEqual(t, actual, expected.Rows)
	}
}

// The keys of release b20fb1f omit type parameters, so a file with such a key may hold the rows of another plan.
func TestOldKeysAreNeitherServedNorDeleted(t *testing.T) {
	for _, d := range dialect.All() {
		q, directory, path := loadFixture(t, d)
		plantest.AssertEqual(t, os.WriteFile(path, []byte("reading this file is an error"), 0o644), nil)
		expected := plantest.Must(naive.EvaluateRows(t.Context(), q))
		for _, step := range []string{"save", "resume"} {
			actual := plantest.Must(naive.Run(t.Context(), q, naive.Options{Checkpoints: checkpoint.Directory(directory).Store})).Rows
			if !slices.EqualFunc(actual, expected, value.Row.Equal) {
				t.Errorf("%s, %s: got %v, expected %v", d.Name, step, actual, expected)
			}
			paths := listCheckpoints(directory)
			if len(paths) != 2 || !slices.Contains(paths, path) {
				t.Errorf("%s, %s: the directory holds %v, expected the old file and one new one", d.Name, step, paths)
			}
		}
	}
}

func TestTimestampPrecisionIsPartOfTheKey(t *testing.T) {
	options := naive.Options{Checkpoints: checkpoint.Directory(t.TempDir()).Store}
	for _, c := range []struct{ dataType, expected string }{{"datetime(3)", "2024-01-01 00:00:00.123"}, {"datetime", "2024-01-01 00:00:00"}} {
		q := plantest.ParseQuery(t, dialect.MySQL, `CREATE TABLE t (ts datetime(6)); INSERT INTO t VALUES ('2024-01-01 00:00:00.123456');
			CREATE VIEW v AS SELECT CAST(ts AS `+c.dataType+`) x FROM t; CACHE TABLE v; SELECT * FROM v`)
		plantest.AssertEqual(t, plantest.Must(naive.Run(t.Context(), q, options)).Rows[0][0].String(), c.expected)
	}
}
