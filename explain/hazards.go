package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/props"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// Hazard is a pattern in a plan that often causes lost rows.
type Hazard struct {
	Operator string `json:"operator"`
	Warning  string `json:"warning"`
}

func collectHazards(root *logical.Outline) []Hazard {
	hazards, seen := []Hazard{}, map[Hazard]bool{}
	root.Walk(func(o *logical.Outline) {
		if h := (Hazard{stripIDs(o.Text), o.Warning}); o.Warning != "" && !seen[h] {
			hazards, seen[h] = append(hazards, h), true
		}
	})
	return hazards
}

const castWarning = "a cast on a join key can make unequal keys match, or equal keys differ"

// addHazards sets the warnings in root, an outline of q, and returns root.
func addHazards(root *logical.Outline, q *logical.Query) *logical.Outline {
	recomputed := props.FindRecomputedOperators(q.Dialect, q.Plan)
	root.Walk(func(o *logical.Outline) {
		switch {
		case o.Plan == nil:
		case recomputed[o.Plan] != "" && isNondeterministic(o.Plan):
			o.Warning = fmt.Sprintf("nondeterministic, and each use of view %s may compute it differently: checkpoint %[1]s", recomputed[o.Plan])
		case hasLossyKeyCast(o.Plan):
			o.Warning = castWarning
		}
	})
	return root
}

// isNondeterministic reports whether p, regardless of its data, may return different rows on each run.
func isNondeterministic(p logical.Plan) bool {
	switch p := p.(type) {
	case *logical.Limit:
		if len(p.Order) == 0 && !props.HasAtMostOneRow(p.Input) {
			return true
		}
	case *logical.Window:
		if len(p.Order) == 0 && slices.ContainsFunc(p.Calls, func(call logical.Aggregation) bool { return naive.DependsOnPeerOrder(&call) }) {
			return true
		}
	case *logical.Aggregate:
		if slices.ContainsFunc(p.Aggs, func(call logical.Aggregation) bool { return call.Fn == fn.AnyValue && len(call.Order) == 0 }) {
			return true
		}
	case *logical.Scan, *logical.Values, *logical.ViewRef, *logical.Filter, *logical.Project, *logical.Join, *logical.Distinct,
		*logical.SetOp, *logical.Sort, *logical.Generate, *logical.Recursive, *logical.WorkScan:
	default:
		return true
	}
	return slices.ContainsFunc(logical.OperatorExprs(p), logical.IsVolatile)
}

// hasLossyKeyCast reports whether p equates two inputs through a cast that can change a value.
func hasLossyKeyCast(p logical.Plan) bool {
	var cond logical.Expr
	switch p := p.(type) {
	case *logical.Join:
		cond = p.Cond
	case *logical.Filter:
		if _, overJoin := p.Input.(*logical.Join); overJoin {
			cond = p.Cond
		}
	default:
	}
	isCast := func(e logical.Expr) bool {
		cast, ok := e.(*logical.Cast)
		if !ok || cast.Mode == logical.Store && cast.Arg.Type().Kind != value.Text && cast.To.Kind != value.Text {
			return false
		}
		from, to := cast.Arg.Type(), cast.To
		if from.Kind == to.Kind {
			return to.Bits < from.Bits || to.Scale < from.Scale
		}
		return (from.Kind != value.Int || from.Bits == 64 || !to.Kind.IsNumber()) && from.Kind != value.Date
	}
	return cond != nil && slices.ContainsFunc(logical.Conjuncts(cond), func(e logical.Expr) bool {
		c, ok := e.(*logical.Compare)
		return ok && (c.Op == logical.Eq || c.Op == logical.NullSafeEq) && (isCast(c.Left) || isCast(c.Right)) &&
			len(logical.CollectColumnRefs(c.Left)) > 0 && len(logical.CollectColumnRefs(c.Right)) > 0
	})
}

var (
	sparkNondeterministicCall = regexp.MustCompile(`\b(rand|randn|uuid|shuffle|monotonically_increasing_id|spark_partition_id)\([^()]*\)+( AS \w+)?`)
	sparkJoinCast             = regexp.MustCompile(`^\W*(\(\d+\) )?\w*Join\w* .*\bcast\(`)
	sparkLimit                = regexp.MustCompile(`^\W*(\(\d+\) )?LocalLimit\b`)
	sparkSort                 = regexp.MustCompile(`^\W*(\(\d+\) )?Sort\b`)
)

// addSparkHazards sets the warnings in a plan that Spark printed, in which a reused view appears as a repeated expression or
// subtree.
func addSparkHazards(root *logical.Outline) {
	occurrences := map[string][]*logical.Outline{}
	root.Walk(func(o *logical.Outline) {
		text := stripIDs(o.Text)
		switch call := sparkNondeterministicCall.FindString(text); {
		case call != "":
			occurrences[call] = append(occurrences[call], o)
		case sparkLimit.MatchString(o.Text) && len(o.Inputs) == 1 &&
			!sparkSort.MatchString(o.Inputs[0].Text) && !strings.Contains(o.Inputs[0].Text, "Limit"):
			occurrences[text] = append(occurrences[text], o)
		case sparkJoinCast.MatchString(o.Text):
			o.Warning = castWarning
		}
	})
	for _, copies := range occurrences {
		for _, o := range copies {
			if len(copies) > 1 {
				o.Warning = fmt.Sprintf("nondeterministic, and computed %d times, possibly with different results: "+
					"checkpoint the DataFrame that contains it", len(copies))
			}
		}
	}
}
