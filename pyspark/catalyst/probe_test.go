package catalyst

import (
	"context"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/sql"
)

// batchDelegate evaluates every scalar call as an integer function of its first argument and of the size of its batch.
type batchDelegate struct {
	logical.Delegate
	evaluate func(arg int64, batchSize int) int64
}

func (d batchDelegate) EvaluateCalls(_ context.Context, _ *dialect.Dialect, _ *logical.CallTemplate, _ value.Type,
	args []value.Row,
) (results []logical.CallResult, err error) {
	for _, row := range args {
		results = append(results, logical.CallResult{Value: value.NewInt(d.evaluate(row[0].Int(), len(args)))})
	}
	return results, nil
}

func TestUDFIsDelegated(t *testing.T) {
	forEachRelease(t, func(t *testing.T, captures map[string]*capture) {
		c := captures["UDF"]
		p := c.importPlan(t, Options{Delegate: batchDelegate{evaluate: func(arg int64, _ int) int64 { return 2 * arg }}})
		plantest.AssertEqual(t, describeInputs(p), nil)
		plantest.AssertEqual(t, IsStandalone(p.Query), false)
		assertVerdict(t, p.Query, c.getRows(p.Query), diff.Same)
		if plantest.Must(p.ProbeNondeterminism(t.Context())) != nil {
			t.Error("a pure UDF is treated as nondeterministic")
		}
		plantest.AssertEqual(t, describeInputs(c.importPlan(t, Options{})), []string{"Project: <lambda> without delegation is not supported"})
	})
}

func TestNamedArgumentStaysInItsCall(t *testing.T) {
	c := readCaptures(latestCaptures)["named argument"]
	q := c.importPlan(t, Options{Delegate: batchDelegate{evaluate: func(arg int64, _ int) int64 { return 2 * arg }}}).Query
	plantest.AssertEqual(t, logical.ListDelegatedNames(q.Plan), []string{"<lambda>"})
	assertVerdict(t, q, c.getRows(q), diff.Same)
}

func TestTypesThatSQLCannotTransfer(t *testing.T) {
	captures, options := readCaptures(latestCaptures), Options{Delegate: batchDelegate{}}
	cast := logical.OperatorExprs(captures["calendar interval"].importPlan(t, options).Query.Plan)[0].(*logical.Call)
	plantest.AssertEqual(t, cast.Args[0].Type().Class(), value.Opaque)
	plantest.AssertEqual(t, len(describeInputs(captures["time"].importPlan(t, options))), 1)
}

func TestUnmodelledFunctionHasStandaloneSQL(t *testing.T) {
	forEachRelease(t, func(t *testing.T, captures map[string]*capture) {
		text := plantest.Must(sql.Print(captures["unmodelled function"].importPlan(t, Options{Delegate: batchDelegate{}}).Query))
		if !strings.Contains(text, "soundex(q1.`name`)") || !strings.Contains(text, "format_number(q1.`id`, 2)") {
			t.Errorf("the SQL is %s", text)
		}
	})
}

func TestProbeFindsUndeclaredNondeterminism(t *testing.T) {
	captures := readCaptures(latestCaptures)
	delegate := batchDelegate{evaluate: func(arg int64, batchSize int) int64 { return arg * int64(batchSize) }}
	for name, expected := range map[string]string{"UDF": "<lambda>", "clock": "current_timestamp", "unmodelled operator": "MapInPandas"} {
		t.Run(name, func(t *testing.T) {
			p := captures[name].importPlan(t, Options{Delegate: delegate})
			rows := captures[name].getRows(p.Query)
			rows[0][1] = value.NewInt(-1)
			if name != "clock" { // the verdict depends on whether the second changes during the check
				assertVerdict(t, p.Query, rows, diff.Different)
			}
			probed := plantest.Must(p.ProbeNondeterminism(t.Context()))
			plantest.AssertEqual(t, probed.Unrepeatable, []string{expected})
			assertVerdict(t, probed.Query, rows, diff.Undetermined)
		})
	}
}
