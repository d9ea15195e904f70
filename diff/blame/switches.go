// Package blame finds the cause of a failing check: the engine switches that make it pass when disabled, and the first
// operator whose rows differ. It runs no query itself: the caller supplies the checks as callbacks and bounds their cost.
package blame

import (
	"github.com/planlab/planlab/diff/shrink"
)

// Outcome is the result of one check with some switches disabled.
type Outcome uint8

const (
	// Aborted means that the check could not be made, for example because the budget is exhausted.
	Aborted Outcome = iota
	// Passed means that the results agree.
	Passed
	// Failed means that the results differ, or that the original error recurred.
	Failed
	// Unusable means that the engine returned another error.
	Unusable
)

// Check reruns the failing query with the given switches disabled.
type Check func(disabled ...string) Outcome

// Repeat runs the check up to runCount times. It returns Passed if every run passes, and otherwise the first other outcome.
func (check Check) Repeat(runCount int, disabled ...string) Outcome {
	for range runCount {
		if outcome := check(disabled...); outcome != Passed {
			return outcome
		}
	}
	return Passed
}

// Result is the result of FindSwitches.
type Result struct {
	// Switches each make the check pass when disabled alone. If IsCombination is true, they are a minimal set that does.
	Switches      []string
	IsCombination bool
	// TriedCount is the number of switches that were tried alone.
	TriedCount int
	// IsComplete is false if a check was aborted. Switches then has only those confirmed so far.
	IsComplete bool
}

// FindSwitches returns the switches, among candidates, with which disabled the check passes repeatCount times in a row.
func FindSwitches(candidates []string, repeatCount int, check Check) (result Result) {
	var usable []string
	for _, name := range candidates {
		outcome := check.Repeat(repeatCount, name)
		if outcome == Aborted {
			return result
		}
		if outcome == Passed {
			result.Switches = append(result.Switches, name)
		}
		if outcome != Unusable {
			usable = append(usable, name)
		}
		result.TriedCount++
	}
	result.IsComplete = true
	passes := func(disabled []string) bool {
		if len(disabled) == 0 {
			return false
		}
		outcome := check.Repeat(repeatCount, disabled...)
		result.IsComplete = result.IsComplete && outcome != Aborted
		return outcome == Passed
	}
	if result.Switches == nil && len(usable) > 1 && passes(usable) {
		minimal := shrink.MinimizeSubset(usable, passes, func() bool { return !result.IsComplete })
		if result.IsComplete {
			result.Switches, result.IsCombination = minimal, true
		}
	}
	return result
}
