package why

import (
	"slices"
	"strings"
	"sync"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// declaredKey is a set of columns of a view that a test declares unique.
type declaredKey struct {
	view *logical.View
	cols []*logical.Column
	// findViolations returns the rows that repeat a key. Call it after the run.
	findViolations func() evidence
}

func (k *declaredKey) String() string {
	var names []string
	for _, c := range k.cols {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ") + " of " + k.view.Name
}

func (w *analysis) observeDeclaredKeys(view *logical.View) {
	if view.Intent == nil || slices.ContainsFunc(w.declaredKeys, func(key *declaredKey) bool { return key.view == view }) {
		return
	}
	for _, ordinals := range view.Intent.UniqueKeys {
		key := &declaredKey{view: view}
		for _, ordinal := range ordinals {
			key.cols = append(key.cols, view.Plan.Columns()[ordinal])
		}
		keys := w.addRecorder(view.Plan, logical.ColumnExprs(key.cols))
		key.findViolations = sync.OnceValue(func() evidence {
			return keys.findRepeatedRows(func(row value.Row) bool { return !slices.ContainsFunc(row, value.Value.IsNull) })
		})
		w.declaredKeys = append(w.declaredKeys, key)
	}
}

// passesThrough reports whether every column of key comes from the side s of the join m.
func (w *analysis) passesThrough(key *declaredKey, m *joinStats, s *joinSide) bool {
	return !slices.ContainsFunc(key.cols, func(c *logical.Column) bool {
		for p, alias := range w.walkColumn(key.view.Plan, c) {
			if p == m.operator {
				return m.findSide(alias) != s
			}
		}
		return true
	})
}

// reportDuplicateKeys reports each violated key that no fan-out explains, at the operator from which its values come.
func (w *analysis) reportDuplicateKeys() {
	for _, key := range w.declaredKeys {
		violations, operator, isExplained := key.findViolations(), key.view.Plan, false
		if violations.count == 0 {
			continue
		}
		for p := range w.walkColumn(key.view.Plan, key.cols[0]) {
			isExplained = isExplained || w.fanOuts[p]
			if _, merges := w.listMergeKeys(operator); !merges {
				operator = p
			}
		}
		if !isExplained {
			w.report(violations, diagnosis{Finding: Finding{
				Cause: FanOut, Operator: operator, Advice: "keep one row for each key, or correct the test",
				Description: "a test declares " + key.String() + " unique, but these values repeat in the output of this operator",
			}})
		}
	}
}
