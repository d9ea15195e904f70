package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/physical"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/rules"
)

// outlineCandidates lists the physical candidates of each operator that has several. Operators with equivalent text are listed
// once.
func outlineCandidates(plan *physical.Plan) *logical.Outline {
	root := &logical.Outline{Text: fmt.Sprintf("The whole plan: cost %.0f, about %.0f rows", plan.Root.Cost, plan.Root.Rows)}
	byKey := map[string]*logical.Outline{}
	repeats := map[*logical.Outline]int{}
	plan.Walk(func(n *physical.Node) {
		if len(n.Rejected) == 0 {
			return
		}
		choice := &logical.Outline{Text: logical.DescribeOperator(n.Plan), Plan: n.Plan}
		rejected := slices.SortedFunc(slices.Values(n.Rejected), func(a, b *physical.Node) int { return cmp.Compare(a.Cost, b.Cost) })
		for _, c := range append([]*physical.Node{n}, rejected...) {
			choice.Inputs = append(choice.Inputs, &logical.Outline{Text: fmt.Sprintf("cost %.0f: %s", c.Cost, c.Describe())})
		}
		choice.Inputs[0].Note = "chosen"
		key := normalizeOperatorText(choice.Text + n.Describe())
		if byKey[key] == nil {
			byKey[key], root.Inputs = choice, append(root.Inputs, choice)
		} else {
			repeats[byKey[key]]++
			byKey[key].Note = fmt.Sprintf("and %d more like it", repeats[byKey[key]])
		}
	})
	slices.Reverse(root.Inputs)
	if root.Inputs == nil {
		root.Note = "chosen: each operator has one candidate"
	}
	return root
}

// countNaiveRows runs q on the naive path without reordering, and returns the row counter of each operator.
func countNaiveRows(ctx context.Context, q *logical.Query) (map[logical.Plan]*naive.Counter, error) {
	counters := map[logical.Plan]*naive.Counter{}
	_, err := naive.Run(ctx, q, naive.Options{AsWritten: true, Tap: func(p logical.Plan, _ logical.ColumnSet) []naive.Tap {
		counters[p] = &naive.Counter{}
		return []naive.Tap{counters[p].Tap()}
	}})
	return counters, err
}

// operatorMetrics holds the measurements of one physical operator.
type operatorMetrics struct {
	rows, maxTaskRows, tasks int64
	// time includes the time of the operator's inputs.
	time time.Duration
	// partitions is the number of partitions that were read completely, out of totalPartitions.
	partitions, totalPartitions int
	correlated                  bool
}

// outlineWithMetrics runs the physical plan of stages, and returns its outline annotated with each operator's metrics.
func outlineWithMetrics(ctx context.Context, q *logical.Query, stages *builtin.Stages) (*logical.Outline, error) {
	var mutex sync.Mutex
	measures := map[*physical.Node]operatorMetrics{}
	_, err := stages.Physical.Run(ctx, func(n *physical.Node, o physical.Observation) {
		mutex.Lock()
		defer mutex.Unlock()
		m, rows := measures[n], int64(o.Rows)
		m.rows += rows
		m.maxTaskRows = max(m.maxTaskRows, rows)
		m.tasks++
		m.time += o.Time
		m.totalPartitions, m.correlated = o.TotalPartitions, o.Correlated
		if !o.Stopped {
			m.partitions += o.Partitions
		}
		measures[n] = m
	})
	if err != nil {
		return nil, err
	}
	// If only the naive path fails, its counts are omitted.
	counters, err := countNaiveRows(ctx, stages.Optimized)
	if err != nil {
		counters = nil
	}
	expectedRows, naiveErr := naive.EvaluateRows(ctx, q)
	return stages.Physical.Outline(func(n *physical.Node, o *logical.Outline) {
		m, ran := measures[n]
		o.Note = "never ran"
		if !ran {
			return
		}
		own := m.time
		for _, in := range n.Inputs {
			own -= measures[in].time
		}
		o.Rows, o.Counted = m.rows, true
		o.Note = fmt.Sprintf("estimated %.0f, actual %d", n.Rows, m.rows)
		unit := "rows"
		switch counter := counters[n.Plan]; {
		case n == stages.Physical.Root && naiveErr == nil:
			o.Note += fmt.Sprint(", naive ", len(expectedRows))
		case m.correlated: // the paths need not run a subquery equally often
			unit = "rows in all executions"
		case m.partitions < m.totalPartitions:
			unit = "rows, stopped early"
		case counter != nil && !counter.IsPartial():
			if rows, ran := counter.Rows(); ran {
				o.Note += fmt.Sprint(", naive ", rows)
			}
		}
		o.Note += fmt.Sprintf(" %s; %.1f ms", unit, max(own, 0).Seconds()*1000)
		if m.tasks > 1 && m.rows > 0 && !m.correlated {
			o.Note += fmt.Sprintf("; skew %.1f in %d partitions", float64(m.maxTaskRows*m.tasks)/float64(m.rows), m.tasks)
		}
	}), ctx.Err()
}

// Step is the change that one rule made to a plan.
type Step struct {
	Rule, View string
	Edits      []Edit
	// OtherViewCount is the number of other views in which the rule made an equivalent change.
	OtherViewCount int
}

func summarizeSteps(trace []rules.Step) (all []Step) {
	byKey := map[string]int{}
	for _, s := range trace {
		toOutline := logical.ShallowOutline
		step := Step{Rule: s.Rule, View: s.View, Edits: DiffLines(toOutline(s.Before).String(), toOutline(s.After).String(), 1)}
		if step.Edits == nil { // it changed only the views beneath
			continue
		}
		key := normalizeOperatorText(fmt.Sprint(s.Rule, step.Edits))
		if at, seen := byKey[key]; seen && all[at].View != s.View {
			all[at].OtherViewCount++
			continue
		}
		byKey[key], all = len(all), append(all, step)
	}
	return all
}

// Title returns the rule's name and the view in which it fired.
func (s Step) Title() string {
	switch {
	case s.OtherViewCount > 0:
		return fmt.Sprintf("%s, in view %s and %d more", s.Rule, s.View, s.OtherViewCount)
	case s.View != "":
		return s.Rule + ", in view " + s.View
	default:
		return s.Rule
	}
}
