package blame_test

import (
	"slices"
	"testing"

	"github.com/planlab/planlab/diff/blame"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

func TestFindSwitches(t *testing.T) {
	for name, c := range map[string]struct {
		passes        func(isDisabled func(string) bool) bool
		maxCheckCount int
		expected      blame.Result
	}{
		"either of two": {
			func(isDisabled func(string) bool) bool { return isDisabled("a") || isDisabled("c") }, 99,
			blame.Result{Switches: []string{"a", "c"}, TriedCount: 4, IsComplete: true},
		},
		"combination": {
			func(isDisabled func(string) bool) bool { return isDisabled("a") && isDisabled("c") }, 99,
			blame.Result{Switches: []string{"a", "c"}, IsCombination: true, TriedCount: 4, IsComplete: true},
		},
		"none": {func(func(string) bool) bool { return false }, 99, blame.Result{TriedCount: 4, IsComplete: true}},
		"aborted combination": {
			func(isDisabled func(string) bool) bool { return isDisabled("a") && isDisabled("c") }, 6, blame.Result{TriedCount: 4},
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkCount := 0
			result := blame.FindSwitches([]string{"a", "b", "c", "invalid"}, 1, func(disabled ...string) blame.Outcome {
				checkCount++
				switch {
				case checkCount > c.maxCheckCount:
					return blame.Aborted
				case slices.Contains(disabled, "invalid"):
					return blame.Unusable
				case c.passes(func(name string) bool { return slices.Contains(disabled, name) }):
					return blame.Passed
				default:
					return blame.Failed
				}
			})
			plantest.AssertEqual(t, result, c.expected)
		})
	}
}

func TestLocateOperatorBisectsADeepPlan(t *testing.T) {
	q := plantest.ParseQuery(t, dialect.Spark, "SELECT 1")
	const depth, faultyDepth = 200, 37
	var faulty logical.Plan
	for i := range depth {
		q = q.WithPlan(&logical.Distinct{Input: q.Plan})
		if i == faultyDepth {
			faulty = q.Plan
		}
	}
	checkCount := 0
	located := blame.LocateOperator(q, func(subquery *logical.Query) bool {
		checkCount++
		return logical.CountOperators(subquery.Plan) >= logical.CountOperators(faulty)
	})
	if located != faulty || checkCount > 12 {
		t.Errorf("located the faulty operator: %v, after %d checks", located == faulty, checkCount)
	}
}
