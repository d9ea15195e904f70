package nondeterminism_test

import (
	"testing"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/nondeterminism"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
)

func TestUnfetchedRowsMayBeWithinTheTolerance(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, "SELECT k, x * 2 FROM VALUES (1, 1D) t (k, x)")
	for keyDifferenceCount, expected := range map[int64]nondeterminism.Conclusion{0: nondeterminism.Inconclusive, 1: nondeterminism.Refuted} {
		judgment, err := nondeterminism.JudgeLargeResult(q, &naive.Outcome{}, func(ordinals []int) (*compare.Difference, error) {
			if len(ordinals) == 1 {
				return &compare.Difference{MissingCount: keyDifferenceCount, ExtraCount: keyDifferenceCount}, nil
			}
			return &compare.Difference{MissingCount: 40_000, ExtraCount: 40_000}, nil
		})
		if err != nil || judgment.Conclusion != expected {
			t.Errorf("%d differing keys: expected %v, got %v, %v", keyDifferenceCount, expected, judgment.Conclusion, err)
		}
	}
}
