//go:build cgo

package duckdb_test

import (
	"testing"

	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/engine/duckdb"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/plantest"
)

func TestCorpusInProcess(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped with -short")
	}
	e := plantest.Must(duckdb.Open(t.Context(), "", sqlengine.Options{}))
	corpus.Test(t, e, "../../corpus/cases/reported")
	plantest.AssertEqual(t, e.Close(), nil)
}
