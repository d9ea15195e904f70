package pyspark

import (
	"path/filepath"
	"testing"

	"github.com/planlab/planlab/plantest"
)

func TestFilter(t *testing.T) {
	action := Action{Name: "toPandas", File: "jobs/daily.py", Line: 12}
	for pattern, expected := range map[string]bool{
		"topandas": true, "daily.py": true, "./jobs/daily.py:12": true, plantest.Must(filepath.Abs("jobs/daily.py")): true,
		"collect": false, "aily.py": false, "daily.py:1": false, "daily.py:112": false,
	} {
		if (Filter{Only: []string{pattern}}).isSelected(action) != expected || (Filter{Skip: []string{pattern}}).isSelected(action) == expected {
			t.Errorf("pattern %q: expected a match to be %t", pattern, expected)
		}
	}
}

func TestMaxRepeatsCountsEachAction(t *testing.T) {
	s := &server{Options: Options{Filter: Filter{MaxRepeats: 2}}, checkCounts: map[Action]int{}}
	var reserved []bool
	for _, line := range []int{1, 1, 2, 1} {
		reserved = append(reserved, (&actionCheck{server: s, action: Action{Line: line}}).reserveCheck())
	}
	plantest.AssertEqual(t, reserved, []bool{true, true, true, false})
}

func TestActionName(t *testing.T) {
	for expected, event := range map[string]callEvent{
		"collect":  {Method: "collect"},
		"first":    {Method: "collect", Callers: []string{"take", "head", "first", "wrapped"}},
		"toPandas": {Method: "_collect_as_arrow", Callers: []string{"_to_pandas", "toPandas", "<listcomp>"}},
		"write":    {Method: "append", Receiver: "DataFrameWriterV2"},
	} {
		plantest.AssertEqual(t, event.getAction().Name, expected)
	}
}
