//go:build cgo

package registry_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/duckdb"
	"github.com/planlab/planlab/engine/registry"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

// listOpeners returns the embedded engines, the test servers, and the ENGINE=PYTHON pairs of PLANLAB_TEST_RELEASES.
func listOpeners() []engine.Opener {
	// The registry would run DuckDB in a subprocess of the planlab executable.
	openers := []engine.Opener{func(ctx context.Context) (engine.Engine, error) { return duckdb.Open(ctx, "", sqlengine.Options{}) }}
	addOpener := func(flags registry.Flags) {
		openers = append(openers, func(ctx context.Context) (engine.Engine, error) {
			e, _, err := flags.Open(ctx)
			return e, err
		})
	}
	addOpener(registry.Flags{Engine: "sqlite"})
	for _, variable := range []string{"PLANLAB_TEST_POSTGRES", "PLANLAB_TEST_MYSQL", "PLANLAB_TEST_SPARK"} {
		if url := os.Getenv(variable); url != "" {
			addOpener(registry.Flags{Engine: url})
		}
	}
	for release := range strings.FieldsSeq(os.Getenv("PLANLAB_TEST_RELEASES")) {
		name, python, _ := strings.Cut(release, "=")
		addOpener(registry.Flags{Engine: name, Python: python})
	}
	return openers
}

func TestKnownBugsAreDifferentAfterConfirmation(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped with -short")
	}
	for _, open := range listOpeners() {
		e, err := open(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range plantest.Must(corpus.FindFiles("../../corpus/cases/found", "../../corpus/cases/reported")) {
			file := plantest.Must(corpus.Read(path))
			if slices.ContainsFunc(file.Records, func(r corpus.Record) bool { return r.IsKnownFailure(e.Info()) }) {
				t.Run(e.Info().String()+"/"+filepath.Base(path), func(t *testing.T) { checkKnownBug(t, e, file) })
			}
		}
		plantest.AssertEqual(t, e.Close(), nil)
	}
}

// checkKnownBug runs the statements of file, and expects a Different verdict for each query that is a known failure of e.
func checkKnownBug(t *testing.T, e engine.Engine, file *corpus.File) {
	session := engine.NewSession(t.Context(), e.Dialect(), e)
	for _, record := range file.Records {
		plantest.Must(session.Run(sql.Source{Text: strings.Join(record.Settings, ";\n")}))
		q := plantest.Must(session.Run(sql.Source{File: file.Name, Text: record.SQL, LinesBefore: record.Line}))
		if !record.IsKnownFailure(e.Info()) {
			continue
		}
		r := diff.Check(t.Context(), e, q, diff.Options{})
		for run := 1; run < record.Runs && r.Verdict == diff.Same; run++ {
			r = diff.Check(t.Context(), e, q, diff.Options{})
		}
		if r.Verdict == diff.Same { // confirmation never produces this verdict
			t.Skip("the bug does not reproduce on this release")
		}
		if r.Verdict == diff.Error && r.NaiveError == nil && r.ActualRows == nil {
			t.Skip("this release rejects the query: ", r.Err)
		}
		if r.Verdict != diff.Different || r.Disputes != nil || r.Notes != nil {
			t.Errorf("expected a Different verdict with no dispute or note, got %s: %s %v %q", r.Verdict, r.Summary(), r.Err, r.Notes)
		}
	}
}
