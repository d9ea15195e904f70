package naive_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// fakeDelegate implements a few functions by name, and counts its batches and calls.
type fakeDelegate struct {
	batchCount, callCount int
	lastID                int64
	// templates holds the SQL of each evaluated batch, with ? for an argument.
	templates []string
	// maxFailures, if positive, is the number of failures after which the rest of a batch is skipped.
	maxFailures int
}

var errNoSuchFunction = errors.New("no such function")

func (*fakeDelegate) DescribeCall(_ context.Context, _ *dialect.Dialect, call *logical.CallTemplate) (logical.CallDescription, error) {
	description := logical.CallDescription{ResultType: value.BigIntType}
	switch call.Name {
	case "twice", "my.twice", "invert", "null_to_zero", "@", "cast to meters":
	case "echo":
		description.ResultType = value.TextType
	case "next_id":
		description.IsVolatile = true
	case "total_of", "first_of":
		description.IsAggregate = true
	case "count_to":
		description.ReturnsSet = true
	default:
		return description, errNoSuchFunction
	}
	return description, nil
}

func (f *fakeDelegate) recordBatch(call *logical.CallTemplate, callCount int) {
	f.batchCount++
	f.callCount += callCount
	f.templates = append(f.templates, strings.Join(call.Fragments, "?"))
}

func (f *fakeDelegate) EvaluateCalls(
	_ context.Context, _ *dialect.Dialect, call *logical.CallTemplate, _ value.Type, args []value.Row,
) ([]logical.CallResult, error) {
	f.recordBatch(call, len(args))
	results, failureCount := make([]logical.CallResult, len(args)), 0
	for i, row := range args {
		if f.maxFailures > 0 && failureCount == f.maxFailures {
			results[i].Err = logical.ErrNotEvaluated
			continue
		}
		results[i].Value, results[i].Err = f.evaluateCall(call.Name, row)
		if results[i].Err != nil {
			failureCount++
		}
	}
	return results, nil
}

func (f *fakeDelegate) evaluateCall(name string, args value.Row) (value.Value, error) {
	switch {
	case name == "next_id":
		f.lastID++
		return value.NewInt(f.lastID), nil
	case name == "null_to_zero":
		return value.NewInt(args[0].Int()), nil
	case args[0].IsNull():
		return args[0], nil
	case name == "invert" && args[0].Int() <= 0:
		return value.Value{}, &logical.DataError{Cause: "cannot invert " + args[0].String()}
	case name == "invert":
		return value.NewInt(12 / args[0].Int()), nil
	case name == "count_to":
		var items []value.Value
		for n := range args[0].Int() {
			items = append(items, value.NewInt(n+1))
		}
		return value.NewList(value.Array, items), nil
	case args[0].Kind() == value.Text:
		return value.NewText("engine:" + args[0].Text()), nil
	default:
		return value.NewInt(2 * args[0].Int()), nil
	}
}

func (f *fakeDelegate) EvaluateAggregates(
	_ context.Context, _ *dialect.Dialect, call *logical.CallTemplate, _ value.Type, groups [][]value.Row,
) ([]logical.CallResult, error) {
	f.recordBatch(call, len(groups))
	results := make([]logical.CallResult, len(groups))
	for i, group := range groups {
		for _, args := range group {
			if call.Name == "total_of" || results[i].Value.IsNull() {
				results[i].Value = value.NewInt(results[i].Value.Int() + args[0].Int())
			}
		}
	}
	return results, nil
}

func (*fakeDelegate) RankValues(context.Context, *dialect.Dialect, value.Type, []value.Value) ([]int, error) {
	return nil, errors.New("no value needs a rank")
}

const delegationTables = `CREATE TABLE t (k INT, x INT, s TEXT);
	INSERT INTO t VALUES (1, 3, 'a'), (1, 1, 'a'), (1, 3, 'b\'), (2, 0, 'a'), (2, NULL, 'a');`

func analyzeWithDelegate(t *testing.T, engine *fakeDelegate, query string) (*logical.Query, error) {
	t.Helper()
	session := sql.NewSession(dialect.Of(dialect.Postgres))
	session.Delegation = sql.NewDelegation(t.Context(), engine)
	return session.OneQuery(sql.Source{Text: delegationTables + query})
}

func mustAnalyzeWithDelegate(t *testing.T, engine *fakeDelegate, query string) *logical.Query {
	t.Helper()
	q, err := analyzeWithDelegate(t, engine, query)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func formatSortedRows(rows []value.Row) string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.String()
	}
	slices.Sort(texts)
	return strings.Join(texts, " ")
}

func TestDelegatedCalls(t *testing.T) {
	for _, c := range []struct {
		name, query, expected string
		maxBatches            int
		hasChoice             bool
	}{
		{"nested", "SELECT DISTINCT twice(twice(x)) FROM t", "(0) (12) (4) (NULL)", 3, false},
		{"qualified name", "SELECT sum(my.twice(x)) FROM t", "(14)", 1, false},
		{"not strict", "SELECT count(null_to_zero(x)) FROM t", "(5)", 1, false},
		{"operator", "SELECT max(@ x) FROM t", "(6)", 1, false},
		{"cast", "SELECT max(CAST(x AS meters)) FROM t", "(6)", 1, false},
		{"group key", "SELECT twice(k), count(*) FROM t GROUP BY twice(k)", "(2, 3) (4, 2)", 1, false},
		{"join key", "SELECT count(*) FROM t a JOIN t b ON twice(a.k) = b.k", "(6)", 1, false},
		{"correlated subquery", "SELECT DISTINCT (SELECT max(twice(x)) FROM t WHERE k = o.k) FROM t o", "(0) (6)", 1, false},
		{"error in a discarded round", "SELECT max(CASE WHEN twice(x) IS NULL OR twice(x) > 0 THEN invert(x) END) FROM t", "(12)", 2, false},
		{"set", "SELECT sum(n) FROM t, count_to(x) AS c(n)", "(13)", 1, false},
		{"set in select list", "SELECT count_to(k) FROM t WHERE x = 0", "(1) (2)", 1, false},
		{"aggregate", "SELECT k, total_of(x) FROM t GROUP BY k", "(1, 7) (2, 0)", 1, false},
		{"aggregate of no rows", "SELECT total_of(x) FROM t WHERE k > 5", "(NULL)", 1, false},
		{"distinct and filter", "SELECT total_of(DISTINCT x) FILTER (WHERE k = 1) FROM t", "(4)", 1, false},
		{"ordered aggregate", "SELECT first_of(x ORDER BY x) FROM t WHERE k = 1", "(1)", 1, false},
		{"unordered aggregate", "SELECT first_of(x) FROM t WHERE k = 1", "(3)", 1, true},
		{"within group", "SELECT total_of(1) WITHIN GROUP (ORDER BY x DESC) FROM t", "(7)", 1, false},
		{"window", "SELECT total_of(k) OVER (ORDER BY k) FROM t WHERE x < 3", "(1) (3)", 1, false},
		{"window over peers", "SELECT DISTINCT total_of(x) OVER (PARTITION BY k) FROM t", "(0) (7)", 1, false},
		{"unordered window", "SELECT DISTINCT first_of(x) OVER () FROM t WHERE k = 1", "(3)", 1, true},
		{"scalar function in FROM", "SELECT n FROM t, twice(k) AS c(n) WHERE x = 0", "(4)", 1, false},
		{"volatile", "SELECT count(*) FROM (SELECT DISTINCT twice(next_id()) FROM t) AS s", "(5)", 3, true},
		{"modelled volatile argument", "SELECT count(twice(CAST(random() * 1e9 AS INT))) FROM t", "(5)", 1, true},
		{"recursion", "WITH RECURSIVE r(n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT twice(n) FROM r WHERE coalesce(n, 0) < 1e12) " +
			"SELECT count(*) FROM r", "(41)", 40, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			engine := &fakeDelegate{}
			q := mustAnalyzeWithDelegate(t, engine, c.query)
			out, err := naive.Run(t.Context(), q, naive.Options{})
			if actual := formatSortedRows(out.Rows); err != nil || actual != c.expected {
				t.Fatalf("got %s, %v; expected %s", actual, err, c.expected)
			}
			if engine.batchCount > c.maxBatches || len(out.Choices) > 0 != c.hasChoice {
				t.Errorf("got the batches %q and %d choices", engine.templates, len(out.Choices))
			}
			reparsed, err := sql.PrintAndReparse(q)
			if err != nil {
				t.Fatal(err)
			}
			rows, err := naive.EvaluateRows(t.Context(), reparsed)
			if actual := formatSortedRows(rows); err != nil || actual != c.expected {
				t.Errorf("%s: got %s, %v; expected %s", reparsed.Text, actual, err, c.expected)
			}
		})
	}
}

func TestDelegatedErrorCountsIfUsed(t *testing.T) {
	_, err := naive.EvaluateRows(t.Context(), mustAnalyzeWithDelegate(t, &fakeDelegate{}, "SELECT invert(x) FROM t"))
	if _, ok := errors.AsType[*logical.DataError](err); !ok || err.Error() != "cannot invert 0" {
		t.Errorf("got %v, expected the engine's DataError", err)
	}
}

func TestSkippedCallsAreRequestedAgain(t *testing.T) {
	const query = "SELECT sum(CASE WHEN coalesce(twice(n), 1) > 0 THEN invert(n) END) FROM generate_series(-200, 200) AS g(n)"
	rows, err := naive.EvaluateRows(t.Context(), mustAnalyzeWithDelegate(t, &fakeDelegate{maxFailures: 1}, query))
	if actual := formatSortedRows(rows); err != nil || actual != "(35)" {
		t.Errorf("got %s, %v; expected (35)", actual, err)
	}
}

func TestQuadraticDelegatedWindowIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("hashes millions of rows")
	}
	q := mustAnalyzeWithDelegate(t, &fakeDelegate{}, "SELECT total_of(n) OVER (ORDER BY n ROWS 5000 PRECEDING) FROM generate_series(1, 3000) AS g(n)")
	_, err := naive.EvaluateRows(t.Context(), q)
	if _, ok := errors.AsType[*logical.UnmodelledError](err); !ok {
		t.Errorf("got %v, expected an UnmodelledError", err)
	}
}

func TestRejectedCallReportsEngineError(t *testing.T) {
	if _, err := analyzeWithDelegate(t, &fakeDelegate{}, "SELECT thrice(x) FROM t"); !errors.Is(err, errNoSuchFunction) {
		t.Errorf("got %v, expected %v", err, errNoSuchFunction)
	}
}

func TestModelFallsBackForUnmodelledArgumentsOnly(t *testing.T) {
	engine := &fakeDelegate{}
	q := mustAnalyzeWithDelegate(t, engine, "SELECT count(*) FROM t WHERE 'abc' LIKE s OR k = 2")
	if _, err := naive.EvaluateRows(t.Context(), q); err != nil {
		t.Fatal(err)
	}
	if names := q.Delegation.ListEvaluatedNames(); engine.callCount != 1 || !slices.Equal(names, []string{"like"}) {
		t.Errorf("got %d calls of %q, expected 1 of like", engine.callCount, names)
	}
}

// A run with taps and a lazy dataset cannot be repeated, and must still need one batch.
func TestUnrepeatableRunsAreBatched(t *testing.T) {
	const query = "SELECT twice(n % 100) FROM generate_series(1, 1000) AS g(n)"
	engine := &fakeDelegate{}
	q := mustAnalyzeWithDelegate(t, engine, query)
	var tappedCount atomic.Int64
	_, err := naive.Run(t.Context(), q, naive.Options{AsWritten: true, Tap: func(p logical.Plan, _ logical.ColumnSet) []naive.Tap {
		if p != q.Plan {
			return nil
		}
		return []naive.Tap{{Open: func() func(value.Row) { return func(value.Row) { tappedCount.Add(1) } }}}
	}})
	if err != nil || tappedCount.Load() != 1000 || engine.batchCount != 1 || engine.callCount != 100 {
		t.Errorf("with a tap: got %d rows, %d batches, %d calls, %v", tappedCount.Load(), engine.batchCount, engine.callCount, err)
	}
	engine = &fakeDelegate{}
	dataset, err := naive.NewDataset(t.Context(), mustAnalyzeWithDelegate(t, engine, query))
	if err != nil || engine.batchCount != 0 {
		t.Fatalf("before an action: got %d batches, %v", engine.batchCount, err)
	}
	if rows, err := dataset.Collect(); err != nil || fmt.Sprint(rows[0]) != "(2)" || engine.batchCount != 1 {
		t.Errorf("after Collect: got %d batches, %v", engine.batchCount, err)
	}
}

func TestDelegatedCallsHaveStructuralIdentity(t *testing.T) {
	getFingerprint := func(query string) logical.Fingerprint {
		return logical.FingerprintPlan(mustAnalyzeWithDelegate(t, &fakeDelegate{}, query).Plan)
	}
	original := getFingerprint("SELECT twice(x, 1) FROM t")
	if getFingerprint("SELECT TWICE(x,1) AS y FROM t") != original {
		t.Error("equal calls have different fingerprints")
	}
	if getFingerprint("SELECT twice(x, 2) FROM t") == original || getFingerprint("SELECT invert(x, 1) FROM t") == original {
		t.Error("different calls have equal fingerprints")
	}
}

// The arguments and the results are each twice the size of the limit.
func TestMemoRespectsMemoryLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("delegates 128 MB of strings")
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(64 << 20))
	const query = "SELECT sum(length(echo(repeat('x', 4000) || n))) FROM generate_series(10000, 41999) AS g(n)"
	engine := &fakeDelegate{}
	q := mustAnalyzeWithDelegate(t, engine, query)
	rows, err := naive.EvaluateRows(t.Context(), q)
	if actual := formatSortedRows(rows); err != nil || actual != "(128384000)" || engine.callCount != 32000 {
		t.Errorf("got %s after %d calls, %v; expected (128384000) after 32000", actual, engine.callCount, err)
	}
	if err := memory.CheckLimit("the memo", 0); err != nil {
		t.Error(err)
	}
	runtime.KeepAlive(q)

	q = mustAnalyzeWithDelegate(t, engine, "SELECT sum(twice(n)) FROM generate_series(1, 3000000) AS g(n)")
	if _, err := naive.EvaluateRows(t.Context(), q); !memory.IsExceeded(err, "the memoized calls of delegated twice") {
		t.Errorf("got %v, expected the memo to exceed the limit", err)
	}
}
