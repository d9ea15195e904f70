// Package plantest provides test helpers that several packages share.
package plantest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/leanovate/gopter"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/engine/builtin/faults"
	"github.com/planlab/planlab/fuzz/gen"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// Update is the -update flag, which makes tests rewrite their golden files.
var Update = flag.Bool("update", false, "rewrite the expected output of tests")

// Must returns v, and panics if err is not nil. It is for test setup.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// ParseQuery runs a script, and returns its last query.
func ParseQuery(t testing.TB, family dialect.Family, script string) *logical.Query {
	t.Helper()
	q, err := engine.NewSession(t.Context(), dialect.Of(family), nil).Run(sql.Source{Text: script})
	if err != nil {
		t.Fatal(err)
	}
	return q
}

// NewBuiltin returns the built-in engine with the faults in faultNames injected.
func NewBuiltin(faultNames ...string) *builtin.Engine {
	return Must(builtin.New(Must(faults.Inject(faultNames...))))
}

// Opener returns an engine.Opener that calls NewBuiltin with faultNames.
func Opener(faultNames ...string) engine.Opener {
	return func(context.Context) (engine.Engine, error) { return NewBuiltin(faultNames...), nil }
}

// FormatRows formats rows in order, as "(1, 'a') (2, NULL)".
func FormatRows(rows []value.Row) string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.String()
	}
	return strings.Join(texts, " ")
}

// AssertEqual fails t with a diff if actual differs from expected.
func AssertEqual[T any](t testing.TB, actual, expected T) {
	t.Helper()
	if d := cmp.Diff(expected, actual); d != "" {
		t.Errorf("-expected +actual:\n%s", d)
	}
}

// AssertErrorContains fails t unless the message of err contains each of substrings.
func AssertErrorContains(t testing.TB, err error, substrings ...string) {
	t.Helper()
	for _, part := range substrings {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("expected an error containing %q, got %.500v", part, err)
		}
	}
}

// shortModeDivisor is the factor by which -short reduces iteration counts.
const shortModeDivisor = 20

// ScaleCount returns count, or count / 20 rounded up if -short is set.
func ScaleCount[T int | int64](count T) T {
	if testing.Short() {
		return (count + shortModeDivisor - 1) / shortModeDivisor
	}
	return count
}

// ScaleList returns the first ScaleCount(len(list)) elements of list.
func ScaleList[T any](list []T) []T { return list[:ScaleCount(len(list))] }

// ForQueries checks property on count generated queries per dialect, with a fixed seed, and shrinks a failure.
// property returns a failure message, or "" if it holds.
func ForQueries(t *testing.T, count int, property func(*logical.Query) string) {
	t.Helper()
	for _, d := range dialect.All() {
		parameters := gopter.DefaultTestParametersWithSeed(1)
		parameters.MinSuccessfulTests = count
		properties := gopter.NewProperties(parameters)
		properties.Property(d.Name, gen.ForAll(gen.Cases(d), func(q *logical.Query) error {
			if message := property(q); message != "" {
				return errors.New(message)
			}
			return nil
		}))
		properties.TestingRun(t, gopter.NewFormatedReporter(false, 200, t.Output()))
	}
}

// WriteTempFile writes text to the file name in a new temporary directory, and returns its path.
func WriteTempFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Recorder is a testing.TB that records failure messages, for testing the exported test helpers.
type Recorder struct {
	testing.TB
	Messages string
}

// Error implements testing.TB.
func (r *Recorder) Error(args ...any) { r.Messages += fmt.Sprint(args...) }

// Errorf implements testing.TB.
func (r *Recorder) Errorf(format string, args ...any) { r.Messages += fmt.Sprintf(format, args...) }
