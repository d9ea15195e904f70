package checkpoint_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd"
	"github.com/planlab/planlab/rdd/checkpoint"
	"github.com/planlab/planlab/rdd/naive"
)

const allTypesQuery = `SELECT * FROM VALUES
	(1, 1.5D, 12.30, 'é', true, DATE '2024-03-01', TIMESTAMP '2024-03-01 09:30:00.5', array(1, NULL), named_struct('a', 'b'), X'00ff'),
	(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`

func saveFixture(t *testing.T) (store rdd.Store[value.Row], rows []value.Row, path string) {
	t.Helper()
	q, directory := plantest.ParseQuery(t, dialect.Spark, allTypesQuery), t.TempDir()
	store = checkpoint.Directory(directory).Store("key", logical.ColumnFields(q.Columns()))
	rows = plantest.Must(naive.EvaluateRows(t.Context(), q))
	if _, found, err := store.Load(); found || err != nil {
		t.Fatal("Load before Save returned ", found, err)
	}
	if err := store.Save(slices.Values(rows)); err != nil {
		t.Fatal(err)
	}
	return store, rows, plantest.Must(filepath.Glob(directory + "/*"))[0]
}

func TestSaveLoadRoundTrip(t *testing.T) {
	store, rows, _ := saveFixture(t)
	loaded, found, err := store.Load()
	if !found || err != nil {
		t.Fatal(found, err)
	}
	plantest.AssertEqual(t, plantest.FormatRows(slices.Collect(loaded)), plantest.FormatRows(rows))
}

func TestLoadDetectsCorruption(t *testing.T) {
	store, _, path := saveFixture(t)
	original := plantest.Must(os.ReadFile(path))
	for offset := 0; offset < len(original); offset += 37 {
		flipped := slices.Clone(original)
		flipped[offset] ^= 1
		for _, damaged := range [][]byte{flipped, original[:offset]} {
			plantest.AssertEqual(t, os.WriteFile(path, damaged, 0o644), nil)
			_, _, err := store.Load()
			plantest.AssertErrorContains(t, err, path, "damaged")
		}
	}
}
