package nondeterminism_test

import (
	"context"
	"testing"

	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// firstValueDelegate evaluates every function as an aggregate that returns the argument of its first row.
type firstValueDelegate struct{ logical.Delegate }

func (firstValueDelegate) DescribeCall(context.Context, *dialect.Dialect, *logical.CallTemplate) (logical.CallDescription, error) {
	return logical.CallDescription{ResultType: value.BigIntType, IsAggregate: true}, nil
}

func (firstValueDelegate) EvaluateAggregates(_ context.Context, _ *dialect.Dialect, _ *logical.CallTemplate, _ value.Type,
	groups [][]value.Row,
) (results []logical.CallResult, err error) {
	for _, group := range groups {
		results = append(results, logical.CallResult{Value: group[0][0]})
	}
	return results, nil
}

func TestEnumerationBoundsDelegatedBatches(t *testing.T) {
	for rowCount, expectedAnswerCount := range map[string]int{"3": 3, "6": 0} {
		session := sql.NewSession(dialect.Default())
		session.Delegation = sql.NewDelegation(t.Context(), firstValueDelegate{})
		q := plantest.Must(session.OneQuery(sql.Source{Text: "SELECT user_aggregate(id) FROM range(" + rowCount + ")"}))
		plantest.AssertEqual(t, len(nondeterminism.NewOracle(t.Context(), nil, q, naive.Options{}).ListAnswers(t.Context())), expectedAnswerCount)
		if count := q.Delegation.CountBatches(); count == 0 || count > 64 {
			t.Errorf("%s rows took %d batches, expected 1 to 64", rowCount, count)
		}
	}
}
