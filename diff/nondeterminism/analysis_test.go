package nondeterminism

import (
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
)

// unknownOperator is an operator type for which the analysis has no case.
type unknownOperator struct{ *logical.Values }

func TestUnknownOperatorIsNondeterministic(t *testing.T) {
	q, err := sql.Parse(dialect.Of(dialect.Spark), "SELECT 1")
	if err != nil {
		t.Fatal(err)
	}
	analysis := analyzeDeterminism(q, nil, false, false)
	if !analysis.isDeterministic(q) {
		t.Error("SELECT 1 is nondeterministic")
	}
	operator := unknownOperator{&logical.Values{Cols: q.Columns()}}
	if analysis.analyzeOperator(operator, true) || analysis.isDeterministic(q) {
		t.Error("the rows or columns of an unknown operator are deterministic")
	}
}
