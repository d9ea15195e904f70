package catalyst

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// maxRecordedRows bounds the argument rows that are recorded for each delegated call.
const maxRecordedRows = 100_000

// callRecorder is a Delegate that records the first results of each call.
type callRecorder struct {
	logical.Delegate
	calls map[*logical.CallTemplate]*recordedCall
}

// recordedCall holds results of one call that are not errors.
type recordedCall struct {
	// evaluate repeats the call. An element of inputs is one argument row of a scalar call, or one group of an aggregate.
	evaluate func(ctx context.Context, inputs [][]value.Row) ([]logical.CallResult, error)
	inputs   [][]value.Row
	results  []value.Value
	rowCount int
}

// EvaluateCalls implements logical.Delegate.
func (r *callRecorder) EvaluateCalls(ctx context.Context, d *dialect.Dialect, call *logical.CallTemplate, resultType value.Type,
	args []value.Row,
) ([]logical.CallResult, error) {
	return r.recordCall(ctx, call, slices.Collect(slices.Chunk(args, 1)), func(ctx context.Context, inputs [][]value.Row) ([]logical.CallResult, error) {
		return r.Delegate.EvaluateCalls(ctx, d, call, resultType, slices.Concat(inputs...))
	})
}

// EvaluateAggregates implements logical.Delegate.
func (r *callRecorder) EvaluateAggregates(ctx context.Context, d *dialect.Dialect, call *logical.CallTemplate, resultType value.Type,
	groups [][]value.Row,
) ([]logical.CallResult, error) {
	return r.recordCall(ctx, call, groups, func(ctx context.Context, inputs [][]value.Row) ([]logical.CallResult, error) {
		return r.Delegate.EvaluateAggregates(ctx, d, call, resultType, inputs)
	})
}

func (r *callRecorder) recordCall(ctx context.Context, call *logical.CallTemplate, inputs [][]value.Row,
	evaluate func(context.Context, [][]value.Row) ([]logical.CallResult, error),
) ([]logical.CallResult, error) {
	if r.calls == nil {
		r.calls = map[*logical.CallTemplate]*recordedCall{}
	}
	if r.calls[call] == nil {
		r.calls[call] = &recordedCall{evaluate: evaluate}
	}
	c := r.calls[call]
	results, err := evaluate(ctx, inputs)
	for i, result := range results {
		if result.Err == nil && c.rowCount < maxRecordedRows {
			c.inputs, c.results = append(c.inputs, inputs[i]), append(c.results, result.Value)
			c.rowCount += len(inputs[i])
		}
	}
	return results, err
}

// isRepeatable reports whether the call returns its recorded results in batches of another order, size and composition.
func (c *recordedCall) isRepeatable(ctx context.Context) (bool, error) {
	if len(c.inputs) == 0 {
		return true, nil
	}
	reversed := logical.AllOrdinals(len(c.inputs))
	slices.Reverse(reversed)
	for _, batch := range [][]int{append(reversed, 0, 0, 0), {0}, reversed[:1], reversed[:(len(reversed)+1)/2]} {
		inputs := make([][]value.Row, len(batch))
		for i, index := range batch {
			inputs[i] = c.inputs[index]
		}
		results, err := c.evaluate(ctx, inputs)
		if err != nil {
			return false, err
		}
		for i, index := range batch {
			if !errors.Is(results[i].Err, logical.ErrNotEvaluated) && (results[i].Err != nil || !results[i].Value.Equal(c.results[index])) {
				return false, nil
			}
		}
	}
	return true, nil
}

// sketchName matches the aggregates whose result depends on how Spark merges the states of partitions.
var sketchName = regexp.MustCompile(`approx|sketch|histogram|^(hll|theta|kll)_`)

// ProbeNondeterminism looks for nondeterminism that Spark does not declare, after a check of p.Query has found a difference: a delegated
// call whose result is random or depends on its batch, a clock that has advanced, or an input that may have other rows in each
// run. If there is any, it returns a plan that treats it as nondeterministic, on the same tables. Otherwise it returns nil.
func (p *Plan) ProbeNondeterminism(ctx context.Context) (*Plan, error) {
	im := *p.importer
	im.volatileFunctions, im.volatileInputs = map[string]bool{}, map[int]bool{}
	if im.recorder != nil {
		for template, call := range im.recorder.calls {
			isRepeatable, err := call.isRepeatable(ctx)
			if err != nil {
				return nil, err
			}
			if !isRepeatable {
				im.volatileFunctions[template.Name] = true
			}
		}
	}
	logical.VisitFunctions(p.Query.Plan, func(f logical.Function) {
		name, traits := getFunctionName(f), f.Traits()
		if traits.ReadsClock && (name != "current_date" || im.mayHaveChangedDate()) ||
			traits.Template != nil && (sketchName.MatchString(name) || name == "current_time") {
			im.volatileFunctions[name] = true
		}
	})
	names := slices.Sorted(maps.Keys(im.volatileFunctions))
	for _, input := range p.Inputs {
		if !input.IsVolatile && !im.ForcedInputs[input.Node] && im.mayVary(input.Node) {
			im.volatileInputs[input.Node] = true
			names = append(names, im.Nodes[input.Node].Class)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	probed, err := im.buildPlan(ctx)
	if err == nil {
		probed.Unrepeatable = names
	}
	return probed, err
}

// mayHaveChangedDate reports whether the date in the session's zone may have changed since Spark optimized the plan.
func (im *importer) mayHaveChangedDate() bool {
	const maxPlanAge = time.Hour
	return im.Now.Add(-maxPlanAge).In(im.Dialect.Zone).YearDay() != time.Now().In(im.Dialect.Zone).YearDay()
}

// isDeclaredVolatile reports whether the subplan at index samples rows or has a nondeterministic expression other than fileFunctions.
func (im *importer) isDeclaredVolatile(index int) (found bool) {
	isNondeterministic := func(child int) bool { return im.Expressions[child].IsNondeterministic }
	for _, descendant := range im.listNodes(index) {
		n := &im.Nodes[descendant]
		found = found || n.Class == "Sample" || n.IsNondeterministic && len(n.Children) == 0
		im.visitExpressions(descendant, func(x *expression) {
			found = found || x.IsNondeterministic && !slices.Contains(fileFunctions, x.Class) && !slices.ContainsFunc(x.Children, isNondeterministic)
		})
	}
	return found
}

// rowWiseOperators lists the classes that Spark runs in the task of the scan below them.
var rowWiseOperators = strings.Fields("Filter Generate Project SubqueryAlias Union View")

// The classes whose result can depend on the order or the partitioning of their input.
var (
	orderSensitiveOperators   = strings.Fields(`AsOfJoin AttachDistributedSequence Deduplicate GlobalLimit LocalLimit Offset Sample Tail`)
	orderSensitiveExpressions = strings.Fields(`AnyValue CollectList CollectSet First Lag Last Lead ListAgg MaxBy MinBy Mode NTile NthValue
		RowNumber`)
)

// mayVary reports whether the rows of the node at index can differ between two runs.
func (im *importer) mayVary(index int) (found bool) {
	for _, descendant := range im.listNodes(index) {
		n := &im.Nodes[descendant]
		mayMoveRows := len(n.Children) > 0 && !slices.Contains(rowWiseOperators, n.Class)
		found = found || n.ReadsContext || slices.Contains(orderSensitiveOperators, n.Class) || mayMoveRows && im.Nodes[index].IsNondeterministic
		im.visitExpressions(descendant, func(x *expression) {
			found = found || slices.Contains(orderSensitiveExpressions, x.Class) || x.Attributes["frameType"] == "RowFrame" ||
				x.Class == "AggregateExpression" && im.types[x.Type].Kind == value.Float || sketchName.MatchString(x.Name)
		})
	}
	return found
}
