package nondeterminism_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// rareOrderDelegate has one aggregate, which is 1 if its first two rows are 3 and 1, and otherwise 0.
type rareOrderDelegate struct{ logical.Delegate }

func (rareOrderDelegate) DescribeCall(context.Context, *dialect.Dialect, *logical.CallTemplate) (logical.CallDescription, error) {
	return logical.CallDescription{ResultType: value.BigIntType, IsAggregate: true}, nil
}

func (rareOrderDelegate) EvaluateAggregates(
	_ context.Context, _ *dialect.Dialect, _ *logical.CallTemplate, _ value.Type, groups [][]value.Row,
) ([]logical.CallResult, error) {
	results := make([]logical.CallResult, len(groups))
	for i, rows := range groups {
		results[i].Value = value.NewInt(0)
		if rows[0][0].Int() == 3 && rows[1][0].Int() == 1 {
			results[i].Value = value.NewInt(1)
		}
	}
	return results, nil
}

func TestOrderThatSamplesMissIsNotRefuted(t *testing.T) {
	for _, c := range []struct {
		rowCount, aggregate, actualCount int64
		expected                         nondeterminism.Conclusion
	}{
		{4, 0, 4, nondeterminism.Accepted}, {4, 1, 4, nondeterminism.Inconclusive}, {4, 2, 4, nondeterminism.Refuted},
		{50, 0, 50, nondeterminism.Accepted}, {50, 1, 50, nondeterminism.Inconclusive}, {50, 0, 49, nondeterminism.Refuted},
	} {
		session := sql.NewSession(dialect.Of(dialect.Postgres))
		session.Delegation = sql.NewDelegation(t.Context(), rareOrderDelegate{})
		text := fmt.Sprintf("SELECT has_rare_order(n), count(*) FROM generate_series(1, %d) AS g(n)", c.rowCount)
		oracle := nondeterminism.NewOracle(t.Context(), nil, plantest.Must(session.OneQuery(sql.Source{Text: text})), naive.Options{})
		result := &logical.Result{Rows: []value.Row{{value.NewInt(c.aggregate), value.NewInt(c.actualCount)}}}
		if judgment, err := oracle.JudgeResult(t.Context(), result); err != nil || judgment.Conclusion != c.expected {
			t.Errorf("%+v: got conclusion %d, %v", c, judgment.Conclusion, err)
		}
	}
}
