package nondeterminism_test

import (
	"testing"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
)

func TestMoreWrongFloatsThanTheSampleAreRefuted(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, "SELECT id, sqrt(id) FROM range(50)")
	var sides [2]logical.MemoryRows
	for side := range sides {
		for id := range 50 {
			sides[side] = append(sides[side], value.Row{value.NewInt(int64(id)), value.NewFloat(float64(id + side))})
		}
	}
	judgment, err := nondeterminism.JudgeLargeResult(q, &naive.Outcome{}, func(ordinals []int) (*compare.Difference, error) {
		inputs := [2]compare.Input{{Source: sides[0], Ordinals: ordinals}, {Source: sides[1], Ordinals: ordinals}}
		return compare.NewRules(q, compare.ExactFloats).SelectColumns(ordinals).CompareInputs(inputs, 3)
	})
	if err != nil || judgment.Conclusion != nondeterminism.Refuted {
		t.Errorf("expected a refutation, got %v: %s, %v", judgment.Conclusion, judgment.Reason, err)
	}
}
